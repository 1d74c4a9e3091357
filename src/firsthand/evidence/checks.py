"""Running a check as a job under the project's own state, where a host's sandbox can write."""

import json
import os
import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from firsthand.config import Check
from firsthand.errors import FirsthandError
from firsthand.evidence.context import Context
from firsthand.evidence.receipts import Verdict, runner_key
from firsthand.files import locked

if TYPE_CHECKING:
    from firsthand.jobs.local import Jobs

KEEP_MIB = 512
GRACE_SECONDS = 5


def jobs_root(state: str) -> str:
    return os.path.join(state, "jobs")


def check_jobs(state: str) -> "Jobs":
    from firsthand.jobs.local import Jobs
    from firsthand.jobs.request import Limits

    return Jobs(jobs_root(state), Limits(keep_mib=KEEP_MIB))


def start(context: Context, checks: Iterable[Check], session: str) -> list[str]:
    """Start each check after the one before it, or join a run of it that is under way. Return the jobs' ids."""
    from firsthand.jobs.request import Request

    jobs, ids = check_jobs(context.state), []
    with locked(os.path.join(context.state, "checks.lock")):
        for check in checks:
            under_way = without_receipt(context, check, 0)
            if under_way and under_way[1] == "running":
                ids.append(under_way[0])
                continue
            # -P keeps the project's files from standing in for our modules. The check travels in the environment,
            # which a job does not record.
            request = Request(
                (sys.executable, "-P", "-m", "firsthand.evidence.runner"),
                context.root,
                name=check.name,
                project=context.root,
                by=session,
                env={"FIRSTHAND_CHECK": json.dumps([check._asdict(), session])},
                timeout=check.timeout,
                grace=GRACE_SECONDS,
                after=tuple(each for each in ids[-1:] if jobs.status(each)["state"] in ("queued", "running")),
            )
            began = time.time()
            ids.append(jobs.start(request)["id"])
            context.ledger.remember(f"check-job:{runner_key(check)}", [ids[-1], began])
    return ids


def without_receipt(context: Context, check: Check, latest: float) -> tuple[str, Verdict, str] | None:
    """The job, verdict and reason of a run that began after the time `latest` and has left no receipt."""
    job_id, began = context.ledger.recall(f"check-job:{runner_key(check)}") or ("", 0)
    if not job_id or began < latest:
        return None
    try:
        status = check_jobs(context.state).status(job_id, seen=False)
    except FirsthandError:
        status = {"state": "lost", "reason": ""}
    if status["state"] in ("queued", "running"):
        return job_id, "running", "it is still running"
    if context.ledger.rows(
        "SELECT 1 FROM runs WHERE runner = ? AND at > ? AND json_extract(data, '$.job') = ?",
        runner_key(check),
        began,
        job_id,
    ):
        return None
    endings = {"timed_out": f"timed out after {check.timeout:g} s", "cancelled": f"was cancelled ({status['reason']})"}
    return job_id, "incomplete", f"its latest run {endings.get(status['state'], 'ended without a result')}"
