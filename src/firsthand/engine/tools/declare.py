"""The `declare` tool."""

import time
from typing import Any

from firsthand.config import CONFIG_NAME, Check
from firsthand.engine.project import Project, open_project
from firsthand.engine.rulings import rule
from firsthand.engine.tools.arguments import checked_slug, project_root
from firsthand.errors import FirsthandError, UsageError
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.evidence import weakening, work
from firsthand.evidence.matching import is_spelling_of
from firsthand.shell import explain
from firsthand.text import count, mask, one_line
from firsthand.workflow import declarations
from firsthand.workflow.declarations import Declaration
from firsthand.workflow.feature import Feature
from firsthand.workflow.features import document_name
from firsthand.workflow.gates import Facts
from firsthand.workflow.markdown import escape

TEXT_FIELDS = {
    "title": "title",
    "summary": "objective",
    "problem": "problem",
    "scope": "scope",
    "constraints": "constraints",
}


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    slug, intent, route = checked_slug(arguments["slug"]), arguments["intent"], arguments["route"]
    with open_project(project_root(arguments, caller)) as project:
        ledger, features = project.ledger, project.features
        begun = _new_work(project, slug, caller) if intent == "change" else None
        with ledger.transaction():
            existed = features.has_document(slug)
            known = features.load(slug) or Feature(slug, title=escape(slug))
            feature = _revised(project, known, arguments)
            if route == "inline" and existed:
                feature = known._replace(runner=feature.runner, strict=feature.strict)
            earlier = declarations.current(ledger, caller)
            if earlier and (earlier.intent, intent) == ("read-only", "change"):
                ruling = rule(
                    project, Facts(caller, escalation=not declarations.user_spoke_since(ledger, caller, earlier))
                )
                if ruling.decision.refusal:
                    return ruling.refused
            declarations.save(ledger, caller, Declaration(intent, route, slug, mask(arguments["summary"]), time.time()))
            project.record("declared", caller, intent=intent, route=route, slug=slug)
            if begun:
                work.save(project, begun)
                weakening.forgive(project, ledger.recall("excused") or [])
            features.save(feature)
    data = {"intent": intent, "route": route, "slug": slug, "tasks": len(feature.tasks), "document": None}
    if route == "inline":
        kept = f"; {document_name(slug)} keeps its {count(len(feature.tasks), 'task')}" if existed else ""
        return ToolResult(f"{slug} declared: {intent}, inline{kept}", data=data)
    text = f"{document_name(slug)} {'updated' if existed else 'created'} with {count(len(feature.tasks), 'task')}"
    return ToolResult(text, data={**data, "document": document_name(slug)})


def _new_work(project: Project, slug: str, caller: Caller) -> work.Work | None:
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
        feature = feature.noting(
            f"Scope widened to {', '.join(added)}: {mask(arguments.get('reason', 'no reason given'))}"
        )
    return feature._replace(
        route=arguments["route"],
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
