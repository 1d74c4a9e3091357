"""JSON-RPC, one message a line, answered concurrently."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO

from firsthand.engine import Engine
from firsthand.hosts.adapter import Dispatcher, Payload, Reply
from firsthand.hosts.guard import HostSettings
from firsthand.hosts.presence import present
from firsthand.mcp.methods import (
    HOOK,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    PARSE_ERROR,
    RequestError,
    respond,
)

WORKERS = 32


class Server:
    def __init__(self, dispatcher: Dispatcher, output: BinaryIO) -> None:
        self._dispatcher, self._output = dispatcher, output
        self._writing = threading.Lock()
        # Apart, because a hook that waits behind a long tool call times out and the host then runs the call unchecked.
        self._hooks, self._tools = ThreadPoolExecutor(WORKERS), ThreadPoolExecutor(WORKERS)

    def run(self, source: BinaryIO) -> None:
        """Serve until the input ends and every request is answered."""
        for line in source:
            if not line.isspace():
                self._receive(line)
        self._hooks.shutdown()
        self._tools.shutdown()

    def _receive(self, line: bytes) -> None:
        try:
            message = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return self._fail(None, PARSE_ERROR, "The line is not JSON.")
        if not isinstance(message, dict):
            return self._fail(None, INVALID_REQUEST, "A request is one JSON object.")
        key, method, params = message.get("id"), message.get("method"), message.get("params") or {}
        if "result" in message or "error" in message or (isinstance(method, str) and "id" not in message):
            return None  # responses and notifications get no answer
        if not isinstance(key, str | int) or not isinstance(method, str):
            key = key if isinstance(key, str | int) else None
            return self._fail(key, INVALID_REQUEST, "A request needs an `id` and a `method`.")
        if not isinstance(params, dict):
            return self._fail(key, INVALID_PARAMS, "`params` must be an object.")
        if method != "tools/call":
            return self._answer(key, method, params)
        (self._hooks if params.get("name") == HOOK else self._tools).submit(self._answer, key, method, params)
        return None

    def _answer(self, key: str | int, method: str, params: Payload) -> None:
        try:
            self._send({"id": key, "result": respond(self._dispatcher, method, params)})
        except RequestError as error:
            self._fail(key, error.code, str(error))
        except Exception as error:
            self._fail(
                key, INTERNAL_ERROR, f"firsthand failed with {type(error).__name__}. This is a bug in firsthand."
            )

    def _fail(self, key: str | int | None, code: int, message: str) -> None:
        self._send({"id": key, "error": {"code": code, "message": message}})

    def _send(self, message: Reply) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        with self._writing, suppress(OSError):  # the host has gone, and the input is about to end
            self._output.write(line)
            self._output.flush()


def serve() -> None:
    if sys.stdin.isatty():
        print("firsthand serve speaks MCP on stdin and stdout; your agent starts it. Ctrl+D ends it.", file=sys.stderr)
    # The protocol gets descriptors of its own, out of reach of a stray print or a child process.
    source, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Claude Code ends its servers with SIGINT.
    with present(), suppress(KeyboardInterrupt):
        Server(Dispatcher(Engine(HostSettings())), output).run(source)
    with suppress(OSError):
        output.close()
