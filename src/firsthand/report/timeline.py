"""What happened during a piece of work, from the ledger and the jobs' records."""

import json
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from firsthand.engine.jobs import jobs_root
from firsthand.engine.project import Project
from firsthand.jobs import catalogue, records
from firsthand.jobs.folder import Folder
from firsthand.jobs.summary import summary
from firsthand.leases.rows import spelled
from firsthand.leases.spans import Span
from firsthand.text import mask, some

MOST_JOBS = 200


class Event(NamedTuple):
    at: float
    session: str
    agent: str
    kind: str
    data: dict[str, Any]


class Entry(NamedTuple):
    at: float
    kind: str  # read, edit, check, job, refusal, warning, override, task, declaration or setting
    text: str
    command: str = ""
    result: str = ""  # a check's verdict, or a job's state
    agent: str = ""


def events_of(project: Project, slug: str) -> tuple[list[Event], list[Event]]:
    """Those of the work, and all those of its sessions.

    An event belongs to what its session had declared. What came before a first declaration belongs to that.
    """
    rows = project.ledger.rows(
        "SELECT at, session, agent, kind, data FROM events WHERE session = '' OR session IN "
        "(SELECT session FROM events WHERE kind IN ('declared', 'task-ticked') AND json_extract(data, '$.slug') = ?) "
        "ORDER BY id",
        slug,
    )
    events = [Event(at, session, agent, kind, json.loads(data)) for at, session, agent, kind, data in rows]
    declared = {event.session: event.data["slug"] for event in reversed(events) if event.kind == "declared"}
    ours = []
    for event in events:
        if event.kind == "declared":
            declared[event.session] = event.data["slug"]
        if event.session and event.data.get("slug", declared.get(event.session, slug)) == slug:
            ours.append(event)
    first, last = period(project, slug, ours)
    ours += [event for event in events if not event.session and first <= event.at <= last]
    return sorted(ours, key=lambda event: event.at), [event for event in events if event.session]


def period(project: Project, slug: str, events: list[Event]) -> tuple[float, float]:
    """It ends when other work is next declared."""
    if not events:
        return 0, 0
    sql = "SELECT min(at) FROM events WHERE kind = 'declared' AND at > ? AND json_extract(data, '$.slug') != ?"
    return events[0].at, project.ledger.rows(sql, events[-1].at, slug)[0][0] or time.time()


def entries(project: Project, slug: str, events: list[Event]) -> list[Entry]:
    first, last = period(project, slug, events)
    found = [Entry(event.at, *told, agent=event.agent) for event in events if (told := _told(event))]
    return sorted([*found, *_checks(project, first, last), *_jobs(project, first, last)], key=lambda entry: entry.at)


def _told(event: Event) -> tuple[str, str] | None:
    data = event.data
    files = list(data.get("files", ()))
    masked = list(map(mask, files))
    names = some(masked, 4, 120)
    if data.get("count", 0) > len(files):
        names = f"{some(masked[:4], 4, 120)} and {data['count'] - 4} more"
    match event.kind:
        case "read":
            lines = data["files"][files[0]][1]
            return "read", f"{names}, {numbered(lines)}" if len(files) == 1 and lines else names
        case "edited":
            return "edit", names
        case "changed":
            return "edit", f"{names}, by a command"
        case "undone":
            return "edit", f"undid the last edit of {names}"
        case "unseen-edit":
            return "warning", f"{data['path']}: about to change {numbered(data['lines'])}, which it had not seen"
        case "undeclared":
            return "warning", f"{names} changed, and no change was declared"
        case "unverified":
            return "warning", f"the turn ended unverified: {data['seen']}"
        case "tampered":
            return "warning", data["seen"]
        case "allowed" if data["gate"] == "evidence":
            return None  # The tick that follows is the override.
        case "refused" | "warn" | "allowed":
            kind = {"refused": "refusal", "warn": "warning", "allowed": "override"}[event.kind]
            return kind, "the user let this through: " * (kind == "override") + data["message"]
        case "declared":
            return "declaration", f"{data['intent']}, on the {data['route']} route"
        case "task-added":
            return "task", f"{data['task']} added"
        case "task-ticked" if data["basis"] == "observed":
            return "task", f"{data['task']} ticked on an observed run"
        case "task-ticked":
            return "override", f"{data['task']} ticked without evidence: {data['evidence']}"
        case "task-reopened":
            return "task", f"{data['task']} reopened: {data['reason']}"
        case "gate-set":
            return "setting" if data["mode"] == "on" else "override", f"the user set {data['gate']} to {data['mode']}"
        case "allowance":
            return "setting", f"the user allowed the next refusal of {data['gate']}"
        case "accepted":
            return "override", "the user accepted the tests and failures as the baseline"
        case "pause":
            return "override", "the user paused all gates"
        case "resume":
            return "setting", "the user resumed the gates"
    return None


def numbered(lines: list[Span]) -> str:
    return f"line{'s' * (lines[0][0] != lines[-1][1])} {spelled(lines[:6])}{' and more' * (len(lines) > 6)}"


def _checks(project: Project, first: float, last: float) -> Iterator[Entry]:
    """One run is held against each runner, so it can have several rows."""
    previous = Entry(0, "", "")
    for at, text in project.ledger.rows("SELECT at, data FROM runs WHERE at BETWEEN ? AND ? ORDER BY id", first, last):
        run = json.loads(text)
        counts = [f"{run[name]} {name}" for name in ("passed", "failed", "skipped") if run[name]]
        notes = counts or [run["why"] or "by its exit status alone" * run["exit_only"]]
        notes += [f"no evidence, as {run['flaw']}"] * bool(run["flaw"] and run["verdict"] != "red")
        entry = Entry(at, "check", ", ".join(filter(None, notes)), run["command"], run["verdict"])
        if not (entry.command == previous.command and at - previous.at < 0.1):
            yield entry
        previous = entry


def _jobs(project: Project, first: float, last: float) -> Iterator[Entry]:
    """Straight from the records, as asking for a status would count as the agent having seen it."""
    for job_id, _ in zip(catalogue.newest_first(jobs_root(), project.root, None), range(MOST_JOBS), strict=False):
        status = records.describe(Folder(jobs_root(), job_id))
        if status and first <= status["created_at"] <= last:
            yield Entry(status["created_at"], "job", summary(status), status["command"], status["state"])
