"""JSON-RPC, one message a line, answered concurrently."""

import itertools
import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO

from firsthand import owners
from firsthand.engine import Engine
from firsthand.engine.watching import Watcher, watched_by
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
from firsthand.text import decode

WORKERS = 32
CLOSING_SECONDS = 3


class Server:
    def __init__(self, dispatcher: Dispatcher, output: BinaryIO) -> None:
        self._dispatcher, self._output = dispatcher, output
        self._writing = threading.Lock()
        self._calls: dict[str | int, Watcher] = {}  # the tool calls that are not answered yet
        # Apart, because a hook that waits behind a long tool call times out and the host then runs the call unchecked.
        self._hooks, self._tools = ThreadPoolExecutor(WORKERS), ThreadPoolExecutor(WORKERS)

    def run(self, source: BinaryIO, patience: float | None = None) -> bool:
        """Serve until the input ends. Return whether every request was answered within `patience` seconds of that."""
        with suppress(KeyboardInterrupt):  # A host may end its servers with SIGINT.
            for line in source:
                if not line.isspace():
                    self._receive(line)
        closing = threading.Thread(target=self._finish, daemon=True)
        closing.start()
        closing.join(patience)
        return not closing.is_alive()

    def _finish(self) -> None:
        self._hooks.shutdown()
        self._tools.shutdown()

    def _receive(self, line: bytes) -> None:
        try:
            message = json.loads(decode(line))
        except (ValueError, RecursionError):
            return self._fail(None, PARSE_ERROR, "The line is not JSON.")
        if not isinstance(message, dict):
            return self._fail(None, INVALID_REQUEST, "A request is one JSON object.")
        key, method, params = message.get("id"), message.get("method"), message.get("params") or {}
        if method == "notifications/cancelled" and "id" not in message:
            return self._cancel(params)
        if "result" in message or "error" in message or (isinstance(method, str) and "id" not in message):
            return None  # responses and notifications get no answer
        if not isinstance(key, str | int) or not isinstance(method, str):
            key = key if isinstance(key, str | int) else None
            return self._fail(key, INVALID_REQUEST, "A request needs an `id` and a `method`.")
        if not isinstance(params, dict):
            return self._fail(key, INVALID_PARAMS, "`params` must be an object.")
        if method != "tools/call":
            self._answer(key, method, params)
        elif params.get("name") == HOOK:
            self._hooks.submit(self._answer, key, method, params)
        else:
            self._calls[key] = watcher = self._watcher(params)
            self._tools.submit(self._call_tool, key, params, watcher)
        return None

    def _cancel(self, params: object) -> None:
        """A request that is unknown or already answered is ignored, as the protocol asks."""
        key = params.get("requestId") if isinstance(params, dict) else None
        if isinstance(key, str | int) and (watcher := self._calls.get(key)):
            watcher.cancelled.set()

    def _watcher(self, params: Payload) -> Watcher:
        meta = params.get("_meta")
        token = meta.get("progressToken") if isinstance(meta, dict) else None
        if not isinstance(token, str | int):
            return Watcher()
        steps = itertools.count(1)

        def show(line: str) -> None:
            if line:
                progress = {"progressToken": token, "progress": next(steps), "message": line}
                self._send({"method": "notifications/progress", "params": progress})

        return Watcher(show)

    def _call_tool(self, key: str | int, params: Payload, watcher: Watcher) -> None:
        response = None
        if not watcher.cancelled.is_set():
            with watched_by(watcher):
                response = self._response(key, "tools/call", params)
        self._calls.pop(key, None)
        if response and not watcher.cancelled.is_set():
            self._send(response)

    def _answer(self, key: str | int, method: str, params: Payload) -> None:
        self._send(self._response(key, method, params))

    def _response(self, key: str | int, method: str, params: Payload) -> Reply:
        try:
            return {"id": key, "result": respond(self._dispatcher, method, params)}
        except RequestError as error:
            return _error(key, error.code, str(error))
        except Exception as error:
            message = f"firsthand failed with {type(error).__name__}. This is a bug in firsthand."
            return _error(key, INTERNAL_ERROR, message)
        finally:
            owners.hand_back()  # Not only at exit, as most hosts kill their servers.

    def _fail(self, key: str | int | None, code: int, message: str) -> None:
        self._send(_error(key, code, message))

    def _send(self, message: Reply) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        with self._writing, suppress(OSError):  # the host has gone, and the input is about to end
            self._output.write(line)
            self._output.flush()


def _error(key: str | int | None, code: int, message: str) -> Reply:
    return {"id": key, "error": {"code": code, "message": message}}


def serve() -> None:
    if sys.stdin.isatty():
        print("firsthand serve speaks MCP on stdin and stdout; your agent starts it. Ctrl+D ends it.", file=sys.stderr)
    # The protocol gets descriptors of its own, out of reach of a stray print or a child process.
    source, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    answered = False
    with present(), suppress(KeyboardInterrupt):
        answered = Server(Dispatcher(Engine(HostSettings())), output).run(source, CLOSING_SECONDS)
    if not answered:
        os._exit(0)  # Python would wait for the threads that wait for a job or a check. Those run on without us.
    with suppress(OSError):
        output.close()
