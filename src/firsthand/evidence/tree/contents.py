"""Reading files that may be huge, unreadable, not files at all, or gone by the time they are opened."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha1
from operator import attrgetter

from firsthand.evidence.tree import disk

# A value is one byte for the kind, then the id that git gives those bytes, so it compares directly with a commit.
PLAIN, EXECUTABLE, LINK, UNREADABLE = b"f", b"x", b"l", b"u"
VALUE_SIZE = 21
# A hook waits while files are read, at about 2.5 s a GB. Those that are not read count by their status.
LARGEST_READ = 50 << 20
SMALL = 64 << 10  # always read
MOST_READ = 128 << 20  # of the others, for one snapshot

GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENXIO)
DENIED = (errno.EACCES, errno.EPERM, errno.ENAMETOOLONG)

# No program can set ctime, so a write shows here even if the size and mtime are put back.
identity = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino", "st_mode")


def blob_id(size: int, blocks: Iterable[bytes]) -> bytes:
    digest = sha1(b"blob %d\0" % size, usedforsecurity=False)
    for block in blocks:
        digest.update(block)
    return digest.digest()


def _status_id(status: os.stat_result) -> bytes:
    """Stands in for bytes that are not read. No blob has this id, as the size is false."""
    return blob_id(0, [repr(identity(status)).encode()])


def is_unread(value: bytes, status: os.stat_result) -> bool:
    """Whether the value stands in for the bytes of a file that still has this status."""
    return status.st_size > SMALL and value[1:] == _status_id(status)


class Allowance:
    """Which files one snapshot reads."""

    def __init__(self, is_covered: Callable[[str], bool]) -> None:
        self._is_covered, self._left = is_covered, MOST_READ

    def admits(self, path: bytes, size: int) -> bool:
        if size <= SMALL:
            return True
        if size > min(LARGEST_READ, self._left) or not self._is_covered(os.fsdecode(path)):
            return False
        self._left -= size
        return True


@contextmanager
def opened(path: bytes, folder: disk.Opened | None = None, follow: bool = False) -> Iterator[Iterator[bytes]]:
    """The blocks of a regular file. A FIFO or device in its place has none, and is never waited for."""
    descriptor = disk.open_file(path, folder, follow)
    try:
        regular = stat.S_ISREG(os.fstat(descriptor).st_mode)
        yield iter(lambda: os.read(descriptor, 1 << 16) if regular else b"", b"")
    finally:
        os.close(descriptor)


def _read_id(name: bytes, size: int, folder: disk.Opened | None) -> bytes:
    """A first snapshot spends its time here. A file that outgrows `size` shows as changed in the next one."""
    digest = sha1(b"blob %d\0" % size, usedforsecurity=False)
    descriptor = disk.open_file(name, folder, False)
    try:
        while size > 0 and (block := os.read(descriptor, min(size, 1 << 16))):
            digest.update(block)
            size -= len(block)
    finally:
        os.close(descriptor)
    return digest.digest()


def value_of(name: bytes, status: os.stat_result, folder: disk.Opened | None = None, read: bool = True) -> bytes | None:
    """None for what is gone, or is neither a file nor a link."""
    try:
        if stat.S_ISLNK(status.st_mode):
            target = disk.readlink(name, dir_fd=folder)
            return LINK + blob_id(len(target), [target])
        if not stat.S_ISREG(status.st_mode):
            return None
        kind = EXECUTABLE if status.st_mode & stat.S_IXUSR else PLAIN
        if not read or status.st_size > LARGEST_READ:
            return kind + _status_id(status)
        return kind + _read_id(name, status.st_size, folder)
    except OSError as error:
        if error.errno in DENIED:
            return UNREADABLE + _status_id(status)
        if error.errno in (*GONE, errno.EINVAL, errno.EISDIR, errno.EAGAIN):
            return None
        raise
