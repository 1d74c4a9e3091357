"""Everything that a report says."""

from typing import Any, NamedTuple

from firsthand.engine import commits, proving
from firsthand.engine.project import Project
from firsthand.engine.tools.arguments import checked_slug
from firsthand.errors import FirsthandError
from firsthand.evidence import work
from firsthand.evidence.standing import standing
from firsthand.report import changes, timeline
from firsthand.report.changes import Change
from firsthand.report.timeline import Entry
from firsthand.text import mask, some
from firsthand.workflow.feature import Feature, Task
from firsthand.workflow.markdown import unescape


class Report(NamedTuple):
    feature: Feature
    observed: bool  # False in a clone that has only the document
    base: str | None
    checks: list[dict[str, Any]]
    changes: list[Change]
    timeline: list[Entry]

    def data(self) -> dict[str, Any]:
        feature = self.feature
        found = {
            "slug": feature.slug,
            "title": unescape(feature.title),
            "route": feature.route,
            "observed": self.observed,
            "base": self.base,
            "tasks": list(map(_task, feature.tasks)),
            "checks": self.checks,
            "files": [change.data() for change in self.changes],
            "timeline": [entry._asdict() for entry in self.timeline],
        }
        return dict(_masked(found))


def gather(project: Project, slug: str | None) -> Report:
    commits.settle(project)
    feature = _feature(project, slug)
    review = proving.review(project, feature.slug) if work.stored(project, feature.slug) else None
    events, of_sessions = timeline.events_of(project, feature.slug)
    entries = timeline.entries(project, feature.slug, events)
    if review is None:
        return Report(feature, bool(events), None, [], [], entries)
    checks = [proving.data_of(project, standing(project, check, review)) for check in project.runners(feature)]
    paths = changes.changed_paths(project, review.work, review.snapshot)
    files = list(changes.changes(project, review.work, paths, of_sessions))
    return Report(feature, True, review.work.commit, checks, files, entries)


def _feature(project: Project, slug: str | None) -> Feature:
    """By default the change that was declared last, or else the only one with a document."""
    documented = project.features.slugs()
    sql = (
        "SELECT json_quote(json_extract(data, '$.slug')) FROM events WHERE kind = 'declared' "
        "ORDER BY json_extract(data, '$.intent') = 'change' DESC, id DESC LIMIT 1"
    )
    chosen = slug or project.ledger.value(sql) or (documented[0] if len(documented) == 1 else None)
    feature = project.features.load(checked_slug(chosen)) if chosen else None
    if feature is None:
        known = [*documented, *(name for (name,) in project.ledger.rows("SELECT slug FROM features ORDER BY at DESC"))]
        advice = (
            f"Name one of: {some(list(dict.fromkeys(known)), 10)}." if known else "An agent declares its work first."
        )
        raise FirsthandError(f"There is no work{f' called {chosen}' if chosen else ' to report on'} here. {advice}")
    return feature


def _task(task: Task) -> dict[str, Any]:
    tick = task.tick
    return {
        "id": task.id,
        "title": unescape(task.title),
        "done": tick is not None,
        "basis": tick and tick.basis,
        "commit": tick and tick.commit,
        "receipts": list(tick.lines) if tick else [],
    }


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _masked(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return mask(value) if isinstance(value, str) else value
