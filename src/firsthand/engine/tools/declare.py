"""The `declare` tool."""

import hashlib
import time
from typing import Any

from firsthand.config import CONFIG_NAME, Check
from firsthand.engine.project import Project
from firsthand.engine.rulings import enforce
from firsthand.engine.tools.arguments import checked_slug
from firsthand.engine.work_trees import note_visit, tools_project
from firsthand.engine.world import LiveWorld
from firsthand.errors import FirsthandError, UsageError
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.evidence import recording, work
from firsthand.evidence.matching import is_spelling_of
from firsthand.gates.judging import judge
from firsthand.gates.model import Declaring
from firsthand.shell import explain
from firsthand.store.records.features import Feature, Task
from firsthand.store.records.sessions import Declaration, Route, UserTurns
from firsthand.store.records.timeline import Declared, TaskAdded
from firsthand.store.records.work import Work
from firsthand.text import count, mask, one_line
from firsthand.workflow import declarations, tasks
from firsthand.workflow.features import document_name
from firsthand.workflow.markdown import escape, unescape

TEXT_FIELDS = {
    "title": "title",
    "summary": "objective",
    "problem": "problem",
    "scope": "scope",
    "constraints": "constraints",
}


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    intent, titles = arguments["intent"], _titles(arguments)
    _check_request(arguments, titles)
    with tools_project(arguments, caller, as_declared=False) as project:
        ledger, features = project.ledger, project.features
        slug = arguments.get("slug") or _slug_for_turn(project, caller)
        route = arguments.get("route") or _implied_route(project, slug, titles)
        begun = _new_work(project, slug, caller) if intent == "change" else None
        with ledger.transaction():
            existed = features.has_document(slug)
            known = features.load(slug) or Feature(slug, title=escape(slug))
            feature = _with_tasks(_revised(project, known._replace(route=route), arguments), titles)
            if route == "inline" and existed:
                feature = known._replace(runner=feature.runner, strict=feature.strict)
            ruling = enforce(project, caller, judge(Declaring(caller, intent), LiveWorld(project, caller)))
            if ruling.decision.refusal:
                return ruling.refused
            summary = mask(arguments.get("summary", unescape(known.objective)))
            declarations.save(ledger, caller, Declaration(intent, route, slug, summary, time.time()))
            project.log(Declared(intent, route, slug), caller)
            for task in feature.tasks[len(known.tasks) :]:
                project.log(TaskAdded(slug, task.id), caller)
            if begun:
                recording.begin_work(project, begun)
            features.save(feature)
        note_visit(project, caller, since=0)
    data = {"intent": intent, "route": route, "slug": slug, "tasks": len(feature.tasks), "document": None}
    if route == "inline":
        kept = f"; {document_name(slug)} keeps its {count(len(feature.tasks), 'task')}" if existed else ""
        return ToolResult(f"{slug} declared: {intent}, inline{kept}", data=data)
    text = f"{document_name(slug)} {'updated' if existed else 'created'} with {count(len(feature.tasks), 'task')}"
    id_of = {task.title: task.id for task in feature.tasks}
    ids = [id_of[title] for title in titles]
    if ids:
        text += f". Yours, in order: {', '.join(ids)}"
    return ToolResult(text, data={**data, "document": document_name(slug), "ids": ids})


def _titles(arguments: dict[str, Any]) -> list[str]:
    return [escape(mask(title)) for title in arguments.get("tasks", ()) if title.strip()]


def _check_request(arguments: dict[str, Any], titles: list[str]) -> None:
    if "slug" in arguments:
        checked_slug(arguments["slug"])
    route = arguments.get("route", "tracked" if titles else "inline")
    if route == "inline" and titles:
        raise UsageError("Route `inline` keeps no `tasks`. Leave out the route, or make it `tracked`.")
    missing = [f"`{name}`" for name in ("slug", "summary") if name not in arguments]
    if route != "inline" and missing:
        raise UsageError(f"Work with a task list needs {' and '.join(missing)}. Declare again with that.")


def _slug_for_turn(project: Project, caller: Caller) -> str:
    """Unnamed work is what the user's latest message asked for, so no two sessions or requests share a baseline."""
    turns = project.ledger.load(UserTurns, session=caller.session) or UserTurns()
    digest = hashlib.sha256(ascii((caller.session, turns.number)).encode()).hexdigest()
    return f"inline-{digest[:6]}"


def _implied_route(project: Project, slug: str, titles: list[str]) -> Route:
    """Work that has a document keeps its route."""
    known = project.features.load(slug)
    if known and known.route != "inline":
        return known.route
    return "tracked" if titles else "inline"


def _with_tasks(feature: Feature, titles: list[str]) -> Feature:
    """Declaring the same tasks again adds none."""
    for title in titles:
        if all(task.title != title for task in feature.tasks):
            feature = tasks.add(feature, Task(tasks.next_id(feature), title))
    return feature


def _new_work(project: Project, slug: str, caller: Caller) -> Work | None:
    """Declaring again goes on with the same work, unless another session takes up a slug that is finished."""
    earlier, feature = work.stored(project, slug), project.features.load(slug)
    if earlier and (earlier.session == caller.session or (feature and feature.open_tasks)):
        return None
    return work.begin(project, slug, caller.session, project.tree.snapshot())


def _revised(project: Project, feature: Feature, arguments: dict[str, Any]) -> Feature:
    """What is left out stays as it was. The runner and strict TDD cannot be taken back."""
    strict = arguments.get("tdd") == "strict"
    if feature.strict and not strict:
        raise FirsthandError(f"`tdd` is pinned to strict for {feature.slug}. Declare again with tdd `strict`.")
    texts: dict[str, Any] = {
        field: escape(mask(arguments[name])) for name, field in TEXT_FIELDS.items() if name in arguments
    }
    added = [path for path in arguments.get("files", ()) if feature.files and path not in feature.files]
    if added:
        reason = mask(arguments.get("reason", "no reason given"))
        feature = feature.noting(escape(f"Scope widened to {', '.join(added)}: {reason}"))
    return feature._replace(
        strict=strict,
        runner=_runner(project, feature, arguments.get("runner", "").strip()),
        files=tuple(filter(str.strip, arguments.get("files", feature.files))),
        **texts,
    )


def _runner(project: Project, feature: Feature, named: str) -> str:
    pinned = project.config.checks or ((Check("", feature.runner),) if feature.runner else ())
    if not named or any(is_spelling_of(check, named, project.root) for check in pinned):
        return feature.runner
    if pinned:
        source = f"by {CONFIG_NAME}" if project.config.checks else f"for {feature.slug}"
        command = one_line(mask(pinned[0].run), 150)
        raise FirsthandError(f"`runner` is pinned {source} to `{command}`. Declare again without `runner`.")
    analysis = explain(named)
    if not named.isprintable() or analysis.exit_hidden or all(call.effect != "unknown" for call in analysis.calls):
        raise UsageError(
            "`runner` must be one line that runs the tests and ends with their exit status, like `pytest`."
        )
    return mask(named)
