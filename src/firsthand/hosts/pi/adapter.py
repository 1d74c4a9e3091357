"""pi's extension events and replies.

A payload is `{"payload": <pi's event>, "session", "cwd"}`. A reply is what pi expects from a handler, and may add
`notice` (for the user) and `note` (for the agent, when the call's result arrives), which the extension delivers.
"""

import os
import re
from collections.abc import Callable

from firsthand.events import (
    Action,
    AfterTool,
    BeforeTool,
    Caller,
    Decision,
    Event,
    FileRead,
    FileWrite,
    OtherTool,
    OwnTool,
    Prompt,
    Replacement,
    Search,
    Shell,
    Stop,
    UserAnswer,
)
from firsthand.hosts.adapter import (
    Malformed,
    Payload,
    Reply,
    absolute,
    joined,
    last_message,
    table,
    text,
    working_folder,
)
from firsthand.hosts.capabilities import Capabilities

CAPABILITIES = Capabilities(
    "pi",
    "1.10.0",
    "an extension",
    "given",
    oldest="0.87.0",  # it brought `agent_before_settle`
    subagents=False,
    tells_subagents_apart=False,
    agent_definitions=False,
    shell_rules=False,
)
TOOL_PREFIX = "firsthand_"
# The calls that a `codemode` script makes fire their own events.
_HARMLESS = {"find", "ls", "tool_search", "codemode"}
_ODD_SPACES = dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000), " ")
_READ_ON = r"\n\n\[[^\n]* Use offset=\d+ to continue\.\]\Z"
_GREP_ROW = r"(.+?)(:\d+:|-\d+-) (.*)"


def event(payload: Payload) -> Event | None:
    fields = table(payload.get("payload"), "`payload`")
    kind, who = text(fields, "type"), _caller(payload)
    if kind == "input":
        return UserAnswer(who) if fields.get("source") in ("interactive", "rpc") else None
    if kind == "before_agent_start":
        # An extension's message looks like the user's here; only `input` tells them apart.
        return Prompt(who, from_user=False, fresh=True)
    if kind == "agent_before_settle":
        # It also fires after a provider's failure, where a refusal would loop.
        if fields.get("outcome") != "completed":
            return None
        return Stop(who, message=last_message(fields, "lastMessage"))
    if kind not in ("tool_call", "tool_result"):
        return None
    call_id, action = text(fields, "toolCallId", ""), action_of(fields, lambda path: _path(path, who.cwd))
    if kind == "tool_call":
        return BeforeTool(who, call_id, action)
    after = AfterTool(who, call_id, action)
    if isinstance(action, Shell):
        return outcome(after, fields)
    if isinstance(action, FileRead) and not fields.get("isError"):
        return after._replace(output=re.sub(_READ_ON, "", _content(fields)))
    if isinstance(action, Search) and not fields.get("isError"):
        return after._replace(output=_as_grep(_content(fields), action.path))
    return after


def reply(payload: Payload, decision: Decision) -> Reply:
    fields = payload["payload"] if isinstance(payload.get("payload"), dict) else {}
    kind, note = fields.get("type"), joined(decision.note, decision.blocks)
    answer: Reply = {}
    if kind == "tool_call" and decision.refusal:
        answer = {"block": True, "reason": joined(decision.refusal, note)}
    elif kind == "tool_call" and note:
        answer = {"note": note}
    elif kind == "tool_result" and (note or decision.output is not None):
        answer = _result(fields, decision.output, note)
    elif kind == "before_agent_start" and note:
        from firsthand.workflow.prompt import append_blocks

        answer = {"systemPrompt": append_blocks(fields.get("systemPrompt"), note)}
    elif kind == "agent_before_settle" and decision.refusal:
        entry = {"type": "custom_message", "customType": "firsthand", "content": decision.refusal, "display": True}
        answer = {"continue": True, "entries": [*_listed(fields.get("entries")), entry]}
    return answer | {name: value for name, value in (("notice", decision.notice), ("footer", decision.footer)) if value}


def caller(meta: Payload) -> Caller | None:
    try:
        return _caller(table(meta.get("firsthand/pi"), "the caller"))
    except Malformed:
        return None


