"""Firing an installed hook the way its host does, with a call that firsthand must refuse."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

from firsthand import __version__
from firsthand.events import PROBE_SESSION
from firsthand.hosts.setup.jsonedit import lookup
from firsthand.text import decode, mask, one_line

REFUSAL = "firsthand/doctor:"
TIMEOUT = 20


class Probe(NamedTuple):
    label: str
    argv: Sequence[str]
    message: Mapping[str, Any]  # a hook's payload, or the arguments of a server's `hook` tool
    resident: bool = False


def shell_call(cwd: str) -> dict[str, Any]:
    """The test call, for the hosts whose payloads `hook_format` reads."""
    caller = {"hook_event_name": "PreToolUse", "session_id": PROBE_SESSION, "cwd": cwd}
    return caller | {"tool_name": "Bash", "tool_use_id": PROBE_SESSION, "tool_input": {"command": "true"}}


def fire(probe: Probe, cwd: str) -> str | None:
    """None if the call was refused; otherwise what happened instead."""
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                probe.argv,
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            return f"{probe.argv[0]} cannot be started ({error.strerror})"
        late = threading.Event()
        timer = threading.Timer(TIMEOUT, _kill, [process, late])
        timer.start()
        reply = ""
        try:
            with suppress(OSError), process:
                if probe.resident and process.stdin and process.stdout:
                    reply = _call_server(process.stdin, process.stdout, probe.message)
                else:
                    reply = decode(process.communicate(json.dumps(probe.message).encode())[0])
        finally:
            timer.cancel()
        if REFUSAL in reply:
            return None
        if late.is_set():
            return f"it gave no answer in {TIMEOUT} s"
        errors.seek(0)
        said = (decode(errors.read()).strip() or reply.strip()).rpartition("\n")[2]
        return f"it let a test call through, and said: {one_line(mask(said), 200) or 'nothing'}"


def _kill(process: "subprocess.Popen[bytes]", late: threading.Event) -> None:
    late.set()
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            for each in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    each.kill()
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _call_server(stdin: IO[bytes], stdout: IO[bytes], arguments: Mapping[str, Any]) -> str:
    def send(**message: Any) -> str:
        stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        stdin.flush()
        for line in stdout if "id" in message else ():
            with suppress(ValueError):
                if lookup(json.loads(line), "id") == message["id"]:
                    return decode(line)
        return ""

    client = {"name": "firsthand-doctor", "version": __version__}
    send(id=1, method="initialize", params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
    send(method="notifications/initialized")
    return send(id=2, method="tools/call", params={"name": "hook", "arguments": arguments})
