"""Whether a host's resident server is alive. A held lock means alive; a file left without one means it died."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from firsthand.config import find_root, user_folder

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
    path = os.path.join(_folder(), f"{os.getppid()}.{os.getpid()}")
    with ExitStack() as stack:
        # Serving matters more than being seen to serve.
        with suppress(OSError):
            os.makedirs(user_folder(), 0o700, exist_ok=True)
            os.makedirs(_folder(), 0o700, exist_ok=True)
            _forget_ended_hosts()
            fcntl.flock(stack.enter_context(open(path, "wb")), fcntl.LOCK_EX)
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
        alive = [path for path in marks if _held(path)]
        if not alive:
            with open(told, "x"):
                return ABSENT
        left = [path for path in marks if path not in alive]
        for path in left:
            os.unlink(path)
    except OSError:  # already told, or the marks cannot be kept and so prove nothing
        return ""
    return DIED if left and told not in left else ""


def _held(path: str) -> bool:
    with open(path, "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _forget_ended_hosts() -> None:
    for name in os.listdir(_folder()):
        path = os.path.join(_folder(), name)
        with suppress(OSError, ValueError, OverflowError):
            try:
                os.kill(int(name.partition(".")[0]), 0)
            except ProcessLookupError:
                if not _held(path):
                    os.unlink(path)
