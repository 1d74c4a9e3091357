"""What every back end can do, and the ids of jobs on a named target."""

import re
from collections.abc import Callable, Iterator
from typing import Protocol

from firsthand.jobs.folder import Record
from firsthand.jobs.reading import Excerpt
from firsthand.jobs.records import UNENDED
from firsthand.jobs.request import JobError, Request

# Whether a caller who is given this ended job's status uses up its announcement.
Sees = Callable[[Record], bool]


class Backend(Protocol):
    def start(self, request: Request, wait: float = 0) -> Record: ...

    def status(self, job_id: str) -> Record: ...

    def wait(
        self, job_id: str, timeout: float | None = None, pattern: re.Pattern[str] | None = None, port: int | None = None
    ) -> Record: ...

    def logs(self, job_id: str, budget: int, tail: int | None = None, cursor: int | None = None) -> Excerpt: ...

    def follow(self, job_id: str, cursor: int, budget: int) -> Iterator[Excerpt]: ...

    def cancel(self, job_id: str, by: str, why: str = "", grace: float | None = None) -> Record: ...

    def list(self, project: str | None = None, name: str | None = None, limit: int = 20) -> list[Record]: ...

    def collect(self) -> Record: ...


class Named:
    """A back end whose ids read `NAME:7`, so that an id alone says where its job is."""

    def __init__(self, name: str, jobs: Backend, on_end: Callable[[Record], None]) -> None:
        """`on_end` hears of each ended job whose status is handed out."""
        self._name, self._jobs, self._on_end = name, jobs, on_end

    def start(self, request: Request, wait: float = 0) -> Record:
        return self._ask(lambda: self._jobs.start(request._replace(after=tuple(map(self._bare, request.after))), wait))

    def status(self, job_id: str) -> Record:
        return self._ask(lambda: self._jobs.status(self._bare(job_id)))

    def wait(
        self, job_id: str, timeout: float | None = None, pattern: re.Pattern[str] | None = None, port: int | None = None
    ) -> Record:
        return self._ask(lambda: self._jobs.wait(self._bare(job_id), timeout, pattern, port))

    def logs(self, job_id: str, budget: int, tail: int | None = None, cursor: int | None = None) -> Excerpt:
        return self._jobs.logs(self._bare(job_id), budget, tail, cursor)

    def follow(self, job_id: str, cursor: int, budget: int) -> Iterator[Excerpt]:
        return self._jobs.follow(self._bare(job_id), cursor, budget)

    def cancel(self, job_id: str, by: str, why: str = "", grace: float | None = None) -> Record:
        return self._ask(lambda: self._jobs.cancel(self._bare(job_id), by, why, grace))

    def list(self, project: str | None = None, name: str | None = None, limit: int = 20) -> list[Record]:
        return [self._named(status) for status in self._jobs.list(project, name, limit)]

    def collect(self) -> Record:
        done = self._jobs.collect()
        return {**done, "removed": [f"{self._name}:{job_id}" for job_id in done["removed"]]}

    def _ask(self, call: Callable[[], Record]) -> Record:
        try:
            return self._named(call())
        except JobError as error:
            problem = error.problem.replace("firsthand job list`", f"firsthand job list --on {self._name}`")
            raise JobError(error.token, problem) from None

    def _bare(self, job_id: str) -> str:
        target, _, number = job_id.rpartition(":")
        if target not in ("", self._name):
            raise JobError("invalid_request", f"that job is not on {self._name}. Name one that is.")
        return number

    def _named(self, status: Record) -> Record:
        after = [f"{self._name}:{job_id}" for job_id in status["after"]]
        status = {**status, "id": f"{self._name}:{status['id']}", "after": after, "target": self._name}
        if status["state"] not in UNENDED:
            self._on_end(status)
        return status
