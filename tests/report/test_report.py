import json
import re

from markdown_it import MarkdownIt

from tests.report.conftest import HOSTILE, TOKEN
from tests.support import Agent, Project


def data(project, *arguments):
    done = project.cli("report", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def lines(found):
    return {
        each["path"]: [each[side][state] for side in ("removed", "added") for state in ("seen", "unseen")]
        for each in found["files"]
    }


def test_each_changed_line_says_whether_the_agent_had_seen_it_before_and_after_a_commit(work):
    expected = {
        "prices.py": [[[2, 2]], [[9, 9]], [[2, 2], [9, 9]], []],
        "old.py": [[], [[1, 1]], [], []],
        "gen <b>.py": [[], [], [], [[1, 1]]],
        "key.py": [[], [], [[1, 2]], []],
    }
    assert lines(data(work)) == expected
    work.commit()
    assert lines(data(work)) == expected


def test_tasks_carry_their_receipts_and_the_timeline_has_everything_in_order(work):
    found = data(work, "demo")
    assert [task["basis"] for task in found["tasks"]] == ["observed", "overridden", None]
    assert "1 passed" in found["tasks"][0]["receipts"][0] and found["checks"][0]["verdict"] == "stale"
    kinds = [entry["kind"] for entry in found["timeline"]]
    assert list(dict.fromkeys(kinds)) == [
        *("read", "refusal", "declaration", "task", "edit", "warning", "job", "check", "setting", "override")
    ]
    assert [(each["result"]) for each in found["timeline"] if each["command"]] == ["failed", "green"]
    assert kinds.count("override") == 1 and TOKEN not in json.dumps(found)


def test_in_markdown_words_stay_words(work):
    done = work.cli("report")
    page = MarkdownIt("commonmark").enable("table").render(done.stdout)
    assert set(re.findall(r"<(\w+)", page)) <= {
        *("h2", "h3", "p", "strong", "code", "table", "thead", "tbody", "tr", "th", "td", "details", "summary"),
        *("ul", "li"),
    }
    assert page.count("</details>") == 1 and "\x1b" not in done.stdout and TOKEN not in done.stdout
    assert "&lt;img src=x onerror=alert(1)&gt; | `a` **b** [c](d) <code>@all</code>" in page
    assert "<code>echo '&lt;b&gt;***' | cat; exit 3</code>" in page


def test_secrets_stay_out_of_changed_lines_and_of_names_that_are_cut(project, agent):
    agent.declare(route="inline")
    agent.shell(f"echo 1 > {'d' * 100}-{TOKEN}")
    project.write("keys.py", """API_KEY = "s3cr3ts3cr3t"\nconfig["password"] = 's3cr3tword'\nNAME = "ordinary"\n""")
    project.write("id", f"-----BEGIN PRIVATE KEY-----\n{'s3cr3t' * 10}\ns3cr3t==\n-----END PRIVATE KEY-----\n")
    text = project.cli("report", "--html").stdout + json.dumps(data(project))
    assert "s3cr3t" not in text and "ghp_" not in text and "ordinary" in text


def test_markdown_notifies_nobody_and_fits_in_a_pull_request(project, agent):
    agent.declare(route="inline", title="Fix (@all), a/b#1, (#2), GH-3 and $x$ for me@example.org")
    for number in range(100):
        project.write(f"{'folder/' * 100}{number}.py", "X = 1\n")
    text = project.cli("report").stdout
    assert text.startswith(r"## Fix (`@all`), `a/b#1`, (`#2`), `GH-3` and \$x\$ for me@example.org")
    assert len(text) <= 65_536 and "50 more files" in text


def test_other_work_stays_out_and_the_latest_is_the_default(work, agent):
    other = Agent(work, "s2")
    other.declare(slug="next", route="inline")
    other.shell("echo 'Y = 1' > next.py")
    latest = data(work)
    assert (latest["slug"], list(lines(latest))) == ("next", ["next.py"])
    assert "next.py" not in json.dumps(data(work, "demo")["timeline"])
    done = work.cli("report", "nope")
    assert done.returncode == 1 and "demo, next" in done.stderr


def test_a_clone_says_that_it_observed_nothing(work, tmp_path):
    work.commit()
    work.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    assert "observed none of this" in clone.cli("report").stdout
    found = data(clone)
    assert [task["basis"] for task in found["tasks"]] == ["elsewhere", "elsewhere", None]
    assert found["tasks"][1]["title"] == HOSTILE


def test_without_git_the_first_text_that_the_agent_met_is_the_base(tmp_path):
    project = Project.create(tmp_path / "plain", git=False)
    agent = Agent(project)
    agent.declare(route="inline")
    agent.shell("cat calc.py")
    agent.shell("sed -i 's/a + b/b + a/' calc.py")
    project.write("logo.png", b"\x89PNG\0")
    found = data(project)
    assert lines(found)["calc.py"][0] == [[2, 2]] and found["files"][1]["status"] == "not compared"
