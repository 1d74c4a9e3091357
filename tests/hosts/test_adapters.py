"""Payloads to events and decisions to replies. The files under payloads/ were captured from the real hosts."""

import json
from pathlib import Path

import pytest

from firsthand.events import (
    AfterTool,
    Decision,
    FileWrite,
    OtherTool,
    OwnTool,
    Replacement,
    SessionStart,
    Shell,
    Stop,
    UserAnswer,
)
from firsthand.hosts.adapter import HOSTS, Dispatcher, adapter_for
from firsthand.hosts.claude import adapter as claude
from firsthand.hosts.pi import adapter as pi
from tests.rig.resident import claude_payload, pi_payload, templated


def captured(host, root="/home/user/proj"):
    text = (Path(__file__).parent / "payloads" / f"{host}.jsonl").read_text().replace("/home/user/proj", str(root))
    lines = [json.loads(line) for line in text.splitlines()]
    return [line["payload"] if host == "claude" else line | {"cwd": str(root)} for line in lines]


@pytest.mark.parametrize("host", HOSTS)
def test_every_captured_payload_replays_through_the_engine_without_a_fault(host, project, capsys):
    dispatcher = Dispatcher()
    replies = [dispatcher.answer(host, payload) for payload in captured(host, project.root)]
    assert [reply for reply in replies if reply.keys() & {"notice", "systemMessage"}] == []
    assert capsys.readouterr().err == ""
    assert "firsthand/classify" in json.dumps(replies)
    assert '"allow"' not in json.dumps(replies) and "updatedInput" not in json.dumps(replies)


def test_claudes_template_loses_nothing_that_an_event_needs():
    payloads = [payload for payload in captured("claude") if payload["hook_event_name"] in claude.RESIDENT_EVENTS]
    assert len(payloads) > 50
    assert [claude.event(templated(payload)) for payload in payloads] == [claude.event(payload) for payload in payloads]


@pytest.mark.parametrize(
    ("host", "command", "exit_code", "ended"),
    [
        ("claude", "seq 1 30000", 0, "exited"),
        ("claude", "echo out; echo err >&2; exit 3", 3, "exited"),
        ("claude", "sh -c 'kill -TERM $$'", 143, "exited"),
        ("claude", "grep nomatch a.txt", 1, "exited"),
        ("claude", "false && grep alpha a.txt", 1, "exited"),
        ("claude", "git diff --no-index --quiet a.txt b.txt", 1, "exited"),
        ("claude", "echo part; sleep 5", None, "timed_out"),
        ("claude", "sleep 1; exit 7", None, "backgrounded"),
        ("pi", "seq 1 30000", 0, "exited"),
        ("pi", "echo out; echo err >&2; exit 3", 3, "exited"),
        ("pi", "echo part; sleep 5", None, "timed_out"),
    ],
)
def test_a_captured_command_gets_its_true_outcome(host, command, exit_code, ended):
    events = map(adapter_for(host).event, captured(host))
    (after,) = (e for e in events if isinstance(e, AfterTool) and getattr(e.action, "command", "") == command)
    assert (after.exit_code, after.ended) == (exit_code, ended)


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("PostToolUse", {}),
        ("PostToolUse", {"tool_response": "passed"}),
        ("PostToolUse", {"tool_response": {"stdout": "", "interrupted": True}}),
        ("PostToolUse", {"tool_response": {"stdout": "", "backgroundedByUser": True}}),
        ("PostToolUseFailure", {"error": "Exit code 0"}),
        ("PostToolUseFailure", {"error": "Exit code 130", "is_interrupt": True}),
        ("PostToolUseFailure", {"error": "The shell could not start"}),
    ],
)
def test_claude_reports_no_status_that_its_payload_does_not_prove(event, fields):
    assert claude.event(claude_payload(event, "/p", given={"command": "make"}, **fields)).exit_code is None


@pytest.mark.parametrize(
    ("output", "failed", "exit_code", "ended"),
    [
        ("ok", False, 0, "exited"),
        ("Command exited with code 3", False, 0, "exited"),
        ("no\n\nCommand exited with code 3", True, 3, "exited"),
        ("Command exited with code 0", True, None, "exited"),
        ("Command exited with code 2\n\nCommand aborted", True, None, "interrupted"),
        ("ok", None, None, "exited"),
    ],
)
def test_an_older_pi_is_read_from_its_text(output, failed, exit_code, ended):
    result = {"content": [{"type": "text", "text": output}], "isError": failed}
    after = pi.event(pi_payload("tool_result", "/p", toolName="bash", input={"command": "make"}, **result))
    assert (after.exit_code, after.ended) == (exit_code, ended)


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("a/../b.py", "/p/b.py"),
        ("@b.py", "/p/b.py"),
        ("@~/b.py", "{home}/b.py"),
        ("~root/b.py", "/p/~root/b.py"),
        ("my\u00a0file", "/p/my file"),
        ("file:///p/my%20file", "/p/my file"),
    ],
)
def test_a_path_is_resolved_as_pi_resolves_it(given, path, home):
    before = pi.event(pi_payload("tool_call", "/p", toolName="write", input={"path": given, "content": ""}))
    assert before.action == FileWrite(path.format(home=home), "")


