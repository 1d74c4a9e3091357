"""How one of dsh's tool calls ended, and what of its result the model saw."""

import os
import re

from firsthand.events import AfterTool, FileRead, Search, Shell
from firsthand.hosts.adapter import Payload, table, text

# dsh shows the model the two ends of a longer result, unless it is `read`'s. Its own notice takes some of the room.
INLINE_BYTES, END_BYTES = 50_000, 24_000
_ROWS = {"read": r"^(\d{1,9}): (.*)$", "str_replace_editor": r"^ *(\d{1,9})  (.*)$"}
_MATCH = r"Line (\d+): (.*)"


def completed(after: AfterTool, tool: str, result: Payload, nested: bool) -> AfterTool | None:
    """The result of a `nested` call goes to a script of the model's, and may never reach the model."""
    parts = result["content"] if isinstance(result.get("content"), list) else []
    content = "\n".join(text(part, "text", "") for part in parts if isinstance(part, dict))
    shown = "" if nested else content if tool == "read" else _inline(content)
    if isinstance(after.action, Shell):
        return _outcome(after._replace(shown=shown, replaceable=len(parts) == 1 and shown == content), result)
    if result.get("isError"):
        return after
    if isinstance(after.action, FileRead):
        first, lines = _excerpt(re.findall(_ROWS[tool], shown, re.MULTILINE))
        return after._replace(action=after.action._replace(first=first), output=lines)
    if isinstance(after.action, Search):
        return after._replace(output=_as_grep(shown, after.caller.cwd))
    return after


def _inline(content: str) -> str:
    data = content.encode(errors="replace")
    if len(data) <= INLINE_BYTES:
        return content
    return (data[:END_BYTES] + b"\n" + data[-END_BYTES:]).decode(errors="replace")


def _outcome(after: AfterTool, result: Payload) -> AfterTool | None:
    value = result.get("value")
    if result.get("isError"):
        error = table(result.get("error", {}), "`error`")
        code = table(error.get("info", {}), "`info`").get("code")
        if code in ("ABORTED", "TOOL_TIMEOUT"):
            return after._replace(ended="interrupted" if code == "ABORTED" else "timed_out")
        return None  # It was denied, or could not start: dsh reports a command that failed as a success.
    if not isinstance(value, dict):
        # The persistent shell gives only text, and keeps a folder that we are not told, so it proves no run.
        return after._replace(output=value if isinstance(value, str) else "")
    if value.get("kind") == "background":
        return after._replace(ended="backgrounded")
    streams = [table(value.get(name, {}), f"`{name}`") for name in ("stdout", "stderr")]
    printed = filter(None, (text(stream, "text", "") for stream in streams))
    after = after._replace(output="\n".join(each.removesuffix("\n") for each in printed))
    if streams[0].get("truncated") and after.shown:
        # The start was dropped before the result was cut in two, so only the second half can be placed.
        end = after.shown.encode(errors="replace")[-END_BYTES:]
        after = after._replace(shown=end.decode(errors="replace"), replaceable=False)
    if value.get("timedOut"):
        return after._replace(ended="timed_out")  # even with status 0, from a command that caught the signal
    if value.get("aborted") or value.get("signal"):
        return after._replace(ended="interrupted")
    return after._replace(exit_code=value["exitCode"]) if type(value.get("exitCode")) is int else after


def _excerpt(rows: list[tuple[str, str]]) -> tuple[int, str]:
    """The number of the first row, and the text of the rows that follow it without a gap."""
    first, lines = int(rows[0][0]) if rows else 1, []
    for expected, (number, line) in enumerate(rows, first):
        if int(number) != expected:
            break
        lines.append(f"{line}\n")
    return first, "".join(lines)


def _as_grep(shown: str, cwd: str) -> str:
    """dsh names each file once, after a blank line and from the working folder. Its rows' numbers only rise."""
    rows = []
    for group in shown.split("\n\n"):
        name, *lines = group.split("\n")
        last = 0
        for found in (re.fullmatch(_MATCH, line) for line in lines):
            if not found or len(found[1]) > 9 or int(found[1]) <= last:
                break
            last = int(found[1])
            rows.append(f"{os.path.normpath(os.path.join(cwd, name))}:{found[1]}:{found[2]}\n")
    return "".join(rows)
