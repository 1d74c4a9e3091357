"""What is known about a Slurm job right now: from its records first, and from the controller only if need be."""

import os
import time
from contextlib import suppress

from firsthand.errors import StateError
from firsthand.jobs.folder import Folder, Record
from firsthand.jobs.records import outcome, status_of
from firsthand.jobs.request import JobError
from firsthand.jobs.slurm import controller, endings, owner
from firsthand.jobs.slurm.controller import Row
from firsthand.text import one_line

ENDED = (*endings.ENDINGS, "COMPLETED", "FAILED")
REASONS = {
    "Resources": "it waits for resources",
    "Priority": "other jobs go first",
    "Dependency": "a job that it waits for has not ended",
    "JobHeldUser": "it is held; `scontrol release` lets it go",
    "JobHeldAdmin": "an administrator holds it",
    "PartitionTimeLimit": "its timeout is over the partition's limit",
    "PartitionConfig": "the partition cannot grant it",
    "PartitionDown": "the partition is down",
}


def describe(job: Folder) -> Record | None:
    spec = job.read("spec")
    if spec is None:
        return None
    try:
        status = recorded(job) or _from_controller(job, spec)
    except JobError as error:
        if error.token != "unreachable":
            raise
        status = outcome("unreachable", ended_at=None, reason=error.problem)
    place = job.read("node") or {}
    found = status_of(job, spec, job.read("started"), status)
    return found | {"gpus": place.get("gpus", []), "slurm_id": owner.of(job), "node": place.get("node")}


def recorded(job: Folder) -> Record | None:
    return job.read("result") or job.read("verdict")


def rows(job: Folder, spec: Record, fresh: bool = False) -> list[Row]:
    if spec["cluster"] and controller.cluster() not in ("", spec["cluster"]):
        raise JobError("unreachable", f"it was submitted to the cluster {spec['cluster']}. Ask there.")
    submitted, stop = job.read("submitted") or {}, job.read("stop") or {}
    found = controller.rows_of(job, max(spec["created_at"], submitted.get("at", 0), stop.get("at", 0)), fresh)
    known = owner.of(job)
    alive = [row.id for row in found if row.state not in ENDED]
    if alive and not known:  # Its start was cut short, or has not heard from sbatch yet.
        with suppress(OSError):
            known = owner.propose(job, alive[0])
    return [row for row in found if known in (None, row.id)]


def _from_controller(job: Folder, spec: Record) -> Record:
    row = next(iter(rows(job, spec)), None)
    submitted = row or owner.of(job)
    if submitted and not row:  # That answer may be older than the submission.
        row = next(iter(rows(job, spec, fresh=True)), None)
    if row and row.state not in ENDED:
        if job.read("started"):
            return outcome("running", ended_at=None, reason="" if row.state == "RUNNING" else _in_slurm(row))
        return outcome("queued", ended_at=None, reason=_in_slurm(row))
    with suppress(FileNotFoundError):  # A start that Slurm rejects removes its folder.
        os.listdir(job.base)  # NFS remembers that a file was missing until its folder is opened again.
    if result := job.read("result"):
        return result
    if not submitted:
        if time.time() - spec["created_at"] < controller.COMMAND_SECONDS:
            return outcome("queued", ended_at=None, reason="it is being submitted")
        return outcome("lost", ended_at=None, reason="its start was cut short, and Slurm does not know it")
    verdict = _verdict(job, spec, row)
    with suppress(StateError):
        job.write("verdict", verdict)
    return verdict


def _in_slurm(row: Row) -> str:
    if row.state != "PENDING":
        return f"Slurm: {row.state}"
    if row.reason in REASONS:
        return f"Slurm: {REASONS[row.reason]} ({row.reason})"
    return "Slurm: it waits to be scheduled" if row.reason == "None" else f"Slurm: {row.reason}"


def _verdict(job: Folder, spec: Record, row: Row | None) -> Record:
    """The job is over, and its supervisor recorded nothing. So there is no exit status, and no time of the end."""
    started = job.read("started")
    stop = endings.stop_for(row.state) if row and row.state in endings.ENDINGS else endings.notice(job)
    cancelled = stop["state"] == "cancelled" if stop else not row and not started
    if cancelled and (ours := job.read("stop") or (not started and _failed_dependency(job, spec))):
        return outcome("cancelled", stop=ours, ended_at=None)
    if stop:
        return outcome(stop["state"], stop=stop, ended_at=None)
    if started:
        return outcome("lost", ended_at=None, reason="its supervisor died, and nothing saw it end")
    said = one_line(endings.said(job).strip().rpartition("\n")[2], 200)
    if row or said:
        why = said or "do the nodes share the state folder and this Python?"
        return outcome("failed", ended_at=None, reason=f"its supervisor could not start: {why}")
    return outcome("lost", ended_at=None, reason="it never started, and Slurm no longer knows why")


def _failed_dependency(job: Folder, spec: Record) -> Record | None:
    for job_id in spec["after"]:
        other = describe(type(job)(job.root, job_id))
        if other and other["state"] not in ("succeeded", "queued", "running", "unreachable"):
            return {"by": "queue", "why": f"job {job_id}, which it waited for, ended as {other['state']}"}
    return None
