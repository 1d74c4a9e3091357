"""Reading files that may be huge, unreadable, not files at all, or gone by the time they are opened."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha1
from operator import attrgetter

from firsthand.evidence.tree import disk

# A value is one byte for the kind, then the id that git gives those bytes, so it compares directly with a commit.
PLAIN, EXECUTABLE, LINK, UNREADABLE = b"f", b"x", b"l", b"u"
VALUE_SIZE = 21
# A hook waits while a file is read, about two seconds for this much.
LARGEST_READ = 1 << 30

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


@contextmanager
def opened(path: bytes, folder: disk.Opened | None = None, follow: bool = False) -> Iterator[Iterator[bytes]]:
    """The blocks of a regular file. A FIFO or device in its place has none, and is never waited for."""
    descriptor = disk.open_file(path, folder, follow)
    try:
        regular = stat.S_ISREG(os.fstat(descriptor).st_mode)
        yield iter(lambda: os.read(descriptor, 1 << 16) if regular else b"", b"")
    finally:
        os.close(descriptor)


def text_of(path: bytes, follow: bool = True) -> bytes:
    """A settings file's bytes. As for git, one that cannot be read is empty."""
    try:
        with opened(path, follow=follow) as blocks:
            return b"".join(blocks)
    except OSError:
        return b""


def value_of(name: bytes, status: os.stat_result, folder: disk.Opened | None = None) -> bytes | None:
    """None for what is gone, or is neither a file nor a link."""
    try:
        if stat.S_ISLNK(status.st_mode):
            target = disk.readlink(name, dir_fd=folder)
            return LINK + blob_id(len(target), [target])
        if not stat.S_ISREG(status.st_mode):
            return None
        kind = EXECUTABLE if status.st_mode & stat.S_IXUSR else PLAIN
        if status.st_size > LARGEST_READ:
            return kind + _status_id(status)
        with opened(name, folder) as blocks:
            return kind + blob_id(status.st_size, blocks)
    except OSError as error:
        if error.errno in DENIED:
            return UNREADABLE + _status_id(status)
        if error.errno in (*GONE, errno.EINVAL):
            return None
        raise
