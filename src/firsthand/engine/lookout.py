"""The one process that asks targets whether their jobs have ended, so that no hook waits for another machine.

It runs only while a notice is pending.
"""

import os
import time
from contextlib import suppress

from firsthand.config import user_folder
from firsthand.engine.jobs import jobs_on, lookout_lock, notices_root
from firsthand.errors import FirsthandError, StateError
from firsthand.files import locked
from firsthand.jobs import notices
from firsthand.jobs.folder import Record
from firsthand.jobs.records import UNENDED
from firsthand.jobs.request import JobError

# A target is asked again after a tenth of its youngest job's age, within these bounds.
SOONEST, LATEST = 1, 30
# A refused key is tried seldom, as a server may ban whoever insists.
AFTER_A_LASTING_FAULT = 3600
GIVE_UP_SECONDS = 30 * 86400


def main() -> None:
    if os.path.isdir(user_folder()):
        with suppress(StateError), locked(lookout_lock(), timeout=1):
            _watch()


def _watch() -> None:
    asked: dict[str, float] = {}
    while targets := _pending_by_target():
        for name, pending in targets.items():
            youngest = min(map(_age, pending))
            if time.time() - asked.get(name, 0) >= min(youngest / 10, LATEST):
                rest = _ask(name, pending)
                asked[name] = time.time() + rest
        time.sleep(SOONEST)


def _pending_by_target() -> dict[str, dict[str, Record]]:
    found: dict[str, dict[str, Record]] = {}
    for path, record in notices.pending(notices_root()):
        found.setdefault(record["id"].rpartition(":")[0], {})[path] = record
    return found


def _ask(name: str, pending: dict[str, Record]) -> float:
    """Return how much longer than usual to leave this target alone."""
    try:
        jobs = jobs_on(name, sees=lambda _: False)
        under_way = {status["id"] for status in jobs.list(limit=0) if status["state"] in UNENDED}
    except (FirsthandError, OSError) as error:
        for path, record in pending.items():
            if _age(path) > GIVE_UP_SECONDS:
                notices.forget(notices_root(), record["project"], record["id"])
        return AFTER_A_LASTING_FAULT if getattr(error, "lasting", False) else LATEST
    for path, record in pending.items():
        try:
            if record["id"] not in under_way and (status := jobs.status(record["id"]))["state"] not in UNENDED:
                notices.settle(path, record, status)
        except JobError as error:
            if error.token == "not_found":
                notices.forget(notices_root(), record["project"], record["id"])
    return 0


def _age(path: str) -> float:
    with suppress(OSError):
        return time.time() - os.path.getmtime(path)
    return 0


if __name__ == "__main__":
    main()