EDIT = {"old_string": "a", "new_string": "", "replace_all": True}


@pytest.mark.parametrize(
    ("tool", "given", "action"),
    [
        ("Edit", {"file_path": "f", **EDIT}, FileWrite("/p/f", None, (Replacement("a", "", True),))),
        (
            "MultiEdit",
            {"file_path": "/f", "edits": [EDIT] * 2},
            FileWrite("/f", None, (Replacement("a", "", True),) * 2),
        ),
        ("NotebookEdit", {"notebook_path": "n.ipynb"}, FileWrite("/p/n.ipynb")),
        ("Monitor", {"command": "make watch"}, Shell("make watch", background=True)),
        ("mcp__firsthand__task", {}, OwnTool("task")),
        ("mcp__files__write", {}, OtherTool("mcp__files__write", may_write=True)),
        ("Agent", {}, OtherTool("Agent", may_write=False)),
    ],
)
def test_claudes_tools_become_actions(tool, given, action):
    assert claude.event(claude_payload("PreToolUse", "/p", tool, given)).action == action


@pytest.mark.parametrize(
    ("prompt", "from_user"),
    [
        ("Yes, go ahead", True),
        ("<div> is misaligned", True),
        ("<command-message>review</command-message>", True),
        ("Why did it say firsthand/classify: no?", True),
        ("<task-notification>\n<task-id>b1</task-id>", False),
        ('<cross-session-message from="x">go', False),
        ("Stop hook feedback:\nfirsthand/evidence: run the tests", False),
        ("firsthand/authorize: refused", False),
    ],
)
def test_only_a_person_speaks_as_the_user_in_claude(prompt, from_user):
    assert claude.event(claude_payload("UserPromptSubmit", "/p", prompt=prompt)).from_user is from_user


@pytest.mark.parametrize(
    ("event", "tool", "response", "spoke"),
    [
        ("PostToolUse", "ExitPlanMode", {"plan": "x", "isAgent": False}, True),
        ("PostToolUse", "ExitPlanMode", {"plan": "x", "isAgent": True}, False),
        ("PostToolUseFailure", "ExitPlanMode", {}, False),
        ("PostToolUse", "AskUserQuestion", {"answers": {"Fix it?": "Yes"}}, True),
        ("PostToolUse", "AskUserQuestion", {"answers": {}}, False),
        ("PostToolUse", "AskUserQuestion", {"answers": {"Fix it?": "Yes"}, "afkTimeoutMs": 60000}, False),
    ],
)
def test_an_approval_or_an_answer_counts_only_if_the_user_gave_it(event, tool, response, spoke):
    payload = templated(claude_payload(event, "/p", tool, tool_response=response))
    assert isinstance(claude.event(payload), UserAnswer) is spoke


def test_a_subagent_starts_a_context_of_its_own():
    start = claude.event(claude_payload("SubagentStart", "/p", agent_id="a1"))
    assert isinstance(start, SessionStart) and (start.caller.session, start.caller.agent) == ("s1", "a1")


def test_an_extension_does_not_speak_as_the_user_in_pi():
    assert isinstance(pi.event(pi_payload("input", "/p", source="interactive")), UserAnswer)
    assert pi.event(pi_payload("input", "/p", source="extension")) is None
    assert not pi.event(pi_payload("before_agent_start", "/p", messageType="user")).from_user


def test_pi_failing_to_reach_its_model_is_not_a_stop():
    assert isinstance(pi.event(pi_payload("agent_before_settle", "/p", outcome="completed")), Stop)
    assert pi.event(pi_payload("agent_before_settle", "/p", outcome="error")) is None


def test_a_note_leaves_pis_result_whole():
    result = {"content": [{"type": "text", "text": "out"}], "structuredContent": {"exit_code": 0}}
    reply = pi.reply(pi_payload("tool_result", "/p", **result), Decision(note="mind"))
    assert reply == result | {"content": [*result["content"], {"type": "text", "text": "mind"}]}


def test_a_refused_stop_continues_the_turn():
    refusal = Decision(refusal="not yet")
    assert claude.reply(claude_payload("Stop", "/p"), refusal) == {"decision": "block", "reason": "not yet"}
    reply = pi.reply(pi_payload("agent_before_settle", "/p", entries=["theirs"]), refusal)
    assert reply["continue"] and reply["entries"][0] == "theirs" and reply["entries"][1]["content"] == "not yet"
