"""The `task` tool."""

import re
from typing import Any

from firsthand.engine import proving, ticking
from firsthand.engine.project import Project, open_project
from firsthand.engine.tools.arguments import checked_slug, project_root, require
from firsthand.errors import FirsthandError, UsageError
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.evidence.standing import standing
from firsthand.text import mask
from firsthand.workflow import declarations
from firsthand.workflow.feature import TASK_ID, Feature, Task
from firsthand.workflow.markdown import escape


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
        task = Task(arguments.get("id") or feature.next_id(), title, refactor=arguments.get("refactor", False))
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
    feature = _load(project, slug, caller)
    task = feature.task(require(arguments, "id"))
    task = task._replace(refactor=task.refactor or arguments.get("refactor", False))
    return ticking.tick(project, feature, task, mask(arguments.get("reason", "")), caller)


def run_missing(project: Project, slug: str, task_id: str, caller: Caller) -> str:
    """Only for the command line: the tool is pre-approved, so it must never run project code."""
    feature = _load(project, checked_slug(slug), caller)
    feature.task(task_id)
    review = proving.review(project, slug)
    wanted = [check for check in ticking.needed(project, feature, review) if check.run]
    missing = [check for check in wanted if standing(project, check, review).verdict not in ("green", "weakened")]
    if not missing:
        return ""
    proving.run(project, missing, caller, None)
    return proving.answer(project, missing, caller, proving.review(project, slug)).text
