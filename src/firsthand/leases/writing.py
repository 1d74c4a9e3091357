"""Writing several files all or not at all, also across a crash, without disturbing anything but their bytes."""

import json
import os
import stat
import sys
from contextlib import suppress
from typing import NamedTuple

from firsthand.errors import FirsthandError, StateError
from firsthand.files import remove_leftovers, write_atomic, write_in_project

FORMAT_VERSION = 1
JOURNAL = "journal"


class Rewrite(NamedTuple):
    path: str  # absolute, with links resolved
    old: bytes
    new: bytes


def write_all(state: str, rewrites: list[Rewrite]) -> None:
    """The caller holds the project's edit lock."""
    for rewrite in rewrites:
        if not os.access(rewrite.path, os.W_OK) or not os.stat(rewrite.path).st_mode & 0o222:
            raise FirsthandError(f"{rewrite.path} is read-only, and nothing was changed. Ask the user.")
    folder = os.path.join(state, JOURNAL)
    try:
        if len(rewrites) > 1 or not _can_replace(rewrites[0].path):
            _write_journal(folder, rewrites)
        for rewrite in rewrites:
            if _read(rewrite.path) != rewrite.old:
                raise FirsthandError(f"{rewrite.path} changed just now, and nothing was edited. Try again.")
            _write(rewrite.path, rewrite.new)
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, "batch.json"))
    except OSError as error:
        raise StateError(
            f"Cannot write {error.filename or 'a file'}: {error.strerror}. Nothing was changed."
        ) from error
    finally:
        recover(state)


def is_interrupted(state: str) -> bool:
    return os.path.exists(os.path.join(state, JOURNAL))


def recover(state: str) -> list[str]:
    """Take back a batch that did not finish, and return the files left alone because they have changed since."""
    folder, kept = os.path.join(state, JOURNAL), []
    batch = _read(os.path.join(folder, "batch.json"))
    journal = json.loads(batch or "{}")
    if journal.get("version", 0) > FORMAT_VERSION:
        raise StateError(f"{folder} holds an unfinished edit by a newer firsthand. Upgrade this one.")
    for index, name in enumerate(journal.get("paths", ())):
        path = os.path.normpath(os.path.join(state, name))
        old, new, now = (
            _read(os.path.join(folder, f"{index}.old")),
            _read(os.path.join(folder, f"{index}.new")),
            _read(path),
        )
        remove_leftovers(path)
        if old is None or new is None or now == old:
            continue
        if now == new or (now is not None and not _can_replace(path) and _is_torn(now, old, new)):
            _write(path, old)
        else:
            kept.append(path)
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(folder, "batch.json"))
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    return kept


def _write_journal(folder: str, rewrites: list[Rewrite]) -> None:
    os.makedirs(folder, 0o700, exist_ok=True)
    for index, rewrite in enumerate(rewrites):
        write_atomic(os.path.join(folder, f"{index}.old"), rewrite.old, mode=0o600)
        write_atomic(os.path.join(folder, f"{index}.new"), rewrite.new, mode=0o600)
    # Relative, so that a copy of the project recovers its own files.
    paths = [os.path.relpath(rewrite.path, os.path.dirname(folder)) for rewrite in rewrites]
    write_atomic(
        os.path.join(folder, "batch.json"), json.dumps({"version": FORMAT_VERSION, "paths": paths}).encode(), mode=0o600
    )


def _can_replace(path: str) -> bool:
    """A new file in its place is atomic, but would lose other hard links, another owner and extended attributes."""
    if sys.platform == "win32" or not hasattr(os, "listxattr"):
        return False  # On Windows and macOS, Python sees neither a file's access list nor its attributes.
    status, folder = os.stat(path), os.path.dirname(path)
    attributes = []
    with suppress(OSError):
        attributes = [name for name in os.listxattr(path) if name != "security.selinux"]
    ours = (status.st_uid, status.st_gid, status.st_gid) == (os.geteuid(), os.getegid(), os.stat(folder).st_gid)
    special = status.st_mode & (stat.S_ISUID | stat.S_ISGID)
    return status.st_nlink == 1 and ours and not attributes and not special and os.access(folder, os.W_OK)


def _write(path: str, data: bytes) -> None:
    if _can_replace(path):
        write_in_project(path, data)
        return
    mode = stat.S_IMODE(os.stat(path).st_mode)
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
        if stat.S_IMODE(os.fstat(file.fileno()).st_mode) != mode:
            os.fchmod(file.fileno(), mode)  # Writing clears the setuid bit.


def _is_torn(now: bytes, old: bytes, new: bytes) -> bool:
    """Whether it is the start of the new contents, over what is left of the old."""
    written = next(
        (index for index, pair in enumerate(zip(now, new, strict=False)) if pair[0] != pair[1]), min(len(now), len(new))
    )
    return now == new[:written] + old[written:]


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, IsADirectoryError):
        return None
