"""One job's supervisor: it waits for its turn, is the command's parent, and records what it saw."""

import json
import os
import time
from contextlib import ExitStack, suppress

from firsthand import owners
from firsthand.errors import StateError
from firsthand.files import lock, try_lock
from firsthand.jobs import handover, queue
from firsthand.jobs.family import Family
from firsthand.jobs.folder import Device, Folder, Record
from firsthand.jobs.parent import Parent, adopt_orphans
from firsthand.jobs.records import outcome
from firsthand.jobs.request import Limits

# A holder that was killed wakes nobody, so one waiting supervisor looks often and the others stand by.
WATCH_SECONDS = 0.25
STAND_BY_SECONDS = 2
LEFTOVER_SECONDS = 1


def main() -> None:
    handover.detach()
    adopts = adopt_orphans()
    if not (descriptors := handover.receive()):
        return
    with open(descriptors[0], "rb") as file:
        order = json.loads(file.read())
    Supervisor(Folder(order["root"], order["id"]), order, adopts).serve(descriptors[1])


class Supervisor(Parent):
    _has_answered = False

    def __init__(self, job: Folder, order: Record, adopts: bool) -> None:
        control, self._done = self._open_channels(job)
        super().__init__(job, order, adopts, (control, control))

    def _open_channels(self, job: Folder) -> tuple[int, int]:
        """What wakes us, and what we hold until there is a result."""
        return os.open(job.path("control"), os.O_RDWR | os.O_NONBLOCK), os.open(job.path("done"), os.O_RDWR)

    def _wake_waiters(self) -> None:
        os.close(self._done)

    def _release_client(self) -> None:
        handover.release_client()

    def serve(self, alive: int) -> None:
        """`alive` holds the job's lock."""
        self.run()
        from firsthand.jobs.retention import after_job

        after_job(self._job, Limits(*self._order["limits"]))
        owners.borrow(self._job.root, self._job.root)
        os.close(alive)

    def run(self) -> None:
        gpus = self._await_turn()
        if gpus is not None and (members := self._launch(gpus)):
            self._release_client()
            self._record(result := self._supervise(members))
            if result["leftovers"]:
                self._outlast(members)
        with queue.transaction(self._job.root) as waiting:
            waiting.remove(self._job.id)

    def _record(self, result: Record) -> None:
        super()._record(result)
        self._answer()

    def _keep_trying(self) -> bool:
        if not self._has_answered:
            with suppress(OSError, StateError):
                lock(self._job.path("result.reserve"))  # It is held until we exit.
            self._answer()
        return True

    def _answer(self) -> None:
        if not self._has_answered:
            self._has_answered = True
            self._wake_waiters()
            self._release_client()

    def _await_turn(self) -> list[Device] | None:
        """The GPUs that were granted, or None if the job ended in the queue."""
        job, watching = self._job, False
        with ExitStack() as held:
            while True:
                entry = queue.entry(job.root, job.id) or {"doomed": "the queue's record of it was removed"}
                if stop := job.read("stop") or (entry["doomed"] and {"by": "queue", "why": entry["doomed"]}):
                    self._record(outcome("cancelled", stop=stop))
                    return None
                if entry["granted"] is not None:
                    return list(entry["granted"])
                self._release_client()
                while True:
                    watching = watching or _become_watcher(job.root, held)
                    if self._sleep(WATCH_SECONDS if watching else STAND_BY_SECONDS) or job.read("stop"):
                        break
                    if watching:
                        with suppress(StateError), queue.transaction(job.root) as waiting:
                            # Whoever granted a turn may have been killed before waking its owner.
                            waiting.to_wake += _granted_but_idle(waiting)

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


def _granted_but_idle(waiting: queue.Queue) -> list[str]:
    due = (each["id"] for each in waiting.entries if each["slot"] or each["doomed"])
    return [job_id for job_id in due if not os.path.exists(Folder(waiting.root, job_id).path("started.json"))]


def _become_watcher(root: str, held: ExitStack) -> bool:
    try:
        held.callback(os.close, try_lock(os.path.join(root, "watcher.lock")))
    except BlockingIOError:
        return False
    return True
