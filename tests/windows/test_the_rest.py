"""Everything besides jobs, on Windows: imports, locks, paths, the transports and the agent's tools."""

import json
import os
import pkgutil
import subprocess
import sys
import threading
from importlib import import_module

import pytest

import firsthand
from firsthand import files
from firsthand.errors import StateError
from firsthand.evidence.tree import Tree
from firsthand.hosts.adapter import Dispatcher
from firsthand.shell import explain
from tests.jobs.conftest import until

pytestmark = pytest.mark.host
DECLARATION = {"intent": "change", "route": "tracked", "slug": "demo", "summary": "Größe 日本"}


def payload(box, tool, event="PreToolUse", **given):
    names = {"hook_event_name": event, "tool_name": tool, "session_id": "cli", "tool_use_id": "1"}
    return {**names, "cwd": str(box.cwd), "tool_input": given}


def refusal(reply):
    assert "systemMessage" not in reply, reply
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def test_every_module_imports(box):
    names = [each.name for each in pkgutil.walk_packages(firsthand.__path__, "firsthand.")]
    assert sys.platform == "win32" and "firsthand.jobs.windows.supervisor" in names
    for name in set(names) - {"firsthand.__main__"}:
        import_module(name)


@pytest.mark.parametrize("name", ["file", "."])
def test_a_lock_excludes_other_processes_and_goes_with_its_holder(box, name):
    path = str(box.cwd / name)
    holder = f"from firsthand.files import lock; lock({path!r}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", holder], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(StateError, match="has held"), files.locked(path, timeout=0):
            pass
        process.kill()
    with files.locked(path), pytest.raises(BlockingIOError):
        files.try_lock(path)
    assert os.listdir(box.cwd) == ["file"] * (name == "file")


def test_a_file_is_replaced_byte_for_byte_once_its_reader_is_done(box):
    box.write("record", "old")
    with open(box.cwd / "record") as reader:
        threading.Timer(0.05, reader.close).start()
        files.write_atomic(str(box.cwd / "record"), b"a\nb\r\n\x1a")
    assert (box.cwd / "record").read_bytes() == b"a\nb\r\n\x1a"


