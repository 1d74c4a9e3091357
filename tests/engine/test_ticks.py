import json

import pytest

from firsthand import Shell
from tests.support import FILES, RUNNER, Agent, Project

BROKEN = "def add(a, b):\n    return a - b\n"
PASSED = "Ran 1 test in 0.001s\n\nOK\n"


@pytest.mark.parametrize(
    "command",
    [
        RUNNER,
        f"cd / && cd '{{root}}' && {RUNNER}",
        f"timeout 60 {RUNNER}",
        f"set -o pipefail; {RUNNER} 2>&1 | tail -3",
        f"{RUNNER} -v > ~/{{name}}.log 2>&1 && tail ~/{{name}}.log",
        f"echo start; CI=1 {RUNNER} && echo done",
        "python3 -m unittest discover",
    ],
)
def test_a_run_whose_status_is_the_runners_own_ticks_a_task(agent, project, command):
    agent.begin().shell(command.format(root=project.root, name=project.root.parent.name))
    assert agent.tick().ok
    assert "- [x] T1: First\n  - Evidence: `" in agent.document
    assert "`: success, 1 passed\n  - Evidence: not checked (fails_on_old, unrun)" in agent.document
    assert "\n  - Commit: pending-commit\n" in agent.document


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("true", "no run of it was seen"),
        (f"echo {RUNNER}", "no run of it was seen"),
        (f"{RUNNER} | sort", "exit status was hidden"),
        (f"{RUNNER} || true", "exit status was hidden"),
        (f"{RUNNER}; echo", "exit status was hidden"),
        (f"true || {RUNNER}", "exit status was hidden"),
        (f"{RUNNER} &", "exit status was hidden"),
        (f"mkdir -p build && cd build && {RUNNER}", "another folder"),
        (f"{RUNNER} --help", "arguments differ"),
    ],
)
def test_a_run_that_proves_nothing_ticks_nothing(agent, project, command, why):
    agent.begin().shell(command)
    document = agent.document
    result = agent.tick()
    assert result.text.startswith("firsthand/evidence: T1 needs")
    assert why in result.text
    assert f"run `{RUNNER}`" in result.text
    assert agent.document == document


@pytest.mark.parametrize("end", [{"ended": "backgrounded"}, {"ended": "timed_out"}, {"exit_code": None}])
def test_a_run_whose_end_the_host_did_not_see_ticks_nothing(agent, end):
    agent.begin().before(Shell(RUNNER))
    agent.after(Shell(RUNNER), output=PASSED, **end)
    assert not agent.tick().ok


def test_a_result_without_its_start_ticks_nothing(agent):
    agent.begin().call_id = "unseen"
    agent.after(Shell(RUNNER), output=PASSED)
    assert not agent.tick().ok


def test_the_hidden_status_is_mentioned_once_in_one_line(agent):
    first, second = agent.shell(f"{RUNNER} | sort").note, agent.shell(f"{RUNNER} || true").note
    assert "hidden" in first
    assert "\n" not in first
    assert second == ""


def test_any_later_writer_makes_the_run_stale(agent, project):
    agent.begin().shell(RUNNER)
    project.write("calc.py", BROKEN)
    assert "calc.py changed since it passed" in agent.tick().text
    project.write("calc.py", FILES["calc.py"])
    assert agent.tick().ok


def test_a_change_during_the_run_makes_it_stale(agent, project):
    agent.begin().before(Shell(RUNNER))
    project.write("calc.py", BROKEN)
    agent.after(Shell(RUNNER), output=PASSED)
    assert "calc.py changed while it ran" in agent.tick().text


def test_commits_docs_and_ignored_files_leave_the_run_fresh(agent, project):
    agent.begin().shell(RUNNER)
    project.write("docs/guide.md", "x")
    project.write("build/out", "x")
    commit = project.commit()
    assert agent.tick().data["commit"] == commit[:12]


def test_the_latest_run_wins(agent, project):
    project.write("test_env.py", "import os\nassert 'BREAK' not in os.environ\n")
    agent.begin().shell(RUNNER)
    agent.shell(RUNNER, env={"BREAK": "1"})
    assert "had 1 error" in agent.tick().text
    agent.shell(RUNNER)
    assert agent.tick().ok


def test_a_run_by_another_session_counts(agent, project):
    agent.begin()
    Agent(project, "s2").shell(RUNNER)
    assert agent.tick().ok


