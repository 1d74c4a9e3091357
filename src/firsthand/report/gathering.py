"""Everything that a report says."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from firsthand.engine import commits, findings, outcomes, proving
from firsthand.engine.project import Project
from firsthand.engine.tools.arguments import checked_slug
from firsthand.errors import FirsthandError
from firsthand.evidence import subsets, work
from firsthand.evidence.failures import is_on, standing_failures
from firsthand.evidence.status import CheckStatus
from firsthand.evidence.subsets import status_for_tick
from firsthand.evidence.weakening import Review
from firsthand.gates.outcome import line
from firsthand.report import changes, lines_run, timeline
from firsthand.report.changes import ChangedFile
from firsthand.report.points import Point, points
from firsthand.report.timeline import Entry
from firsthand.store.records import features
from firsthand.store.records.features import Feature, Task
from firsthand.store.records.timeline import Logged, ReasonGiven, last_declared
from firsthand.text import clip, mask, some
from firsthand.workflow.markdown import unescape


class Report(NamedTuple):
    feature: Feature
    observed: bool  # False in a clone that has only the document
    base: str | None
    checks: list[dict[str, Any]]
    changes: list[ChangedFile]
    timeline: list[Entry]
    line: str = ""  # as at the end of a turn
    points: Sequence[Point] = ()
    review: Mapping[str, Any] = findings.data_of([])

    def data(self) -> dict[str, Any]:
        feature = self.feature
        found = {
            "slug": feature.slug,
            "title": unescape(feature.title),
            "route": feature.route,
            "observed": self.observed,
            "base": self.base,
            "line": self.line,
            "look_at": [point._asdict() for point in self.points],
            "fails_on_old": self.review["fails_on_old"],
            "tasks": list(map(_task, feature.tasks)),
            "checks": self.checks,
            "files": [change.data() for change in self.changes],
            "timeline": [entry._asdict() for entry in self.timeline],
        }
        return dict(_masked(found))


def gather(project: Project, slug: str | None) -> Report:
    feature = commits.as_committed(project, _feature(project, slug))
    review = proving.review(project, feature.slug) if work.stored(project, feature.slug) else None
    events, of_sessions = timeline.events_of(project, feature.slug)
    entries = timeline.entries(project, feature.slug, events)
    if review is None:
        return Report(feature, bool(events), None, [], [], entries)
    statuses = [status_for_tick(project, check, review) for check in project.runners(feature)]
    checks = [proving.data_of(project, status) for status in statuses]
    paths = changes.changed_paths(project, review.work, review.snapshot)
    run = lines_run.by_file(review.change, statuses)
    files = changes.changes(project, review.work, paths, of_sessions)
    marked = [file._replace(run=run.get(file.path)) for file in files]

    outcome = outcomes.of_work(project, review, feature)
    # As in the line, a check that covers nothing of the work is no news.
    needed = subsets.needed(project.runners(feature), paths)
    data = _review_data(project, review, [status for status in statuses if status.check in needed])
    data["weakened"] = outcome.unexplained
    found = points(project.root, data, {text: _reason_for(text, feature, events) for text in outcome.settled})
    return Report(feature, True, review.work.commit, checks, marked, entries, line(outcome), found, data)


def _review_data(project: Project, review: Review, statuses: list[CheckStatus]) -> dict[str, Any]:
    rows = []
    for status in statuses:
        row = proving.data_of(project, status)
        if status.receipt and row["failures"] and not is_on(project, status.check, status.receipt, review.snapshot):
            row |= {"failures": [], "why": f"{status.why}, and files have changed since"}
        rows.append(row)
    standing = standing_failures(project, project.all_runners(), review.snapshot)
    failing = [{"id": each.id, "message": each.message, "path": each.failed.path} for each in standing]
    return {**findings.data_of(statuses), "checks": rows, "failing": failing}


def _reason_for(finding: str, feature: Feature, events: list[Logged]) -> str:
    """Nothing for one that the user accepted, or that other work explained."""
    for event in reversed(events):
        if isinstance(event.what, ReasonGiven) and finding in event.what.findings:
            return event.what.reason
    for task in feature.tasks:
        lines = [unescape(text) for text in task.tick.lines] if task.tick else []
        if f"Weakened: {clip(finding, 300)}" in lines:
            return next((text.removeprefix("Reason: ") for text in lines if text.startswith("Reason: ")), "")
    return ""


def _feature(project: Project, slug: str | None) -> Feature:
    """By default the change that was declared last, or else the only one with a document."""
    documented = project.features.slugs()
    if not slug and (declared := last_declared(project.ledger)):
        slug = declared.slug
    if not slug and len(documented) == 1:
        slug = documented[0]
    if slug and (feature := project.features.load(checked_slug(slug))):
        return feature
    problem = f"There is no work called {slug} here." if slug else "There is no work to report on here."
    if known := list(dict.fromkeys([*documented, *features.slugs(project.ledger)])):
        raise FirsthandError(f"{problem} Name one of: {some(known, 10)}.")
    raise FirsthandError(f"{problem} An agent declares its work first.")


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
