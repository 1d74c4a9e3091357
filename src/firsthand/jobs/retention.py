"""Removing ended jobs that are too old, or the oldest ones past the size budget."""

import os
import sys
import time
from contextlib import suppress

from firsthand.files import locked
from firsthand.jobs import catalogue, queue
from firsthand.jobs.folder import Folder, Record, read_record, write_record
from firsthand.jobs.request import Limits

SWEEP_SECONDS = 3600
# Past the budget, make some room, so that the next job's end needs no sweep.
LOW_WATER = 0.9


def after_job(job: Folder, limits: Limits) -> None:
    """Each supervisor adds its job to a running total as it leaves, and sweeps only when that is due."""
    with locked(os.path.join(job.root, "retention.lock"), queue.LOCK_SECONDS):
        usage = read_record(usage_path(job.root)) or {"bytes": 0, "swept_at": 0}
        usage["bytes"] += measure(job)[0]
        if usage["bytes"] > limits.keep_mib * (1 << 20) or time.time() - usage["swept_at"] > SWEEP_SECONDS:
            _sweep(job.root, limits, spare=job.id)
        else:
            write_record(usage_path(job.root), usage)


def collect(root: str, limits: Limits) -> Record:
    with locked(os.path.join(root, "retention.lock"), queue.LOCK_SECONDS):
        return _sweep(root, limits)


def _sweep(root: str, limits: Limits, spare: str = "") -> Record:
    """`spare` has only just ended: somebody is about to read its result."""
    from shutil import rmtree

    records, trash = os.path.join(root, "records"), os.path.join(root, "trash")
    ids = sorted(filter(str.isdecimal, os.listdir(records)), key=int)
    measured = {job_id: measure(Folder(root, job_id)) for job_id in ids}
    oldest, budget = time.time() - limits.keep_days * 86400, limits.keep_mib * (1 << 20)
    removed, freed = [], 0
    os.makedirs(trash, 0o700, exist_ok=True)
    with queue.transaction(root) as active:
        needed = {job_id for each in active.entries for job_id in (each["id"], *each["after"])}
        ended = [job_id for job_id in ids if job_id not in needed]
        total = sum(measured[job_id][0] for job_id in ended)
        target = budget * LOW_WATER if total > budget else budget
        for job_id in sorted(ended, key=lambda job_id: measured[job_id][1]):
            size, touched = measured[job_id]
            job = Folder(root, job_id)
            due = (touched < oldest or total - freed > target) and job_id != spare
            if due and not job.is_supervised() and _forget(job, trash):
                removed.append(job_id)
                freed += size
        if removed:
            catalogue.keep_only(root, set(os.listdir(records)))
    rmtree(trash, ignore_errors=True)
    write_record(usage_path(root), {"bytes": total - freed, "swept_at": time.time()})
    return {"removed": removed, "freed_bytes": freed, "kept_bytes": total - freed}


def _forget(job: Folder, trash: str) -> bool:
    spec = job.read("spec")
    try:
        os.rename(job.base, os.path.join(trash, job.id))
    except PermissionError:  # Windows moves no folder in which a file is open.
        return False
    if spec:
        catalogue.mark_seen(job.root, spec["project"], job.id)
        key = catalogue.key_path(job.root, spec["project"], spec["key"]) if spec["key"] else ""
        if key and read_record(key) == {"id": job.id}:
            os.unlink(key)
    return True


def measure(job: Folder) -> tuple[int, float]:
    """Its bytes on disk, and when it last changed."""
    size, touched = 0, 0.0
    with suppress(OSError):
        for status in [entry.stat(follow_symlinks=False) for entry in os.scandir(job.base)]:
            size += status.st_size if sys.platform == "win32" else status.st_blocks * 512
            touched = max(touched, status.st_mtime)
        # A size there counts the hole in a capped log too.
        if sys.platform == "win32" and (gap := job.read("gap")) and not gap["saved"]:
            size -= min(size, gap["resume"] - gap["head"])
    return size, touched or time.time()


def usage_path(root: str) -> str:
    return os.path.join(root, "usage.json")
