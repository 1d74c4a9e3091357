"""`firsthand hook`, as a process of its own."""

import json
import os
import subprocess
import sys

import pytest

from firsthand.hosts import HOSTS
from firsthand.hosts.adapter import Dispatcher
from firsthand.hosts.presence import ABSENT, DIED, note_host, trouble, unserved
from tests.hosts import test_gemini, test_opencode
from tests.rig.resident import Resident, claude_payload, pi_payload


def shell(host, cwd, command):
    if host in ("claude", "codex"):
        return claude_payload("PreToolUse", cwd, given={"command": command})
    given = {"command": command}
    if host == "gemini":
        return test_gemini.payload("BeforeTool", cwd, given=given)
    if host == "copilot":
        return {"sessionId": "s1", "cwd": str(cwd), "toolName": "bash", "toolArgs": given}
    if host == "opencode":
        return test_opencode.before("bash", cwd, **given)
    if host == "dsh":
        call = {"name": "bash", "callId": "c1", "arguments": given, "agent": {"id": "s1"}}
        return {"payload": {"hook": "tools/pre-execute", "exec": call}, "cwd": str(cwd)}
    return pi_payload("tool_call", cwd, toolName="bash", toolCallId="call-1", input={"command": command})


def hook(project, host, payload):
    done = project.cli("hook", host, stdin=json.dumps(payload))
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


@pytest.mark.parametrize("host", HOSTS)
def test_both_transports_give_the_same_answers(host, project):
    payloads = [shell(host, project.root, command) for command in ("cat calc.py", "echo x > calc.py")]
    with Resident(project.root) as resident:
        read, write = replies = [resident.hook(host, payload) for payload in payloads]
    assert [hook(project, host, payload) for payload in payloads] == replies
    assert read == {} and "firsthand/classify" in json.dumps(write)


def test_pis_folder_defaults_to_the_hooks_own(project):
    payload = shell("pi", "", "touch new.py")
    del payload["cwd"]
    reply = hook(project, "pi", payload)
    assert reply["block"] is True and reply["reason"].startswith("firsthand/classify")


def test_outside_a_project_a_hook_does_nothing(project):
    (project.root / "firsthand.toml").unlink()
    assert hook(project, "claude", shell("claude", project.root, "touch new.py")) == {}
    assert not (project.root / ".firsthand").exists()


@pytest.mark.parametrize(
    ("host", "stdin"),
    [
        ("claude", "SECRET{"),
        ("claude", "[" * 100_000),
        ("claude", json.dumps(claude_payload("PreToolUse", "", given={"command": ["SECRET"]}))),
        ("pi", '{"payload": "SECRET", "session": "s1"}'),
    ],
    ids=["not JSON", "too deep", "a wrong type", "not an event"],
)
def test_a_malformed_payload_lets_the_call_run_and_tells_the_user_once(host, stdin, project):
    first, second = (project.cli("hook", host, stdin=stdin) for _ in range(2))
    assert (first.returncode, second.returncode, second.stdout) == (0, 0, "")
    ((key, notice),) = json.loads(first.stdout).items()
    assert key in ("systemMessage", "notice") and "malformed" in notice and "Traceback" not in first.stderr
    kept = b"".join(path.read_bytes() for path in (project.root / ".firsthand").rglob("*") if path.is_file())
    assert b"malformed" in kept and b"SECRET" not in kept


@pytest.mark.parametrize("arguments", [(), ("emacs",), ("pi", "claude")])
def test_a_wrong_command_line_names_the_hosts_and_still_exits_0(arguments, project):
    done = project.cli("hook", *arguments, stdin="{}")
    assert (done.returncode, done.stdout) == (0, "") and "claude" in done.stderr


def test_a_hook_imports_nothing_that_only_people_need(project):
    command = [sys.executable, "-X", "importtime", "-m", "firsthand", "hook", "claude"]
    stdin = json.dumps(shell("claude", project.root, "cat calc.py"))
    report = subprocess.run(command, input=stdin, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "firsthand.engine" in imported and not imported & {"click", "rich", "tomlkit", "yaml"}


def test_a_server_that_is_missing_or_died_is_reported_once(project):
    def told():
        return trouble(os.getpid(), str(project.root))

    assert [told(), told()] == [ABSENT, ""]
    with Resident(project.root) as first:
        assert told() == ""
        first.process.kill()
    with Resident(project.root):
        assert [told(), told()] == [DIED, ""]
    with Resident(project.root):
        assert told() == ""  # the last one ended in good order


def test_doctor_sees_a_running_host_lose_its_server(project):
    root = str(project.root)
    note_host(os.getpid(), root, turn_ended=False)
    with Resident(project.root) as server:
        assert list(unserved(root)) == []
        server.process.kill()
    assert list(unserved(root)) == [(os.getpid(), True)]


def test_a_missing_server_is_no_news_outside_a_project(home):
    assert trouble(os.getpid(), str(home)) == ""


def test_another_agent_that_runs_claude_codes_hooks_is_left_alone(project, monkeypatch):
    write = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root), "tool_name": "Bash"}
    write["tool_input"] = {"command": "touch new.py"}
    copilots = write | {"timestamp": "2026-12-25T17:19:33.600Z"}
    answer = Dispatcher().answer
    assert "firsthand/classify" in str(answer("claude", copilots))
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert answer("claude", copilots) == answer("claude", write | {"cursor_version": "3.0.0"}) == {}
    assert "firsthand/classify" in str(answer("claude", write)), "a Claude Code that Copilot started"
