"""What each MCP request answers."""

import json
from typing import Any

from firsthand import __version__
from firsthand.config import require_root
from firsthand.engine import TOOLS
from firsthand.errors import UsageError
from firsthand.events import ToolResult
from firsthand.hosts.adapter import Dispatcher, Payload, Reply, working_folder
from firsthand.hosts.claude import screen

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
HOOK = "hook"  # left out of the list of tools, so that hosts do not let the model call it
UNKNOWN_CALLER = (
    "firsthand/caller: no hook announced this call, so its session is unknown and nothing was done. "
    "Try once more, then `firsthand {name}` in the shell, and ask the user to run `firsthand doctor`."
)


class RequestError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def respond(dispatcher: Dispatcher, method: str, params: Payload) -> Reply:
    if method == "tools/call":
        return _call(dispatcher, params)
    if method == "initialize":
        asked = params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in VERSIONS else VERSIONS[0],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "firsthand", "version": __version__},
        }
    if method == "tools/list":
        return {
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "inputSchema": tool.schema,
                    "annotations": {"readOnlyHint": tool.read_only},
                }
                for tool in TOOLS
            ]
        }
    if method == "ping":
        return {}
    # This is also the answer to `server/discover`, on which clients fall back to `initialize`.
    raise RequestError(NO_SUCH_METHOD, "Method not found.")


def _call(dispatcher: Dispatcher, params: Payload) -> Reply:
    name, arguments = params.get("name"), _object(params, "arguments")
    if name == HOOK:
        try:
            return _result(ToolResult(json.dumps(dispatcher.answer(arguments.get("host"), arguments))))
        except UsageError as error:
            raise RequestError(INVALID_PARAMS, str(error)) from None
    names = [tool.name for tool in TOOLS]
    if name not in names:
        raise RequestError(INVALID_PARAMS, f"Unknown tool. Use one of: {', '.join(names)}.")
    # On a host that sends nothing else, the pre-hook writes this argument.
    meta = {**_object(params, "_meta"), "firsthand/session": arguments.pop("session", None)}
    if caller := dispatcher.caller(meta):
        result = dispatcher.engine.call_tool(str(name), arguments, caller)
        if caller.host == "claude" and screen.is_watched() and "error" not in result.data:
            # A red or running check is an answer, which the screen would show as a failure of firsthand.
            result = result._replace(ok=True)
        return _result(result)
    try:
        require_root(working_folder({}))
    except UsageError as error:
        return _result(ToolResult(str(error), ok=False))
    return _result(ToolResult(UNKNOWN_CALLER.format(name=name), ok=False))


def _object(params: Payload, name: str) -> dict[str, Any]:
    value = params.get(name)
    if value is not None and not isinstance(value, dict):
        raise RequestError(INVALID_PARAMS, f"`{name}` must be an object.")
    return value or {}


def _result(result: ToolResult) -> Reply:
    answer: Reply = {"content": [{"type": "text", "text": result.text}], "isError": not result.ok}
    # Not `structuredContent`, which a host may show to the model in place of the text.
    return answer | ({"_meta": {"firsthand/data": dict(result.data)}} if result.data else {})