def test_it_works_without_git(tmp_path):
    agent = Agent(Project.create(tmp_path / "plain", git=False)).begin()
    agent.shell(RUNNER)
    agent.project.write("new.py", "")
    assert not agent.tick().ok
    agent.shell(RUNNER)
    assert agent.tick().data["commit"] == "pending-commit"


def test_with_no_runner_pinned_a_recognised_test_command_counts(agent, project):
    project.write("firsthand.toml", "")
    agent.begin().shell("python calc.py && python -m unittest --help")
    assert not agent.tick().ok
    agent.shell(RUNNER)
    assert agent.tick().ok
    assert "success (runner not pinned)" in agent.document


def test_a_runner_that_the_agent_named_is_the_only_one_that_counts(agent, project):
    project.write("firsthand.toml", "")
    project.write("check.sh", RUNNER)
    agent.begin(runner="sh check.sh").shell(RUNNER)
    assert not agent.tick().ok
    agent.shell("sh check.sh")
    assert agent.tick().ok
    assert "not pinned" not in agent.document


def test_every_check_must_pass_in_its_own_folder_or_by_another_name(agent, project):
    project.write("lib/lint.sh", "true")
    project.write("all.sh", RUNNER)
    project.write(
        "firsthand.toml",
        f'[checks.test]\nrun = "{RUNNER}"\nalso = ["sh all.sh"]\n'
        '[checks.lint]\nrun = "sh lint.sh"\ncwd = "lib"\nkind = "exit-only"\n'
        '[checks.soak]\nrun = "sh soak.sh"\nslow = true\n',
    )
    agent.begin().shell("sh all.sh")
    assert "`sh lint.sh` on its own in lib/" in agent.tick().text
    agent.shell("cd lib && sh lint.sh")
    assert agent.tick().ok


def test_a_secret_in_the_command_is_stored_nowhere(agent, project):
    agent.begin().shell(f"API_TOKEN=hunter2hunter2 {RUNNER}")
    assert agent.tick().ok
    assert f"Evidence: `{RUNNER}`" in agent.document
    files = [path for path in (project.root / ".firsthand").rglob("*") if path.is_file()]
    assert not [path for path in files if b"hunter2" in path.read_bytes()]


def commits(agent):
    (feature,) = json.loads(agent.project.cli("status", "--json").stdout)["features"]
    return [task["commit"] for task in feature["tasks"]]


def test_the_commit_is_filled_in_when_one_holds_the_work(agent, project):
    agent.begin().shell(RUNNER)
    agent.tick()
    agent.shell("git commit -q --allow-empty -m unrelated")
    assert commits(agent) == ["pending-commit"]
    agent.shell("git add notes.py && git commit -qm work")
    assert commits(agent) == [project.git("rev-parse", "HEAD")[:12]]


def test_one_commit_by_the_user_settles_tasks_that_built_on_each_other(agent, project):
    agent.begin().shell(RUNNER)
    agent.tick()
    agent.tool("task", action="add", title="Second")
    project.write("notes.py", "FINISHED = True\n")
    agent.shell(RUNNER)
    agent.tick("T2")
    commit = project.commit()
    agent.hears_user()
    assert commits(agent) == [commit[:12]] * 2


def test_work_that_was_taken_back_is_in_no_commit(agent, project):
    agent.begin().shell(RUNNER)
    agent.tick()
    agent.shell("rm notes.py && git commit -q --allow-empty -m other")
    assert commits(agent) == ["pending-commit"]


def test_a_run_on_files_that_the_line_swaps_out_and_back_ticks_nothing(agent, project):
    project.write("calc.py", BROKEN)
    agent.begin().shell(f"git stash -q && {RUNNER} && git stash pop -q")
    assert agent.exit_code == 0
    assert "changed project files before and after it" in agent.tick().text


def test_an_amended_commit_is_named_by_its_new_id(agent, project):
    agent.begin().shell(RUNNER)
    agent.tick()
    agent.shell("git add -A && git commit -qm work")
    agent.shell("git commit -qa --amend -m better")
    assert commits(agent) == [project.git("rev-parse", "HEAD")[:12]]


def test_a_tick_stays_observed_across_a_visit_to_another_branch(agent, project):
    agent.begin()
    project.commit()
    project.git("checkout", "-qb", "topic")
    agent.shell(RUNNER)
    agent.tick()
    project.commit()
    for branch in ("main", "topic"):
        project.git("checkout", "-q", branch)
        agent.declare()
    assert "(1 observed)" in agent.document
