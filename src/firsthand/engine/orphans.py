"""Whether a script left a process behind, which no reading of its command line shows."""

import os
import sys
import time
from contextlib import suppress

from firsthand.files import is_within
from firsthand.jobs import processes
from firsthand.jobs.processes import Process

CLOCK_SLACK = 0.02


def any_since(began: float, root: str) -> bool:
    """One that started since then, works in the project, and has outlived its parent. Windows does not show that."""
    if sys.platform == "win32":
        return False
    table, ours = processes.table(), (os.getpid(), os.getppid())  # In a container the host may be process 1.
    for process in filter(None, map(table.get, table.pids())):
        if process.pid in ours or _age(process) > time.time() - began + CLOCK_SLACK:
            continue
        # An orphan passes to process 1, or to a subreaper in another session. What leads a session was started so.
        parent = table.get(process.parent)
        is_adopted = parent is not None and process.session not in (parent.session, process.pid)
        if (process.parent == 1 or is_adopted) and is_within(_folder(process.pid), root):
            return True
    return False


def _age(process: Process) -> float:
    born = float(process.born.rpartition("/")[2])
    if sys.platform == "linux" and "/" in process.born:  # in clock ticks since the boot
        return time.clock_gettime(time.CLOCK_BOOTTIME) - born / os.sysconf("SC_CLK_TCK")
    return time.time() - born


def _folder(pid: int) -> str:
    """Empty where we may not look."""
    with suppress(Exception):
        if processes.has_proc():
            return os.readlink(f"/proc/{pid}/cwd")
        import psutil

        return psutil.Process(pid).cwd()
    return ""
