"""Replacing a file without ever leaving half of it, and taking turns with other processes."""

import fcntl
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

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
