"""What the back ends that keep jobs in a folder here have in common: waiting, and reading logs."""

import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Literal

from firsthand.errors import StateError
from firsthand.jobs import reading, waiting
from firsthand.jobs.families import family_of
from firsthand.jobs.folder import FORMAT_VERSION, Folder, Record, read_record, write_record
from firsthand.jobs.log import open_log
from firsthand.jobs.reading import Excerpt
from firsthand.jobs.records import UNENDED
from firsthand.jobs.request import JobError, Limits

DEFAULT_LIMITS = Limits()


class Stored(ABC):
    folder_type = Folder

    def __init__(self, root: str, limits: Limits = DEFAULT_LIMITS) -> None:
        self.root, self._limits = os.path.abspath(root), limits
        self._format = read_record(os.path.join(self.root, "format.json"))
        if self._format and self._format["version"] > FORMAT_VERSION:
            raise StateError(f"The jobs in {self.root} are from a newer firsthand, and were left untouched. Upgrade.")

    @abstractmethod
    def status(self, job_id: str) -> Record: ...

    @abstractmethod
    def _alarm(self, job: Folder, on_output: bool, polls: bool = False) -> AbstractContextManager[waiting.Sleeper]: ...

    @abstractmethod
    def _is_growing(self, job: Folder) -> bool: ...

    @abstractmethod
    def _advance_queue(self) -> None:
        """Raises if the queue cannot be written, when no turn would ever come."""

    def wait(
        self, job_id: str, timeout: float | None = None, pattern: re.Pattern[str] | None = None, port: int | None = None
    ) -> Record:
        """The status, with `woke` saying why the wait is over: `ended`, `pattern`, `port` or `timeout`."""
        job = self._folder(job_id)
        if port is not None and not 0 < port < 1 << 16:
            raise JobError("invalid_request", "a port is from 1 to 65535.")
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        search = waiting.Search(job, pattern) if pattern else None
        with self._alarm(job, on_output=bool(search), polls=bool(port)) as alarm:
            while True:
                status = self.status(job_id)
                if search and (line := search.find(deadline)):
                    return {**self.status(job_id), "woke": "pattern", "line": line}
                if port and (status["state"] == "running" or status["leftovers"]):
                    holder = _holder(job, port)
                    if holder == "job":
                        return {**status, "woke": "port"}
                    status["port_taken"] = holder == "another"
                # A server that was put in the background may still come up.
                hopeful = (search or port) and status["state"] == "succeeded" and status["leftovers"]
                if status["state"] not in UNENDED and not hopeful:
                    return {**status, "woke": "ended"}
                if time.monotonic() >= deadline:
                    return {**status, "woke": "timeout"}
                if status["state"] == "queued":
                    self._advance_queue()
                alarm.sleep(deadline - time.monotonic())

    def logs(self, job_id: str, budget: int, tail: int | None = None, cursor: int | None = None) -> Excerpt:
        """From the cursor on, or else the end of the log."""
        job = self._folder(job_id)
        if min(tail or 0, cursor or 0) < 0:
            raise JobError("invalid_request", "a tail or a cursor cannot be negative.")
        growing = self._is_growing(job)
        with open_log(job) as log:
            if cursor is None:
                return reading.tail(log, tail, budget, growing)
            return reading.onward(log, cursor, budget, growing)

    def follow(self, job_id: str, cursor: int, budget: int) -> Iterator[Excerpt]:
        """All further output, until the job ends."""
        with self._alarm(self._folder(job_id), on_output=True) as alarm:
            while True:
                ended = self.status(job_id)["state"] not in UNENDED
                excerpt = self.logs(job_id, budget, cursor=cursor)
                cursor = excerpt.cursor
                yield excerpt
                if not excerpt.more:
                    if ended:
                        return
                    alarm.sleep(waiting.LONGEST_SLEEP)

    def _prepare(self) -> None:
        if self._format is None:
            for folder in ("..", ".", "records", "keys", "unseen"):
                os.makedirs(os.path.normpath(os.path.join(self.root, folder)), 0o700, exist_ok=True)
            write_record(os.path.join(self.root, "format.json"), {"version": FORMAT_VERSION}, durable=True)

    def _folder(self, job_id: str) -> Folder:
        job = self.folder_type(self.root, job_id)
        if not re.fullmatch(r"[0-9]{1,18}", job_id) or not os.path.exists(job.path("spec.json")):
            raise not_found()
        return job


def _holder(job: Folder, port: int) -> Literal["nobody", "job", "another"]:
    from firsthand.jobs import ports

    started = job.read("started")
    if started is None or not ports.is_open(port):
        return "nobody"
    return "job" if ports.is_held_by(family_of(job, started).members(), port) else "another"


def not_found() -> JobError:
    return JobError(
        "not_found", "there is no such job; ended ones are removed in time. `firsthand job list` shows the ids."
    )
