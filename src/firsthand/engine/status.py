"""What `firsthand status` shows, as plain data."""

import json
from typing import Any

from firsthand.engine import commits, proving
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError
from firsthand.events import Caller
from firsthand.evidence import work
from firsthand.evidence.standing import standing
from firsthand.store import last_events
from firsthand.workflow import declarations
from firsthand.workflow.feature import Feature
from firsthand.workflow.markdown import unescape


def latest_session(project: Project) -> str | None:
    """The session that was last heard from: the one that a user in another terminal means."""
    declared = project.ledger.rows("SELECT max(at), session FROM memory WHERE key = 'declaration' HAVING count(*)")
    return max([*last_events(project.root).values(), *declared], default=(0, None))[1]


def status(project: Project, session: str) -> dict[str, Any]:
    commits.settle(project)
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
            features.append(_describe(feature))
    review = proving.review(project, declared.slug if declared and work.stored(project, declared.slug) else None)
    standings = [standing(project, check, review) for check in project.runners(declared)]
    recent = project.ledger.rows(
        "SELECT json_extract(data, '$.files') FROM events WHERE kind = 'undeclared' AND session = ? ORDER BY id",
        session,
    )
    return {
        "root": project.root,
        "session": session,
        "paused": project.is_paused(session),
        "declaration": declaration
        and {name: getattr(declaration, name) for name in ("intent", "route", "slug", "summary")},
        "gates": project.modes(session),
        "features": features,
        "evidence": [proving.data_of(project, each) for each in standings],
        "undeclared": list(dict.fromkeys(path for (files,) in recent for path in json.loads(files))),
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
