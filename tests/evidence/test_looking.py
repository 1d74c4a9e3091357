"""Recording a run writes. Asking about it does not."""

import random
import sqlite3
from contextlib import closing

import pytest

from firsthand.engine import proving
from firsthand.engine.project import open_project
from firsthand.engine.status import status
from firsthand.evidence.status import check_status
from firsthand.report.gathering import gather
from tests.evidence.scenarios import ADD, BUGGY, FIX, PYTEST, SUB, outside, play, set_up, suite, toml, user
from tests.support import Agent, Project

BENT = suite(ADD, SUB.replace("== 2", "== 8"))
PULL = "git clone -q . build/team; git -C build/team commit -q --allow-empty -m x; git pull -q build/team; rm -rf build"


def commit(agent):
    agent.project.commit()


def declare_other_work(agent):
    assert agent.declare(slug=f"after-{agent.project.git('rev-list', '--count', 'HEAD')}").ok


def stored(project):
    """The ledger's dump, and every file outside git's and firsthand's state."""
    with closing(sqlite3.connect(project.root / ".firsthand/.state/ledger.sqlite")) as ledger:
        dump = list(ledger.iterdump())
    files = [path for path in project.root.rglob("*") if path.is_file() and not {".git", ".state"} & set(path.parts)]
    return dump, {path: path.read_bytes() for path in files}


def look(agent):
    before = stored(agent.project)
    with open_project(str(agent.project.root)) as project:
        shown = status(project, agent.caller.session)
        if shown["declaration"]:
            gather(project, None)
    assert stored(agent.project) == before
    return shown


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([suite(ADD), PYTEST, suite(ADD, SUB), FIX, PYTEST], id="removed and restored"),
        pytest.param([PYTEST, BENT, PYTEST, outside(PULL)], id="bent, then a pull"),
        pytest.param([PYTEST, user("accept"), FIX, PYTEST], id="accepted and fixed", marks=pytest.mark.slow),
    ],
)
def test_status_and_report_write_nothing(tmp_path, steps):
    agent = set_up(tmp_path)
    for step in steps:
        look(play(agent, [step]))


def test_they_name_a_ticks_commit_without_writing_it_down(tmp_path):
    agent = play(set_up(tmp_path), [FIX, PYTEST])
    assert agent.tick().ok
    head = agent.project.commit()
    assert look(agent)["features"][0]["tasks"][0]["commit"] == head[:12]
    assert "pending-commit" in agent.document


def test_undeclared_work_begins_with_its_first_run_and_not_with_a_look(tmp_path):
    project = Project.create(tmp_path / "project", {**FIX, **suite(ADD, SUB), **toml(PYTEST)})
    agent = Agent(project)
    with open_project(str(project.root)):
        pass  # This creates the ledger.
    look(agent)
    play(agent, [PYTEST, suite(ADD), commit, PYTEST])
    assert look(agent)["evidence"][0]["verdict"] == "weakened"


def test_an_accepted_failure_that_was_fixed_must_stay_fixed_though_nobody_looked(tmp_path):
    agent = play(set_up(tmp_path), [PYTEST, user("accept"), FIX, PYTEST, {"calc.py": BUGGY + "#"}, PYTEST])
    assert look(agent)["evidence"][0]["verdict"] == "red"


EDITS = [FIX, {"calc.py": BUGGY}, {"calc.py": BUGGY + "#"}, suite(ADD), suite(ADD, SUB), BENT]
AFTERWARDS = [[PYTEST], [PYTEST], [PYTEST, commit], [commit], [commit, declare_other_work], [commit, outside(PULL)]]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
@pytest.mark.slow
def test_the_verdict_is_the_same_with_and_without_looking(tmp_path, seed):
    chance = random.Random(seed)
    steps = [step for _ in range(5) for step in (chance.choice(EDITS), *chance.choice(AFTERWARDS))] + [PYTEST]
    watched, unwatched = set_up(tmp_path / "a"), set_up(tmp_path / "b")
    for step in steps:
        look(play(watched, [step]))
    play(unwatched, steps)
    found = []
    for agent in (watched, unwatched):
        with open_project(str(agent.project.root)) as project:
            result = check_status(project, project.config.checks[0], proving.review(project, None))
        found.append((result.verdict, result.why, result.weakenings))
    assert found[0] == found[1]
