"""Who runs next. There is no scheduler process: whoever changes something advances the queue, under one lock."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from firsthand.files import locked
from firsthand.jobs.families import family_of
from firsthand.jobs.folder import Device, Folder, Record, read_record, write_record
from firsthand.jobs.request import Token

LOCK_SECONDS = 120
# A later job may take what a waiting one also needs, but only this often, so that a large request does not starve.
MAX_OVERTAKEN = 3


class Obstacle(NamedTuple):
    token: Token
    text: str


def new_entry(job_id: str, gpus: int, pool: list[Device], locks: list[str], after: list[str]) -> Record:
    """`granted` becomes the list of its GPUs once the job may run."""
    wants = {"gpus": gpus, "pool": pool, "locks": locks, "after": after}
    return {"id": job_id, **wants, "granted": None, "slot": False, "overtaken": 0, "waiting": "", "doomed": ""}


def entries(root: str) -> list[Record]:
    return list(_read(root)["entries"])


def entry(root: str, job_id: str) -> Record | None:
    return next((each for each in entries(root) if each["id"] == job_id), None)


@contextmanager
def transaction(root: str) -> Iterator["Queue"]:
    """The queue, advanced. It is saved only if the block succeeds, and only then are supervisors woken."""
    with locked(os.path.join(root, "queue.lock"), LOCK_SECONDS):
        queue = Queue(root, _read(root))
        before = repr(queue.table)
        queue.advance()
        yield queue
        if repr(queue.table) != before:
            write_record(os.path.join(root, "queue.json"), queue.table)
    for job_id in queue.to_wake:
        Folder(root, job_id).wake()


def _read(root: str) -> Record:
    return read_record(os.path.join(root, "queue.json")) or {"limit": 1, "entries": []}


class Queue:
    def __init__(self, root: str, table: Record) -> None:
        self.root, self.table = root, table
        self.to_wake: list[str] = []
        self.obstacles: dict[str, Obstacle] = {}

    @property
    def entries(self) -> list[Record]:
        return list(self.table["entries"])

    def add(self, new: Record, limit: int) -> None:
        self.table.update(limit=limit, entries=[*self.entries, new])
        self._grant()

    def remove(self, job_id: str) -> None:
        self.table["entries"] = [each for each in self.entries if each["id"] != job_id]
        self._grant()

    def advance(self) -> None:
        self.table["entries"] = list(filter(self._holds_on, self.entries))
        self._grant()

    def _holds_on(self, each: Record) -> bool:
        """A slot is free when the command ends; GPUs and locks only when its whole family has."""
        job = Folder(self.root, each["id"])
        supervised = job.is_supervised()
        if each["granted"] is None:
            return supervised
        result = job.read("result")
        if result and not result["leftovers"]:
            return False
        if supervised:
            each["slot"] = not result
            return True
        started = job.read("started")
        if started is None:
            return False
        family = family_of(job, started)
        each["slot"] = family.command_is_running()
        return each["slot"] or not family.is_gone()

    def _grant(self) -> None:
        holders = {
            resource: each["id"]
            for each in self.entries
            if each["granted"] is not None
            for resource in _resources(each["granted"], each["locks"])
        }
        running = [each["id"] for each in self.entries if each["slot"]]
        reserved: dict[str, str] = {}
        passed_over: list[Record] = []
        for each in [each for each in self.entries if each["granted"] is None and not each["doomed"]]:
            taken = reserved | holders
            obstacle = self._dependency(each) or _obstacle(each, taken, running, self.table["limit"])
            each["waiting"] = obstacle.text if obstacle else ""
            if obstacle:
                self.obstacles[each["id"]] = obstacle
                if obstacle.token != "dependency_pending":
                    passed_over.append(each)
                if each["overtaken"] >= MAX_OVERTAKEN:
                    reserved = dict.fromkeys(_resources(each["pool"], each["locks"]), str(each["id"])) | reserved
                continue
            gpus = [index for index in each["pool"] if f"GPU {index}" not in taken][: each["gpus"]]
            each.update(granted=gpus, slot=True)
            won = _resources(gpus, each["locks"])
            holders |= dict.fromkeys(won, each["id"])
            running.append(each["id"])
            self.obstacles.pop(each["id"], None)
            self.to_wake.append(each["id"])
            for earlier in passed_over if won else ():
                earlier["overtaken"] += not set(won).isdisjoint(_resources(earlier["pool"], earlier["locks"]))

    def _dependency(self, each: Record) -> Obstacle | None:
        active = (
            {other["id"] for other in self.table["entries"] if other["slot"] or other["granted"] is None}
            if each["after"]
            else ()
        )
        pending = None
        for job_id in each["after"]:
            job = Folder(self.root, job_id)
            result = job.read("result")
            if result is None and job_id in active:
                pending = Obstacle("dependency_pending", f"job {job_id} has not ended")
            elif each.get("after_any"):
                continue
            elif result is None or result["state"] != "succeeded":
                each["doomed"] = f"job {job_id}, which it waited for, ended as {result['state'] if result else 'lost'}"
                self.to_wake.append(each["id"])
                return Obstacle("dependency_pending", each["doomed"])
        return pending


def _resources(gpus: list[Device], locks: list[str]) -> list[str]:
    return [*(f"GPU {index}" for index in gpus), *(f"lock {name}" for name in locks)]


def _obstacle(each: Record, taken: dict[str, str], running: list[str], limit: int) -> Obstacle | None:
    def held(resources: list[str]) -> list[str]:
        return [f"{resource} is taken by job {taken[resource]}" for resource in resources if resource in taken]

    if locks := held(_resources([], each["locks"])):
        return Obstacle("lock_busy", ", ".join(locks[:4]))
    gpus = held(_resources(each["pool"], []))
    if len(each["pool"]) - len(gpus) < each["gpus"]:
        return Obstacle("gpu_busy", ", ".join(gpus[:4]))
    if len(running) >= limit:
        return Obstacle("too_many_jobs", f"all {limit} slots are taken, the oldest by job {running[0]}")
    return None
