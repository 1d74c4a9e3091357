"""dsh's payloads in the engine's words, without dsh."""

import json
from pathlib import Path

import pytest

from firsthand.events import (
    BeforeTool,
    FileWrite,
    OtherTool,
    Prompt,
    Replacement,
    SessionStart,
    Shell,
    Stop,
    UserAnswer,
)
from firsthand.hosts.adapter import Dispatcher
from firsthand.hosts.dsh.adapter import caller, event

CAPTURED = Path(__file__).with_name("payloads").joinpath("dsh.jsonl").read_text()
MAIN = {"id": "top", "header": {"cwd": "/project"}}
CHILD = {"id": "child", "header": {"cwd": "/project", "origin": "subagent", "parentSession": "top"}}


def captured(call_id, hook="tools/post-execute", root="/home/user/proj"):
    payloads = map(json.loads, CAPTURED.replace("/home/user/proj", str(root)).splitlines())
    return next(p for p in payloads if p["payload"]["hook"] == hook and p["payload"]["exec"]["callId"] == call_id)


def call(tool, arguments, result=None, **more):
    hook = "tools/pre-execute" if result is None else "tools/post-execute"
    execution = {"name": tool, "callId": "c1", "arguments": arguments, "agent": MAIN, **more}
    return event({"payload": {"hook": hook, "exec": execution, "result": result}})


def showing(text, **more):
    return {"isError": False, "content": [{"type": "text", "text": text}], **more}


def test_every_captured_payload_replays_without_an_error(project, capsys):
    dispatcher, lines = Dispatcher(), CAPTURED.replace("/home/user/proj", str(project.root)).splitlines()
    replies = [dispatcher.answer("dsh", json.loads(line)) for line in lines]
    assert capsys.readouterr().err == "" and not any("notice" in reply for reply in replies)
    assert "<firsthand-state>" in replies[0]["blocks"]
    refused = [json.loads(line) for line, reply in zip(lines, replies, strict=True) if reply.get("kind") == "deny"]
    calls = [payload["payload"]["exec"]["callId"].removeprefix("call_main_") for payload in refused]
    assert calls == ["block", "crash", "edit", "write"]


def test_the_hook_command_takes_a_captured_payload(project):
    payload = captured("call_main_write", "tools/pre-execute", project.root)
    done = project.cli("hook", "dsh", stdin=json.dumps(payload))
    assert (done.returncode, done.stderr) == (0, "") and "firsthand/classify" in json.loads(done.stdout)["reason"]


@pytest.mark.parametrize(
    "fields",
    [
        None,
        {"hook": []},
        {"hook": "tools/pre-execute"},
        {"hook": "tools/pre-execute", "exec": {"name": "bash", "agent": {"id": 7}}},
        {"hook": "tools/post-execute", "exec": {"name": "bash", "agent": MAIN}},
        {"hook": "agent/turn-stopping", "agent": {"id": "top", "header": "text"}},
    ],
)
def test_a_malformed_payload_is_named_and_blocks_nothing(fields):
    reply = Dispatcher().answer("dsh", {"payload": fields})
    assert list(reply) == ["notice"] and "malformed" in reply["notice"]


@pytest.mark.parametrize(
    ("name", "outcome"),
    [("ok", (0, "exited")), ("fail", (3, "exited")), ("bigfail", (4, "exited")), ("signal", (None, "interrupted"))],
)
def test_a_captured_command_has_its_true_outcome(name, outcome):
    after = event(captured(f"call_main_{name}"))
    assert (after.exit_code, after.ended) == outcome


def test_both_streams_are_output_and_a_denied_command_is_no_run():
    assert event(captured("call_main_fail")).output == "out\nerr"
    assert event(captured("call_main_block")) is None


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        (showing("[exit code: 3]", value={"exitCode": 0, "stdout": {"text": "[exit code: 3]"}}), (0, "exited")),
        (showing("", value={"exitCode": 0, "timedOut": True}), (None, "timed_out")),
        (showing("", value={"kind": "background", "jobId": "1"}), (None, "backgrounded")),
        (showing("OK", value="OK"), (None, "exited")),
        ({"isError": True, "error": {"info": {"code": "ABORTED"}}}, (None, "interrupted")),
    ],
)
def test_a_status_comes_only_from_the_value_of_a_finished_command(result, outcome):
    after = call("bash", {"command": "make"}, result)
    assert (after.exit_code, after.ended) == outcome


