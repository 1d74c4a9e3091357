"""The `task` tool."""

import re
import time
from typing import Any

from firsthand.engine import commits
from firsthand.engine.project import Project, open_project
from firsthand.engine.rulings import rule
from firsthand.engine.tools.arguments import checked_slug, project_root, require
from firsthand.errors import FirsthandError, UsageError
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.evidence.receipts import standing
from firsthand.text import mask, one_line
from firsthand.workflow import declarations
from firsthand.workflow.feature import TASK_ID, Feature, Task, Tick
from firsthand.workflow.gates import Facts
from firsthand.workflow.markdown import code, escape

WAIVERS = {
    "allowed": "the user allowed it once",
    "warn": "the evidence gate only warns",
    "off": "the evidence gate is off or paused",
}


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    if not re.fullmatch(TASK_ID, arguments.get("id", "T1")):
        raise UsageError("`id` must be up to 24 letters, digits and inner `-`, `_` or `.`, like T1.")
    with open_project(project_root(arguments, caller)) as project:
        declaration = declarations.current(project.ledger, caller)
        slug = checked_slug(arguments.get("slug") or (declaration.slug if declaration else require(arguments, "slug")))
        return {"add": _add, "check": _check, "reopen": _reopen}[arguments["action"]](project, slug, arguments, caller)


def _load(project: Project, slug: str, caller: Caller) -> Feature:
    feature = project.features.load(slug)
    if feature is None or (feature.route == "inline" and not project.features.has_document(slug)):
        raise FirsthandError(f"{slug} has no task list. Call `{caller.tool_prefix}declare` with route `tracked` first.")
    return feature


def _add(project: Project, slug: str, arguments: dict[str, Any], caller: Caller) -> ToolResult:
    title = escape(mask(require(arguments, "title")))
    with project.ledger.transaction():
        feature = _load(project, slug, caller)
        task = Task(arguments.get("id") or feature.next_id(), title)
        project.record("task-added", caller, slug=slug, task=task.id)
        project.features.save(feature.adding(task))
    return ToolResult(f"{task.id} added to {slug}", data={"slug": slug, "id": task.id})


def _reopen(project: Project, slug: str, arguments: dict[str, Any], caller: Caller) -> ToolResult:
    task_id = require(arguments, "id")
    if "reason" not in arguments:
        raise FirsthandError(f"`reason` is missing. Say why {task_id} is reopened.")
    reason = mask(arguments["reason"])
    with project.ledger.transaction():
        feature = _load(project, slug, caller)
        if feature.task(task_id).tick is None:
            raise FirsthandError(f"{task_id} is not ticked, so there is nothing to reopen.")
        project.record("task-reopened", caller, slug=slug, task=task_id, reason=reason)
        project.features.save(feature.ticking(task_id, None).noting(f"{task_id} reopened: {reason}"))
    return ToolResult(f"{task_id} reopened", data={"slug": slug, "id": task_id})


def _check(project: Project, slug: str, arguments: dict[str, Any], caller: Caller) -> ToolResult:
    task_id = require(arguments, "id")
    feature = _load(project, slug, caller)
    feature.task(task_id)
    now = project.tree.snapshot()
    standings = tuple(standing(project.ledger, project.tree, check, now) for check in project.runners(feature))
    passed = [(each.receipt.command, each.outcome) for each in standings if each.verdict == "green" and each.receipt]
    lines = [f"Evidence: {code(command)}: {outcome}" for command, outcome in passed]
    summary = "; ".join(f"`{one_line(command, 100)}` {outcome}" for command, outcome in passed)
    tick = commits.with_commit(project, feature, Tick("observed", snapshot=now, at=time.time()))
    with project.ledger.transaction():
        ruling = rule(project, Facts(caller, tick=task_id, standings=standings))
        if ruling.decision.refusal:
            return ruling.refused
        if ruling.waived:
            summary = f"overridden ({WAIVERS[ruling.waived[0].result]})"
            why = "; ".join(each.why for each in standings if each.verdict != "green")
            lines = [f"Evidence: {summary}", f"Overridden: {escape(why)}"]
            tick = tick._replace(basis="overridden")
        if "reason" in arguments:
            lines.append(f"Reason: {escape(mask(arguments['reason']))}")
        project.record("task-ticked", caller, slug=slug, task=task_id, basis=tick.basis, evidence=summary)
        project.features.save(_load(project, slug, caller).ticking(task_id, tick._replace(lines=tuple(lines))))
    data = {"slug": slug, "id": task_id, "basis": tick.basis, "commit": tick.commit}
    return ToolResult(f"{task_id} ticked: {summary}, {tick.commit}", data=data)
