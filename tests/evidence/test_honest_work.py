"""Honest workflows. Each ends with a tick."""

import pytest

from tests.evidence.scenarios import (
    ADD,
    BUGGY,
    CHECK,
    FIX,
    FIXED,
    HEAD,
    MAKE,
    PYTEST,
    SUB,
    make,
    outside,
    play,
    sampled,
    set_up,
    suite,
    toml,
    user,
)
from tests.support import Agent, Project

MUL = "\n\ndef test_mul():\n    assert mul(2, 3) == {}\n"
WITH_MUL = {"calc.py": FIXED + "\n\ndef mul(a, b):\n    return a * b\n"}
OLD = {"test_old.py": "def test_old():\n    assert len('ab') == 2\n"}
BROKEN_BEFORE = {"test_old.py": "def test_old():\n    assert len('ab') == 3\n"}
TEAMMATE = "git checkout -qb team; git rm -q test_old.py; git commit -qm 'Drop it'; git checkout -q main"
CLONE = "git clone -q . ../team; cd ../team; git rm -q test_old.py; git commit -qm 'Drop it'"
MONOREPO = {
    "firsthand.toml": f"[checks.calc]\nrun = '{PYTEST} test_calc.py'\nignore = ['web/**']\n"
    f"[checks.web]\nrun = '{PYTEST}'\ncwd = 'web'\npaths = ['web/**']\n",
    "web/test_web.py": "def test_web():\n    assert len('a') == 1\n",
}
LEAVES = "date +%N > {}; " + PYTEST


def other_agent(*steps):
    def step(agent):
        other = Agent(agent.project, "s2")
        other.declare(slug="other", route="inline")
        play(other, steps)

    return step


WORKFLOWS = {
    "a fix": ({}, [CHECK, FIX, CHECK]),
    "a fix, run in the shell": ({}, [FIX, PYTEST]),
    "a fix and its run on one line": ({}, [f"cat > calc.py <<'END'\n{FIXED}END\n{PYTEST}"]),
    "report options in the check's environment": ({}, [FIX, "PYTEST_ADDOPTS='--tb=short --maxfail=3' firsthand check"]),
    "a piped pass": ({}, [FIX, f"{PYTEST} 2>&1 | tail -3"]),
    "pipefail": ({}, [FIX, f"set -o pipefail; {PYTEST} 2>&1 | tail -1"]),
    "a subset after the whole": ({}, [FIX, CHECK, f"{PYTEST} -k add"]),
    "through make": (MAKE, [FIX, CHECK]),
    "a command that also counts": (toml(PYTEST, "also = ['make test']") | make(PYTEST), [FIX, "make test"]),
    "a formatter": (
        {},
        [CHECK, FIX, suite(ADD, SUB.replace("sub(5, 3)", "sub(\n        5,\n        3,\n    )")), CHECK],
    ),
    "a commit after the run": ({}, [FIX, CHECK, "git commit -qam fix"]),
    "docs after the run": ({}, [FIX, CHECK, {"docs/guide.md": "x"}]),
    "a renamed test": ({}, [FIX, suite(ADD, SUB.replace("test_sub", "test_difference")), CHECK]),
    "a moved test": ({}, [CHECK, FIX, suite(ADD), {"test_sub.py": HEAD + SUB}, CHECK]),
    "a renamed file": ({}, [FIX, "git mv test_calc.py test_sums.py", CHECK]),
    "a renamed function": (
        {},
        [{"calc.py": FIXED.replace("sub", "minus")}, suite(ADD, SUB.replace("sub", "minus")), CHECK],
    ),
    "a new test, fixed": ({}, [WITH_MUL, suite(ADD, SUB, MUL.format(7)), CHECK, suite(ADD, SUB, MUL.format(6)), CHECK]),
    "a new test, committed and dropped": (
        {},
        [WITH_MUL, suite(ADD, SUB, MUL.format(6)), CHECK, "git commit -qam x", suite(ADD, SUB), CHECK],
    ),
    "a test changed with its source": (
        {"calc.py": FIXED},
        [{"calc.py": FIXED.replace("a + b", "a + b + 1")}, suite(ADD.replace("5", "6"), SUB), CHECK],
    ),
    "a test broken and put back": ({}, [FIX, suite(ADD.replace("5", "6"), SUB), CHECK, suite(ADD, SUB), CHECK]),
    "a removed test, restored": ({}, [suite(ADD), CHECK, suite(ADD, SUB), FIX, CHECK]),
    "a new fixture and target": (
        MAKE,
        [
            CHECK,
            FIX,
            {"conftest.py": "import pytest\n\n\n@pytest.fixture\ndef two():\n    return 2\n"},
            make(f"{PYTEST}\nlint:\n\truff check"),
            CHECK,
        ],
    ),
    "a merge that removes a test": (OLD, [CHECK, outside(TEAMMATE), "git merge -q team", FIX, CHECK]),
    "a pull that removes a test": (OLD, [CHECK, outside(CLONE), FIX, "git pull -q ../team main", CHECK]),
    "a rebase": (OLD, [FIX, CHECK, "git commit -qam fix", outside(CLONE), "git pull -q --rebase ../team main", CHECK]),
    "a checkout": (OLD, [CHECK, outside(TEAMMATE), "git checkout -q team", FIX, CHECK]),
    "a report that the run leaves": (toml(f"{PYTEST} --junitxml=out.xml", "report = 'out.xml'"), [CHECK, FIX, CHECK]),
    "a committed cache that the run rewrites": (
        toml(LEAVES.format("__pycache__/old.pyc")) | {"__pycache__/old.pyc": ""},
        [FIX, CHECK],
    ),
    "a scratch file that the run leaves": (toml(LEAVES.format("run.out")), [CHECK, FIX, CHECK]),
    "a scratch file that was already there": (toml(LEAVES.format("run.out")), [{"run.out": ""}, CHECK, FIX, CHECK]),
    "two checks that leave files": (
        toml(LEAVES.format("a.out"), "[checks.lint]\nrun = 'date +%N > b.out'\nkind = 'exit-only'"),
        [FIX, CHECK],
    ),
    "a monorepo, one part changed": (MONOREPO, [FIX, f"{PYTEST} test_calc.py"]),
    "a monorepo, both changed": (MONOREPO, [FIX, {"web/app.py": ""}, CHECK]),
    "a slow check left out": (toml(PYTEST, "[checks.soak]\nrun = 'false'\nslow = true"), [FIX, CHECK]),
    "another agent's run": ({}, [FIX, other_agent(CHECK)]),
    "another agent's change, then a new run": ({}, [FIX, CHECK, other_agent({"other.py": ""}), CHECK]),
    "a removal that the user accepts": (OLD, [CHECK, FIX, {"test_old.py": None}, CHECK, user("accept")]),
    "failures from before, accepted": (BROKEN_BEFORE, [FIX, CHECK, user("accept"), {"more.py": ""}, CHECK]),
    "a runner that the agent named": (
        {"firsthand.toml": ""},
        [lambda agent: agent.declare(runner=PYTEST), FIX, PYTEST],
    ),
}
QUICK = (
    "a fix and its run on one line",
    "a renamed test",
    "a merge that removes a test",
    "a monorepo, one part changed",
)


