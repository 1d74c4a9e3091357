"""Starting the command inside a Job Object, and recording it before it runs."""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"  # Elsewhere mypy stops here.

import _winapi
import os
import subprocess
import time
from contextlib import ExitStack
from ctypes.wintypes import DWORD, HANDLE

from firsthand import win32
from firsthand.files import locked, patiently
from firsthand.jobs.folder import Device, Folder, Record
from firsthand.jobs.handover import TOKEN_VARIABLE
from firsthand.jobs.log import BLOCK, TURN_SECONDS
from firsthand.jobs.windows import objects
from firsthand.jobs.windows.command import Start

_SUSPENDED = 0x4
_resume = win32.function("ResumeThread", DWORD, HANDLE)


def launch(job: Folder, start: Start, cwd: str, gpus: list[Device]) -> tuple[int, Record]:
    """Return a handle to the process, and its record. The Job Object stays open for as long as we live."""
    token = start.env[TOKEN_VARIABLE]
    tree = objects.create_job(token)
    with ExitStack() as stack:
        # The command's own handle to the object keeps its name alive if we are killed.
        inherited = [_open_null(), _open_log(job), objects.open_job(token)]
        for handle in inherited:
            stack.callback(win32.close, handle)
            os.set_handle_inheritable(handle, True)
        null, log, _ = inherited
        streams = subprocess.STARTUPINFO(
            dwFlags=subprocess.STARTF_USESTDHANDLES,
            hStdInput=null,
            hStdOutput=log,
            hStdError=log,
            lpAttributeList={"handle_list": inherited},
        )
        # If we are killed before the command is under way, it goes with us instead of staying suspended for ever.
        guard = stack.enter_context(win32.closing(objects.create_job()))
        objects.kill_on_close(guard, True)
        process, thread, pid, _ = _winapi.CreateProcess(
            start.program, start.line, None, None, True, _SUSPENDED, start.env, cwd, streams
        )
        stack.callback(win32.close, thread)
        try:
            objects.assign(tree, process)
            objects.assign(guard, process)
            supervisor = [os.getpid(), objects.birth_of(_winapi.GetCurrentProcess())]
            started = {"at": time.time(), "gpus": gpus, "token": token, "supervisor": supervisor}
            job.write("started", started := {**started, "pid": pid, "born": objects.birth_of(process)})
        except BaseException:
            _winapi.TerminateProcess(process, 1)
            raise
        _resume(thread)
        objects.kill_on_close(guard, False)
    return process, started


def _open_null() -> int:
    return win32.open_file(os.devnull, win32.GENERIC_READ, win32.SHARE_ALL)


def _open_log(job: Folder) -> int:
    """Every process of the job shares this handle, and its position. While one has it, the log counts as locked.

    Git's programs cannot write to a handle that only appends. But a log that is capped by cutting it needs one.
    """
    with locked(job.path("turn"), TURN_SECONDS), patiently(lambda: open(job.path("log"), "r+b")) as log:
        can_punch = win32.punch(log.fileno(), 0, BLOCK)
    access = win32.GENERIC_WRITE if can_punch else win32.APPEND_DATA | win32.SYNCHRONIZE
    return patiently(lambda: win32.open_file(job.path("log"), access | win32.READ_ATTRIBUTES, win32.SHARE_ALL))
