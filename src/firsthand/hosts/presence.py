"""Whether a host's resident server is alive. A held lock means alive; a file left without one means it died."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from firsthand.config import find_root, user_folder
from firsthand.errors import StateError
from firsthand.files import is_locked, locked, write_atomic
from firsthand.store.folder import state_folder, state_path

DIED, ABSENT = "died", "absent"


def _folder() -> str:
    return os.path.join(user_folder(), "servers")


def _make_folder() -> None:
    os.makedirs(user_folder(), 0o700, exist_ok=True)
    os.makedirs(_folder(), 0o700, exist_ok=True)


@contextmanager
def present() -> Iterator[None]:
    """Mark this process as its parent's server, in a file named `<parent>.<pid>`, until it ends in good order."""
    path = os.path.join(_folder(), f"{_host_pid()}.{os.getpid()}")
    with ExitStack() as stack:
        # Serving matters more than being seen to serve.
        with suppress(OSError, StateError):
            _make_folder()
            _forget_ended_hosts()
            stack.enter_context(locked(path))
        yield
        with suppress(OSError):
            os.unlink(path)


def trouble(host_pid: int, cwd: str) -> str:
    """What the user of this host has not yet been told about its server: `DIED`, `ABSENT` or nothing."""
    if find_root(cwd) is None:
        return ""
    told = os.path.join(_folder(), f"{host_pid}.told")
    try:
        _make_folder()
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


def note_host(host_pid: int, cwd: str, turn_ended: bool) -> None:
    """Leave word for `doctor` in the project. Only at a turn's end has the server surely had time to start."""
    root = find_root(cwd)
    if root is None:
        return
    with suppress(OSError, StateError, ValueError, OverflowError):
        folder = os.path.join(state_folder(root), "hosts")
        os.makedirs(folder, exist_ok=True)
        for name in os.listdir(folder):
            if _has_ended(int(name)):
                os.unlink(os.path.join(folder, name))
        verdict = ABSENT if turn_ended and not _is_served(host_pid) else ""
        write_atomic(os.path.join(folder, str(host_pid)), verdict.encode())


def unserved(root: str) -> Iterator[tuple[int, bool]]:
    """The project's hosts that have no server, or had none at their last stop, and whether each still runs."""
    import psutil

    with suppress(FileNotFoundError, NotADirectoryError):
        for entry in os.scandir(os.path.join(state_path(root), "hosts")):
            if not entry.name.isdecimal():
                continue
            pid, mark, running = int(entry.name), entry.stat(), False
            with suppress(psutil.Error, OverflowError):
                # A later process may have got the same id. Its start is known only to the second.
                running = psutil.Process(pid).create_time() < mark.st_mtime + 1
            if (running and not _is_served(pid)) or (not running and mark.st_size):
                yield pid, running


def _is_served(host_pid: int) -> bool:
    _make_folder()
    names = [name for name in os.listdir(_folder()) if name.startswith(f"{host_pid}.")]
    return any(is_locked(os.path.join(_folder(), name)) for name in names)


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
