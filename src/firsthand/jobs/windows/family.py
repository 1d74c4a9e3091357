"""A job's processes are the members of its Job Object, which anyone can open by the job's token."""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"  # Elsewhere mypy stops here.

import time
from collections.abc import Callable
from contextlib import suppress

from firsthand.jobs.family import KILL_SECONDS, Family
from firsthand.jobs.folder import Folder, Record
from firsthand.jobs.processes import Process
from firsthand.jobs.windows import objects
from firsthand.win32 import closing

STOPPED = 1  # the exit code of what we end, as with `taskkill`


class WindowsFamily(Family):
    def __init__(self, job: Folder, started: Record, ask_to_end: Callable[[], bool] = lambda: False) -> None:
        """`ask_to_end` says whether the request was delivered. Only the supervisor shares the job's console."""
        self._job, self._started, self._ask_to_end = job, started, ask_to_end

    def command_is_running(self) -> bool:
        process = objects.find(self._started["pid"])
        return process is not None and process.born == self._started["born"]

    def members(self) -> list[Process]:
        # The object's name lasts as long as a handle to it, and the command was given one to pass on.
        with suppress(FileNotFoundError, PermissionError), closing(objects.open_job(self._started["token"])) as tree:
            return self._living(tree)
        return []

    def stop(self, grace: float, meanwhile: Callable[[], float] = lambda: float("inf")) -> list[Process]:
        """Ctrl+Break, then after the grace period the end of the whole object."""
        with suppress(FileNotFoundError, PermissionError), closing(objects.open_job(self._started["token"])) as tree:
            kill_at = time.monotonic() + (grace if grace and self._ask_to_end() else 0)
            while (members := self._living(tree)) and time.monotonic() < kill_at + KILL_SECONDS:
                if time.monotonic() >= kill_at:
                    objects.terminate(tree, STOPPED)
                time.sleep(0.01)
                kill_at = min(kill_at, time.monotonic() + meanwhile())
            return members
        return []

    def _living(self, tree: int) -> list[Process]:
        # Again if all have ended, as one may have started another just before.
        for _ in range(2):
            if found := sorted(filter(None, map(objects.find, objects.pids_in(tree)))):
                break
        return found
