"""Jobs on targets whose end a project has not been told of.

Each is one small file, `NAME@7.pending` until someone learns how the job ended, then `NAME@7.ended` with that status.
Whoever removes the file has the news, so it is told once.
"""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress

from firsthand.jobs.folder import Record, read_record, write_record

FORMAT_VERSION = 1
PENDING, ENDED = ".pending", ".ended"


def expect(root: str, project: str, job_id: str) -> None:
    folder = _folder(root, project)
    os.makedirs(root, 0o700, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)
    write_record(_stem(folder, job_id) + PENDING, {"version": FORMAT_VERSION, "id": job_id, "project": project})


def forget(root: str, project: str, job_id: str) -> None:
    for ending in (PENDING, ENDED):  # In this order, as the one is renamed to the other.
        with suppress(OSError):
            os.unlink(_stem(_folder(root, project), job_id) + ending)


def of_project(root: str, project: str) -> list[str]:
    """Every hook asks this, so it is one system call."""
    return _paths(_folder(root, project))


def pending(root: str) -> Iterator[tuple[str, Record]]:
    """Each file and its record, of all projects."""
    for folder in _paths(root):
        for path in _paths(folder):
            if path.endswith(PENDING) and (record := _read(path)):
                yield path, record


def settle(path: str, record: Record, status: Record) -> None:
    """In place, so that a notice which was forgotten meanwhile does not come back."""
    with suppress(FileNotFoundError):
        with open(path, "r+b") as file:
            file.write(json.dumps({**record, "status": status}).encode())
            file.truncate()
        os.replace(path, path.removesuffix(PENDING) + ENDED)


def take_ended(paths: list[str], project: str) -> Iterator[Record]:
    for path in paths:
        if path.endswith(ENDED) and (record := _read(path)) and record["project"] == project:
            try:
                os.unlink(path)
            except FileNotFoundError:
                continue
            yield record["status"]


def _read(path: str) -> Record | None:
    record = read_record(path)
    return record if record and record["version"] <= FORMAT_VERSION else None


def _paths(folder: str) -> list[str]:
    with suppress(OSError):
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    return []


def _folder(root: str, project: str) -> str:
    return os.path.join(root, f"{zlib.crc32(os.fsencode(project)):08x}")


def _stem(folder: str, job_id: str) -> str:
    return os.path.join(folder, job_id.replace(":", "@"))  # Windows allows no colon in a name.
