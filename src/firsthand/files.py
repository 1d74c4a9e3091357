"""Small services of the file system: atomic writes, locks, nameless files and finding programs."""

import fcntl
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedRandom

from firsthand.errors import StateError


def write_atomic(path: str, data: bytes, mode: int = 0o666, durable: bool = True) -> None:
    """Replace the file that `path` names or links to. An existing file keeps its mode; a new one gets `mode`."""
    path = os.path.realpath(path)
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except OSError as error:
        with suppress(OSError):
            os.unlink(temporary)
        raise StateError(f"Cannot write {path}: {error.strerror}. It is unchanged; fix that and try again.") from error


def remove_leftovers(path: str) -> None:
    """Remove what a `write_atomic` of this file left beside it when it was killed."""
    folder, name = os.path.split(path)
    with suppress(OSError):
        for entry in os.listdir(folder):
            if entry.startswith(f".{name}.") and entry.endswith(".tmp") and len(entry) == len(name) + 14:
                os.unlink(os.path.join(folder, entry))


@contextmanager
def locked(path: str, timeout: float = 10) -> Iterator[None]:
    """Hold an exclusive lock on a folder, or on a file that is created if need be. It also excludes other threads."""
    descriptor = os.open(path, os.O_RDONLY if os.path.isdir(path) else os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + timeout
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise StateError(f"Another process has held {path} for {timeout:g} s. Try again.") from None
                time.sleep(0.002)
        yield
    finally:
        os.close(descriptor)


def scratch() -> BufferedRandom:
    """A nameless file, in memory where the system has those: tempfile is slow to import."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("firsthand"), "w+b")
    import tempfile

    return tempfile.TemporaryFile("w+b")


def which(program: str) -> str | None:
    """Relative entries of PATH are skipped, as they would name a program in the project. shutil is slow to import."""
    candidates = (os.path.join(folder, program) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next((path for path in candidates if os.path.isfile(path) and os.access(path, os.X_OK)), None)
