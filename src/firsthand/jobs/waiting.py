"""Blocking until something happens to a job."""

import os
import re
import select
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Protocol

from firsthand.jobs import reading
from firsthand.jobs.folder import Folder
from firsthand.jobs.log import open_log

# Nothing signals a port that opens, or the end of a job that has no supervisor.
POLL_SECONDS = 0.05
LONGEST_SLEEP = 5
MAX_LINE = 4096
CHUNK = 1 << 18


class Sleeper(Protocol):
    def sleep(self, seconds: float) -> None:
        """At most this long, and less when the job may have changed."""


class Alarm:
    """Rings when the supervisor records a result or dies and, if asked, when the log grows."""

    def __init__(self, done: int, log: int | None, polls: bool) -> None:
        self._done, self._log, self._polls = done, log, polls

    def sleep(self, seconds: float) -> None:
        watched = [each for each in (self._done if self._has_writer() else None, self._log) if each is not None]
        polls = self._polls or self._done not in watched
        if (
            select.select(watched, [], [], max(0, min(seconds, POLL_SECONDS if polls else LONGEST_SLEEP)))[0]
            and self._log
        ):
            with suppress(BlockingIOError):
                os.read(self._log, 1 << 16)

    def _has_writer(self) -> bool:
        try:
            return bool(os.read(self._done, 1))
        except BlockingIOError:
            return True


@contextmanager
def alarm(job: Folder, on_output: bool = False, polls: bool = False) -> Iterator[Alarm]:
    with ExitStack() as stack:
        done = os.open(job.path("done"), os.O_RDONLY | os.O_NONBLOCK)
        stack.callback(os.close, done)
        log = _watch(job.path("log")) if on_output else None
        if log is not None:
            stack.callback(os.close, log)
        yield Alarm(done, log, polls or (on_output and log is None))


class Search:
    """Looks for a pattern in each line as a terminal would show it, the unfinished last one too."""

    def __init__(self, job: Folder, pattern: re.Pattern[str]) -> None:
        self._job, self._pattern = job, pattern
        self._cursor, self._unfinished = 0, ""

    def find(self, deadline: float) -> str | None:
        """Read what is new. Past the deadline, give up on a log that grows faster than it can be read."""
        give_up = max(deadline, time.monotonic() + 1)
        while True:
            with open_log(self._job) as log:
                excerpt = reading.onward(log, self._cursor, CHUNK, growing=True)
            lines = (self._unfinished + excerpt.text).split("\n")
            self._cursor, self._unfinished = excerpt.cursor, lines[-1][-MAX_LINE:]
            found = next(filter(self._pattern.search, filter(None, lines)), None)
            if found is not None or not excerpt.more or time.monotonic() > give_up:
                return found and found[:MAX_LINE]


def _watch(path: str) -> int | None:
    """An inotify descriptor, where the system has them."""
    import ctypes

    libc, modified = ctypes.CDLL(None), 2
    descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if hasattr(libc, "inotify_init1") else -1
    if descriptor >= 0 and libc.inotify_add_watch(descriptor, os.fsencode(path), modified) < 0:
        os.close(descriptor)
        return None
    return descriptor if descriptor >= 0 else None
