"""What a call to one of Copilot CLI's tools does, an id for it, and how it ended."""

import json
import os
import re
import zlib
from collections.abc import Callable
from contextlib import suppress

from firsthand.events import Action, AfterTool, FileRead, FileWrite, OtherTool, OwnTool, Replacement, Search, Shell
from firsthand.files import NO_FOLLOW, READ
from firsthand.hosts.adapter import Payload, table, text
from firsthand.text import decode

TOOL_PREFIX = "firsthand-"
MOST_SAVED_BYTES = 8 << 20

# Tools that change no project file themselves. A subagent's own calls fire their own hooks.
_HARMLESS = {
    *("glob", "lsp", "web_fetch", "web_search", "fetch_copilot_cli_documentation", "skill", "sql", "session_store_sql"),
    *("read_bash", "stop_bash", "list_bash", "read_powershell", "stop_powershell", "list_powershell"),
    *("task", "read_agent", "list_agents", "write_agent"),
    *("ask_user", "exit_plan_mode", "task_complete", "report_intent", "update_todo", "store_memory"),
}
# Copilot CLI's own last line. Older releases wrote the second form.
_STATUS = r"<(?:shellId: .* completed|exited) with exit code (\d{1,10})>"
_STILL_RUNNING = r"<command (?:started in|with .* is still running)"
_TOO_LARGE = r"Output too large to read at once \([^)\n]*\)\. Saved to: (.+)\n.*\n\nPreview \(first \d+ chars\):\n"


def own_tool(tool: str) -> OwnTool | None:
    """The tools of a server named `firsthand-notes` begin as ours do."""
    found = re.fullmatch(f"{TOOL_PREFIX}([a-z]+)", tool)
    return OwnTool(found[1]) if found else None


def action(tool: str, arguments: object, resolve: Callable[[str], str]) -> Action:
    if own := own_tool(tool):
        return own
    if tool == "apply_patch":
        from firsthand.hosts import patches

        patch = arguments if isinstance(arguments, str) else text(table(arguments, "`toolArgs`"), "input")
        return patches.of_text(patch, resolve("."))
    if tool not in ("bash", "grep", "rg", "view", "create", "edit"):
        return OtherTool(tool, may_write=tool not in _HARMLESS)
    given = table(arguments, "`toolArgs`")
    if tool == "bash":
        return Shell(text(given, "command", ""), background=given.get("mode") == "async")
    if tool in ("grep", "rg"):
        paths = given.get("paths")
        return Search(resolve(paths if isinstance(paths, str) else "."))
    path = resolve(text(given, "path"))
    if tool == "view":
        return FileRead(path, _first_line(given))
    if tool == "create":
        return FileWrite(path, text(given, "file_text", ""))
    return FileWrite(path, replacements=(Replacement(text(given, "old_str", ""), text(given, "new_str", "")),))


def _first_line(given: Payload) -> int:
    match given.get("view_range"):
        case [int(first), *_]:
            return max(1, first)
    return 1


def call_id(tool: str, arguments: object, agent: str) -> str:
    """Copilot CLI sends none. This uses only what both hooks see alike: we add `session` in between."""
    if isinstance(arguments, dict):
        arguments = {name: value for name, value in arguments.items() if name != "session"}
    data = json.dumps([agent, arguments or {}], sort_keys=True).encode()
    return f"{tool}-{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def completed(after: AfterTool, result: str) -> AfterTool:
    """`resultType` is "success" whatever a command's status was, so only the text tells."""
    if not isinstance(after.action, Shell):
        return after._replace(output=result, shown=_preview(result))
    output, _, last = result.rpartition("\n")
    if status := re.fullmatch(_STATUS, last):
        return after._replace(exit_code=int(status[1]), output=output, shown=_preview(output))
    if after.action.background or re.match(_STILL_RUNNING, last):
        return after._replace(output=output, ended="backgrounded")
    return after._replace(output=result, shown=_preview(result))


def _preview(output: str) -> str | None:
    """The whole lines that the model got of an output that was put in a file."""
    heading = re.match(_TOO_LARGE, output)
    return output[heading.end() : output.rfind("\n") + 1] if heading else None


def with_saved_output(after: AfterTool) -> AfterTool:
    """A test runner's summary is at the end of its output, which only the file has."""
    heading = re.match(_TOO_LARGE, after.output)
    if heading is None or "-copilot-tool-output-" not in os.path.basename(heading[1]):
        return after
    with suppress(OSError, ValueError):
        if os.path.isfile(heading[1]) and os.path.getsize(heading[1]) <= MOST_SAVED_BYTES:
            with open(os.open(heading[1], READ | NO_FOLLOW), "rb") as file:
                return after._replace(output=decode(file.read()))
    return after
