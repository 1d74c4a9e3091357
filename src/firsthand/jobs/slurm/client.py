"""The jobs that this machine submits to Slurm."""

import re
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from firsthand.jobs import retention, waiting
from firsthand.jobs.family import KILL_SECONDS
from firsthand.jobs.folder import Folder, Record, read_record, write_record
from firsthand.jobs.records import UNENDED
from firsthand.jobs.request import JobError, Limits, Request, validate_grace
from firsthand.jobs.slurm import SharedFolder, controller, states, submitting
from firsthand.jobs.stored import DEFAULT_LIMITS, Stored, not_found
from firsthand.text import mask


class Polling:
    """Nothing tells one machine that another wrote a file. The longer the wait, the rarer the look."""

    def __init__(self) -> None:
        self._since = time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(0, min(seconds, 0.05 + (time.monotonic() - self._since) / 20, 2)))


class SlurmJobs(Stored):
    folder_type = SharedFolder

    def __init__(self, root: str, limits: Limits = DEFAULT_LIMITS, options: Sequence[str] = ()) -> None:
        """`options` are more arguments for sbatch."""
        super().__init__(root, limits)
        self._options = options

    def start(self, request: Request, wait: float = 0) -> Record:
        try:
            self._prepare()
            swept_at = (read_record(retention.usage_path(self.root)) or {"swept_at": 0})["swept_at"]
            if time.time() - swept_at > retention.SWEEP_SECONDS:
                self.collect()  # First, so that its failure cannot hide a job that was submitted.
            job, warnings = submitting.submit(self.root, self._limits, request, self._options)
        except OSError as error:
            problem = f"cannot start a job in {self.root}: {error.strerror}. Fix that first."
            raise JobError("io_error", problem) from error
        return {**(self.wait(job.id, wait) if wait else self.status(job.id)), "warnings": warnings}

    def status(self, job_id: str) -> Record:
        status = states.describe(self._folder(job_id))
        if status is None:
            raise not_found()
        return status

    def wait(
        self, job_id: str, timeout: float | None = None, pattern: re.Pattern[str] | None = None, port: int | None = None
    ) -> Record:
        if port is not None:
            raise JobError("invalid_request", "a Slurm job's ports are on another node. Wait for a pattern instead.")
        return super().wait(job_id, timeout, pattern)

    def cancel(self, job_id: str, by: str, why: str = "", grace: float | None = None) -> Record:
        """A running job is stopped by its supervisor, which honours the grace period. Slurm stops any other."""
        job = self._folder(job_id)
        spec = job.read("spec") or {}
        grace = spec["grace"] if grace is None else grace
        validate_grace(grace)
        if (status := self.status(job_id))["state"] not in UNENDED:
            return status
        stop = job.read("stop") or {"by": by, "why": mask(why) or "no reason was given", "grace": grace}
        job.write("stop", {**stop, "grace": min(grace, stop["grace"]), "at": time.time()})
        if job.read("node") and (status := self.wait(job_id, grace + KILL_SECONDS))["state"] not in UNENDED:
            return self.status(job_id)
        if alive := [row.id for row in states.rows(job, spec, fresh=True) if row.state not in states.ENDED]:
            controller.run(["scancel", *alive])
            job.write("stop", {**stop, "at": time.time()})  # What squeue said until now no longer holds.
        self.wait(job_id, 2 * KILL_SECONDS)
        return self.status(job_id)

    def list(self, project: str | None = None, name: str | None = None, limit: int = 20) -> list[Record]:
        found = []
        for job_id in submitting.ids(self.root):
            job = SharedFolder(self.root, job_id)
            spec = None if limit <= 0 and states.recorded(job) else job.read("spec")
            wanted = spec and project in (None, spec["project"]) and name in (None, spec["name"])
            if wanted and (status := states.describe(job)) and (limit > 0 or status["state"] in UNENDED):
                limit -= status["state"] not in UNENDED
                found.append(status)
        return found

    def collect(self) -> Record:
        self._prepare()
        jobs = [SharedFolder(self.root, job_id) for job_id in submitting.ids(self.root)]
        active = self.list(limit=0)
        needed = {job_id for status in active for job_id in (status["id"], *status["after"])}
        ended = sorted(((*retention.measure(job), job) for job in jobs if job.id not in needed), key=lambda row: row[1])
        total = kept = sum(size for size, _, _ in ended)
        oldest, removed = time.time() - self._limits.keep_days * 86400, []
        for size, touched, job in ended:
            # A folder without a spec is one that another client is making just now.
            if touched < oldest or (kept > self._limits.keep_mib * (1 << 20) and job.read("spec")):
                submitting.forget(job)
                removed.append(job.id)
                kept -= size
        with suppress(OSError):
            write_record(retention.usage_path(self.root), {"bytes": kept, "swept_at": time.time()})
        return {"removed": removed, "freed_bytes": total - kept, "kept_bytes": kept}

    def _alarm(self, job: Folder, on_output: bool, polls: bool = False) -> AbstractContextManager[waiting.Sleeper]:
        return nullcontext(Polling())

    def _advance_queue(self) -> None:
        """The queue is Slurm's."""

    def _is_growing(self, job: Folder) -> bool:
        return not states.recorded(job)
