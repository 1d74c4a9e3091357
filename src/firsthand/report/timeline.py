"""What happened during a piece of work, from the ledger and the jobs' records."""

import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

from firsthand.engine.jobs import jobs_root
from firsthand.engine.project import Project
from firsthand.jobs import catalogue, records
from firsthand.jobs.folder import Folder
from firsthand.jobs.summary import summary
from firsthand.leases.rows import spelled
from firsthand.leases.spans import Span
from firsthand.store.records import hooks, leases, runs, timeline
from firsthand.store.records.timeline import Declared, Happening, Logged, OfWork
from firsthand.text import mask, some, without_values

MOST_JOBS = 200


class Entry(NamedTuple):
    at: float
    kind: str  # read, edit, check, job, refusal, warning, override, task, declaration or setting
    text: str
    command: str = ""
    result: str = ""  # a check's verdict, or a job's state
    agent: str = ""


def events_of(project: Project, slug: str) -> tuple[list[Logged], list[Logged]]:
    """Those of the work, and all those of its sessions.

    An event belongs to what its session had declared. What came before a first declaration belongs to that.
    """
    events = timeline.around(project.ledger, slug)
    declared = {event.session: event.what.slug for event in reversed(events) if isinstance(event.what, Declared)}
    ours = []
    for event in events:
        if isinstance(event.what, Declared):
            declared[event.session] = event.what.slug
        belongs_to = event.what.slug if isinstance(event.what, OfWork) else declared.get(event.session, slug)
        if event.session and belongs_to == slug:
            ours.append(event)
    first, last = period(project, slug, ours)
    ours += [event for event in events if not event.session and first <= event.at <= last]
    return sorted(ours, key=lambda event: event.at), [event for event in events if event.session]


def period(project: Project, slug: str, events: list[Logged]) -> tuple[float, float]:
    """It ends when other work is next declared."""
    if not events:
        return 0, 0
    return events[0].at, timeline.next_other_work(project.ledger, slug, events[-1].at) or time.time()


def entries(project: Project, slug: str, events: list[Logged]) -> list[Entry]:
    first, last = period(project, slug, events)
    found = [Entry(event.at, *told, agent=event.agent) for event in events if (told := _told(event.what))]
    return sorted([*found, *_checks(project, first, last), *_jobs(project, first, last)], key=lambda entry: entry.at)


def _told(what: Happening) -> tuple[str, str] | None:
    match what:
        case leases.FilesRead(files, total):
            _, lines = next(iter(files.values()))
            if len(files) == 1 and lines:
                return "read", f"{_names(files, total)}, {numbered(lines)}"
            return "read", _names(files, total)
        case leases.FilesEdited(files):
            return "edit", _names(files)
        case hooks.FilesChanged(paths, total):
            return "edit", f"{_names(paths, total)}, by a command"
        case leases.EditUndone(paths):
            return "edit", f"undid the last edit of {_names(paths)}"
        case leases.UnseenEdit(path, lines):
            return "warning", f"{path}: about to change {numbered(lines)}, which it had not seen"
        case hooks.UndeclaredChange(paths, total):
            return "warning", f"{_names(paths, total)} changed, and no change was declared"
        case hooks.EndedUnverified(seen):
            return "warning", f"the turn ended unverified: {seen}"
        case hooks.Tampered(message) | hooks.Warned(_, message):
            return "warning", message
        case hooks.Refused(_, message):
            return "refusal", message
        case hooks.LetThrough(gate, message) if gate != "evidence":  # There, the tick that follows is the override.
            return "override", f"the user let this through: {message}"
        case Declared(intent, route):
            return "declaration", f"{intent}, on the {route} route"
        case timeline.TaskAdded(_, task):
            return "task", f"{task} added"
        case timeline.TaskTicked(_, task, "observed"):
            return "task", f"{task} ticked on an observed run"
        case timeline.TaskTicked(_, task, _, evidence):
            return "override", f"{task} ticked without evidence: {evidence}"
        case timeline.TaskReopened(_, task, reason):
            return "task", f"{task} reopened: {reason}"
        case timeline.ReasonGiven(findings, reason):
            return "task", f"the agent gave a reason for {some(findings, 3, 130)}: {reason}"
        case timeline.GateSet(gate, mode):
            return "setting" if mode == "on" else "override", f"the user set {gate} to {mode}"
        case timeline.AllowanceGiven(gate):
            return "setting", f"the user allowed the next refusal of {gate}"
        case timeline.BaselineAccepted():
            return "override", "the user accepted the tests and failures as the baseline"
        case timeline.GatesPaused():
            return "override", "the user paused all gates"
        case timeline.GatesResumed():
            return "setting", "the user resumed the gates"
    return None


def _names(files: Collection[str], total: int = 0) -> str:
    masked = list(map(mask, files))
    if total > len(files):
        return f"{some(masked[:4], 4, 120)} and {total - 4} more"
    return some(masked, 4, 120)


def numbered(lines: list[Span]) -> str:
    noun = "line" if lines[0][0] == lines[-1][1] else "lines"
    if len(lines) > 6:
        return f"{noun} {spelled(lines[:6])} and more"
    return f"{noun} {spelled(lines)}"


def _checks(project: Project, first: float, last: float) -> Iterator[Entry]:
    """One run is held against each runner, so it can have several rows."""
    previous = Entry(0, "", "")
    for run in runs.between(project.ledger, first, last):
        notes = [f"{number} {name}" for name in ("passed", "failed", "skipped") if (number := getattr(run, name))]
        if not notes and (run.why or run.exit_only):
            notes.append(run.why or "by its exit status alone")
        if run.flaw and run.verdict != "red":
            notes.append(f"no evidence, as {run.flaw}")
        entry = Entry(run.at, "check", ", ".join(notes), run.command, run.verdict)
        is_same_run = run.at - previous.at < 0.1 and (entry.command == previous.command or not run.whole)
        if not is_same_run:
            yield entry
        previous = entry


def _jobs(project: Project, first: float, last: float) -> Iterator[Entry]:
    """Straight from the records, as asking for a status would count as the agent having seen it."""
    for job_id, _ in zip(catalogue.newest_first(jobs_root(), project.root, None), range(MOST_JOBS), strict=False):
        status = records.describe(Folder(jobs_root(), job_id))
        if status and first <= status["created_at"] <= last:
            yield Entry(
                status["created_at"], "job", summary(status), without_values(status["command"]), status["state"]
            )
