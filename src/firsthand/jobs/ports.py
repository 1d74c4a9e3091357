"""Whether a port answers, and whether it is a job that holds it."""

import os
import socket
from contextlib import suppress

from firsthand.jobs import processes
from firsthand.jobs.processes import Process

LISTENING = "0A"


def is_open(port: int) -> bool:
    for address in ("127.0.0.1", "::1"):
        with suppress(OSError), socket.create_connection((address, port), timeout=0.5) as connection:
            # A client can be handed the very port that it calls, and reach itself.
            if connection.getsockname()[1] != port:
                return True
    return False


def is_held_by(members: list[Process], port: int) -> bool:
    """A member that we may not look into, such as one under sudo, is taken to hold it."""
    if any(member.pid < 0 for member in members):  # a process group that cannot be listed
        return True
    if not processes.has_proc() or os.name == "nt":
        return any(_listens(member.pid, port) for member in members)
    sockets = _listening_sockets(port)
    return any(_has_one_of(member.pid, sockets) for member in members)


def _listening_sockets(port: int) -> set[str]:
    """As the links in /proc/PID/fd name them."""
    found = set()
    for table in ("tcp", "tcp6"):
        with suppress(OSError), open(f"/proc/net/{table}", encoding="ascii") as file:
            for fields in map(str.split, file):
                if fields[1].endswith(f":{port:04X}") and fields[3] == LISTENING:
                    found.add(f"socket:[{fields[9]}]")
    return found


def _has_one_of(pid: int, sockets: set[str]) -> bool:
    try:
        for entry in list(os.scandir(f"/proc/{pid}/fd")):
            with suppress(FileNotFoundError):
                if os.readlink(entry.path) in sockets:
                    return True
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def _listens(pid: int, port: int) -> bool:
    import psutil

    try:
        connections = psutil.Process(pid).net_connections("tcp")
    except psutil.NoSuchProcess:
        return False
    except (psutil.Error, OSError, RuntimeError, SystemError):
        return True
    return any(each.status == psutil.CONN_LISTEN and each.laddr.port == port for each in connections)
