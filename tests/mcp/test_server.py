"""`firsthand serve`, against the official SDK's client and against bad input."""

import asyncio
import io
import json
import os
import sys
import threading

import pytest

from firsthand.engine import TOOLS, Engine
from firsthand.hosts.adapter import Dispatcher
from firsthand.hosts.guard import HostSettings
from firsthand.mcp.stdio import WORKERS, Server
from tests.rig.resident import Resident, claude_payload, templated
from tests.support import Project

DECLARATION = {"intent": "change", "route": "tracked", "slug": "demo", "summary": "Add subtraction"}
META = {"claudecode/toolUseId": "call-1"}


def announcement(root):
    return claude_payload("PreToolUse", root, "mcp__firsthand__declare", DECLARATION)


@pytest.fixture
def resident(project):
    with Resident(project.root) as server:
        yield server
    assert server.process.returncode == 0


@pytest.mark.slow
def test_the_official_client_lists_the_tools_and_declares(project):
    from mcp import Client, StdioServerParameters

    async def talk():
        command = {"command": sys.executable, "args": ["-m", "firsthand", "serve"]}
        async with Client(StdioServerParameters(**command, cwd=project.root, env=dict(os.environ))) as client:
            listed = await client.list_tools()
            await client.call_tool("hook", templated(announcement(project.root)))
            return listed.tools, await client.call_tool("declare", DECLARATION, meta=META)

    tools, result = asyncio.run(talk())
    assert {tool.name: tool.input_schema for tool in tools} == {tool.name: tool.schema for tool in TOOLS}
    assert not result.is_error and result.content[0].text == ".firsthand/demo/feature.md created with 0 tasks"


@pytest.mark.parametrize("meta", [None, META, {"firsthand/pi": {"cwd": "."}}])
def test_an_unknown_caller_is_granted_nothing(meta, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    with Resident(project.root) as resident:
        result = resident.call("declare", DECLARATION, meta)
    assert result["isError"] and "firsthand declare" in result["content"][0]["text"]
    assert not (project.root / ".firsthand/demo").exists()


def test_a_restarted_server_knows_a_call_that_its_predecessor_saw(project):
    with Resident(project.root) as first:
        first.hook("claude", announcement(project.root))
    with Resident(project.root) as second:
        assert not second.call("declare", DECLARATION, META)["isError"]


def test_a_tool_follows_the_agent_into_another_project(resident, tmp_path):
    other = Project.create(tmp_path / "other")
    resident.hook("claude", announcement(other.root))
    resident.call("declare", DECLARATION, META)
    assert (other.root / ".firsthand/demo/feature.md").exists()


def test_bad_requests_get_errors_and_the_server_carries_on(resident):
    for line, code in [
        (b"junk", -32700),
        (b"\xff\xfe\x00", -32700),
        (b"[" * 100_000, -32700),
        (b"[]", -32600),
        (b'{"id": 1}', -32600),
        (b'{"id": {}, "method": "ping"}', -32600),
        (b'{"id": 1, "method": "server/discover"}', -32601),
        (b'{"id": 1, "method": "tools/call", "params": [1]}', -32602),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "nothing"}}', -32602),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "task", "arguments": 3}}', -32602),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "hook", "arguments": {"host": []}}}', -32602),
    ]:
        assert resident.exchange(line)["error"]["code"] == code, line[:80]
    unanswered = b'\n{"method": "notifications/cancelled"}\n{"id": 5, "result": {}}\n'
    assert resident.exchange(unanswered + b'{"id": 0, "method": "ping"}') == {"jsonrpc": "2.0", "id": 0, "result": {}}


def test_a_huge_write_is_still_judged(resident, project):
    given = {"file_path": "big.txt", "content": "é\ud800\n" * 1_000_000}
    reply = resident.hook("claude", claude_payload("PreToolUse", project.root, "Write", given))
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_a_hook_never_waits_behind_tool_calls(project):
    answered = threading.Event()

    class SlowTools(Engine):
        def call_tool(self, *arguments):
            if not answered.wait(30):
                answered.set()
            return super().call_tool(*arguments)

    class Output(io.BytesIO):
        def flush(self):
            answered.set()

    caller = {"firsthand/pi": {"session": "s1", "cwd": str(project.root)}}
    calls = [{"name": "task", "_meta": caller}] * (WORKERS + 1)
    calls.append({"name": "hook", "arguments": templated(announcement(project.root))})
    lines = [json.dumps({"id": key, "method": "tools/call", "params": call}) for key, call in enumerate(calls)]
    output = Output()
    Server(Dispatcher(SlowTools(HostSettings())), output).run(io.BytesIO("\n".join(lines).encode()))
    order = [json.loads(line)["id"] for line in output.getvalue().splitlines()]
    assert order[0] == len(calls) - 1 and sorted(order) == list(range(len(calls)))


@pytest.mark.slow
def test_the_server_exits_with_its_input_though_a_tool_still_waits(project):
    job_id = json.loads(project.cli("job", "start", "--json", "--", "sleep 200").stdout)["id"]
    call = {"name": "job", "arguments": {"action": "wait", "id": job_id, "wait": 200}}
    call["_meta"] = {"firsthand/pi": {"session": "s1", "cwd": str(project.root)}}
    requests = [{"id": 1, "method": "tools/call", "params": call}, {"id": 2, "method": "ping"}]
    try:
        done = project.cli("serve", stdin="\n".join(map(json.dumps, requests)))
        assert (done.returncode, [json.loads(line)["id"] for line in done.stdout.splitlines()]) == (0, [2])
        assert "running" in project.cli("job", "status", job_id).stdout
    finally:
        project.cli("job", "cancel", job_id)
