"""A real `firsthand serve`, spoken to as a host would, and the payloads to send it."""

import json
import subprocess
import sys

from firsthand.hosts.claude.adapter import HOOK_INPUT


def claude_payload(event, cwd, tool="Bash", given=None, call="call-1", session="s1", **more):
    fields = {"hook_event_name": event, "session_id": session, "cwd": str(cwd)}
    return fields | {"tool_name": tool, "tool_input": given or {}, "tool_use_id": call} | more


def pi_payload(kind, cwd, session="s1", **fields):
    return {"payload": {"type": kind, **fields}, "session": session, "cwd": str(cwd)}


def templated(payload):
    """The hook's arguments as Claude Code fills them in: objects as JSON text, missing fields as ""."""
    values = {key: payload.get(slot[2:-1], "") if slot.startswith("${") else slot for key, slot in HOOK_INPUT.items()}
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in values.items()}


class Resident:
    def __init__(self, cwd, env=None):
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self.process = subprocess.Popen([sys.executable, "-m", "firsthand", "serve"], cwd=cwd, env=env, **pipes)
        self.request("initialize", {"protocolVersion": "2025-06-18"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=60)

    def exchange(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def request(self, method, params=None):
        return self.exchange(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())

    def call(self, name, arguments, meta=None):
        return self.request("tools/call", {"name": name, "arguments": arguments, "_meta": meta})["result"]

    def hook(self, host, payload):
        arguments = templated(payload) if host == "claude" else payload | {"host": host}
        return json.loads(self.call("hook", arguments)["content"][0]["text"])
