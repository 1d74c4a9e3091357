"""The `edit` tool, which also undoes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from firsthand.config import find_root
from firsthand.engine import activity, calls
from firsthand.engine.leasing import desk_of
from firsthand.engine.project import Project, open_project
from firsthand.engine.targets import root_of_file
from firsthand.engine.tools.arguments import require
from firsthand.errors import UsageError
from firsthand.events import BeforeTool, Caller, Decision, FileWrite, SettingsGuard, ToolResult
from firsthand.leases.desk import Desk, Refusal
from firsthand.leases.edits import Item, check_form
from firsthand.workflow.gates import Finding


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    if "undo" in arguments and arguments.get("edits"):
        raise UsageError("Give `edits` or `undo`, not both.")
    given = [] if "undo" in arguments else require(arguments, "edits")
    items = [check_form(item, number, arguments.get("literal", False)) for number, item in enumerate(given, 1)]
    if not items and "undo" not in arguments:
        raise UsageError("`edits` is empty. Give at least one.")
    paths = [os.path.join(caller.cwd, path) for path in [item["path"] for item in items] or [arguments["undo"]]]
    # A person who types `firsthand undo` is not the agent.
    decision = Decision() if not items and caller.session == "cli" else _ask_gates(paths, caller, guard)
    if decision.refusal:
        return ToolResult(decision.refusal, False, {"error": "refused", "gate": decision.gate})
    with open_project(root_of_file(paths[0], caller.cwd)) as project:
        desk = desk_of(project, caller)
        names = {path: desk.require(path) for path in dict.fromkeys(paths)}
        batch: dict[str, list[Item]] = {}
        for path, item in zip(paths, items, strict=False):
            batch.setdefault(names[path], []).append(item)
        try:
            with desk.turn(), _as_activity(project, caller, list(names.values())):
                result = _edit(desk, batch) if batch else _undo(desk, names[paths[0]])
        except Refusal as refusal:
            return _refused(project, caller, refusal)
        if not batch:
            project.record("undone", caller, files=list(names.values()))
    return result._replace(text="\n".join(filter(None, (result.text, decision.note))))


def _ask_gates(paths: list[str], caller: Caller, guard: SettingsGuard | None) -> Decision:
    decision, home = Decision(), find_root(caller.cwd)
    for path in dict.fromkeys(paths):
        answer = calls.ask(BeforeTool(caller, "", FileWrite(path)), home, guard, leases=False)[0]
        if answer.refusal:
            return answer
        decision = decision.plus(answer)
    return decision


@contextmanager
def _as_activity(project: Project, caller: Caller, names: list[str]) -> Iterator[None]:
    wanted = activity.is_wanted(project, caller.session)
    if wanted:
        activity.begin_change(project, caller.session)
    yield
    activity.add(project, caller.session, names if wanted else ())


def _edit(desk: Desk, batch: dict[str, list[Item]]) -> ToolResult:
    edited = desk.edit(batch)
    said = {True: "edited", False: "is unchanged: the new text equals the old"}
    text = "\n".join(f"{each.path} {said[each.changed]}\n{each.rows}".rstrip("\n") for each in edited)
    return ToolResult(text, data={"files": [{"path": each.path, "lines": each.lines} for each in edited]})


def _undo(desk: Desk, name: str) -> ToolResult:
    shown = desk.undo(name)
    return ToolResult(f"{name} is as it was before its last edit\n{shown}".rstrip("\n"), data={"path": name})


def _refused(project: Project, caller: Caller, refusal: Refusal) -> ToolResult:
    remedy = "Nothing was changed. " + (
        "These are today's rows: try again from them." if refusal.shown else "Read it again."
    )
    message = Finding(str(refusal), remedy).message("lease")
    project.record("refused", caller, gate="lease", message=message)
    return ToolResult(f"{message}\n{refusal.shown}".rstrip("\n"), False, {"error": "refused", "gate": "lease"})
