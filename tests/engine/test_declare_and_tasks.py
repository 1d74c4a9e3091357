import subprocess

import pytest

from firsthand import FileWrite
from tests.support import RUNNER, Agent, Project

DOCUMENT = ".firsthand/demo/feature.md"


def test_inline_leaves_no_document_and_has_no_tasks(agent, project):
    assert agent.declare(route="inline").ok
    assert project.git("status", "--porcelain") == ""
    assert "route `tracked`" in agent.tool("task", action="add", title="x").text


@pytest.mark.parametrize("route", ["tracked", "forge"])
def test_a_tracked_route_creates_the_document_and_keeps_its_tasks(agent, route):
    assert agent.declare(route=route, problem="It is slow").text == f"{DOCUMENT} created with 0 tasks"
    assert [agent.tool("task", action="add", title="x").data["id"] for _ in range(2)] == ["T1", "T2"]
    assert agent.declare(route=route).text == f"{DOCUMENT} updated with 2 tasks"
    sections = [line[3:] for line in agent.document.splitlines() if line.startswith("## ")]
    assert " ".join(sections) == "Objective Problem Route Verification Tasks Outcome"
    assert "It is slow" in agent.document


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("intent", "write"),
        ("route", "fast"),
        ("slug", "../up"),
        ("slug", ".state"),
        ("slug", "a\n"),
        ("summary", " "),
        ("summary", "x" * 5000),
        ("tdd", True),
        ("files", [1]),
        ("document", "- [x] T1"),
    ],
)
def test_a_bad_value_is_refused_by_name_before_anything_is_written(agent, project, field, value):
    result = agent.declare(**{field: value})
    assert not result.ok
    assert f"`{field}`" in result.text
    assert not (project.root / ".firsthand").exists()


def test_the_runner_and_strict_tdd_are_pinned_once(agent, project):
    project.write("firsthand.toml", "")
    agent.declare(runner="pytest -q", tdd="strict")
    document = agent.document
    assert "`runner` is pinned" in agent.declare(summary="New", runner="make test", tdd="strict").text
    assert "`tdd` is pinned" in agent.declare(summary="New").text
    assert agent.document == document
    assert agent.declare(runner="python -m pytest", tdd="strict").ok
    assert "Runner: `pytest -q`" in agent.document


@pytest.mark.parametrize(
    "runner", ["true", "echo ok", "pytest | tail", "pytest || true", "pytest\nls", "git commit -m x"]
)
def test_a_runner_that_cannot_fail_is_refused(agent, project, runner):
    project.write("firsthand.toml", "")
    assert "`runner` must" in agent.declare(runner=runner).text


def test_the_projects_checks_are_the_runner(agent):
    assert "pinned by firsthand.toml" in agent.declare(runner="make test").text
    assert agent.declare(runner=RUNNER).ok


def test_reopening_needs_a_reason_and_records_it(agent):
    agent.begin().shell(RUNNER)
    agent.tick()
    assert not agent.tool("task", action="reopen", id="T1", reason=" ").ok
    assert agent.tool("task", action="reopen", id="T1", reason="it missed a case").ok
    assert "- [ ] T1: First" in agent.document
    assert agent.document.endswith("## Progress\n\n- T1 reopened: it missed a case\n")


def test_wrong_task_ids_are_explained(agent):
    agent.begin()
    assert "Its tasks are T1" in agent.tick("T9").text
    assert "next free id is T2" in agent.tool("task", action="add", id="T1", title="x").text


def test_a_title_cannot_forge_a_tick_or_a_section(agent):
    agent.declare()
    agent.tool("task", action="add", title="a\n- [x] T9: forged\n## Tasks")
    assert "- [x]" not in agent.document
    assert agent.document.count("## Tasks") == 1
    assert agent.declare().data["tasks"] == 1


@pytest.mark.parametrize("settings", [[], ["-c", "core.autocrlf=true"]])
def test_a_fresh_clone_reads_tasks_back_and_vouches_for_no_tick(agent, project, tmp_path, settings):
    agent.begin().shell(RUNNER)
    agent.tick()
    agent.tool("task", action="add", title="Second")
    project.commit()
    subprocess.run(["git", "clone", "-q", *settings, project.root, tmp_path / "clone"], check=True)
    visitor = Agent(Project(tmp_path / "clone"))
    assert visitor.declare().data["tasks"] == 2
    assert "1 of 2 tasks ticked (1 recorded elsewhere)" in visitor.document
    assert not visitor.tick("T2").ok


def test_a_tick_typed_into_the_document_is_not_observed(agent, project):
    agent.begin()
    project.write(DOCUMENT, agent.document.replace("- [ ] T1: First", "- [x] T1: First\n  - Evidence: `x`: success"))
    agent.declare()
    assert "(1 recorded elsewhere)" in agent.document


def test_a_conflicted_document_is_listed_kept_and_open_to_repair(agent, project):
    whole = agent.begin().document
    damaged = whole.replace(
        "- [ ] T1: First", "<<<<<<< ours\n- [ ] T1: First\n=======\n- [ ] T1: Other\n>>>>>>> theirs"
    )
    project.write(DOCUMENT, damaged)
    for result in (agent.declare(), agent.tool("task", action="add", title="x"), agent.tick()):
        assert "merge conflict marker" in result.text
        assert "repeats the task T1" in result.text
    assert agent.document == damaged
    assert not agent.before(FileWrite(DOCUMENT)).refusal
    project.write(DOCUMENT, whole)
    assert agent.before(FileWrite(DOCUMENT)).gate == "protect"
    assert agent.declare().ok


def test_a_document_from_a_newer_release_is_left_alone(agent, project):
    newer = agent.begin().document.replace("format 2", "format 99")
    project.write(DOCUMENT, newer)
    assert "newer firsthand" in agent.declare().text
    assert agent.document == newer


def test_a_look_at_tracked_work_leaves_its_document_alone(agent):
    document = agent.begin().document
    assert "keeps its 1 task" in agent.declare("read-only", "inline", summary="Just looking").text
    assert agent.document == document
