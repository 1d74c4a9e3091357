"""Putting a script on disk, past security software that may remove, change, lock or sit on a fresh one."""

import errno
import os
import threading
from contextlib import suppress

from firsthand.jobs.request import JobError

NAME = "command.cmd"
STEP_SECONDS = 8
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def place(path: str, text: bytes) -> None:
    """Write it and read it back, once. A blocked call cannot be interrupted, so a thread makes both."""
    written, read, judged = threading.Event(), threading.Event(), threading.Event()
    found: list[bytes | OSError] = []
    refused = False

    def work() -> None:
        try:
            with open(path, "wb") as file:
                file.write(text)
            written.set()
            if not judged.is_set():
                with open(path, "rb") as file:
                    found.append(file.read(len(text) + 1))
        except OSError as error:
            found.append(error)
        written.set()
        read.set()
        judged.wait()
        if refused:
            remove(path)

    # Python waits for it before it exits, so a write that finishes late is still removed.
    threading.Thread(target=work).start()
    try:
        refused = True
        if not written.wait(STEP_SECONDS):
            raise _removed(path, f"took over {STEP_SECONDS} s to write")
        if not read.wait(STEP_SECONDS):
            raise _removed(path, f"took over {STEP_SECONDS} s to read back")
        _judge(path, text, found[0])
        refused = False
    finally:
        judged.set()


def remove(path: str) -> None:
    """It holds the command unmasked, so it is kept no longer than cmd needs it."""
    with suppress(OSError):
        os.unlink(path)


def _judge(path: str, text: bytes, found: bytes | OSError) -> None:
    if isinstance(found, OSError) and found.errno in _NO_ROOM:
        raise JobError("io_error", f"the disk is full, so {path} cannot be written. Free some space.")
    if isinstance(found, FileNotFoundError):
        raise _removed(path, "is gone")
    if isinstance(found, OSError):
        raise _removed(path, f"was refused ({found.strerror})")
    if found != text:
        raise _removed(path, "was changed")


def _removed(path: str, fate: str) -> JobError:
    return JobError(
        "job_script_removed",
        f"security software probably quarantined the job's script: {path} {fate}. "
        "Ask the user to look in its history, or give the command as an argument list, which needs no script.",
    )
