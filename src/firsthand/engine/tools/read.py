"""The `read` tool."""

import os
from typing import Any

from firsthand.engine.leasing import desk_of
from firsthand.engine.project import open_project
from firsthand.engine.targets import root_of_file
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.leases import rows
from firsthand.leases.desk import READ_BUDGET
from firsthand.text import count


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    path = os.path.join(caller.cwd, arguments["path"])
    with open_project(root_of_file(path, caller.cwd)) as project:
        desk = desk_of(project, caller)
        name = desk.require(path)
        with desk.turn():
            page, total = desk.read(name, arguments.get("lines", ""), READ_BUDGET)
    text = page.text or f"[{name} has {count(total, 'line')}]"
    if page.rest:
        option = "--lines" if caller.host == "cli" else "lines"
        text += f"\n[{total} lines in all; read on with {option} {rows.spelled(page.rest)}]"
    return ToolResult(text, data={"path": name, "lines": page.shown, "rest": page.rest, "total": total})
