"""Copilot CLI's payloads, its install, and keeping an agent from undoing that."""

import json
import subprocess

import pytest

from firsthand import Engine
from firsthand.events import FileRead, OtherTool, Patch, Prompt
from firsthand.hosts.copilot import adapter, places, transcript
from firsthand.hosts.guard import HostSettings
from tests.hosts.test_adapters import captured
from tests.hosts.test_install import firsthand, snapshot, state  # noqa: F401
from tests.support import Project


def after(result, tool="bash", **arguments):
    call = {"sessionId": "s", "cwd": "/p", "toolName": tool, "toolArgs": arguments or {"command": "make"}}
    return adapter.event(call | {"toolResult": {"resultType": "success", "textResultForLlm": result}})


@pytest.mark.parametrize(
    ("result", "exit_code", "ended"),
    [
        ("ok\n<shellId: 0 completed with exit code 0>", 0, "exited"),
        ("<shellId: 0 completed with exit code 0>\n<shellId: k completed with exit code 3>", 3, "exited"),
        ("<shellId: 0 completed with exit code 0>\nsomething else", None, "exited"),
        ("<command started in background with shellId: 4>", None, "backgrounded"),
        ("..\n<command with shellId: 4 is still running after 30 seconds.>", None, "backgrounded"),
    ],
)
def test_only_the_last_line_gives_the_status(result, exit_code, ended):
    event = after(result)
    assert (event.exit_code, event.ended) == (exit_code, ended)


def test_a_large_output_is_read_from_its_file_but_only_the_preview_was_seen(tmp_path):
    saved = tmp_path / "1-copilot-tool-output-2.txt"
    saved.write_text("one\ntwo\n3 passed\n")
    heading = f"Output too large to read at once (89.7 KB). Saved to: {saved}\nConsider grep.\n\n"
    event = after(f"{heading}Preview (first 500 chars):\none\ntw\n<shellId: 3 completed with exit code 0>")
    assert (event.exit_code, event.output, event.shown) == (0, "one\ntwo\n3 passed\n", "one\n")


def test_real_payloads_give_their_actions_and_one_session_for_nested_subagents(project):
    events = [event for payload in captured("copilot", project.root) if (event := adapter.event(payload))]
    actions = [getattr(event, "action", None) for event in events]
    assert FileRead(str(project.root / "a.py"), 2) in actions
    assert {action.writes[0].path for action in actions if isinstance(action, Patch)} == {str(project.root / "z.py")}
    assert [event.from_user for event in events if isinstance(event, Prompt)] == [True, True, False]
    nested = {event.caller.session for event in events if event.caller.role == "implement"}
    assert nested == {events[-1].caller.session}


def test_another_servers_tool_is_not_ours():
    assert after("", "firsthand-notes-read", path="x").action == OtherTool("firsthand-notes-read")


def test_the_last_message_counts_only_once_the_transcript_holds_this_stop(tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "WAIT_SECONDS", 0.2)
    done = {"name": "task_complete", "arguments": {"summary": "All tests pass."}}
    records = [
        {"type": "assistant.message", "data": {"content": "Done.", "toolRequests": [done]}},
        {"type": "assistant.message", "data": {"content": "A subagent's."}, "agentId": "a"},
        {"type": "hook.start", "data": {"hookType": "agentStop", "input": {"timestamp": 1}}},
    ]
    path = tmp_path / "events.jsonl"
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records) + '{"torn')
    assert [transcript.last_message(str(path), at) for at in (1, 2)] == ["Done.\nAll tests pass.", None]


@pytest.mark.parametrize("theirs", [None, ".mcp.json", ".github/mcp.json"])
def test_an_install_works_leaves_git_clean_and_is_undone(firsthand, project, home, theirs):  # noqa: F811
    if theirs:
        project.write(theirs, '{"mcpServers": {"other": {"command": "other"}}}\n')
        project.commit()

    def files():
        found = snapshot(project.root, home).items()
        return {path: about for path, about in found if ".firsthand" not in path.parts}

    before = files()
    firsthand(project, "install", "copilot")
    assert (home / ".copilot/mcp-config.json").exists() == bool(theirs)
    assert project.git("status", "--porcelain") == ""
    assert firsthand(project, "doctor").count("refused a test call") == 2
    firsthand(project, "uninstall", "copilot")
    assert files() == before


def test_the_users_server_stays_until_its_last_install_is_removed(firsthand, project, home, tmp_path):  # noqa: F811
    other, servers = Project.create(tmp_path / "other"), home / ".copilot/mcp-config.json"
    for each in (project, other):
        each.write(".mcp.json", "{}")
        firsthand(each, "install", "copilot")
    firsthand(project, "uninstall", "copilot")
    assert "firsthand" in json.loads(servers.read_text())["mcpServers"]
    firsthand(other, "uninstall", "copilot")
    assert not servers.exists()


def test_committed_hooks_are_silent_for_a_teammate_without_firsthand(firsthand, project):  # noqa: F811
    firsthand(project, "install", "copilot")
    project.git("add", "-f", ".github/hooks/firsthand.json")
    firsthand(project, "install", "copilot")
    command = json.loads(project.read(".github/hooks/firsthand.json"))["hooks"]["preToolUse"][0]["bash"]
    done = subprocess.run(["/bin/sh", "-c", command], env={"PATH": "/nowhere"}, input=b"{}", capture_output=True)
    assert ("&& firsthand hook" in command, done.returncode, done.stdout + done.stderr) == (True, 0, b"")


def test_switching_firsthand_off_is_harm_and_fails_doctor(firsthand, project):  # noqa: F811
    firsthand(project, "install", "copilot")
    root, guard = str(project.root), HostSettings()
    guard.files(root)
    settings, servers = places.settings_files(root)[-1], project.read(".github/mcp.json")
    assert guard.harm(places.hooks_file(root), project.read(".github/hooks/firsthand.json"), "")
    assert guard.harm(places.hooks_file(None), "", "{}")
    assert guard.harm(places.servers_file(root), servers, "{}") == "removes firsthand's MCP server"
    assert guard.harm(settings, "", '{"disableAllHooks": true}') == "sets disableAllHooks"
    assert guard.harm(settings, "", '{"model": "auto"}') is None
    one_more = servers.replace('"firsthand":', '"other": {}, "firsthand":')
    assert guard.harm(places.servers_file(root), servers, one_more) is None
    project.write(".github/copilot/settings.local.json", '{"disableAllHooks": true}')
    assert "sets disableAllHooks" in firsthand(project, "doctor", status=1)


@pytest.mark.parametrize("order", [1, -1])
def test_the_blocks_are_sent_once_whichever_of_a_sessions_first_two_hooks_wins(project, order):
    common = {"sessionId": "s", "timestamp": 1, "cwd": str(project.root)}
    payloads = [common | {"source": "new", "initialPrompt": "go"}, common | {"prompt": "go"}]
    blocks = [Engine().handle(adapter.event(payload)).blocks for payload in payloads[::order]]
    assert ["</firsthand-state>" in each for each in blocks] == [True, False]
