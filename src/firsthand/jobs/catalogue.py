"""Finding jobs without opening them all: by project and name, by key, and those that ended unseen."""

import json
import os
import zlib
from collections.abc import Container, Iterator
from contextlib import suppress

from firsthand.files import patiently, write_atomic

# The index has a line for each job, oldest first: id, project and name, with tabs between. JSON escapes tabs in them.
INDEX = "index"


def enter(root: str, job_id: str, project: str, name: str) -> None:
    """The caller holds the queue's lock."""
    with open(os.open(os.path.join(root, INDEX), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as index:
        index.write(f"\n{job_id}\t{json.dumps(project)}\t{json.dumps(name)}\t".encode())


def newest_first(root: str, project: str | None, name: str | None) -> Iterator[str]:
    data = _index(root)
    wanted = [json.dumps(value).encode() if value is not None else None for value in (project, name)]
    needle = b"\t".join(filter(None, wanted)) or b"\t"
    end = len(data)
    while (found := data.rfind(needle, 0, end)) >= 0:
        start = data.rfind(b"\n", 0, found) + 1
        job_id, *fields = data[start:end].partition(b"\n")[0].split(b"\t")
        if len(fields) > 2 and all(want in (None, field) for want, field in zip(wanted, fields, strict=False)):
            yield job_id.decode(errors="replace")
        end = start


def keep_only(root: str, ids: Container[str]) -> None:
    """The caller holds the queue's lock."""
    lines = [line for line in _index(root).split(b"\n") if line.partition(b"\t")[0].decode(errors="replace") in ids]
    write_atomic(os.path.join(root, INDEX), b"".join(b"\n" + line for line in lines), mode=0o600)


def key_path(root: str, project: str, key: str) -> str:
    from hashlib import sha256

    return os.path.join(root, "keys", sha256(json.dumps([project, key]).encode()).hexdigest())


def mark_unseen(root: str, project: str, job_id: str) -> None:
    folder = _unseen_folder(root, project)
    os.makedirs(folder, 0o700, exist_ok=True)
    os.close(os.open(os.path.join(folder, job_id), os.O_WRONLY | os.O_CREAT, 0o600))


def mark_seen(root: str, project: str, job_id: str) -> bool:
    """True for exactly one caller."""
    try:
        os.unlink(os.path.join(_unseen_folder(root, project), job_id))
    except OSError:
        return False
    return True


def unseen(root: str, project: str) -> list[str]:
    """Every hook asks this, so it is one system call. Projects whose names hash alike share the answer."""
    with suppress(OSError):
        return sorted(filter(str.isdecimal, os.listdir(_unseen_folder(root, project))), key=int)
    return []


def _unseen_folder(root: str, project: str) -> str:
    return os.path.join(root, "unseen", f"{zlib.crc32(os.fsencode(project)):08x}")


def _index(root: str) -> bytes:
    try:
        with patiently(lambda: open(os.path.join(root, INDEX), "rb")) as index:
            return index.read()
    except FileNotFoundError:
        return b""