def _caller(payload: Payload) -> Caller:
    return Caller(
        text(payload, "session"), working_folder(payload), "pi", tool_prefix=TOOL_PREFIX, has_shell_rules=False
    )


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _content(fields: Payload) -> str:
    return "\n".join(text(part, "text", "") for part in _listed(fields.get("content")) if isinstance(part, dict))


def _status_line(fields: Payload) -> str | None:
    """What follows a command's output in the result, if that is the whole output and at most pi's line on a failure."""
    structured = fields.get("structuredContent")
    if not isinstance(structured, dict):
        return None
    status = f"\n\nCommand exited with code {structured.get('exit_code')}" if fields.get("isError") else ""
    whole = [{"type": "text", "text": f"{structured.get('output')}{status}"}]
    return status if fields.get("content") == whole else None


def _result(fields: Payload, output: str | None, note: str) -> Reply:
    content, structured = _listed(fields.get("content")), fields.get("structuredContent")
    if output is not None and (status := _status_line(fields)) is not None:
        content = [{"type": "text", "text": output + status}]
        structured = {**fields["structuredContent"], "output": output}
    if note:
        content = [*content, {"type": "text", "text": note}]
    answer: Reply = {"content": content}
    # pi drops it unless it comes back.
    return answer if structured is None else answer | {"structuredContent": structured}


def _as_grep(output: str, path: str) -> str:
    """pi names files from the folder that it searched, and puts a space before each line's text."""
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    rows = filter(None, (re.fullmatch(_GREP_ROW, line) for line in output.split("\n")))
    return "".join(f"{os.path.join(folder, row[1])}{row[2]}{row[3]}\n" for row in rows)


def action_of(fields: Payload, resolve: Callable[[str], str]) -> Action:
    tool = text(fields, "toolName")
    if tool.startswith(TOOL_PREFIX):
        return OwnTool(tool.removeprefix(TOOL_PREFIX))
    if tool not in ("bash", "read", "grep", "write", "edit"):
        return OtherTool(tool, may_write=tool not in _HARMLESS)
    given = table(fields.get("input"), "`input`")
    if tool == "bash":
        return Shell(text(given, "command", ""))
    if tool == "grep":
        return Search(resolve(text(given, "path", "")))
    path = resolve(text(given, "path"))
    if tool == "read":
        offset = given.get("offset")
        return FileRead(path, max(1, offset) if type(offset) is int else 1)
    if tool == "write":
        return FileWrite(path, text(given, "content", ""))
    # Older releases take one edit, beside the path.
    edits = [table(edit, "an edit") for edit in _listed(given.get("edits"))] + ([given] if "oldText" in given else [])
    return FileWrite(path, None, tuple(Replacement(text(e, "oldText", ""), text(e, "newText", "")) for e in edits))


def _path(path: str, cwd: str) -> str:
    """Follows pi's `resolveToCwd`."""
    path = path.translate(_ODD_SPACES).removeprefix("@")
    if path.startswith("file://"):
        from urllib.parse import unquote, urlsplit

        path = unquote(urlsplit(path).path)
    return absolute(path, cwd)


def outcome(after: AfterTool, fields: Payload) -> AfterTool:
    structured, failed = fields.get("structuredContent"), fields.get("isError")
    if isinstance(structured, dict) and type(structured.get("exit_code")) is int:
        status, whole = structured["exit_code"], _status_line(fields) is not None
        return after._replace(
            exit_code=None if failed and not status else status,
            output=text(structured, "output", ""),
            shown=None if whole else _content(fields),
            replaceable=whole,
        )
    # Without it (an older release, a timeout, another extension's rewrite) only a failure's last line is pi's own.
    output = _content(fields)
    after = after._replace(output=output)
    if failed is False:
        return after._replace(exit_code=0)
    last = output.rpartition("\n")[2]
    if last.startswith("Command timed out"):
        return after._replace(ended="timed_out")
    if last.startswith(("Command aborted", "Command terminated")):
        return after._replace(ended="interrupted")
    found = re.fullmatch(r"Command exited with code ([1-9]\d{0,9})", last)
    return after._replace(exit_code=int(found[1])) if found else after
