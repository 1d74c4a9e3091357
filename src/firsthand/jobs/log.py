"""A job's log as one stream of bytes, of which the head and the latest tail are kept.

The job appends straight to the file. To cap it, the middle is punched out, which moves no byte. Where the file system
cannot do that, the tail is copied to `log.tail` and the file is cut back to its head. Offsets are those of the stream,
so a cursor outlives either.
"""

import os
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from firsthand.errors import StateError
from firsthand.files import lock, patiently, read_at, try_lock, write_at
from firsthand.jobs.folder import Folder

if sys.platform != "win32":
    import fcntl

BLOCK = 4096
CHUNK = 1 << 18
TURN_SECONDS = 120
F_PUNCHHOLE = 99  # macOS
# A sparse file still has a largest size: 16 TiB on ext4.
MAX_APPARENT = 1 << 40
GAP_MARK = b"\n[firsthand: the middle of this log was dropped to keep it under its cap]\n"
SEAM_MARK = b"\n[firsthand: a little output may be missing here]\n"


class Gap(NamedTuple):
    head: int = 0  # the stream is kept up to here
    resume: int = 0  # and again from here
    saved: int = 0  # this much of which is in log.tail
    shift: int = 0  # a later offset in the stream, less this, is its offset in the file


class Log:
    def __init__(self, job: Folder, descriptor: int) -> None:
        self._job, self._descriptor = job, descriptor
        self.gap = Gap(**(job.read("gap") or {}))
        if os.fstat(descriptor).st_size + self.gap.shift < self.gap.resume + self.gap.saved:
            self.gap = Gap()  # The job truncated its own output, as `> /dev/stdout` does.

    @property
    def size(self) -> int:
        return os.fstat(self._descriptor).st_size + self.gap.shift

    def read(self, start: int, most: int) -> bytes:
        """Kept bytes from `start`, up to the gap or the end."""
        gap = self.gap
        if start < gap.head:
            return read_at(self._descriptor, min(most, gap.head - start), start)
        data = b""
        if start < gap.resume + gap.saved:
            with open(self._job.path("log.tail"), "rb") as saved:
                data = read_at(saved.fileno(), most, start - gap.resume)
        return data + read_at(self._descriptor, most - len(data), max(0, start + len(data) - gap.shift))

    def cap(self, limit: int, writing: bool) -> None:
        size, gap = self.size, self.gap
        if size - (gap.resume - gap.head) <= limit:
            return
        head, resume = gap.head or limit // 4 // BLOCK * BLOCK, (size - limit // 2) // BLOCK * BLOCK
        start = max(gap.resume, head + BLOCK)
        if not gap.saved and size < MAX_APPARENT and punch(self._descriptor, start, resume - start):
            write_at(self._descriptor, GAP_MARK, head)
            self._set(Gap(head, resume))
        else:
            self._cut(head, resume, writing)

    def _cut(self, head: int, resume: int, writing: bool) -> None:
        """What the job writes between the last read and the cut is lost, so that place is marked."""
        position, copy = resume, self._job.path("log.tail.new")
        with open(os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            # The second pass fetches what came during the first. Neither can chase a fast writer for ever.
            for _ in range(2):
                end = min(self.size, position + self.size - resume)
                while position < end and (data := self.read(position, min(CHUNK, end - position))):
                    position += file.write(data)
            # A job that ended meanwhile must not lose its last lines, so they are read just before the cut.
            start = max(position, self.size - CHUNK)
            latest = self.read(start, 2 * CHUNK)
            os.ftruncate(self._descriptor, head + len(GAP_MARK))
            if start > position:
                position += file.write(SEAM_MARK)
            position += file.write(latest)
            if writing:
                position += file.write(SEAM_MARK)
        write_at(self._descriptor, GAP_MARK, head)
        os.replace(copy, self._job.path("log.tail"))
        self._set(Gap(head, resume, position - resume, position - head - len(GAP_MARK)))

    def _set(self, gap: Gap) -> None:
        self._job.write("gap", gap._asdict(), durable=False)
        self.gap = gap


@contextmanager
def open_log(job: Folder, to_cap: bool = False) -> Iterator[Log]:
    """Readers and the capper take turns on the job's folder. The capper never waits: it raises BlockingIOError."""
    if sys.platform == "win32":
        turn = try_lock(job.path("turn")) if to_cap else lock(job.path("turn"), TURN_SECONDS, shared=True)
    else:
        turn = os.open(job.base, os.O_RDONLY)
    try:
        if sys.platform != "win32" and job.lockable:
            fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB if to_cap else fcntl.LOCK_SH)
        with patiently(lambda: open(job.path("log"), "r+b" if to_cap else "rb", buffering=0)) as file:
            yield Log(job, file.fileno())
    finally:
        os.close(turn)


def cap_log(job: Folder, limit: int, writing: bool = True) -> None:
    """Best effort: whatever goes wrong here must not end the supervision."""
    with suppress(OSError, StateError), open_log(job, to_cap=True) as log:
        log.cap(limit, writing)


def punch(descriptor: int, start: int, length: int) -> bool:
    if sys.platform == "win32":
        from firsthand import win32

        return win32.punch(descriptor, start, length)
    if sys.platform == "darwin":
        with suppress(OSError):
            fcntl.fcntl(descriptor, F_PUNCHHOLE, struct.pack("IIqq", 0, 0, start, length))
            return True
        return False
    import ctypes

    keep_size_and_punch_hole = 3
    libc = ctypes.CDLL(None)
    call = getattr(libc, "fallocate64", None) or getattr(libc, "fallocate", None)
    if call is None:
        return False
    return bool(call(descriptor, keep_size_and_punch_hole, ctypes.c_int64(start), ctypes.c_int64(length)) == 0)
