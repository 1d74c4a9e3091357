"""Being a command's parent on POSIX: reaping it, stopping it when asked, and keeping its log under the cap."""

import os
import select
import signal
import sys
import time
from contextlib import suppress

from firsthand.errors import StateError
from firsthand.jobs import family
from firsthand.jobs.family import Family
from firsthand.jobs.folder import Device, Folder, Record
from firsthand.jobs.launch import launch
from firsthand.jobs.log import cap_log
from firsthand.jobs.records import outcome

GROW_SECONDS = 0.01  # how often a growing log's size is looked at


class Parent:
    rest_seconds = 0.1  # the same for a log that rests

    def __init__(self, job: Folder, order: Record, adopts: bool, control: tuple[int, int]) -> None:
        """`control` is both ends of a non-blocking pipe that wakes us."""
        self._job, self._order, self._adopts, self._control = job, order, adopts, control[0]
        self._pid, self._log_size, self._pause = 0, 0, GROW_SECONDS
        self._status: int | None = None
        self._childless = False
        self._deadline = float("inf")
        self._take_signals(control[1])

    def _take_signals(self, wakeup: int) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)

    def _launch(self, gpus: list[Device]) -> Family | None:
        """None if the command could not start, which is then recorded."""
        self._pid, failure = launch(self._job, self._order, gpus)
        started = self._job.read("started")
        if failure or started is None:
            os.waitpid(self._pid, 0)
            self._fail(failure or "the command was killed as it started")
            return None
        return Family(self._job, started)

    def _supervise(self, members: Family) -> Record:
        """Return the outcome, once the command has ended."""
        if self._order["timeout"]:
            self._deadline = time.monotonic() + self._order["timeout"]
        stop = None
        while self._tend() is None:
            stop = stop or self._reason_to_stop()
            if stop:
                members.stop(stop["grace"], self._while_stopping)
            else:
                self._sleep(min(self._pause, self._deadline - time.monotonic()))
        assert self._status is not None
        code = os.waitstatus_to_exitcode(self._status)
        state = stop["state"] if stop else "succeeded" if code == 0 else "failed" if code > 0 else "signalled"
        result = outcome(state, code, stop)
        is_alone = self._childless and self._adopts
        writing = not is_alone and (not self._job.lockable or self._job.is_locked("log"))
        cap_log(self._job, self._order["log_bytes"], writing)
        if is_alone:
            return result
        self._record_early(result)
        return result | {"leftovers": family.describe(members.members())}

    def _record_early(self, result: Record) -> None:
        """The outcome is safe whatever becomes of the look for leftovers. A reader who finds some named looks again."""
        with suppress(StateError):
            self._job.write("result", result | {"leftovers": [{"pid": self._pid, "name": "not yet looked for"}]})

    def _reason_to_stop(self) -> Record | None:
        if request := self._job.read("stop"):
            return {**request, "state": "cancelled"}
        if time.monotonic() >= self._deadline:
            why = f"it ran for {self._order['timeout']:g} s"
            return {"by": "timeout", "why": why, "grace": self._order["grace"], "state": "timed_out"}
        return None

    def _while_stopping(self) -> float:
        """A later cancel may shorten the grace period."""
        self._tend()
        request = self._job.read("stop")
        return float(request["grace"] if request else "inf")

    def _reap(self) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._pid and self._status is None:
                    self._status = ended[1]
        except ChildProcessError:
            self._childless = True

    def _tend(self) -> int | None:
        """Collect ended children and cap the log. Return the command's wait status, once there is one."""
        self._reap()
        size = self._log_size
        with suppress(OSError):
            size = os.stat(self._job.path("log")).st_size
        self._pause = GROW_SECONDS if size - self._log_size > 1 << 16 else min(self._pause * 1.5, self.rest_seconds)
        if size != self._log_size and size > self._order["log_bytes"] // 4:
            cap_log(self._job, self._order["log_bytes"])
        self._log_size = size
        return self._status

    def _fail(self, why: str, **more: str) -> None:
        with suppress(OSError), open(self._job.path("log"), "a", encoding="utf-8") as log:
            log.write(f"firsthand: {why}\n")
        self._record(outcome("failed", None, None, reason=why, **more))

    def _record(self, result: Record) -> None:
        """An outcome that was observed is worth waiting for a full disk."""
        while os.path.isdir(self._job.base) and not self._try_to_record(result) and self._keep_trying():
            time.sleep(1)

    def _try_to_record(self, result: Record) -> bool:
        try:
            self._job.write_reserved("result", result)
        except StateError:
            return False
        self._job.drop_reserves()
        return True

    def _keep_trying(self) -> bool:
        """Only a parent that can tell its waiters of the delay may."""
        return False

    def _sleep(self, seconds: float) -> bool:
        """Return whether a client or a child's end woke us."""
        if not select.select([self._control], [], [], max(seconds, 0))[0]:
            return False
        os.read(self._control, 4096)
        return True


def adopt_orphans() -> bool:
    """On Linux a double-forked descendant then becomes our child, and not init's."""
    if not sys.platform.startswith("linux"):
        return False
    import ctypes

    set_child_subreaper = 36
    return bool(ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0) == 0)
