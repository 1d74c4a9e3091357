"""One job on disk. Each record is written once, whole, and apart from the log.

spec.json     what was asked, without the environment
started.json  the command's process, written before it runs
stop.json     who first asked to stop it, and why; rewritten only to shorten the grace period
result.json   the outcome, written only by a process that observed it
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

from firsthand.files import is_locked, patiently, write_atomic

FORMAT_VERSION = 1
Record = dict[str, Any]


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

    def is_locked(self, name: str) -> bool:
        return is_locked(self.path(name))

    def is_supervised(self) -> bool:
        return self.is_locked("alive")

    def wake(self) -> None:
        if sys.platform == "win32":
            from firsthand.jobs.windows.signals import wake

            wake(self)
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
