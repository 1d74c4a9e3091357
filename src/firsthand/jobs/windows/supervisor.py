"""A supervisor on Windows. It takes its turn, and judges and records the end, as on any other system."""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"  # Elsewhere mypy stops here.

import _winapi
import json
import msvcrt
import os
import signal
from contextlib import suppress
from ctypes.wintypes import BOOL, DWORD

from firsthand.errors import StateError
from firsthand.jobs.family import Family
from firsthand.jobs.folder import Device, Folder, Record
from firsthand.jobs.launch import our_variables
from firsthand.jobs.request import JobError
from firsthand.jobs.supervisor import Supervisor
from firsthand.jobs.windows import command, handover, objects, script, signals
from firsthand.jobs.windows.family import WindowsFamily
from firsthand.jobs.windows.launch import launch
from firsthand.win32 import function

_UTF8 = 65001


def main() -> None:
    if not (given := handover.receive()):
        return
    alive, order = msvcrt.open_osfhandle(given[0], os.O_NOINHERIT), json.loads(given[1])
    # What cmd and other programs that follow their console print is then UTF-8, as logs are read.
    for name in ("SetConsoleCP", "SetConsoleOutputCP"):
        with suppress(OSError):
            function(name, BOOL, DWORD)(_UTF8)
    WindowsSupervisor(Folder(order["root"], order["id"]), order, adopts=False).serve(alive)


class WindowsSupervisor(Supervisor):
    _process = 0  # a handle, until the command has ended

    def _open_channels(self, job: Folder) -> tuple[int, int]:
        return signals.listen(job.base)

    def _wake_waiters(self) -> None:
        signals.release(self._done)

    def _release_client(self) -> None:
        with suppress(OSError):  # It may have gone.
            os.write(1, b".")
        os.dup2(2, 1)

    def _take_signals(self, wakeup: int) -> None:
        """What is sent to the job's console reaches us too. A handler, unlike ignoring it, is not inherited."""
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, lambda *_: None)

    def _launch(self, gpus: list[Device]) -> Family | None:
        job, order, path = self._job, self._order, self._job.path(script.NAME)
        step = f"enter the working folder {order['cwd']}"
        try:
            os.stat(os.path.join(order["cwd"], ""))
            step = "start the program"
            start = command.prepare(order["argv"], order["cwd"], order["env"] | our_variables(job, order, gpus), path)
            self._process, started = launch(job, start, order["cwd"], gpus)
        except JobError as error:
            self._fail(str(error), error=error.token)
        except (OSError, ValueError, StateError) as error:
            script.remove(path)
            self._fail(f"cannot {step}: {getattr(error, 'strerror', None) or type(error).__name__}")
        else:
            return WindowsFamily(job, started, _send_break)
        return None

    def _record_early(self, result: Record) -> None:
        script.remove(self._job.path(script.NAME))
        super()._record_early(result)

    def _reap(self) -> None:
        if self._process and objects.has_ended(self._process):
            self._status = _winapi.GetExitCodeProcess(self._process) << 8  # as `os.waitpid` has it
            self._process = 0

    def _sleep(self, seconds: float) -> bool:
        watched = list(filter(None, (self._control, self._process)))
        try:
            return _winapi.WaitForMultipleObjects(watched, False, signals.milliseconds(seconds)) != _winapi.WAIT_TIMEOUT
        except InterruptedError:  # Ctrl+C on the job's console
            return True


def _send_break() -> bool:
    """To everything on our console, which only the job shares."""
    try:
        function("GenerateConsoleCtrlEvent", BOOL, DWORD, DWORD)(signal.CTRL_BREAK_EVENT, 0)
    except OSError:
        return False
    return True
