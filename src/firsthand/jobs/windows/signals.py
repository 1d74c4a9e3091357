"""Waking a supervisor through a named event, and its waiters through a named mutex that it holds until the end."""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"  # Elsewhere mypy stops here.

import _winapi
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from hashlib import sha256

from firsthand.jobs.windows.objects import name_of
from firsthand.win32 import SYNCHRONIZE, close, closing, function

POLL_SECONDS = 0.05
LONGEST_SLEEP = 1  # Ctrl+C does not end a wait for a mutex.
_MODIFY_EVENT, _MODIFY_MUTEX = 0x2, 0x1

_create_event = function("CreateEventW", HANDLE, LPVOID, BOOL, BOOL, LPCWSTR)
_open_event = function("OpenEventW", HANDLE, DWORD, BOOL, LPCWSTR)
_set_event = function("SetEvent", BOOL, HANDLE)
_create_mutex = function("CreateMutexW", HANDLE, LPVOID, BOOL, LPCWSTR)
_open_mutex = function("OpenMutexW", HANDLE, DWORD, BOOL, LPCWSTR)
release = function("ReleaseMutex", BOOL, HANDLE)


def listen(folder: str) -> tuple[int, int]:
    """In the supervisor: the event, and the mutex, held."""
    done = _create_mutex(None, False, _name(folder, "done"))
    _winapi.WaitForSingleObject(done, _winapi.INFINITE)
    return _create_event(None, False, False, _name(folder, "control")), done


def wake(folder: str) -> None:
    with suppress(OSError), closing(_open_event(_MODIFY_EVENT, False, _name(folder, "control"))) as event:
        _set_event(event)


def milliseconds(seconds: float) -> int:
    return max(0, round(seconds * 1000))


class Alarm:
    def __init__(self, done: int | None, polls: bool) -> None:
        self._done, self._longest = done, POLL_SECONDS if polls else LONGEST_SLEEP

    def sleep(self, seconds: float) -> None:
        if self._done is None:
            time.sleep(max(0, min(seconds, POLL_SECONDS)))
        # A supervisor that is killed abandons the mutex, which ends the wait too.
        elif _winapi.WaitForSingleObject(self._done, milliseconds(min(seconds, self._longest))) != _winapi.WAIT_TIMEOUT:
            release(self._done)
            self._done = None


@contextmanager
def alarm(folder: str, polls: bool) -> Iterator[Alarm]:
    with ExitStack() as stack:
        done = None
        with suppress(OSError):
            done = _open_mutex(SYNCHRONIZE | _MODIFY_MUTEX, False, _name(folder, "done"))
            stack.callback(close, done)
        yield Alarm(done, polls)


def _name(folder: str, purpose: str) -> str:
    real = os.path.normcase(os.path.realpath(folder))
    return name_of(f"{purpose}-{sha256(os.fsencode(real)).hexdigest()[:32]}")
