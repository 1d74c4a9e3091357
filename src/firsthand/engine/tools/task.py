"""The `task` tool."""

import re
from typing import Any

from firsthand.engine import outcomes, proving, ticking
from firsthand.engine.project import Project
from firsthand.engine.tools.arguments import checked_slug, require
from firsthand.engine.work_trees import carry_over, tools_project
from firsthand.errors import FirsthandError, UsageError
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.evidence import recording
from firsthand.gates.model import Ticking
from firsthand.store.records.features import Feature, Task
from firsthand.store.records.timeline import ReasonGiven, TaskAdded, TaskReopened
from firsthand.text import clip, mask, one_line, some
from firsthand.workflow import declarations, tasks
from firsthand.workflow.markdown import escape
from firsthand.workflow.tasks import TASK_ID


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    if not re.fullmatch(TASK_ID, arguments.get("id", "T1")):
        raise UsageError("`id` must be up to 24 letters, digits and inner `-`, `_` or `.`, like T1.")
    with tools_project(arguments, caller) as project:
        if arguments["action"] == "explain":
            return explain(project, require(arguments, "reason"), caller)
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
        task = Task(arguments.get("id") or tasks.next_id(feature), title, refactor=arguments.get("refactor", False))
        project.log(TaskAdded(slug, task.id), caller)
        project.features.save(tasks.add(feature, task))
    return ToolResult(f"{task.id} added to {slug}", data={"slug": slug, "id": task.id})


def _reopen(project: Project, slug: str, arguments: dict[str, Any], caller: Caller) -> ToolResult:
    task_id = require(arguments, "id")
    if "reason" not in arguments:
        raise FirsthandError(f"`reason` is missing. Say why {task_id} is reopened.")
    reason = mask(arguments["reason"])
    with project.ledger.transaction():
        feature = _load(project, slug, caller)
        task = tasks.find(feature, task_id)
        if task.tick is None:
            raise FirsthandError(f"{task_id} is not ticked, so there is nothing to reopen.")
        project.log(TaskReopened(slug, task_id, reason), caller)
        project.features.save(
            feature.updating(task._replace(tick=None)).noting(escape(f"{task_id} reopened: {reason}"))
        )
    return ToolResult(f"{task_id} reopened", data={"slug": slug, "id": task_id})


def explain(project: Project, reason: str, caller: Caller) -> ToolResult:
    """A reason for the findings that stand now, on any route. It ticks nothing."""
    texts = outcomes.of_session(project, caller).unexplained
    if not texts:
        return ToolResult("No finding needs a reason.", data={"settled": []})
    with project.ledger.transaction():
        recording.record_reason(project, texts)
        project.log(ReasonGiven(tuple(texts[: ticking.MOST_WEAKENINGS]), clip(mask(reason), 1000)), caller)
    return ToolResult(f"Settled with that reason: {some(texts, 3, 130)}", data={"settled": list(texts)})


def _check(project: Project, slug: str, arguments: dict[str, Any], caller: Caller) -> ToolResult:
    feature = _load(project, slug, caller)
    task = tasks.find(feature, require(arguments, "id"))
    task = task._replace(refactor=task.refactor or arguments.get("refactor", False))
    return ticking.tick(project, Ticking(caller, feature, task, mask(arguments.get("reason", ""))))


def declared_feature(project: Project, ids: list[str], caller: Caller) -> Feature:
    """The declared work, which must have these tasks. Asked before a run, so that a slip costs none."""
    declaration = declarations.current(project.ledger, caller)
    if declaration is None:
        raise FirsthandError(f"Nothing is declared. Call `{caller.tool_prefix}declare` with the work's slug first.")
    feature = _load(project, declaration.slug, caller)
    for task_id in ids:
        tasks.find(feature, one_line(task_id, 40))
    return feature


def tick_each(project: Project, slug: str, ids: list[str], reason: str, caller: Caller) -> ToolResult:
    """In order, up to the first that is refused."""
    said: list[str] = []
    for done, task_id in enumerate(ids):
        result = _check(project, slug, {"id": task_id.strip(), "reason": reason}, caller)
        said.append(result.text)
        if not result.ok:
            said.append(f"Not ticked: {some(ids[done:], 10)}.")
            return ToolResult("\n".join(said), False, {**result.data, "ticked": ids[:done]})
    return ToolResult("\n".join(said), data={"ticked": ids})


def run_missing(project: Project, slug: str, task_id: str, caller: Caller) -> str:
    """Only for the command line: the tool is pre-approved, so it must never run project code."""
    carry_over(project, caller)
    feature = _load(project, checked_slug(slug), caller)
    tasks.find(feature, task_id)
    recording.record_baseline(project, slug)
    statuses = ticking.WorkWorld(project, caller, feature).statuses()
    doubtful = [each for each in statuses if not each.suffices or each.assessment.may_hide_a_bent_test]
    missing = [each.check for each in doubtful if each.check.run and each.verdict != "weakened"]
    quick = [check for check in missing if not check.slow]
    if not quick:
        return ""  # The tick says what to run in place of a slow one.
    proving.run(project, quick, caller, None)
    return proving.answer(project, quick, caller, proving.review(project, slug)).text