def test_a_fingerprint_sees_a_write_that_puts_size_and_time_back(box):
    box.project()
    tree, path = Tree(str(box.cwd), str(box.folder / "home")), box.cwd / "lib/calc.py"
    status = path.stat()
    # Until the clock has moved on, the cache trusts nothing anyway.
    until(lambda: os.utime(box.folder) or files.status_of(str(box.folder)).st_ctime_ns > status.st_mtime_ns + 10**8)
    before = tree.snapshot()
    box.write("build/out", "ignored")
    assert tree.snapshot() == before
    path.write_bytes(path.read_bytes().replace(b"+", b"-"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert tree.changed(before, tree.snapshot()) == ["lib/calc.py"]
    assert tree.ignored(["build\\out", "lib\\calc.py", "lib/new.py", "C:\\other"]) == {"build\\out", "C:\\other"}


def test_the_hook_knows_a_file_by_any_spelling_of_its_path(box):
    box.project()
    call = payload(box, "Write", file_path=str(box.cwd / "lib/é.py"), content="")
    assert "lib/é.py" in refusal(json.loads(box.cli("hook", "claude", stdin=json.dumps(call, ensure_ascii=False))))
    in_bash = "/z" + box.cwd.as_posix()[2:]
    for command, gate in [
        (f"echo x > '{in_bash}/lib/calc.py'", "firsthand/classify"),
        (f"echo x > '{str(box.cwd).upper()}\\FIRSTHAND.TOML'", "firsthand/protect"),
        ("firsthand.exe gates off all", "firsthand/protect"),
        ("echo x > /tmp/scratch; echo x > build/out; cat /c/windows/win.ini", ""),
    ]:
        assert refusal(Dispatcher().answer("claude", payload(box, "Bash", command=command))).partition(":")[0] == gate
    assert box.tool("declare", **DECLARATION).ok
    assert refusal(Dispatcher().answer("claude", payload(box, "Write", file_path="C:\\other", content=""))) == ""


@pytest.mark.parametrize(("host", "tool"), [("claude", "PowerShell"), ("codex", "Bash")])
def test_a_powershell_command_is_unknown_and_its_changes_show_afterwards(box, host, tool):
    box.project()
    assert {explain(f"{shell} -Command 'cat a'").effect for shell in ("powershell.exe", "pwsh")} == {"unknown"}
    given = {"command": "echo x > lib/calc.py"}
    assert refusal(Dispatcher().answer(host, payload(box, tool, **given))) == ""
    box.write("lib/calc.py", "x")
    reply = Dispatcher().answer(host, payload(box, tool, "PostToolUse", **given) | {"tool_response": ""})
    assert "lib/calc.py changed while this ran" in json.dumps(reply)


def test_a_task_goes_from_declaration_through_read_edit_and_check_to_its_tick(box):
    box.project()
    box.cli("declare", *(f"--{name}={value}" for name, value in DECLARATION.items()))
    assert box.tool("task", action="add", title="First").ok
    rows = box.cli("read", "lib\\calc.py").splitlines()
    anchor = next(row for row in rows if "return" in row).partition("|")[0]
    assert any(row.endswith("|# Größe 日本") for row in rows)
    edit = {"path": "lib/calc.py", "from": anchor, "text": "    return b + a  # é"}
    box.cli("edit", stdin=json.dumps({"edits": [edit]}, ensure_ascii=False))
    edited = "# Größe 日本\r\ndef add(a, b):\r\n    return b + a  # é\r\n"
    assert (box.cwd / "lib/calc.py").read_bytes().decode() == edited
    assert "firsthand/evidence" in box.tool("task", action="check", id="T1").text
    receipt = json.loads(box.cli("check", "--json"))
    assert (receipt["verdict"], receipt["passed"]) == ("green", 1)
    box.write("docs/notes.md", "The check ignores this.")
    box.cli("task", "check", "demo", "T1")
    document = (box.cwd / ".firsthand/demo/feature.md").read_bytes().decode()
    assert "- [x]" in document and "Größe 日本" in document
    box.write("lib/calc.py", edited.replace("+", "-"))
    assert box.tool("check").data["verdict"] == "red"


def test_a_check_that_cmd_would_cut_short_is_never_green(box):
    box.project()
    box.write("firsthand.toml", '[checks.test]\nrun = "exit 0\\nexit 1"\nkind = "exit-only"\n')
    assert box.tool("check").data["verdict"] == "error"


def test_the_server_leases_a_view_edits_it_and_is_seen_alive(box):
    from firsthand.hosts import presence

    box.project()
    assert box.tool("declare", **DECLARATION).ok
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "firsthand", "serve"], cwd=box.cwd, **pipes) as server:

        def call(name, arguments):
            params = {"name": name, "arguments": arguments, "_meta": {"claudecode/toolUseId": "1"}}
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            server.stdin.write(json.dumps(request, ensure_ascii=False).encode() + b"\n")
            server.stdin.flush()
            line = server.stdout.readline()
            assert not line.endswith(b"\r\n") and not json.loads(line)["result"].get("isError"), line

        view = payload(box, "Bash", command="cat lib/calc.py") | {"host": "claude"}
        shown = {"stdout": (box.cwd / "lib/calc.py").read_bytes().decode(), "stderr": ""}
        call("hook", view)
        call("hook", view | {"hook_event_name": "PostToolUse", "tool_response": shown})
        call("hook", payload(box, "mcp__firsthand__edit") | {"host": "claude"})
        call("edit", {"edits": [{"path": "lib\\calc.py", "old": "Größe", "new": "Maß"}]})
        (mark,) = (box.folder / "home/state/servers").iterdir()
        assert files.is_locked(str(mark)) and presence.trouble(int(mark.stem), str(box.cwd)) == ""
    assert server.returncode == 0 and not mark.exists()
    assert (box.cwd / "lib/calc.py").read_bytes().startswith("# Maß 日本\r\n".encode())


def test_the_doctors_probe_gives_up_on_a_hook_that_hangs(box):
    from firsthand.hosts.setup import probe

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(probe, "TIMEOUT", 0.2)
        hangs = probe.Probe("hook", [sys.executable, "-S", "-c", "import time; time.sleep(600)"], {})
        assert probe.fire(hangs, str(box.cwd)) == "it gave no answer in 0.2 s"
