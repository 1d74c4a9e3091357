"""One process in the copy. Old or altered code may loop, print without end or leave servers: none of it outlives us."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from firsthand.evidence.change.copies.model import Environment, Unproven
from firsthand.files import which
from firsthand.jobs import processes

MOST_OUTPUT = 64 << 20
_MARK = "FIRSTHAND_TRIAL"
_LOOK_SECONDS = 0.1


def run(words: Sequence[str], folder: str, env: Environment, log: str, deadline: float) -> int | None:
    """Its exit status, or None if it was stopped at the deadline."""
    program = words[0] if os.path.dirname(words[0]) else which(words[0], env) or words[0]
    with open(log, "xb") as output:
        try:
            process = subprocess.Popen(
                [program, *words[1:]],
                cwd=folder,
                env=env | {_MARK: log},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise Unproven(f"{os.path.basename(program)} cannot be started in a copy: {error.strerror}") from error
    try:
        with killed_with_us(process.pid):
            while (left := deadline - time.monotonic()) > 0:
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(min(left, _LOOK_SECONDS))
                if os.path.getsize(log) > MOST_OUTPUT:
                    raise Unproven(f"the tests printed more than {MOST_OUTPUT >> 20} MiB in a copy")
        return None
    finally:
        _kill_all(process, log)
        process.wait()


@contextmanager
def killed_with_us(group: int) -> Iterator[None]:
    """After kill -9 we can clean up nothing. A shell waits on a pipe, which our death closes."""
    if sys.platform == "win32":
        yield
        return
    words = ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True) as guard:
        try:
            yield
        finally:
            guard.kill()


def _kill_all(leader: "subprocess.Popen[bytes]", mark: str) -> None:
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            for each in psutil.Process(leader.pid).children(recursive=True):
                each.kill()
        leader.kill()
        return
    table = processes.table()
    for _ in range(100):  # one may fork as it is killed
        members = _members(table, leader.pid, mark)
        if not members:
            break
        for member in members:
            table.send(member, signal.SIGKILL)
        time.sleep(0.005)
    if not table.pids():  # A sandbox hides them.
        with suppress(OSError):
            os.killpg(leader.pid, signal.SIGKILL)
    leader.kill()


def _members(table: processes.Table, session: int, mark: str) -> list[processes.Process]:
    """Those in the run's session or with its mark, and their descendants."""
    found, children = [], dict[int, list[processes.Process]]()
    for each in filter(None, map(table.get, table.pids())):
        if each.session == session or f"{_MARK}={mark}" in table.variables(each.pid):
            found.append(each)
        else:
            children.setdefault(each.parent, []).append(each)
    for each in found:
        found += children.pop(each.pid, ())
    return found
