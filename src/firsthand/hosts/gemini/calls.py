"""What a call to one of Gemini CLI's tools does, and an id for it."""

import json
import os
import zlib
from itertools import islice

from firsthand.events import Action, FileRead, FileWrite, OtherTool, OwnTool, Replacement, Search, Shell
from firsthand.hosts.adapter import Payload, text

TOOL_PREFIX = "mcp_firsthand_"
SHELL = "run_shell_command"

# Tools that change no project file themselves. A subagent's own calls fire their own hooks.
_HARMLESS = {
    *("glob", "list_directory", "read_many_files", "google_web_search", "web_fetch", "get_internal_docs"),
    *("read_mcp_resource", "list_mcp_resources", "list_background_processes", "read_background_output"),
    *("invoke_agent", "complete_task", "activate_skill", "write_todos", "update_topic"),
    *("ask_user", "enter_plan_mode", "exit_plan_mode"),
}
_FOLDERS_SEARCHED = 200


def action(tool: str, given: Payload, cwd: str) -> Action:
    if tool == SHELL:
        return Shell(text(given, "command", ""), background=given.get("is_background") is True)
    if tool == "grep_search":
        return Search(folder(given, cwd))
    if tool == "read_file":
        return FileRead(_file(given, cwd))
    if tool == "write_file":
        return FileWrite(_file(given, cwd), text(given, "content", ""))
    if tool == "replace":
        return _replace(given, cwd)
    return OtherTool(tool, may_write=tool not in _HARMLESS and not tool.startswith("tracker_"))


def own_tool(payload: Payload) -> OwnTool | None:
    """By its server: a server named `firsthand_notes` gets the same prefix as ours."""
    context, tool = payload.get("mcp_context"), str(payload.get("tool_name"))
    if isinstance(context, dict) and context.get("server_name") != "firsthand":
        return None
    return OwnTool(tool.removeprefix(TOOL_PREFIX)) if tool.startswith(TOOL_PREFIX) else None


def call_id(tool: str, given: Payload) -> str:
    """Gemini CLI sends none. This uses only what both hooks see alike: we add `session`, and the user may edit text."""
    if tool == SHELL:
        given = {name: given.get(name) or None for name in ("command", "dir_path", "is_background")}
    elif tool in ("write_file", "replace"):
        given = {"file_path": given.get("file_path")}
    kept = {name: value for name, value in given.items() if name not in ("session", "wait_for_previous")}
    data = json.dumps(kept, sort_keys=True).encode()
    return f"{tool}-{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def folder(given: Payload, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, text(given, "dir_path", "").replace("\0", "")))


def _file(given: Payload, cwd: str) -> str:
    """Gemini CLI expands no `~`, and drops the `@` of a mention unless the name really starts with one."""
    path = text(given, "file_path").replace("\0", "")
    if path.startswith("@") and not os.path.exists(os.path.join(cwd, path.partition("/")[0])):
        path = path[1:].lstrip("/")
    return os.path.normpath(os.path.join(cwd, path))


def _replace(given: Payload, cwd: str) -> FileWrite:
    path, old, new = _file(given, cwd), text(given, "old_string", ""), text(given, "new_string", "")
    if not old and not os.path.exists(path):
        return FileWrite(path, new)
    if not os.path.exists(path) and not os.path.isabs(given["file_path"]):
        path = _only_file_ending(os.path.relpath(path, cwd), cwd) or path
    return FileWrite(path, replacements=(Replacement(old, new, given.get("allow_multiple") is True),))


def _only_file_ending(ending: str, cwd: str) -> str | None:
    """Given a relative path that is not there, `replace` edits the one file near the top whose path ends that way."""
    folders, found = [cwd], []
    for each in islice(folders, _FOLDERS_SEARCHED):  # The list grows as it is read, so the search is level by level.
        _, inner, files = next(os.walk(each), (each, [], []))
        folders += [os.path.join(each, name) for name in sorted(inner) if name not in (".git", "node_modules")]
        found += [os.path.join(each, name) for name in files if name == os.path.basename(ending)]
    found = [path for path in found if path.endswith(ending)]
    return found[0] if len(found) == 1 else None
