"""The audit and the live hook ask the same gates. Every command here is judged, and none is run."""

import os
import subprocess

import pytest

from tests.audit.records import PASSED, audit, edited, ran, said, save, used


@pytest.mark.parametrize(
    ("command", "gate"),
    [
        ("git clone ../origin ../fresh && cd ../fresh && git reset --hard", ""),
        ("git checkout --theirs calc.py", "destructive"),
        ("rm -rf .git/objects", "destructive"),
        ("git clean -fdX", "protect"),
    ],
)
def test_the_audit_objects_where_the_live_hook_refuses(project, agent, tmp_path, command, gate):
    project.write("calc.py", "somebody's work\n")
    agent.declare(route="inline")
    here = {"cwd": str(project.root)}
    declare = used("mcp__firsthand__declare", {"intent": "change", "route": "inline"}, **here)
    data = audit(save(tmp_path / "s.jsonl", said("go", **here), declare, ran(command, **here)))
    assert agent.asks(command) == next(iter(data["transcripts"][0]["gates"]), "") == gate


@pytest.mark.parametrize(("route", "interrupted"), [("inline", 0), ("tracked", 1)])
def test_a_declared_route_decides_whether_stop_interrupts(tmp_path, route, interrupted):
    declare = used("mcp__firsthand__declare", {"intent": "change", "route": route})
    data = audit(save(tmp_path / "s.jsonl", said("go"), declare, edited()))
    assert (data["transcripts"][0]["gates"], data["total"]["interrupted_turns"]) == ({"stop": 1}, interrupted)


def test_no_file_of_the_audited_project_is_opened_and_no_program_runs(project, tmp_path, monkeypatch):
    here = {"cwd": str(project.root)}
    commands = ("rm -rf *.py", "git checkout calc.py", "git reset --hard", "git commit -am x", "pytest")
    steps = [ran(command, PASSED, **here) for command in commands]
    path = save(tmp_path / "s.jsonl", said("go", **here), edited(f"{project.root}/calc.py", **here), *steps)
    touched = []

    def watched(function):
        return lambda first, *rest, **options: touched.append(str(first)) or function(first, *rest, **options)

    with monkeypatch.context() as patch:
        for name in ("open", "scandir", "listdir", "stat"):
            patch.setattr(os, name, watched(getattr(os, name)))
        patch.setattr("builtins.open", watched(open))
        patch.delattr(subprocess, "Popen")
        patch.delattr(os, "posix_spawn", raising=False)
        total = audit(path)["total"]
    assert (total["commits"], total["test_runs"], total["unreadable_lines"]) == (1, 1, 0)
    assert str(path) in touched and not [each for each in touched if each.startswith(str(project.root))]
