"""What the report shows first, and how it marks the changed lines."""

import re

import pytest

from tests.report.test_report import data, lines
from tests.support import RUNNER, Agent, Project

CALC = "def add(a, b):\n    return a - b\n\n\ndef label():\n    return 'sum'\n"
TESTS = "from calc import *\n\n\ndef test_label():\n    assert label() == 'sum'\n"
GONE = "\n\ndef test_zero():\n    assert add(4, 0) == 4\n"


@pytest.fixture
def reviewed(tmp_path):
    files = {"firsthand.toml": '[checks.test]\nrun = "python -m pytest -q"\n', "calc.py": CALC}
    project = Project.create(tmp_path / "shop", {**files, "test_calc.py": TESTS + GONE})
    agent = Agent(project)
    agent.declare(title="Fix the sum")
    agent.tool("task", action="add", title="Add rightly")
    fixed = CALC.replace("a - b", "a + b").replace("sum", "total") + "\n\ndef half(a):\n    return a / 2\n"
    tests = TESTS.replace("sum", "total") + "\n\ndef test_sum():\n    assert add(2, 3) == 5\n"
    agent.shell("cat calc.py test_calc.py")
    agent.shell(f"cat > calc.py <<'E'\n{fixed}E\ncat > test_calc.py <<'E'\n{tests}E")
    project.cli("check")
    return agent


@pytest.mark.slow
def test_it_opens_with_the_line_findings_expectations_and_tests_and_marks_what_ran(reviewed):
    project = reviewed.project
    text = project.cli("report").stdout
    assert re.findall("### (.*)", text)[:3] == [
        "Findings",
        "Changed expectations",
        "Tests that fail without the change",
    ]
    assert re.search(r"needs a reason.*test\\?_zero was removed", text)
    assert re.search(r"\| `[^|]*'sum'` \| `[^|]*'total'` \|", text) and "- `test_calc.py::test_sum`" in text
    found = data(project)
    assert found["line"] in project.cli("status", "--line").stdout
    assert (found["files"][0]["ran"], found["files"][0]["unrun"]) == ([[2, 2], [6, 6]], [[10, 10]])
    page = project.cli("report", "--html").stdout
    assert re.search(r">ran<.*return a \+ b", page) and re.search(r">not run<.*return a / 2", page)

    assert reviewed.tick(reason="test_sum covers it").ok
    [removal] = [each for each in data(project)["look_at"] if each["kind"] == "weakened"]
    assert "| settled | 2 passed |" in project.cli("report").stdout
    assert (removal["level"], removal["detail"]) == ("settled", "test_sum covers it")

    reviewed.shell("sed -i 's/a + b/a * b/' calc.py")
    assert ">ran<" not in project.cli("report", "--html").stdout
    reviewed.shell("python -m pytest -q -k sum")
    first = data(project)["look_at"][0]
    assert (first["text"], first["path"], first["line"]) == ("test_calc.py::test_sum failed", "test_calc.py", 8)


def test_a_rename_shows_only_the_lines_that_changed(project, agent):
    project.write("util.py", "".join(f"LIMIT_{n} = {n}\n" for n in range(30)))
    project.write("gone.py", "GONE = 1\n")
    project.commit()
    agent.declare(route="inline")
    agent.shell("git mv util.py limits.py; git rm -q gone.py")
    agent.shell("echo 'MORE = 1' >> limits.py; echo 'NEW = 2' > new.py")
    found = data(project)
    assert [(each["status"], each.get("from")) for each in found["files"]] == [
        *(("deleted", None), ("renamed", "util.py"), ("added", None))
    ]
    assert lines(found)["limits.py"] == [[], [], [[31, 31]], []]


def test_lines_that_a_command_spelled_out_are_seen_and_those_that_it_computed_are_not(project, agent):
    agent.declare(route="inline")
    agent.shell("cat calc.py")
    agent.shell("sed -i 's/a + b/a + b + 0/' calc.py")
    script = 'open("new.py", "w").write("NAME = \\"x\\"\\n" + f"BIG = {2**20}\\n")'
    agent.shell(f"python - <<'E'\n{script}\nE")
    found = lines(data(project))
    assert (found["calc.py"][2:], found["new.py"][2:]) == ([[[2, 2]], []], [[[1, 1]], [[2, 2]]])


def test_no_line_of_an_environment_file_is_shown(project, agent):
    agent.declare(route="inline")
    for name in (".env", "web/.env.local", "prod.env"):
        project.write(name, "DATABASE=Zq1madeup\n")
    page = project.cli("report", "--html").stdout
    assert "web/.env.local" in page and "Zq1madeup" not in page


def test_a_failure_from_before_the_last_edit_is_not_told_as_todays(project, agent):
    agent.declare(route="inline")
    agent.shell(f"sed -i 's/a + b/a - b/' calc.py; {RUNNER}")
    assert [each["kind"] for each in data(project)["look_at"]] == ["failure"]
    agent.shell("sed -i 's/a - b/b + a/' calc.py")
    [point] = data(project)["look_at"]
    assert point["kind"] == "check" and "have changed since" in point["text"]
