"""The `read` tool."""

import os
from typing import Any

from firsthand.engine.disk import root_of_file
from firsthand.engine.leasing import editor_of
from firsthand.engine.project import open_project
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.leases import rows
from firsthand.leases.editor import READ_BUDGET
from firsthand.text import count


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    path = os.path.join(caller.cwd, arguments["path"])
    with open_project(root_of_file(path, caller.cwd)) as project:
        editor = editor_of(project, caller)
        name = editor.require(path)
        with editor.turn():
            page, total = editor.read(name, arguments.get("lines", ""), READ_BUDGET)
    text = page.text or f"[{name} has {count(total, 'line')}]"
    if page.rest:
        option = "--lines" if caller.host == "cli" else "lines"
        text += f"\n[{total} lines in all; read on with {option} {rows.spelled(page.rest)}]"
    return ToolResult(text, data={"path": name, "lines": page.shown, "rest": page.rest, "total": total})
