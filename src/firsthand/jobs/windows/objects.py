"""Processes and Job Objects, as the kernel has them."""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"  # Elsewhere mypy stops here.

import _winapi
import ctypes
import os
from contextlib import suppress
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID

from firsthand.jobs.processes import Process
from firsthand.win32 import SYNCHRONIZE, closing, function

_QUERY_PROCESS, _QUERY_PROCESS_FULLY = 0x1000, 0x400
_QUERY_JOB, _TERMINATE_JOB = 0x4, 0x8
_MEMBERS, _EXTENDED_LIMITS = 3, 9
_KILL_ON_CLOSE = 0x2000
_MORE_DATA = 234

_create_job = function("CreateJobObjectW", HANDLE, LPVOID, LPCWSTR)
_open_job = function("OpenJobObjectW", HANDLE, DWORD, BOOL, LPCWSTR)
_query_job = function("QueryInformationJobObject", BOOL, HANDLE, ctypes.c_int, LPVOID, DWORD, LPVOID)
_set_job = function("SetInformationJobObject", BOOL, HANDLE, ctypes.c_int, LPVOID, DWORD)
_in_job = function("IsProcessInJob", BOOL, HANDLE, HANDLE, LPVOID)
_times = function("GetProcessTimes", BOOL, HANDLE, LPVOID, LPVOID, LPVOID, LPVOID)
_image = function("QueryFullProcessImageNameW", BOOL, HANDLE, DWORD, LPVOID, LPVOID)
assign = function("AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
terminate = function("TerminateJobObject", BOOL, HANDLE, DWORD)


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", DWORD * 2),
    )


class _Limits(ctypes.Structure):
    _fields_ = (("basic", _BasicLimits), ("counters", ctypes.c_uint64 * 6), ("memory", ctypes.c_size_t * 4))


def name_of(token: str) -> str:
    """Global, so that it is found from another logon too."""
    return f"Global\\firsthand-{token}"


def create_job(token: str | None = None) -> int:
    """Nothing may break away from it: Git's bash would take every child out, if it were allowed to."""
    return int(_create_job(None, token and name_of(token)))


def open_job(token: str) -> int:
    return int(_open_job(_QUERY_JOB | _TERMINATE_JOB, False, name_of(token)))


def kill_on_close(job: int, wanted: bool) -> None:
    limits = _Limits(_BasicLimits(flags=_KILL_ON_CLOSE if wanted else 0))
    _set_job(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))


def is_in_a_job(pid: int) -> bool:
    answer = BOOL()
    with suppress(OSError), closing(_winapi.OpenProcess(_QUERY_PROCESS_FULLY, False, pid)) as process:
        _in_job(process, None, ctypes.byref(answer))
    return bool(answer.value)


def pids_in(job: int, room: int = 256) -> list[int]:
    class Listing(ctypes.Structure):
        _fields_ = (("assigned", DWORD), ("listed", DWORD), ("pids", ctypes.c_size_t * room))

    listing = Listing()
    try:
        _query_job(job, _MEMBERS, ctypes.byref(listing), ctypes.sizeof(listing), None)
    except OSError as error:
        if error.winerror != _MORE_DATA:
            raise
        return pids_in(job, room * 4)
    return list(listing.pids[: listing.listed])


def has_ended(process: int) -> bool:
    return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_OBJECT_0


def birth_of(process: int) -> str:
    times = [ctypes.c_uint64() for _ in range(4)]
    _times(process, *map(ctypes.byref, times))
    return str(times[0].value)


def find(pid: int) -> Process | None:
    """None if it has ended. One that we may not look at has no time of birth."""
    try:
        with closing(_winapi.OpenProcess(SYNCHRONIZE | _QUERY_PROCESS, False, pid)) as process:
            path = ctypes.create_unicode_buffer(1024)
            with suppress(OSError):
                _image(process, 0, path, ctypes.byref(DWORD(len(path))))
            return None if has_ended(process) else Process(pid, birth_of(process), 0, 0, os.path.basename(path.value))
    except PermissionError:
        return Process(pid, "", 0, 0, "a protected process")
    except OSError:
        return None
