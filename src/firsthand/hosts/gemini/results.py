"""Reading the results of Gemini CLI's tools, which are text written for the model."""

import re

from firsthand.events import AfterTool, FileRead, Search, Shell
from firsthand.hosts.adapter import Payload
from firsthand.hosts.gemini import clipping

_CLOSING = "</untrusted_context>"
_WRAPPED = rf"<untrusted_context[^>\n]*>\n(.*)\n{_CLOSING}"
_OUTPUT = "Output: "
# A success has no line of its own. The last line is always Gemini CLI's; the others could be the command's.
_TRAILER = (
    r"(?:\nExit Code: (?P<status>-?[1-9]\d{0,9}))?(?:\nSignal: (?P<signal>\w+))?"
    r"(?:\nBackground PIDs: [\w, ]+)?\nProcess Group PGID: \d+\Z"
)
_LONGEST_TRAILER = 100_000
_EXCERPT = r"\nIMPORTANT: The file content has been truncated\.\nStatus: Showing lines (\d{1,9})-.*\n.*\n\n--- .* ---\n"
_PROJECT_CONTEXT = "\n\n--- Newly Discovered Project Context ---\n"


def content(response: Payload) -> str:
    """An image has no text, and an MCP tool's is in parts."""
    value = response.get("llmContent")
    if isinstance(value, list):
        return "\n".join(part["text"] for part in value if isinstance(part, dict) and isinstance(part.get("text"), str))
    return value if isinstance(value, str) else ""


def completed(after: AfterTool, response: Payload, cwd: str) -> AfterTool:
    """The event with what the response proves."""
    result, action = content(response), after.action
    if response.get("error"):  # The model gets only the error's message.
        return after._replace(output=result, shown="")
    if isinstance(action, Shell):
        return _ran(after, action, result, response.get("returnDisplay"), cwd)
    if isinstance(action, FileRead):
        return _read(after, action, result)
    if isinstance(action, Search):
        kept = clipping.of_any(result)
        return after._replace(output=_rows(result), shown=None if kept is None else _rows(kept))
    return after


def user_answered(tool: str, response: Payload) -> bool:
    """An approved plan is left out: a headless run approves its own, and the payloads look the same."""
    return tool == "ask_user" and bool(re.match(r'\{"answers":\{"', content(response))) and not response.get("error")


def _ran(after: AfterTool, shell: Shell, result: str, display: object, cwd: str) -> AfterTool:
    wrapped = re.fullmatch(_WRAPPED, result, re.DOTALL)
    body = wrapped[1] if wrapped else result
    unknown = after._replace(output=body, shown="")
    if shell.background or body.startswith(("Command moved to background", "Command is running in background")):
        return unknown._replace(ended="backgrounded")
    if body.startswith("Command was automatically cancelled"):
        return unknown._replace(ended="timed_out")
    if body.startswith("Command was cancelled"):
        return unknown._replace(ended="interrupted")
    split = _trailer(body, display) if wrapped and body.startswith(_OUTPUT) else None
    if wrapped is None or split is None:
        return unknown
    trailer, proven = split
    start, end = wrapped.start(1) + len(_OUTPUT), wrapped.start(1) + trailer.start()
    output = "" if result[start:end] == "(empty)" != display else result[start:end]
    after = after._replace(output=output, shown=clipping.of_shell(result, start, end, cwd))
    if not proven:
        return after
    if trailer["signal"]:
        return after._replace(ended="interrupted")
    return after._replace(exit_code=int(trailer["status"] or 0))


def _trailer(body: str, display: object) -> tuple[re.Match[str], bool] | None:
    """The lines after the output, and whether they are proven to be no part of it. `display` is the bare output."""
    pattern = re.compile(_TRAILER)
    if isinstance(display, str):
        output = _OUTPUT + display.replace(_CLOSING, "&lt;/untrusted_context&gt;")
        if body.startswith(output) and (found := pattern.match(body, len(output))):
            return found, True
        if body.startswith(f"{_OUTPUT}(empty)\n") and re.match(r"Command (exited with|terminated by) |\Z", display):
            found = pattern.match(body, len(f"{_OUTPUT}(empty)"))
            return (found, True) if found else None
        if display != body:  # They are the same under --debug. Anything else is a model's summary.
            return None
    found = pattern.search(body, max(0, len(body) - _LONGEST_TRAILER))
    if found is None:
        return None
    return found, not (found["status"] or found["signal"]) or _clear_screen(display)


def _clear_screen(display: object) -> bool:
    """In a terminal the user's copy is rows of styled pieces. True if none of it reads like a status."""
    if not isinstance(display, list) or not all(isinstance(row, list) for row in display):
        return False
    pieces = [str(piece.get("text")) for row in display for piece in row if isinstance(piece, dict)]
    return bool(pieces) and not re.search("ExitCode:|Signal:", "".join("".join(pieces).split()))


def _read(after: AfterTool, action: FileRead, result: str) -> AfterTool:
    heading = re.match(_EXCERPT, result)
    start, kept = heading.end() if heading else 0, clipping.of_any(result)
    return after._replace(
        action=action._replace(first=max(1, int(heading[1]))) if heading else action,
        output=result[start:].partition(_PROJECT_CONTEXT)[0],
        shown=None if kept is None else kept[start:].partition(_PROJECT_CONTEXT)[0],
    )


def _rows(result: str) -> str:
    """`File: name` and `L3: text` as `name:3:text`. Names start from the folder that was searched."""
    rows, name = [], ""
    for line in result.split("\n"):
        if line.startswith("File: "):
            name = line.removeprefix("File: ")
        elif name and (row := re.match(r"L(\d+)([:-]) ?", line)):
            rows.append(f"{name}{row[2]}{row[1]}{row[2]}{line[row.end() :]}")
    return "\n".join(rows)
