"""One job on disk. Each record is written once, whole, and apart from the log.

spec.json     what was asked, without the environment
started.json  the command's process, written before it runs
stop.json     who first asked to stop it, and why; rewritten only to shorten the grace period
result.json   the outcome, written only by a process that observed it
*.reserve     room for those two on a full disk; result.reserve is locked while the outcome cannot be written even so
alive         locked for as long as someone supervises the job
control       a FIFO that wakes the supervisor
done          a FIFO that the supervisor holds open until there is a result
log           stdout and stderr; the command inherits a lock on it

On Windows two named objects stand in for the FIFOs, and `turn` is locked in place of the folder.
"""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from firsthand.errors import StateError
from firsthand.files import is_locked, patiently, write_atomic

FORMAT_VERSION = 1
RESERVE_BYTES = 4096
RESERVED = ("stop", "result")
Record = dict[str, Any]
Device = int | str  # a GPU's index, or a MIG device's UUID


class Folder:
    lockable = True  # False on a file system that several machines share

    def __init__(self, root: str, job_id: str) -> None:
        self.root, self.id = root, job_id
        self.base = os.path.join(root, "records", job_id)

    def path(self, name: str) -> str:
        return os.path.join(self.base, name)

    def read(self, name: str) -> Record | None:
        return read_record(self.path(f"{name}.json"))

    def write(self, name: str, record: Record, durable: bool = True) -> None:
        write_record(self.path(f"{name}.json"), record, durable)

    def reserve(self) -> None:
        for name in RESERVED:
            with open(os.open(self.path(f"{name}.reserve"), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.write(b" " * RESERVE_BYTES)

    def write_reserved(self, name: str, record: Record) -> None:
        """As `write`. If that fails the reserve is written over, which takes no new block on most file systems."""
        try:
            self.write(name, record)
        except StateError as error:
            try:
                with open(self.path(f"{name}.reserve"), "r+b") as file:
                    file.write(json.dumps(record).encode().ljust(RESERVE_BYTES))
                os.replace(self.path(f"{name}.reserve"), self.path(f"{name}.json"))
            except OSError:
                raise error from None

    def drop_reserves(self) -> None:
        for name in RESERVED:
            with suppress(OSError):
                os.unlink(self.path(f"{name}.reserve"))

    def is_locked(self, name: str) -> bool:
        return is_locked(self.path(name))

    def is_supervised(self) -> bool:
        return self.is_locked("alive")

    def wake(self) -> None:
        if sys.platform == "win32":
            from firsthand.jobs.windows.signals import wake

            wake(self.base)
            return
        # Opened for reading too, so that a supervisor that exits just now cannot break the pipe.
        with suppress(OSError), open(os.open(self.path("control"), os.O_RDWR | os.O_NONBLOCK), "wb", 0) as fifo:
            fifo.write(b".")


def read_record(path: str) -> Record | None:
    """None if it is missing, or was cut short by a power loss."""
    try:
        with patiently(lambda: open(path, "rb")) as file:
            record = json.loads(file.read())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    return record if isinstance(record, dict) else None


def write_record(path: str, record: Record, durable: bool = False) -> None:
    write_atomic(path, json.dumps(record).encode(), mode=0o600, durable=durable)
