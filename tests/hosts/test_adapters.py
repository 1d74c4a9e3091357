"""Payloads to events and decisions to replies. The files under payloads/ were captured from the real hosts."""

import json
from pathlib import Path

import pytest

from firsthand.events import (
    AfterTool,
    Decision,
    FileRead,
    FileWrite,
    OtherTool,
    OwnTool,
    Replacement,
    Search,
    SessionStart,
    Shell,
    Stop,
    UserAnswer,
)
from firsthand.hosts import HOSTS
from firsthand.hosts.adapter import Dispatcher, adapter_for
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
    said = {reply[key] for reply in replies for key in reply.keys() & {"notice", "systemMessage"}}
    assert said <= {"firsthand is on, watching `python -m unittest`"}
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


def claude_result(tool, given, **response):
    return templated(claude_payload("PostToolUse", "/p", tool, given, tool_response=response))


def pi_result(tool, given, text, cwd="/p", **more):
    return pi_payload("tool_result", cwd, toolName=tool, input=given, content=[{"type": "text", "text": text}], **more)


def test_claudes_read_is_the_text_from_the_line_where_it_began():
    file = {"content": "b\nc", "startLine": 2}
    after = claude.event(claude_result("Read", {"file_path": "f", "offset": 2}, type="text", file=file))
    assert (after.action, after.output, after.replaceable) == (FileRead("/p/f", 2), "b\nc", False)
    assert not claude.event(claude_result("Read", {"file_path": "f"}, type="file_unchanged", file=file)).output


@pytest.mark.parametrize(
    "advice",
    ["[7 more lines in file. Use offset=4 to continue.]", "[Showing lines 2-3 of 9. Use offset=4 to continue.]"],
)
def test_pis_advice_to_read_on_is_no_blank_line_of_the_file(advice):
    after = pi.event(pi_result("read", {"path": "f", "offset": 2}, f"b\nc\n\n{advice}"))
    assert (after.action, after.output, after.replaceable) == (FileRead("/p/f", 2), "b\nc", False)


def test_the_message_of_a_failed_read_is_no_text_of_the_file():
    assert not pi.event(pi_result("read", {"path": "f"}, "ENOENT", isError=True)).output
    assert claude.event(claude_payload("PostToolUseFailure", "/p", "Read", {"file_path": "f"}, error="no")).shown == ""


@pytest.mark.parametrize("path", ["lib", "lib/a.py"])
def test_pis_search_rows_become_greps(path, tmp_path):
    (tmp_path / "lib").mkdir()
    rows = "a.py-1- \na.py:2:     x = {1:2: 3}\n\n[1 matches limit reached. Use limit=2 for more, or refine pattern]"
    after = pi.event(pi_result("grep", {"path": path}, rows, tmp_path))
    assert after.action == Search(str(tmp_path / path))
    assert after.output == f"{tmp_path}/lib/a.py-1-\n{tmp_path}/lib/a.py:2:    x = {{1:2: 3}}\n"


@pytest.mark.parametrize(("given", "mode"), [({"-n": False}, "content"), ({}, "count")])
def test_a_search_in_claude_without_numbered_lines_has_no_rows(given, mode):
    after = claude.event(claude_result("Grep", given, mode=mode, content="a.py:2:3"))
    assert (after.action, after.output) == (Search("/p"), "")


@pytest.mark.parametrize(("line", "count"), [("x" * 29, 66), ("\U0001f600" * 29, 33), ("x" * 2000, 0)])
def test_of_a_result_that_claude_put_in_a_file_only_the_whole_lines_of_the_preview_are_shown(line, count):
    output = f"{line}\n" * 700
    shell = claude.event(claude_result("Bash", {"command": "cat f"}, stdout=output, persistedOutputPath="/spill"))
    search = claude.event(claude_result("Grep", {}, mode="content", content=output))
    assert shell.shown == search.shown == f"{line}\n" * count
    assert shell.output == output and not shell.replaceable


@pytest.mark.parametrize(("lost", "end"), [(9000, "nine"), (30_000, "")])
def test_of_a_failure_that_claude_cut_neither_broken_lines_nor_a_false_end_are_shown(lost, end):
    mark = f"... [{lost} characters truncated] ..."
    error = f"Exit code 1\none\ntw\n\n{mark}\n\nght\nnine"
    after = claude.event(claude_payload("PostToolUseFailure", "/p", given={"command": "cat f g"}, error=error))
    assert after.shown == f"one\n{mark}\n{end}" and not after.replaceable


def test_a_result_that_pi_cut_or_another_extension_changed_is_not_replaced():
    structured = {"output": "one\ntwo\n", "exit_code": 0}
    payload = pi_result("bash", {"command": "cat f"}, "two\n", structuredContent=structured)
    after = pi.event(payload)
    assert (after.output, after.shown, after.replaceable) == ("one\ntwo\n", "two\n", False)
    assert pi.reply(payload, Decision(output="rows"))["content"] == payload["payload"]["content"]


@pytest.mark.parametrize(("status", "line"), [(0, ""), (2, "\n\nCommand exited with code 2")])
def test_a_replaced_result_in_pi_keeps_its_status_and_gets_the_note(status, line):
    structured = {"output": "one\n", "exit_code": status}
    payload = pi_result("bash", {"command": "cat f"}, f"one\n{line}", structuredContent=structured, isError=status > 0)
    assert pi.event(payload).replaceable and pi.event(payload).shown is None
    reply = pi.reply(payload, Decision(output="rows", note="mind"))
    assert [part["text"] for part in reply["content"]] == [f"rows{line}", "mind"]
    assert reply["structuredContent"] == {"output": "rows", "exit_code": status}


def test_a_replaced_result_in_claude_keeps_its_shape_and_gets_the_note():
    response = {"stdout": "one", "stderr": "", "interrupted": False, "exitMeaning": "no_match"}
    payload = claude_result("Bash", {"command": "cat f"}, **response)
    assert claude.event(payload).replaceable
    reply = claude.reply(payload, Decision(output="rows", note="mind"))["hookSpecificOutput"]
    assert (reply["updatedToolOutput"], reply["additionalContext"]) == (response | {"stdout": "rows"}, "mind")
