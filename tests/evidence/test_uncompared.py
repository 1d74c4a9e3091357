"""What could not be compared is said aloud, and refuses nothing."""

import json

import pytest

from firsthand.config import approve_checks
from firsthand.evidence import outlines
from tests.evidence.scenarios import ADD, CHECK, FIX, PYTEST, SUB, play, set_up, suite, toml, user
from tests.support import Agent, Project

PADDING = "#" * (4 << 20) + "\n"
ONE, TWO = "def test_one():\n    assert len('a') == 1\n", "def test_two():\n    assert len('ab') == 2\n"
UNPARSED = "def (((\n"
ONLY_CALC = toml(f"{PYTEST} test_calc.py")
EXIT_ONLY = "kind = 'exit-only'\n"
LINT = f"[checks.lint]\nrun = 'true'\n{EXIT_ONLY}"


def reasons(data):
    return [each["why"] for each in data["unchecked"] if each["signal"] == "weakened"]


@pytest.mark.parametrize(
    ("path", "before", "after", "why"),
    [
        ("test_x.py", ONE + TWO, ONE + UNPARSED, "it does not parse"),
        ("test_x.py", ONE + UNPARSED, ONE, "its earlier version does not parse"),
        ("test_x.py", ONE + TWO, ONE + TWO + PADDING, "it is over 4 MiB"),
        ("test_x.py", ONE + PADDING, None, "its earlier version is over 4 M"),
        ("Makefile", "test:\n\tpytest\n", PADDING, "it is over 4 MiB"),
    ],
    ids=["unparsed", "was unparsed", "large", "was large", "large harness"],
)
def test_an_unreadable_file_is_named_and_the_tick_passes(tmp_path, path, before, after, why):
    agent = play(set_up(tmp_path, ONLY_CALC | {path: before}), [FIX, {path: after}, f"{PYTEST} test_calc.py"])
    assert f"(not compared: {path}, as {why}" in agent.tick().text
    assert why in agent.document


@pytest.mark.slow
def test_every_front_door_says_so(tmp_path):
    agent = play(set_up(tmp_path, ONLY_CALC | {"test_x.py": ONE + TWO}), [FIX, {"test_x.py": UNPARSED}, CHECK])
    assert agent.checked.text.startswith("test: green, 2 passed (not compared: test_x.py, as it does not parse)")
    assert {"signal": "weakened", "why": "test_x.py, as it does not parse"} in agent.checked.data["unchecked"]
    for command in ("status", "report"):
        assert "as it does not parse" in agent.project.cli(command).stdout
    done = agent.project.cli("verify", "--json")
    assert (done.returncode, reasons(json.loads(done.stdout))) == (0, ["test_x.py, as it does not parse"])


def test_an_unreadable_file_that_the_work_left_alone_is_not_mentioned(tmp_path):
    agent = play(set_up(tmp_path, ONLY_CALC | {"test_x.py": UNPARSED}, git=False), [FIX, CHECK])
    assert agent.checked.text.startswith("test: green, 2 passed\n")


@pytest.mark.slow
def test_fewer_tests_beside_an_unreadable_file_is_a_finding(tmp_path):
    agent = set_up(tmp_path, suite(ADD, SUB, PADDING))
    play(agent, [PYTEST, suite(ADD, PADDING), PYTEST])
    assert "1 test ran where 2 ran before" in agent.tick().text


def test_a_file_beyond_the_limit_is_named_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(outlines, "MAX_FILES", 1)
    agent = play(set_up(tmp_path, {"test_x.py": ONE}, git=False), [FIX, {"test_x.py": None}, PYTEST])
    assert "test_x.py, as it was not read when the work began" in agent.tick().text


@pytest.mark.slow
def test_breaking_a_file_for_one_run_does_not_clear_its_finding(tmp_path):
    agent = set_up(tmp_path, ONLY_CALC | FIX | {"test_x.py": ONE + TWO})
    run = f"{PYTEST} test_calc.py"
    play(agent, [{"test_x.py": ONE}, "git commit -qam x", run]).declare(slug="next")
    play(agent, [{"test_x.py": UNPARSED}, run, {"test_x.py": ONE}, CHECK])
    assert agent.checked.data["weakened"] == ["test_x.py::test_two was removed"]


def test_a_partial_clone_says_what_it_has_not_fetched(tmp_path):
    origin = play(set_up(tmp_path), ["git checkout -qb topic", suite(ADD)]).project
    origin.commit()
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "-q", "--filter=blob:none", origin.root.as_uri(), tmp_path / "clone")
    done = Project(tmp_path / "clone").cli("verify", "--base", "origin/main")
    assert "not compared: test_calc.py, as this clone has not fetched" in done.stdout


@pytest.mark.slow
def test_a_submodules_tests_are_compared_or_said_not_to_be(tmp_path):
    library = Project.create(tmp_path / "library", {"test_lib.py": ONE + TWO})
    project = Project.create(tmp_path / "project", {**FIX, **suite(ADD, SUB), **toml(PYTEST)})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    base = project.commit()
    approve_checks(str(project.root))
    agent = play(Agent(project).begin(), [{"lib/test_lib.py": ONE}, PYTEST])
    assert "lib/test_lib.py::test_two was removed" in agent.tick().text
    project.run("git -C lib commit -qam less; git commit -qam less; git clone -q . ../clone")
    done = Project(tmp_path / "clone").cli("verify", "--base", base)
    assert "not compared: lib, as the submodule's commit" in done.stdout


@pytest.mark.parametrize("kind", ["", EXIT_ONLY], ids=["test", "exit-only"])
def test_a_linter_is_not_weakened_beside_a_test_check(tmp_path, kind):
    agent = play(set_up(tmp_path, toml(PYTEST, kind + LINT)), [suite(ADD), CHECK])
    assert [row["verdict"] for row in agent.checked.data["checks"]] == ["weakened", "green"]


@pytest.mark.slow
def test_an_exit_only_script_compares_tests_and_harness_until_the_user_accepts(tmp_path):
    agent = set_up(tmp_path, toml("sh go", EXIT_ONLY) | {"go": PYTEST})
    play(agent, [suite(ADD), {"pytest.ini": "[pytest]\naddopts = -k add\n"}, "sh go"])
    assert "test_sub was removed, pytest.ini now leaves tests out" in agent.tick().text
    assert play(agent, [user("accept")]).tick().ok
