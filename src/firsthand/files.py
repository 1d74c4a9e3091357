"""Small services of the file system: atomic writes, locks, paths, nameless files and finding programs."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BufferedRandom, TextIOWrapper
from typing import TypeVar

from firsthand.errors import StateError
from firsthand.owners import give_like

T = TypeVar("T")

if sys.platform == "win32":
    from firsthand import win32

    # No pipe or device lives in a folder there, and only a privileged user makes links.
    READ, NO_FOLLOW = os.O_RDONLY | os.O_BINARY, 0
else:
    import fcntl

    READ, NO_FOLLOW = os.O_RDONLY | os.O_NONBLOCK, os.O_NOFOLLOW

# Windows cannot lock a folder, so a file in it stands in for as long as the lock is held.
FOLDER_LOCK = ".lock"
PATIENCE_SECONDS = 2
LEFTOVER_SECONDS = 600  # no write that is still alive is this old
PROGRAM_ENDINGS = (".com", ".exe", ".bat", ".cmd")


def write_atomic(path: str, data: bytes, mode: int = 0o666, durable: bool = True, staging: str = "") -> None:
    """Replace the file that `path` names or links to. An existing file keeps its mode; a new one gets `mode`."""
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    temporary = temporary_for(path, staging or folder)
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if sys.platform != "win32":
                give_like(file.fileno(), path if os.path.exists(path) else folder)
                with suppress(FileNotFoundError):
                    os.fchmod(file.fileno(), stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        patiently(lambda: os.replace(temporary, path))
    except OSError as error:
        with suppress(OSError):
            os.unlink(temporary)
        raise StateError(f"Cannot write {path}: {error.strerror}. It is unchanged; fix that and try again.") from error


def write_in_project(path: str, data: bytes, mode: int = 0o666) -> None:
    """As `write_atomic`, but prepared where a kill leaves nothing among the user's files."""
    path = os.path.realpath(path)
    with_staging(path, lambda staging: write_atomic(path, data, mode, staging=staging))


def with_staging(path: str, write: Callable[[str], None]) -> None:
    """Give `write` the folder in which to prepare a project's file: the file's own only if no other will do."""
    if staging := _staging_folder(os.path.dirname(path)):
        _remove_old_temporaries(staging)
        with suppress(StateError, OSError):  # It may be read-only, or another mount.
            return write(staging)
    remove_leftovers(path)
    return write(os.path.dirname(path))


def temporary_for(path: str, folder: str) -> str:
    """A name by which it is known for a leftover after a kill."""
    return os.path.join(folder, f".{os.path.basename(path)}.{os.urandom(4).hex()}.tmp")


def _staging_folder(folder: str) -> str | None:
    """The project's state folder or, before there is one, git's."""
    if sys.platform == "win32":
        return None  # A file keeps the access list of the folder that it was made in.
    while True:
        state, git = os.path.join(folder, ".firsthand", ".state"), os.path.join(folder, ".git")
        for staging in (state, git):
            if os.path.isdir(staging) and os.path.realpath(staging) == staging:
                return staging
        if os.path.lexists(git) or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def _remove_old_temporaries(folder: str) -> None:
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            is_ours = entry.name.startswith(".") and entry.name.endswith(".tmp") and entry.name[-13:-12] == "."
            if is_ours and time.time() - entry.stat(follow_symlinks=False).st_mtime > LEFTOVER_SECONDS:
                os.unlink(entry.path)


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses to replace a file that someone is reading, and to open one that is being replaced or removed."""
    if sys.platform == "win32":
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(PermissionError):
                return action()
            time.sleep(0.005)
    return action()


def remove_leftovers(path: str) -> None:
    """Remove what a `write_atomic` of this file left beside it when it was killed."""
    folder, name = os.path.split(path)
    with suppress(OSError):
        for entry in os.listdir(folder):
            if entry.startswith(f".{name}.") and entry.endswith(".tmp") and len(entry) == len(name) + 14:
                os.unlink(os.path.join(folder, entry))


def try_lock(path: str, shared: bool = False) -> int:
    """A descriptor that holds the lock until its last copy is closed. BlockingIOError if another holds it.

    An exclusive lock is on a folder, or on a file that is created if need be.
    """
    folder = not shared and os.path.isdir(path)
    if sys.platform == "win32":
        return patiently(lambda: win32.try_lock(os.path.join(path, FOLDER_LOCK) if folder else path, shared, folder))
    descriptor = os.open(path, os.O_RDONLY if shared or folder else os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def lock(path: str, timeout: float = 10, shared: bool = False) -> int:
    """As `try_lock`, waiting for the holder."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            return try_lock(path, shared)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise StateError(f"Another process has held {path} for {timeout:g} s. Try again.") from None
            time.sleep(0.002)


@contextmanager
def locked(path: str, timeout: float = 10) -> Iterator[None]:
    """Hold an exclusive lock. It also excludes other threads."""
    descriptor = lock(path, timeout)
    try:
        yield
    finally:
        os.close(descriptor)


def is_locked(path: str) -> bool:
    """The kernel drops a lock with its last holder, so this is right after a kill or a reboot too."""
    try:
        os.close(try_lock(path, shared=True))
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def read_at(descriptor: int, most: int, offset: int) -> bytes:
    if sys.platform == "win32":
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, most)
    return os.pread(descriptor, most, offset)


def write_at(descriptor: int, data: bytes, offset: int) -> int:
    if sys.platform == "win32":
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.write(descriptor, data)
    return os.pwrite(descriptor, data, offset)


def status_of(path: str | bytes, follow: bool = True) -> os.stat_result:
    """A status whose `st_ctime_ns` is the time of the last change, on Windows too."""
    if sys.platform == "win32":
        return win32.status_of(path, follow)
    return os.stat(path, follow_symlinks=follow)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def relative(path: str, root: str) -> str:
    """The name by which a project knows a file: with forward slashes. What is on another drive stays absolute."""
    if os.path.splitdrive(path)[0].lower() == os.path.splitdrive(root)[0].lower():
        path = os.path.relpath(path, root)
    return path.replace(os.sep, "/")


def scratch() -> BufferedRandom:
    """A nameless file, in memory where the system has those: tempfile is slow to import."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("firsthand"), "w+b")
    import tempfile

    return tempfile.TemporaryFile("w+b")


def speak_utf8() -> None:
    """On Windows, Python would give a pipe or a file the local code page, and turn each line break into two bytes."""
    if sys.platform == "win32":
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper) and not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def which(program: str, env: Mapping[str, str] | None = None) -> str | None:
    """Relative entries of PATH are skipped, as they would name a program in the project. shutil is slow to import."""
    names = [program]
    if sys.platform == "win32" and not program.lower().endswith(PROGRAM_ENDINGS):
        names = [program + ending for ending in PROGRAM_ENDINGS]
    folders = filter(os.path.isabs, os.get_exec_path(env))
    candidates = (os.path.join(folder, name) for folder in folders for name in names)
    return next((path for path in candidates if os.path.isfile(path) and os.access(path, os.X_OK)), None)
