"""Finding and stopping all the processes of a job, with or without its supervisor."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from firsthand.jobs import processes
from firsthand.jobs.folder import Folder, Record
from firsthand.jobs.handover import SUPERVISOR_VARIABLE, TOKEN_VARIABLE
from firsthand.jobs.processes import Process

# The log once more, where a command that redirects its output still keeps it.
SPARE_DESCRIPTOR = 100
KILL_SECONDS = 10


class Family:
    """A supervisor adopts every orphan, so its descendants are the job.

    Without one, a member is known by what it inherited: the job's token, its log, its session or its parent.
    Where a sandbox forbids listing processes, the command's process group stands for them all.
    """

    def __init__(self, job: Folder, started: Record) -> None:
        self._job, self._started = job, started
        self._table = processes.table()
        self._known: set[tuple[int, str]] = {(started["pid"], started["born"])}

    def command_is_running(self) -> bool:
        return processes.is_running(self._table, self._started["pid"], self._started["born"])

    def members(self) -> list[Process]:
        # Twice, as a process that forks and exits can slip through one reading of the table.
        return self._scan() or self._scan() or self._hidden_group()

    def _scan(self) -> list[Process]:
        everyone = list(filter(None, map(self._table.get, self._table.pids())))
        token, log = f"{TOKEN_VARIABLE}={self._started['token']}", os.path.realpath(self._job.path("log"))
        supervisor = tuple(self._started["supervisor"])
        children: dict[int, list[Process]] = {}
        found, reapers = [], []
        for process in everyone:
            variables = self._table.variables(process.pid)
            if (process.pid, process.born) == supervisor:
                reapers.append(process.pid)
            # A job that this job started is a job of its own.
            elif f"{SUPERVISOR_VARIABLE}=1" not in variables or (process.pid, process.born) in self._known:
                children.setdefault(process.parent, []).append(process)
                marked = token in variables or self._table.has_open(process.pid, (1, 2, SPARE_DESCRIPTOR), log)
                if marked or (process.pid, process.born) in self._known:
                    found.append(process)
        # A session's number can be reused only once it is empty, so one sure member vouches for the rest.
        if any(process.session == self._started["pid"] for process in found):
            found += [process for process in everyone if process.session == self._started["pid"]]
        found += [child for pid in reapers for child in children.pop(pid, ())]
        for process in found:
            found += children.pop(process.pid, ())
        self._known.update((process.pid, process.born) for process in found)
        return sorted(set(found) - {self._table.get()})

    def _hidden_group(self) -> list[Process]:
        """Its number is negated, as for `kill`. It is still the job's while the command runs or the log is held."""
        leader = self._started["pid"]
        if not self._table.pids() and (self.command_is_running() or self._job.is_locked("log")):
            with suppress(OSError):
                os.kill(-leader, 0)
                return [Process(-leader, "", 0, leader, "its process group")]
        return []

    def _send(self, process: Process, number: int) -> None:
        if process.pid > 0:
            self._table.send(process, number)
            return
        with suppress(OSError):
            os.kill(process.pid, number)

    def is_gone(self) -> bool:
        """For a job without a supervisor, which would hold the log's lock itself."""
        return not self._job.is_locked("log") and not self.members()

    def stop(self, grace: float, meanwhile: Callable[[], float] = lambda: float("inf")) -> list[Process]:
        """TERM, then KILL after the grace period. Return those that even KILL did not end.

        `meanwhile` is called all along, and returns the most grace that may be left.
        """
        members = self.members()
        for process in members:
            self._send(process, signal.SIGTERM)
            self._send(process, signal.SIGCONT)  # A stopped process cannot act on TERM.
        kill_at, pause = time.monotonic() + grace, 0.002
        while members and time.monotonic() < kill_at + KILL_SECONDS:
            if time.monotonic() >= kill_at:
                for process in members:
                    self._send(process, signal.SIGKILL)
                pause = 0.005
            time.sleep(pause)
            pause = min(pause * 2, 0.05)
            kill_at = min(kill_at, time.monotonic() + meanwhile())
            members = self.members()
        return members


def describe(members: list[Process]) -> list[Record]:
    return [{"pid": process.pid, "name": process.name} for process in members[:20]]
