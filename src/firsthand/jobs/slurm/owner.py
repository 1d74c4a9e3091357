"""Which batch job is the job. Starts that share a key may each submit one, and the first to be named keeps it."""

import os
from contextlib import suppress

from firsthand.jobs.folder import Folder


def of(job: Folder) -> str | None:
    with suppress(OSError):
        return os.readlink(job.path("owner"))
    return None


def propose(job: Folder, slurm_id: str) -> str:
    """The owner: this batch job, unless another came first."""
    try:
        os.symlink(slurm_id, job.path("owner"))
    except FileExistsError:
        os.listdir(job.base)  # NFS may remember it as missing.
        return os.readlink(job.path("owner"))
    return slurm_id
