"""Waiting for the runs of checks, for a watcher who may give up."""

import time
from collections.abc import Iterable, Sequence

from firsthand.config import Check
from firsthand.engine import watching
from firsthand.evidence import checks
from firsthand.evidence.context import Context
from firsthand.text import mask, one_line, printable

LOOK_SECONDS, PROGRESS_SECONDS = 0.2, 1


def wait(context: Context, wanted: Sequence[Check], seconds: float | None) -> None:
    """Until no run of them is under way, the time is over or the watcher cancels. A fresh run is waited for too."""
    watcher, jobs = watching.current(), checks.check_jobs(context.state)
    began = shown = time.monotonic()
    deadline = float("inf") if seconds is None else began + seconds
    try:
        for number, check in enumerate(wanted, 1):
            while job_id := _current_job(context, check):
                now = time.monotonic()
                if now >= deadline or watcher.cancelled.is_set():
                    return
                if watcher.show and now - shown >= PROGRESS_SECONDS:
                    shown = now
                    place = f" ({number} of {len(wanted)})" if len(wanted) > 1 else ""
                    line = f"{check.name or 'runner'}{place}: running, {now - began:.0f} s"
                    watcher.show(_with_output(line, jobs.logs(job_id, 400, tail=1).text))
                jobs.wait(job_id, min(LOOK_SECONDS, deadline - now))
            checks.mark_seen(context, check)
    finally:
        if watcher.show and shown > began:
            watcher.show("")


def _current_job(context: Context, check: Check) -> str | None:
    if job_id := checks.under_way(context, check):
        return job_id
    # Another caller may be between cancelling a stale run and starting the fresh one.
    with checks.turn(context):
        return checks.under_way(context, check)


def _with_output(line: str, output: str) -> str:
    if not output.strip():
        return line
    return f"{line}: {printable(one_line(mask(output), 120))}"


def give_up(context: Context, wanted: Iterable[Check], started: Sequence[str], session: str) -> str:
    """Cancel the runs that this call started, and say how things stand. A run that it joined is another's."""
    checks.cancel(context, started, session, "its caller stopped waiting")
    if any(checks.under_way(context, check) for check in wanted):
        return "Stopped waiting. A run that was started earlier goes on; `firsthand check --cancel` ends it."
    return "Cancelled. Nothing is running, and earlier results stand."
