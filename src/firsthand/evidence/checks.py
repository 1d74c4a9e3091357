"""Running a check as a job under the project's own state, where a host's sandbox can write."""

import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from firsthand.config import Check
from firsthand.errors import FirsthandError
from firsthand.evidence.context import Context
from firsthand.evidence.receipts import runner_key
from firsthand.files import locked
from firsthand.jobs import catalogue
from firsthand.jobs.folder import Folder, Record
from firsthand.store.records import runs
from firsthand.store.records.runs import ChangedInRun, CheckJob, Verdict

if TYPE_CHECKING:
    from firsthand.jobs.local import Jobs

KEEP_MIB = 512
GRACE_SECONDS = 5
TURN_SECONDS = 60
BEGAN = "began"  # a record in the job's folder, with the snapshot of the files that it runs on


class OpenRun(NamedTuple):
    """A job that has left no receipt."""

    job: str
    verdict: Verdict
    why: str


class Order(NamedTuple):
    """What a check's job is told beside the check."""

    session: str = ""
    slug: str | None = None  # of the work whose change is reviewed
    afresh: bool = False  # for `verify`: the change is all that differs from `base`, and no record is trusted
    base: str | None = None
    mutate: bool = False


PLAIN = Order()


def jobs_root(state: str) -> str:
    return os.path.join(state, "jobs")


def check_jobs(state: str) -> "Jobs":
    from firsthand.jobs.local import Jobs
    from firsthand.jobs.request import Limits

    return Jobs(jobs_root(state), Limits(keep_mib=KEEP_MIB))


def turn(context: Context) -> AbstractContextManager[object]:
    """Held while runs are cancelled and started."""
    return locked(os.path.join(context.state, "checks.lock"), timeout=TURN_SECONDS)


def start(context: Context, checks: Sequence[Check], order: Order, started: list[str]) -> None:
    """Start each check after the one before it, or join a run of it that is still good. A stale run is cancelled.

    The ids of new jobs are added to `started` one by one, so that a caller who is interrupted knows them.
    """
    from firsthand.jobs import queue

    with turn(context):
        stale = [job for check in checks if (job := under_way(context, check)) and edits_since(context, check, job)]
        cancel(context, stale, order.session, "an edit made it stale")
        # What was queued behind a stale run goes on now, and two checks may not be able to run side by side.
        ahead = [job for check in checks if (job := under_way(context, check))]
        if stale:
            waiting = queue.entries(jobs_root(context.state))
            ahead += [each["id"] for each in waiting if set(each["after"]) & {*stale, *ahead}]
        for check in checks:
            if not under_way(context, check):
                began = time.time()
                started.append(_start_job(context, check, order, ahead))
                context.ledger.save(CheckJob(started[-1], began), runner_key(check))
                ahead.append(started[-1])


def _start_job(context: Context, check: Check, order: Order, ahead: list[str]) -> str:
    from firsthand.jobs.request import Request

    # -P keeps the project's files from standing in for our modules. The check travels in the environment,
    # which a job does not record.
    request = Request(
        (sys.executable, "-P", "-m", "firsthand.evidence.runner"),
        context.root,
        name=check.name,
        project=context.root,
        by=order.session,
        env={"FIRSTHAND_CHECK": json.dumps([check._asdict(), *order])},
        timeout=check.timeout,
        grace=GRACE_SECONDS,
        after=tuple(dict.fromkeys(ahead)),
        after_any=True,
        unbuffered=False,  # The tests see what they would see in a shell.
    )
    return str(check_jobs(context.state).start(request)["id"])


def under_way(context: Context, check: Check) -> str | None:
    """The id of the check's job, if that is queued or running."""
    found = without_receipt(context, check, 0)
    return found.job if found and found.verdict == "running" else None


def cancelled_job(context: Context, check: Check) -> str | None:
    """The id of the check's latest job, if that was cancelled."""
    job = context.ledger.load(CheckJob, runner_key(check))
    result = job and Folder(jobs_root(context.state), job.id).read("result")
    return job.id if job and result and result["state"] == "cancelled" else None


def mark_seen(context: Context, check: Check) -> None:
    """The end of its latest job need not be announced."""
    if job := context.ledger.load(CheckJob, runner_key(check)):
        catalogue.mark_seen(jobs_root(context.state), context.root, job.id)


def await_supervisor(context: Context, check: Check) -> None:
    """Until its latest job, if that has ended, writes no more."""
    if job := context.ledger.load(CheckJob, runner_key(check)):
        check_jobs(context.state).await_supervisor(job.id)


def all_under_way(context: Context) -> list[Record]:
    """Oldest first. Also the runs of checks that firsthand.toml no longer has."""
    newest_first = check_jobs(context.state).list(context.root, limit=0)
    return [status for status in reversed(newest_first) if status["state"] in ("queued", "running")]


def cancel(context: Context, ids: Sequence[str], session: str, why: str) -> None:
    """The last first, or each would start as the one before it ends."""
    for job_id in reversed(ids):
        check_jobs(context.state).cancel(job_id, session, why)


def edits_since(context: Context, check: Check, job_id: str) -> list[str]:
    """The covered files that changed since the job began to run, but for those that may be its own."""
    from firsthand.evidence import artefacts
    from firsthand.evidence.inventory import role
    from firsthand.evidence.verdicts import report_files

    now = context.tree.snapshot()
    began = Folder(jobs_root(context.state), job_id).read(BEGAN)
    if began is None:
        return []
    changed = artefacts.covered(check, artefacts.changes(context, began["snapshot"], now))
    if not changed or changed == [artefacts.UNKNOWN_FILES]:
        return changed
    last_run = context.ledger.load(ChangedInRun) or ChangedInRun()
    scratch = {*context.tree.added(began["snapshot"], now), *last_run.paths}
    own = {path for path in scratch if role(path) == "other"}
    own |= {os.path.relpath(path, context.root).replace(os.sep, "/") for path in report_files(context.root, check)}
    return [path for path in changed if path not in own]


def without_receipt(context: Context, check: Check, latest: float) -> OpenRun | None:
    """The check's last job, if it began after the time `latest` and has left no receipt."""
    job = context.ledger.load(CheckJob, runner_key(check))
    if job is None or job.began < latest:
        return None
    try:
        status = check_jobs(context.state).status(job.id, seen=False)
    except FirsthandError:
        status = {"state": "lost", "reason": ""}
    if status["state"] in ("queued", "running"):
        return OpenRun(job.id, "running", "it is still running")
    if runs.has_receipt(context.ledger, runner_key(check), job):
        return None
    if latest and status["state"] == "cancelled":
        return None  # It says nothing about the files, so the run before it decides.
    endings = {"timed_out": f"timed out after {check.timeout:g} s", "cancelled": f"was cancelled ({status['reason']})"}
    return OpenRun(job.id, "incomplete", f"its latest run {endings.get(status['state'], 'ended without a result')}")
