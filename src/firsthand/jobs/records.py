"""What is known about a job right now, from its records and its locks."""

import signal
import time
from typing import Any

from firsthand.jobs import family, queue
from firsthand.jobs.families import family_of
from firsthand.jobs.folder import Folder, Record
from firsthand.jobs.log import cap_log

ACTIVE = ("queued", "running")
# `unreachable` is no outcome: the job's machine or scheduler does not answer just now.
UNENDED = (*ACTIVE, "unreachable")
NO_SUPERVISOR = "its supervisor died, so its end will be `lost` and its timeout no longer holds"
UNWRITTEN = "it ended, but its outcome cannot be written, as on a full disk. Make room, then ask again"


def outcome(state: str, code: int | None = None, stop: Record | None = None, **more: Any) -> Record:
    """`code` is an exit status, or a signal's number negated."""
    return {
        "state": state,
        "exit_code": code if code is not None and code >= 0 else None,
        "signal": -code if code is not None and code < 0 else None,
        "ended_at": time.time(),
        "stopped_by": stop and stop["by"],
        "reason": stop["why"] if stop else "",
        "leftovers": [],
        **more,
    }


def unreachable(job_id: str, why: str) -> Record:
    """A status with every field, and nothing known."""
    unknown = ("created_at", "started_at", "signal_name", "pid", "supervisor_pid")
    return {
        "id": job_id,
        **outcome("unreachable", ended_at=None, reason=why),
        **dict.fromkeys(("name", "command", "cwd", "project", "started_by", "log", "hidden"), ""),
        **{name: [] for name in ("locks", "after", "gpus")},
        **dict.fromkeys(unknown),
    }


def describe(job: Folder) -> Record | None:
    """None if there is no such job."""
    spec = job.read("spec")
    if spec is None:
        return None
    # In this order: a supervisor writes the result before it lets go of its lock.
    supervised = job.is_supervised()
    result, started = job.read("result"), job.read("started")
    status = result or _unfinished(job, spec, started, supervised)
    if started and (status["leftovers"] or status["state"] == "lost"):
        status["leftovers"] = family.describe(family_of(job, started).members())
    return status_of(job, spec, started, status, supervised)


def status_of(job: Folder, spec: Record, started: Record | None, status: Record, supervised: bool = False) -> Record:
    return {
        "id": job.id,
        **status,
        **{
            key: spec[key]
            for key in ("name", "command", "cwd", "project", "locks", "after", "started_by", "created_at")
        },
        "hidden": spec.get("hidden", ""),
        "signal_name": _signal_name(status["signal"]),
        "started_at": started and started["at"],
        "gpus": started["gpus"] if started else [],
        "pid": started["pid"] if started and status["state"] == "running" else None,
        "supervisor_pid": started["supervisor"][0] if started and supervised else None,
        "log": job.path("log"),
    }


def _unfinished(job: Folder, spec: Record, started: Record | None, supervised: bool) -> Record:
    if supervised and job.is_locked("result.reserve"):
        return outcome("lost", ended_at=None, reason=UNWRITTEN)
    if supervised and started:
        return outcome("running", ended_at=None)
    if supervised:
        entry = queue.entry(job.root, job.id)
        return outcome("queued", ended_at=None, reason=entry["waiting"] if entry else "")
    if started is None:
        return outcome("lost", ended_at=None, reason="its supervisor died before the command started")
    running = family_of(job, started).command_is_running()
    cap_log(job, spec["log_bytes"], writing=job.is_locked("log"))
    if running:
        return outcome("running", ended_at=None, reason=NO_SUPERVISOR)
    # A client that cancels an unsupervised job holds the lock until it has written the result.
    if job.is_supervised():
        return outcome("running", ended_at=None)
    return job.read("result") or outcome("lost", ended_at=None, reason="its supervisor died, and nothing saw it end")


def _signal_name(number: int | None) -> str | None:
    if number is None:
        return None
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")
