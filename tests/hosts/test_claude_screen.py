"""What a person sees of firsthand in Claude Code's terminal interface."""

import json
import os
import pty
import subprocess
import sys

import pytest

from firsthand.cli.app import run
from firsthand.config import approve_checks
from firsthand.events import Decision
from firsthand.hosts.adapter import Dispatcher
from firsthand.hosts.claude.adapter import reply
from firsthand.mcp.methods import _call

LOCAL = ".claude/settings.local.json"
THEIRS = json.dumps({"statusLine": {"type": "command", "command": "whoami; firsthand status --line"}})


@pytest.fixture(autouse=True)
def in_project(project, on_path, monkeypatch):
    on_path("claude", "2.1.358 (Claude Code)")
    monkeypatch.chdir(project.root)


def hook(dispatcher, project, name, **fields):
    return dispatcher.answer(
        "claude", {"hook_event_name": name, "session_id": "s1", "cwd": str(project.root), **fields}
    )


def status_line(project):
    return json.loads(project.read(LOCAL)).get("statusLine")


def test_one_line_at_the_start_says_that_firsthand_is_on(project):
    def said(name, **fields):
        return hook(Dispatcher(), project, name, **fields).get("systemMessage")

    assert said("SessionStart", source="startup") == "firsthand is on, watching `python -m unittest`"
    assert said("SessionStart", source="compact") is said("SubagentStart", agent_id="a1") is None
    (project.root / "firsthand.toml").unlink()
    assert said("SessionStart", source="startup") is None


@pytest.mark.parametrize(
    ("entry", "version", "quiet"), [("cli", "2-1-358", True), ("cli", "2-1-162", False), ("sdk-cli", "2-1-358", False)]
)
def test_a_send_back_is_no_error_where_the_host_has_another_way(monkeypatch, entry, version, quiet):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry)
    monkeypatch.setenv("AI_AGENT", f"claude-code_{version}_harness")
    as_context = {"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "why"}}
    as_block = {"decision": "block", "reason": "why"}
    assert reply({"hook_event_name": "Stop"}, Decision(refusal="why")) == (as_context if quiet else as_block)


@pytest.mark.slow
def test_a_red_check_is_an_answer_on_the_screen_and_an_error_for_programs(project, monkeypatch):
    def is_error(entry, **arguments):
        monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry)
        dispatcher = Dispatcher()
        hook(dispatcher, project, "PreToolUse", tool_name="mcp__firsthand__check", tool_use_id="c1")
        return _call(dispatcher, {"name": "check", "arguments": arguments, "_meta": {"claudecode/toolUseId": "c1"}})[
            "isError"
        ]

    approve_checks(str(project.root))
    project.write("calc.py", "def add(a, b):\n    return 0\n")
    assert [is_error("cli"), is_error("sdk-cli"), is_error("cli", name="nope")] == [False, True, True]


def test_the_status_line_comes_on_request_works_and_goes_with_uninstall(project):
    run(["install", "claude"])
    assert status_line(project) is None
    run(["install", "claude", "--status-line"])
    run(["install", "claude"])
    shown = subprocess.run(["sh", "-c", status_line(project)["command"]], input="{}", capture_output=True, text=True)
    assert shown.stdout.startswith("firsthand: ")
    run(["uninstall", "claude"])
    assert not (project.root / LOCAL).exists()


@pytest.mark.parametrize("name", [LOCAL, ".claude/settings.json", "~/.claude/settings.json"])
def test_the_users_status_line_is_never_replaced_or_hidden(project, capsys, name):
    path = project.write(os.path.expanduser(name), THEIRS)
    run(["install", "claude", "--status-line"])
    assert "left as it is" in capsys.readouterr().out
    assert status_line(project) in (None, json.loads(THEIRS)["statusLine"])
    run(["uninstall", "claude"])
    assert path.read_text() == THEIRS


def test_ours_gives_way_to_one_that_the_user_sets_later(project):
    run(["install", "claude", "--status-line"])
    project.write(os.path.expanduser("~/.claude/settings.json"), THEIRS)
    run(["install", "claude"])
    assert status_line(project) is None


def test_a_terminal_is_offered_the_status_line(project):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"\n" * 5)
    command = [sys.executable, "-m", "firsthand", "install", "claude"]
    subprocess.run(command, stdin=terminal, stdout=terminal, check=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert status_line(project)["command"].endswith(" status --line")
