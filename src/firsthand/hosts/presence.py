"""Whether a host's resident server is alive. A held lock means alive; a file left without one means it died."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from firsthand.config import find_root, user_folder
from firsthand.errors import StateError
from firsthand.files import is_locked, locked

DIED = (
    "firsthand: the resident process died during this session and was restarted. "
    "A tool call made at that moment may have run unchecked."
)
ABSENT = (
    "firsthand: the resident process is not running, so its tools are missing and tool calls may run unchecked. "
    "Enable or reconnect the `firsthand` server in /mcp, or run `firsthand doctor`."
)


def _folder() -> str:
    return os.path.join(user_folder(), "servers")


@contextmanager
def present() -> Iterator[None]:
    """Mark this process as its parent's server, in a file named `<parent>.<pid>`, until it ends in good order."""
    path = os.path.join(_folder(), f"{_host_pid()}.{os.getpid()}")
    with ExitStack() as stack:
        # Serving matters more than being seen to serve.
        with suppress(OSError, StateError):
            os.makedirs(user_folder(), 0o700, exist_ok=True)
            os.makedirs(_folder(), 0o700, exist_ok=True)
            _forget_ended_hosts()
            stack.enter_context(locked(path))
        yield
        with suppress(OSError):
            os.unlink(path)


def trouble(host_pid: int, cwd: str) -> str:
    """What the user of this host has not yet been told about its server, or nothing."""
    if find_root(cwd) is None:
        return ""
    told = os.path.join(_folder(), f"{host_pid}.told")
    try:
        os.makedirs(user_folder(), 0o700, exist_ok=True)
        os.makedirs(_folder(), 0o700, exist_ok=True)
        marks = [os.path.join(_folder(), name) for name in os.listdir(_folder()) if name.startswith(f"{host_pid}.")]
        alive = [path for path in marks if is_locked(path)]
        if not alive:
            with open(told, "x"):
                return ABSENT
        left = [path for path in marks if path not in alive]
        for path in left:
            os.unlink(path)
    except OSError:  # already told, or the marks cannot be kept and so prove nothing
        return ""
    return DIED if left and told not in left else ""


def _host_pid() -> int:
    """On Windows nothing can take a process's place, so the launchers of our command stay between us and the host."""
    if sys.platform == "win32":
        import psutil

        from firsthand.jobs.windows.objects import find

        in_venv = sys.prefix != sys.base_prefix
        with suppress(psutil.Error, OSError):
            for parent in psutil.Process().parents()[in_venv:]:
                if (found := find(parent.pid)) and found.name.lower() != "firsthand.exe":
                    return parent.pid
    return os.getppid()


def _has_ended(pid: int) -> bool:
    if sys.platform == "win32":  # Signal 0 is Ctrl+C there.
        import psutil

        return not psutil.pid_exists(pid)
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def _forget_ended_hosts() -> None:
    for name in os.listdir(_folder()):
        path = os.path.join(_folder(), name)
        with suppress(OSError, ValueError, OverflowError):
            if _has_ended(int(name.partition(".")[0])) and not is_locked(path):
                os.unlink(path)
