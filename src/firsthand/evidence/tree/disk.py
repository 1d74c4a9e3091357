"""What a fingerprint asks of the disk, in one form for POSIX and Windows. Paths are bytes, with forward slashes."""

import errno
import os
import stat
import sys

from firsthand.files import NO_FOLLOW, READ, status_of

if sys.platform == "win32":
    # Windows opens no name relative to a folder's descriptor, so the folder's path stands in for one.
    Opened = bytes

    def open_folder(where: bytes) -> tuple[Opened, os.stat_result]:
        status = status_of(where[:-1] if os.path.splitdrive(where)[1] != b"/" else where, follow=False)
        if not stat.S_ISDIR(status.st_mode):
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
        return where, status

    def close_folder(folder: Opened) -> None:
        """Nothing was opened."""

    def lstat(name: bytes, *, dir_fd: Opened | None = None) -> os.stat_result:
        return status_of((dir_fd or b"") + name, follow=False)

    def readlink(name: bytes, *, dir_fd: Opened | None = None) -> bytes:
        return slashed(os.readlink((dir_fd or b"") + name))

    def open_file(name: bytes, folder: Opened | None, follow: bool) -> int:
        return os.open((folder or b"") + name, READ)

    def is_link(entry: "os.DirEntry[bytes]") -> bool:
        junction = entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
        return junction or entry.is_symlink()

else:
    Opened = int
    close_folder, lstat, readlink, is_link = os.close, os.lstat, os.readlink, os.DirEntry.is_symlink

    def open_folder(where: bytes) -> tuple[Opened, os.stat_result]:
        descriptor = os.open(where[:-1] or b"/", os.O_RDONLY | os.O_DIRECTORY | NO_FOLLOW)
        try:
            return descriptor, os.fstat(descriptor)
        except OSError:
            os.close(descriptor)
            raise

    def open_file(name: bytes, folder: Opened | None, follow: bool) -> int:
        return os.open(name, READ | (0 if follow else NO_FOLLOW), dir_fd=folder)


def slashed(path: bytes) -> bytes:
    return path.replace(os.sep.encode(), b"/")


def as_folder(path: bytes) -> bytes:
    return slashed(os.path.join(path, b""))
