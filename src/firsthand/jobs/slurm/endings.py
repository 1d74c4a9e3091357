"""Slurm's words for the end of a job, in ours."""

import os
import re
from contextlib import suppress

from firsthand.jobs.folder import Folder, Record
from firsthand.jobs.slurm import owner

ENDINGS = {
    "CANCELLED": ("cancelled", "someone cancelled it through Slurm"),
    "PREEMPTED": ("cancelled", "another job preempted it"),
    "REVOKED": ("cancelled", "the federation revoked it"),
    "TIMEOUT": ("timed_out", "it reached its time limit"),
    "DEADLINE": ("timed_out", "it could not meet its deadline"),
    "OUT_OF_MEMORY": ("failed", "it ran out of the memory that it was given"),
    "NODE_FAIL": ("lost", "its node failed"),
    "BOOT_FAIL": ("lost", "its node did not boot"),
}
_CAUSES = {"TIME LIMIT": "TIMEOUT", "PREEMPTION": "PREEMPTED", "NODE FAILURE": "NODE_FAIL"}


def stop_for(slurm_state: str) -> Record:
    state, why = ENDINGS[slurm_state]
    return {"state": state, "by": "Slurm", "why": why}


def notice(job: Folder) -> Record | None:
    """Why Slurm stopped the job. It writes that to the batch job's own output just before it signals."""
    found = re.search(rf"\*\*\* JOB {owner.of(job)} ON \S+ CANCELLED AT (.*)\*\*\*", said(job))
    if found is None:
        return None
    return stop_for(next((state for cause, state in _CAUSES.items() if cause in found[1]), "CANCELLED"))


def said(job: Folder) -> str:
    with suppress(OSError), open(job.path("slurm.log"), "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - 8192))
        return file.read().decode(errors="replace")
    return ""
