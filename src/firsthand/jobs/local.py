"""The jobs of this machine."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress

from firsthand.errors import StateError
from firsthand.files import locked
from firsthand.jobs import catalogue, family, queue, records, waiting
from firsthand.jobs.backend import Sees
from firsthand.jobs.families import family_of
from firsthand.jobs.folder import Folder, Record
from firsthand.jobs.records import ACTIVE
from firsthand.jobs.request import JobError, Limits, Request, validate_grace
from firsthand.jobs.stored import DEFAULT_LIMITS, Stored, not_found
from firsthand.text import mask

LEAVING_SECONDS = 5


class Jobs(Stored):
    def __init__(self, root: str, limits: Limits = DEFAULT_LIMITS, sees: Sees = lambda _: True) -> None:
        super().__init__(root, limits)
        self._sees = sees

    def start(self, request: Request, wait: float = 0) -> Record:
        """With `wait`, a job that ends within that many seconds comes back ended."""
        from firsthand.jobs.starting import start

        try:
            self._prepare()
            job, warnings = start(self.root, self._limits, request)
        except OSError as error:
            raise JobError(
                "io_error", f"cannot start a job in {self.root}: {error.strerror}. Fix that first."
            ) from error
        status = self.wait(job.id, wait) if wait else records.describe(job) or {}
        if token := status.get("error"):
            raise JobError(token, f"job {job.id} did not run: {status['reason'].removeprefix(f'{token}: ')}")
        return {**status, "warnings": warnings}

    def status(self, job_id: str, seen: bool = True) -> Record:
        status = records.describe(self._folder(job_id))
        if status is None:
            raise not_found()
        return self._seen(status) if seen else status

    def cancel(self, job_id: str, by: str, why: str = "", grace: float | None = None) -> Record:
        """Return once its processes are gone. A job that had already ended keeps its outcome."""
        job = self._folder(job_id)
        spec = job.read("spec")
        if spec is None:
            raise not_found()
        stop: Record = {
            "by": by,
            "why": mask(why) or "no reason was given",
            "grace": spec["grace"] if grace is None else grace,
        }
        validate_grace(stop["grace"])
        if job.is_supervised():
            first = job.read("stop")
            if first is None or (grace is not None and grace < first["grace"]):
                job.write_reserved("stop", (first or stop) | {"grace": stop["grace"]})
            job.wake()
        _wait_until_unsupervised(job, stop["grace"] + 2 * family.KILL_SECONDS)
        with suppress(StateError), locked(job.path("alive"), timeout=1):
            self._stop_unsupervised(job, stop)
        with suppress(StateError):  # On a full disk the job has stopped all the same.
            self._advance_queue()
        return self.status(job_id)

    def await_supervisor(self, job_id: str) -> None:
        """It still writes in the store for a moment after the result. It stays on for leftovers, so then return."""
        job = Folder(self.root, job_id)
        if job.is_supervised() and (result := job.read("result")) and not result["leftovers"]:
            _wait_until_unsupervised(job, LEAVING_SECONDS)

    def list(self, project: str | None = None, name: str | None = None, limit: int = 20) -> list[Record]:
        """Every job that is queued, runs or holds something, and the newest `limit` others. Newest first."""
        active = {each["id"] for each in queue.entries(self.root)}
        oldest_active = min(map(int, active), default=None)
        found, room = [], limit
        for job_id in filter(str.isdecimal, catalogue.newest_first(self.root, project, name)):
            if room <= 0 and (oldest_active is None or int(job_id) < oldest_active):
                break
            if (room > 0 or job_id in active) and (status := records.describe(Folder(self.root, job_id))):
                room -= job_id not in active
                found.append(self._seen(status))
        return found

    def news(self, project: str) -> Iterator[Record]:
        """The project's jobs that ended unseen, each once."""
        for job_id in catalogue.unseen(self.root, project):
            job = Folder(self.root, job_id)
            if job.is_supervised() and job.read("result") is None:
                continue
            status = records.describe(job)
            ended = status and status["project"] == project and status["state"] not in ACTIVE
            if status and ended and catalogue.mark_seen(self.root, project, job_id):
                yield status

    def collect(self) -> Record:
        from firsthand.jobs.retention import collect

        self._prepare()
        return collect(self.root, self._limits)

    def _alarm(self, job: Folder, on_output: bool, polls: bool = False) -> AbstractContextManager[waiting.Sleeper]:
        if sys.platform == "win32":
            from firsthand.jobs.windows.signals import alarm

            return alarm(job.base, polls or on_output)
        return waiting.alarm(job, on_output, polls)

    def _advance_queue(self) -> None:
        with queue.transaction(self.root):
            pass

    def _is_growing(self, job: Folder) -> bool:
        return job.is_locked("log")

    def _seen(self, status: Record) -> Record:
        if status["state"] not in ACTIVE and self._sees(status):
            catalogue.mark_seen(self.root, status["project"], status["id"])
        return status

    def _stop_unsupervised(self, job: Folder, stop: Record) -> None:
        """We are not the command's parent, so we see that it stopped but not its exit status."""
        started, result = job.read("started"), job.read("result")
        if started is None or (result and not result["leftovers"]):
            return
        members = family_of(job, started)
        was_running = members.command_is_running()
        survivors = members.stop(stop["grace"])
        if result is None and was_running and not members.command_is_running():
            job.write_reserved("result", records.outcome("cancelled", stop=stop, leftovers=family.describe(survivors)))


def _wait_until_unsupervised(job: Folder, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while job.is_supervised() and time.monotonic() < deadline:
        time.sleep(0.01)
