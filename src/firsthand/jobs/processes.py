"""The machine's processes, each known by its start time too, so that a reused pid is never taken for it.

Linux is read through /proc, which keeps a supervisor small and can signal without a race. Other systems use psutil.
"""

import os
import signal
from contextlib import suppress
from typing import NamedTuple, Protocol


class Process(NamedTuple):
    pid: int
    born: str
    parent: int
    session: int
    name: str


class Table(Protocol):
    def pids(self) -> list[int]:
        """Empty where a sandbox forbids listing them."""

    def get(self, pid: int | None = None) -> Process | None:
        """None if it has ended. Without a pid, this process."""

    def variables(self, pid: int) -> set[str]:
        """`NAME=value` for each variable that the process started with."""

    def has_open(self, pid: int, descriptors: tuple[int, ...], path: str) -> bool: ...

    def send(self, process: Process, number: int) -> None: ...


class ProcTable:
    def __init__(self) -> None:
        self._boot = _read("/proc/sys/kernel/random/boot_id").decode().strip()

    def pids(self) -> list[int]:
        with suppress(OSError):
            return [int(name) for name in os.listdir("/proc") if name.isdigit()]
        return []

    def get(self, pid: int | None = None) -> Process | None:
        head, _, tail = _read(f"/proc/{pid or 'self'}/stat").rpartition(b") ")
        fields = tail.split()
        # A zombie that still has threads is a program whose main thread alone has ended.
        if not fields or (fields[0] in (b"Z", b"X") and int(fields[17]) <= 1):
            return None
        number, _, name = head.partition(b" (")
        born = f"{self._boot}/{int(fields[19])}"
        return Process(int(number), born, int(fields[1]), int(fields[3]), name.decode(errors="replace"))

    def variables(self, pid: int) -> set[str]:
        return set(os.fsdecode(_read(f"/proc/{pid}/environ")).split("\0"))

    def has_open(self, pid: int, descriptors: tuple[int, ...], path: str) -> bool:
        for descriptor in descriptors:
            with suppress(OSError):
                if os.readlink(f"/proc/{pid}/fd/{descriptor}") == path:
                    return True
        return False

    def send(self, process: Process, number: int) -> None:
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            # The folder's descriptor pins the process, so the check below still holds when the signal is sent.
            pinned = os.open(f"/proc/{process.pid}", os.O_RDONLY | os.O_DIRECTORY)
            try:
                if is_running(self, process.pid, process.born):
                    self._send_pinned(pinned, process.pid, number)
            finally:
                os.close(pinned)

    def _send_pinned(self, pinned: int, pid: int, number: int) -> None:
        try:
            signal.pidfd_send_signal(pinned, number)
        except ProcessLookupError:
            raise
        except (OSError, AttributeError):
            # An old kernel or a strict container. The pid means the same to `kill` only if /proc is our own.
            if os.readlink("/proc/self") == str(os.getpid()):
                os.kill(pid, number)


class PsutilTable:
    """Besides its own errors, psutil raises SystemError and RuntimeError for processes that it may not look at."""

    def __init__(self) -> None:
        import psutil

        self._psutil = psutil

    def pids(self) -> list[int]:
        with suppress(Exception):
            return [pid for pid in self._psutil.pids() if pid]
        return []

    def get(self, pid: int | None = None) -> Process | None:
        with suppress(Exception):
            found = self._psutil.Process(pid)
            if found.status() != self._psutil.STATUS_ZOMBIE:
                return Process(found.pid, repr(found.create_time()), found.ppid(), os.getsid(found.pid), found.name())
        return None

    def variables(self, pid: int) -> set[str]:
        with suppress(Exception):
            return {f"{name}={value}" for name, value in self._psutil.Process(pid).environ().items()}
        return set()

    def has_open(self, pid: int, descriptors: tuple[int, ...], path: str) -> bool:
        with suppress(Exception):
            return any(file.fd in descriptors and file.path == path for file in self._psutil.Process(pid).open_files())
        return False

    def send(self, process: Process, number: int) -> None:
        with suppress(OSError):
            if is_running(self, process.pid, process.born):
                os.kill(process.pid, number)


def has_proc() -> bool:
    return os.path.exists("/proc/self/stat")


def table() -> Table:
    return ProcTable() if has_proc() else PsutilTable()


def identity(processes: Table) -> tuple[int, str]:
    """This process's pid and birth. A birth that cannot be read matches no process."""
    me = processes.get()
    return (me.pid, me.born) if me else (os.getpid(), "")


def is_running(processes: Table, pid: int, born: str) -> bool:
    process = processes.get(pid)
    return process is not None and process.born == born


def in_sandbox() -> bool:
    """Whether this is a PID namespace that ends with its first process. A container's real init outlasts us."""
    inits = ("systemd", "init", "tini", "docker-init", "dumb-init", "catatonit", "s6-svscan", "supervisord", "runsvdir")
    try:
        if os.stat("/proc/self/ns/pid").st_ino == 0xEFFFFFFC:  # the kernel's own, first namespace
            return False
        foreign_proc = os.readlink("/proc/self") != str(os.getpid())
    except OSError:
        return False
    return foreign_proc or _read("/proc/1/comm").decode(errors="replace").strip() not in inits


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""