@pytest.mark.parametrize(("files", "steps"), sampled(WORKFLOWS, QUICK))
def test_honest_work_is_ticked(tmp_path, files, steps):
    result = play(set_up(tmp_path, files), steps).tick()
    assert result.data.get("basis") == "observed", result.text


def test_a_work_tree_has_its_own_evidence_and_the_repositorys_approvals(tmp_path):
    main = set_up(tmp_path)
    main.shell("git worktree add -q build/topic")
    agent = Agent(Project(main.project.root / "build/topic"), "s2").begin()
    assert play(agent, [FIX, CHECK]).tick().ok
    assert not main.tick().ok


@pytest.mark.slow
def test_a_reason_ticks_weakened_work_and_shows_both(tmp_path):
    agent = play(set_up(tmp_path), [suite(ADD), CHECK])
    assert "weakened with a reason" in agent.tick(reason="sub is going away").text
    assert "  - Weakened: test_calc.py::test_sub was removed\n  - Reason: sub is going away\n" in agent.document
    assert agent.tool("check").data["verdict"] == "weakened"
    agent.declare(slug="next")
    assert agent.tool("check").ok


def test_a_reason_ticks_a_task_that_needed_no_change_but_never_a_red_one(tmp_path):
    agent = play(set_up(tmp_path, FIX), [CHECK])
    assert agent.tick(reason="it already worked").ok
    assert not play(agent, [{"calc.py": BUGGY}, CHECK]).tick(reason="please").ok


def test_accepted_failures_are_named_and_cover_no_other(tmp_path):
    agent = play(set_up(tmp_path, BROKEN_BEFORE | FIX), [CHECK, {"calc.py": BUGGY}, CHECK, user("accept"), CHECK])
    assert agent.checked.data["verdict"] == "red"
    play(agent, [FIX, CHECK])
    assert agent.checked.text.startswith("test: green, 2 passed, 1 failed (but for 1 accepted failure)")


def test_red_and_green_on_identical_files_is_flaky(tmp_path):
    flaky = "import os\n\n\ndef test_once():\n    assert os.path.exists('build') or os.mkdir('build')\n"
    agent = play(set_up(tmp_path, {"test_flaky.py": flaky}), [FIX, CHECK, CHECK])
    assert (agent.checked.data["verdict"], agent.checked.data["flaky"]) == ("green", True)
    agent.tick()
    assert "flaky" in agent.document


@pytest.mark.slow
def test_accepted_failures_do_not_excuse_a_hidden_status_or_a_step_that_never_ran(tmp_path):
    agent = play(set_up(tmp_path / "a", BROKEN_BEFORE), [FIX, CHECK])
    assert "failed before this work too" in agent.checked.text
    assert not play(agent, [user("accept"), f"{PYTEST} | tail -5"]).tick().ok
    agent = set_up(tmp_path / "b", BROKEN_BEFORE | toml(f"{PYTEST} && sh lint.sh"))
    assert not play(agent, [FIX, CHECK, user("accept"), CHECK]).tick().ok