def test_a_result_that_dsh_has_yet_to_cut_counts_only_at_its_ends():
    text = "".join(f"{number:09}\n" for number in range(6000))
    after = call("bash", {"command": "cat n"}, showing(text, value={"exitCode": 0, "stdout": {"text": text}}))
    assert [f"{number:09}" in after.shown for number in (0, 3000, 5999)] == [True, False, True]
    assert not after.replaceable


def test_rows_are_taken_only_while_their_numbers_make_sense():
    view = call("str_replace_editor", {"command": "view", "path": "/a"}, showing("/a:\n     4  x\n     5  \n     9  y"))
    assert (view.action.first, view.output) == (4, "x\n\n")
    found = call("grep", {}, showing("Found 3 matches\n\na.py\nLine 7: x\nLine 2: y\n\nb/c.py\nLine 1: z"))
    assert found.output == "/project/a.py:7:x\n/project/b/c.py:1:z\n"


@pytest.mark.parametrize(
    ("tool", "arguments", "action"),
    [
        ("bash", {"command": "make", "run_in_background": True}, Shell("make", background=True)),
        ("write", {"file_path": "~/a", "content": ""}, FileWrite("/project/~/a", "")),
        (
            "edit",
            {"file_path": "a/../b", "old_string": "x", "new_string": "", "replace_all": True},
            FileWrite("/project/b", None, (Replacement("x", "", True),)),
        ),
        (
            "str_replace_editor",
            {"command": "str_replace", "path": "/a", "old_str": "x"},
            FileWrite("/a", None, (Replacement("x", ""),)),
        ),
        ("str_replace_editor", {"command": "insert", "path": "/a", "new_str": "x"}, FileWrite("/a")),
        ("glob", {"pattern": "*"}, OtherTool("glob", may_write=False)),
        ("mcp__db__query", {}, OtherTool("mcp__db__query")),
        ("edit", {"path": "a", "edits": []}, OtherTool("edit")),
        ("bash", "not an object", OtherTool("bash")),
    ],
)
def test_a_tool_is_mapped_or_else_watched(tool, arguments, action):
    assert call(tool, arguments).action == action


def test_only_the_main_agent_hears_the_user_and_is_stopped():
    def claimed(agent, source, opens):
        fields = {"hook": "agent/inbox/claimed", "agent": agent, "sources": [source], "opensTurn": opens}
        return event({"payload": fields})

    def stopping(agent):
        return event({"payload": {"hook": "agent/turn-stopping", "agent": agent, "planning": True}})

    top, child = (caller({"firsthand/dsh": agent}) for agent in (MAIN, CHILD))
    assert (top.session, top.agent, child.session, child.agent) == ("top", "", "top", "child")
    assert [claimed(MAIN, source, True) for source in ("user", "goal")] == [Prompt(top, True, True), (top, False, True)]
    assert type(claimed(MAIN, "user", False)) is type(call("exit_plan_mode", {}, showing(""))) is UserAnswer
    assert type(claimed(CHILD, "user", True)) is SessionStart
    assert claimed(MAIN, "plugin", False) is claimed(CHILD, "user", False) is stopping(CHILD) is None
    assert stopping(MAIN) == Stop(top, plan_mode=True)


def test_a_session_that_the_user_forked_is_its_own_and_another_host_is_not_dsh():
    fork = {"id": "fork", "header": {"cwd": "/project", "parentSession": "top"}}
    before = call("bash", {"command": "ls", "workdir": "src"}, agent=fork)
    assert type(before) is BeforeTool and before.caller[:4] == ("fork", "/project/src", "dsh", "")
    assert caller({"firsthand/pi": {"session": "s"}}) is None
