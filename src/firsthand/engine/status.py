"""What `firsthand status` shows, as plain data."""

from typing import Any

from firsthand.engine import commits, findings, outcomes, proving
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError
from firsthand.events import Caller
from firsthand.evidence import work
from firsthand.evidence.failures import standing_failures
from firsthand.evidence.subsets import status_for_tick
from firsthand.gates.outcome import line
from firsthand.store import last_events
from firsthand.store.records import sessions, timeline
from firsthand.store.records.features import Feature
from firsthand.workflow import declarations
from firsthand.workflow.markdown import unescape


def latest_session(project: Project) -> str | None:
    """The session that was last heard from: the one that a user in another terminal means."""
    heard = list(last_events(project.root).values())
    if declared := sessions.last_declared(project.ledger):
        heard.append(declared)
    return max(heard)[1] if heard else None


def status_line(project: Project, session: str) -> str:
    return line(outcomes.of_session(project, Caller(session, project.root)))


def status(project: Project, session: str) -> dict[str, Any]:
    declaration = declarations.current(project.ledger, Caller(session, project.root))
    features, declared = [], None
    for slug in dict.fromkeys([*project.features.slugs(), *([declaration.slug] if declaration else [])]):
        try:
            feature = project.features.load(slug)
        except FirsthandError as error:
            features.append({"slug": slug, "tasks": [], "error": str(error)})
            continue
        if declaration and slug == declaration.slug:
            declared = feature
        if feature and project.features.has_document(slug):
            features.append(_describe(commits.as_committed(project, feature)))
    review = proving.review(project, declared.slug if declared and work.stored(project, declared.slug) else None)
    statuses = [status_for_tick(project, check, review) for check in project.runners(declared)]
    failing = standing_failures(project, project.all_runners(), review.snapshot)
    undeclared = [path for change in timeline.undeclared_changes(project.ledger, session) for path in change.files]
    outcome = outcomes.of_session(project, Caller(session, project.root))
    return {
        "line": line(outcome),
        "settled": list(outcome.settled),
        "root": project.root,
        "session": session,
        "paused": project.is_paused(session),
        "declaration": declaration
        and {name: getattr(declaration, name) for name in ("intent", "route", "slug", "summary")},
        "gates": project.modes(session),
        "features": features,
        "evidence": [proving.data_of(project, each) for each in statuses],
        "review": findings.lines(statuses),
        "failing": [{"id": each.id, "message": each.message, "command": each.command} for each in failing[:100]],
        "undeclared": list(dict.fromkeys(undeclared)),
        "warnings": list(project.config.warnings),
    }


def _describe(feature: Feature) -> dict[str, Any]:
    tasks = [
        {
            "id": task.id,
            "title": unescape(task.title),
            "done": task.tick is not None,
            "basis": task.tick and task.tick.basis,
            "commit": task.tick and task.tick.commit,
        }
        for task in feature.tasks
    ]
    return {"slug": feature.slug, "route": feature.route, "tasks": tasks}
