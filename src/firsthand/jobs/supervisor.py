"""One job's supervisor: it waits for its turn, is the command's parent, and records what it saw."""

import fcntl
import json
import os
import select
import signal
import sys
import time
from contextlib import suppress

from firsthand.errors import StateError
from firsthand.jobs import family, handover, queue
from firsthand.jobs.family import Family
from firsthand.jobs.folder import Folder, Record
from firsthand.jobs.launch import launch
from firsthand.jobs.log import cap_log
from firsthand.jobs.records import outcome
from firsthand.jobs.request import Limits

# A holder that was killed wakes nobody, so one waiting supervisor looks often and the others stand by.
WATCH_SECONDS = 0.25
STAND_BY_SECONDS = 2
# How often the log's size is looked at, while it rests and while it grows.
REST_SECONDS, GROW_SECONDS = 0.1, 0.01
LEFTOVER_SECONDS = 1


def main() -> None:
    handover.detach()
    adopts = _adopt_orphans()
    if not (descriptors := handover.receive()):
        return
    with open(descriptors[0], "rb") as file:
        order = json.loads(file.read())
    job = Folder(order["root"], order["id"])
    Supervisor(job, order, adopts).run()
    os.close(descriptors[1])  # the job's lock
    from firsthand.jobs.retention import after_job

    after_job(job, Limits(*order["limits"]))


class Supervisor:
    def __init__(self, job: Folder, order: Record, adopts: bool) -> None:
        self._job, self._order = job, order
        self._control = os.open(job.path("control"), os.O_RDWR | os.O_NONBLOCK)
        self._done = os.open(job.path("done"), os.O_RDWR)
        self._pid, self._log_size, self._pause = 0, 0, GROW_SECONDS
        self._status: int | None = None
        self._childless = False
        self._deadline = float("inf")
        self._adopts = adopts
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        signal.set_wakeup_fd(self._control, warn_on_full_buffer=False)

    def run(self) -> None:
        gpus = self._await_turn()
        if gpus is not None:
            self._pid, failure = launch(self._job, self._order, gpus)
            started = self._job.read("started")
            if failure or started is None:
                self._fail(failure or "the command was killed as it started")
            else:
                handover.release_client()
                self._supervise(Family(self._job, started))
        with queue.transaction(self._job.root) as waiting:
            waiting.remove(self._job.id)

    def _await_turn(self) -> list[int] | None:
        """The GPUs that were granted, or None if the job ended in the queue."""
        job = self._job
        with open(os.open(os.path.join(job.root, "watcher.lock"), os.O_RDWR | os.O_CREAT, 0o600)) as watcher:
            while True:
                entry = queue.entry(job.root, job.id) or {"doomed": "the queue's record of it was removed"}
                if stop := job.read("stop") or (entry["doomed"] and {"by": "queue", "why": entry["doomed"]}):
                    self._record(outcome("cancelled", stop=stop))
                    return None
                if entry["granted"] is not None:
                    return list(entry["granted"])
                handover.release_client()
                while not self._sleep(WATCH_SECONDS if (watching := _try_lock(watcher.fileno())) else STAND_BY_SECONDS):
                    if job.read("stop"):
                        break
                    if watching:
                        with suppress(StateError), queue.transaction(job.root) as waiting:
                            # Whoever granted a turn may have been killed before waking its owner.
                            waiting.to_wake += _granted_but_idle(waiting)

    def _supervise(self, members: Family) -> None:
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
        leftovers = [] if self._childless and self._adopts else members.members()
        cap_log(self._job, self._order["log_bytes"], writing=bool(leftovers))
        self._record(outcome(state, code, stop, leftovers=family.describe(leftovers)))
        if leftovers:
            self._outlast(members)

    def _outlast(self, members: Family) -> None:
        """Leftovers keep the job's GPUs and locks, and can still be cancelled or fill the log."""
        with suppress(StateError), queue.transaction(self._job.root):
            pass  # That frees the slot, and starts the jobs that waited for this one.
        looked, woken = time.monotonic(), True
        while True:
            self._tend()
            if stop := self._reason_to_stop():
                members.stop(stop["grace"], self._while_stopping)
            if woken or stop or time.monotonic() - looked > LEFTOVER_SECONDS:
                looked = time.monotonic()
                if not members.members():
                    return
            woken = self._sleep(self._pause)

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

    def _tend(self) -> int | None:
        """Collect ended children and cap the log. Return the command's wait status, once there is one."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._pid and self._status is None:
                    self._status = ended[1]
        except ChildProcessError:
            self._childless = True
        size = self._log_size
        with suppress(OSError):
            size = os.stat(self._job.path("log")).st_size
        self._pause = GROW_SECONDS if size - self._log_size > 1 << 16 else min(self._pause * 1.5, REST_SECONDS)
        if size != self._log_size and size > self._order["log_bytes"] // 4:
            cap_log(self._job, self._order["log_bytes"])
        self._log_size = size
        return self._status

    def _fail(self, why: str) -> None:
        os.waitpid(self._pid, 0)
        with suppress(OSError), open(self._job.path("log"), "a", encoding="utf-8") as log:
            log.write(f"firsthand: {why}\n")
        self._record(outcome("failed", reason=why))

    def _record(self, result: Record) -> None:
        """An outcome that was observed is worth waiting for a full disk."""
        while os.path.isdir(self._job.base):
            try:
                self._job.write("result", result)
                break
            except StateError:
                time.sleep(1)
        os.close(self._done)
        handover.release_client()

    def _sleep(self, seconds: float) -> bool:
        """Return whether a client or a child's end woke us."""
        if not select.select([self._control], [], [], max(seconds, 0))[0]:
            return False
        os.read(self._control, 4096)
        return True


def _granted_but_idle(waiting: queue.Queue) -> list[str]:
    due = (each["id"] for each in waiting.entries if each["slot"] or each["doomed"])
    return [job_id for job_id in due if not os.path.exists(Folder(waiting.root, job_id).path("started.json"))]


def _adopt_orphans() -> bool:
    """On Linux a double-forked descendant then becomes our child, and not init's."""
    if not sys.platform.startswith("linux"):
        return False
    import ctypes

    set_child_subreaper = 36
    return bool(ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0) == 0)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
