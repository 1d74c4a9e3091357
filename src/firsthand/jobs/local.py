"""The jobs of this machine."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from firsthand.errors import StateError
from firsthand.files import locked
from firsthand.jobs import catalogue, family, queue, reading, records, waiting
from firsthand.jobs.family import Family
from firsthand.jobs.folder import FORMAT_VERSION, Folder, Record, read_record, write_record
from firsthand.jobs.log import open_log
from firsthand.jobs.reading import Excerpt
from firsthand.jobs.records import ACTIVE
from firsthand.jobs.request import JobError, Limits, Request, validate_grace
from firsthand.text import mask

DEFAULT_LIMITS = Limits()


class Jobs:
    """Whoever is given an ended job's status has seen it end, and it is not announced again."""

    def __init__(self, root: str, limits: Limits = DEFAULT_LIMITS) -> None:
        self.root, self._limits = os.path.abspath(root), limits
        self._format = read_record(os.path.join(self.root, "format.json"))
        if self._format and self._format["version"] > FORMAT_VERSION:
            raise StateError(f"The jobs in {self.root} are from a newer firsthand, and were left untouched. Upgrade.")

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
        return {**status, "warnings": warnings}

    def status(self, job_id: str, seen: bool = True) -> Record:
        status = records.describe(self._folder(job_id))
        if status is None:
            raise _not_found()
        return self._seen(status) if seen else status

    def wait(
        self, job_id: str, timeout: float | None = None, pattern: re.Pattern[str] | None = None, port: int | None = None
    ) -> Record:
        """The status, with `woke` saying why the wait is over: `ended`, `pattern`, `port` or `timeout`."""
        job = self._folder(job_id)
        if port is not None and not 0 < port < 1 << 16:
            raise JobError("invalid_request", "a port is from 1 to 65535.")
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        search = waiting.Search(job, pattern) if pattern else None
        with waiting.alarm(job, on_output=bool(search), polls=bool(port)) as alarm:
            while True:
                status = self.status(job_id)
                if search and (line := search.find(deadline)):
                    return {**self.status(job_id), "woke": "pattern", "line": line}
                if port and (status["state"] == "running" or status["leftovers"]) and waiting.port_is_open(port):
                    return {**status, "woke": "port"}
                # A server that was put in the background may still come up.
                hopeful = (search or port) and status["state"] == "succeeded" and status["leftovers"]
                if status["state"] not in ACTIVE and not hopeful:
                    return {**status, "woke": "ended"}
                if time.monotonic() >= deadline:
                    return {**status, "woke": "timeout"}
                alarm.sleep(deadline - time.monotonic())

    def logs(self, job_id: str, budget: int, tail: int | None = None, cursor: int | None = None) -> Excerpt:
        """From the cursor on, or else the end of the log."""
        job = self._folder(job_id)
        if min(tail or 0, cursor or 0) < 0:
            raise JobError("invalid_request", "a tail or a cursor cannot be negative.")
        growing = job.is_locked("log")
        with open_log(job) as log:
            if cursor is None:
                return reading.tail(log, tail, budget, growing)
            return reading.onward(log, cursor, budget, growing)

    def follow(self, job_id: str, cursor: int, budget: int) -> Iterator[Excerpt]:
        """All further output, until the job ends."""
        with waiting.alarm(self._folder(job_id), on_output=True) as alarm:
            while True:
                ended = self.status(job_id)["state"] not in ACTIVE
                excerpt = self.logs(job_id, budget, cursor=cursor)
                cursor = excerpt.cursor
                yield excerpt
                if not excerpt.more:
                    if ended:
                        return
                    alarm.sleep(waiting.LONGEST_SLEEP)

    def cancel(self, job_id: str, by: str, why: str = "", grace: float | None = None) -> Record:
        """Return once its processes are gone. A job that had already ended keeps its outcome."""
        job = self._folder(job_id)
        spec = job.read("spec")
        if spec is None:
            raise _not_found()
        stop: Record = {
            "by": by,
            "why": mask(why) or "no reason was given",
            "grace": spec["grace"] if grace is None else grace,
        }
        validate_grace(stop["grace"])
        if job.is_supervised():
            first = job.read("stop")
            if first is None or (grace is not None and grace < first["grace"]):
                job.write("stop", (first or stop) | {"grace": stop["grace"]})
            job.wake()
        deadline = time.monotonic() + stop["grace"] + 2 * family.KILL_SECONDS
        while job.is_supervised() and time.monotonic() < deadline:
            time.sleep(0.01)
        with suppress(StateError), locked(job.path("alive"), timeout=1):
            self._stop_unsupervised(job, stop)
        with queue.transaction(self.root):
            return self.status(job_id)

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

    def _prepare(self) -> None:
        if self._format is None:
            for folder in ("..", ".", "records", "keys", "unseen"):
                os.makedirs(os.path.normpath(os.path.join(self.root, folder)), 0o700, exist_ok=True)
            write_record(os.path.join(self.root, "format.json"), {"version": FORMAT_VERSION}, durable=True)

    def _folder(self, job_id: str) -> Folder:
        job = Folder(self.root, job_id)
        if not re.fullmatch(r"[0-9]{1,18}", job_id) or not os.path.exists(job.path("spec.json")):
            raise _not_found()
        return job

    def _seen(self, status: Record) -> Record:
        if status["state"] not in ACTIVE:
            catalogue.mark_seen(self.root, status["project"], status["id"])
        return status

    def _stop_unsupervised(self, job: Folder, stop: Record) -> None:
        """We are not the command's parent, so we see that it stopped but not its exit status."""
        started, result = job.read("started"), job.read("result")
        if started is None or (result and not result["leftovers"]):
            return
        members = Family(job, started)
        was_running = members.command_is_running()
        survivors = members.stop(stop["grace"])
        if result is None and was_running and not members.command_is_running():
            job.write("result", records.outcome("cancelled", stop=stop, leftovers=family.describe(survivors)))


def _not_found() -> JobError:
    return JobError(
        "not_found", "there is no such job; ended ones are removed in time. `firsthand job list` shows the ids."
    )
