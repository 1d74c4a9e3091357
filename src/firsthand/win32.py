"""The calls into Windows that Python lacks, and the file services built on them. Imported only there."""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"  # Elsewhere mypy stops here.

import ctypes
import errno
import msvcrt
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from typing import Any

GENERIC_READ, GENERIC_WRITE, APPEND_DATA, SYNCHRONIZE = 0x8000_0000, 0x4000_0000, 0x4, 0x10_0000
READ_ATTRIBUTES = 0x80
SHARE_READ, SHARE_WRITE, SHARE_DELETE = 1, 2, 4
SHARE_ALL = SHARE_READ | SHARE_WRITE | SHARE_DELETE
OPEN_EXISTING, OPEN_ALWAYS = 3, 4
NO_FOLLOW, FOLDERS_TOO, DELETE_ON_CLOSE = 0x20_0000, 0x200_0000, 0x400_0000
SHARING_VIOLATION = 32
_EPOCH = 116_444_736_000_000_000  # 1970, in Windows' steps of 100 ns

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)


def function(name: str, result: Any, *parameters: Any) -> Any:
    """A function of kernel32 that raises OSError where it reports failure."""

    def checked(value: int | None, *_: object) -> int:
        if not value or value == HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return value

    found: Any = _kernel[name]
    found.restype, found.argtypes, found.errcheck = result, parameters, checked
    return found


close = function("CloseHandle", BOOL, HANDLE)
_create = function("CreateFileW", HANDLE, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE)
_information = function("GetFileInformationByHandleEx", BOOL, HANDLE, ctypes.c_int, LPVOID, DWORD)
_control = function("DeviceIoControl", BOOL, HANDLE, DWORD, LPVOID, DWORD, LPVOID, DWORD, LPVOID, LPVOID)


@contextmanager
def closing(handle: int) -> Iterator[int]:
    try:
        yield handle
    finally:
        close(handle)


def open_file(path: str, access: int, share: int, how: int = OPEN_EXISTING, flags: int = 0) -> int:
    """A handle, not a descriptor."""
    try:
        return int(_create(path, access, share, None, how, flags, None))
    except OSError as error:
        if error.winerror == SHARING_VIOLATION:
            raise BlockingIOError(errno.EAGAIN, error.strerror, path) from None
        error.filename = path
        raise


def try_lock(path: str, shared: bool, transient: bool = False) -> int:
    """The lock is an open file that admits no other writer.

    Unlike a lock on a range of bytes, it goes with the handle to another process, and lasts until the last copy closes.
    """
    access, how = (GENERIC_READ, OPEN_EXISTING) if shared else (GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS)
    flags = NO_FOLLOW | DELETE_ON_CLOSE if transient else NO_FOLLOW
    handle = open_file(path, access, SHARE_READ | SHARE_DELETE, how, flags)
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def status_of(path: str | bytes, follow: bool) -> os.stat_result:
    """Python gives the time of creation as `st_ctime_ns`. Here it is the time of the last change, as elsewhere."""
    status, times = os.stat(path, follow_symlinks=follow), (ctypes.c_int64 * 5)()
    try:
        flags = FOLDERS_TOO if follow else FOLDERS_TOO | NO_FOLLOW
        with closing(open_file(os.fsdecode(path), READ_ATTRIBUTES, SHARE_ALL, flags=flags)) as handle:
            _information(handle, 0, times, ctypes.sizeof(times))
    except OSError:
        pass
    # FAT keeps no such time. One that is never the same twice, and is in the future, lets nothing pass as unchanged.
    changed = (times[3] - _EPOCH) * 100 if times[3] else (1 << 62) + int.from_bytes(os.urandom(7))
    mode = status.st_mode
    if status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        mode = stat.S_IFLNK | stat.S_IMODE(mode)  # A junction is a link, though Python calls it a folder.
    return os.stat_result((mode, *status[1:]), {"st_mtime_ns": status.st_mtime_ns, "st_ctime_ns": changed})


def punch(descriptor: int, start: int, length: int) -> bool:
    """Free the disk under a stretch of the file, where its file system can."""
    set_sparse, set_zero_data = 0x900C4, 0x980C8
    handle, stretch = msvcrt.get_osfhandle(descriptor), (ctypes.c_int64 * 2)(start, start + length)
    try:
        _control(handle, set_sparse, None, 0, None, 0, ctypes.byref(DWORD()), None)
        _control(handle, set_zero_data, stretch, ctypes.sizeof(stretch), None, 0, ctypes.byref(DWORD()), None)
    except OSError:
        return False
    return True
