"""The `edit` tool, which also undoes."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from firsthand.config import find_root
from firsthand.engine import activity, calls, saving
from firsthand.engine.disk import root_of_file
from firsthand.engine.leasing import editor_of
from firsthand.engine.project import Project, open_project
from firsthand.engine.rulings import enforce
from firsthand.engine.tools.arguments import require
from firsthand.engine.world import LiveWorld
from firsthand.errors import UsageError
from firsthand.events import BeforeTool, Caller, Decision, FileWrite, SettingsGuard, ToolResult
from firsthand.gates.judging import judge
from firsthand.gates.model import UnplacedEdit
from firsthand.leases.editor import Editor, Refusal
from firsthand.leases.edits import Item, check_form
from firsthand.store.records.leases import EditUndone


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
        editor = editor_of(project, caller)
        names = {path: editor.require(path) for path in dict.fromkeys(paths)}
        batch: dict[str, list[Item]] = {}
        for path, item in zip(paths, items, strict=False):
            batch.setdefault(names[path], []).append(item)
        try:
            with editor.turn(), _as_activity(project, caller, list(names.values())):
                result = _edit(editor, batch) if batch else _undo(editor, names[paths[0]])
        except Refusal as refusal:
            return _refused(project, caller, refusal)
        if not batch:
            project.log(EditUndone(tuple(names.values())), caller)
    return result._replace(text="\n".join(filter(None, (result.text, decision.note))))


def _ask_gates(paths: list[str], caller: Caller, guard: SettingsGuard | None) -> Decision:
    decision, home = Decision(), find_root(caller.cwd)
    for path in dict.fromkeys(paths):
        answer = calls.ask(BeforeTool(caller, "", FileWrite(path)), home, guard, leases=False)
        if answer.refusal:
            return answer
        decision = decision.plus(answer)
    return decision


@contextmanager
def _as_activity(project: Project, caller: Caller, names: list[str]) -> Iterator[None]:
    wanted = activity.is_wanted(project, caller.session)
    if wanted:
        activity.begin_change(project, caller.session)
    began = time.time()
    yield
    activity.add(project, caller.session, names if wanted else ())
    saving.after_own_edit(project, caller.session, began, names)


def _edit(editor: Editor, batch: dict[str, list[Item]]) -> ToolResult:
    edited = editor.edit(batch)
    said = {True: "edited", False: "is unchanged: the new text equals the old"}
    lines, files = [], []
    for each in edited:
        lines += [f"{each.path} {said[each.changed]}", each.rows, *(f"Warning: {text}" for text in each.warnings)]
        files.append({"path": each.path, "lines": each.lines, "warnings": each.warnings})
    return ToolResult("\n".join(filter(None, lines)), data={"files": files})


def _undo(editor: Editor, name: str) -> ToolResult:
    shown = editor.undo(name)
    return ToolResult(f"{name} is as it was before its last edit\n{shown}".rstrip("\n"), data={"path": name})


def _refused(project: Project, caller: Caller, refusal: Refusal) -> ToolResult:
    event = UnplacedEdit(caller, str(refusal), bool(refusal.shown))
    result = enforce(project, caller, judge(event, LiveWorld(project, caller))).refused
    return result._replace(text=f"{result.text}\n{refusal.shown}".rstrip("\n"))
