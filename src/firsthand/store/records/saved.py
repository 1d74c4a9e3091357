"""The versions of uncommitted files that were seen. Their contents are in `store.contents`."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from firsthand.store.ledger import Column, Ledger
from firsthand.store.records import memory

USER = "user"  # the author of whatever no agent was seen to write


@memory("saved")
class SavedState(NamedTuple):
    """The files that the current versions describe. Without a snapshot, all must be compared with HEAD again."""

    snapshot: str = ""
    head: str | None = None
    added: int = 0  # bytes, since the store was trimmed
    trimmed_at: float = 0


class Version(NamedTuple):
    """A row of the table `saved`."""

    path: str
    value: bytes  # as the fingerprint has it; empty while a committed file is deleted
    committed: bytes  # the same for the file in HEAD
    at: float  # when it was first seen
    digest: str = ""  # empty without a copy
    size: int = 0
    mode: int = 0
    author: str = USER  # or a session
    earlier: tuple[str, ...] = ()  # the authors of the uncommitted versions that it was made from
    is_return: bool = False  # these contents were moved here or brought back, so the author is known
    ended: float = 0  # when it was seen to be replaced or committed; 0 while it is current
    ended_by: str = ""  # the session whose call replaced it
    call: int = 0  # the number of the call that deleted or discarded it
    id: int = 0


_COLUMNS = ", ".join(Version._fields)


def put(ledger: Ledger, version: Version) -> None:
    """Add it, or replace the row with its id."""
    row = (os.fsencode(version.path), *version[1:8], "\n".join(version.earlier), *version[9:])
    marks = "?, " * (len(row) - 1)
    ledger.query(f"INSERT OR REPLACE INTO saved ({_COLUMNS}) VALUES ({marks} nullif(?, 0))", *row)


def delete(ledger: Ledger, versions: Iterable[Version]) -> None:
    for version in versions:
        ledger.query("DELETE FROM saved WHERE id = ?", version.id)


def everything(ledger: Ledger) -> list[Version]:
    return _select(ledger, "1")


def current(ledger: Ledger) -> dict[str, Version]:
    return {version.path: version for version in _select(ledger, "ended = 0")}


def current_or_taken(ledger: Ledger) -> list[Version]:
    """Of those with a copy."""
    return _select(ledger, "digest != '' AND (ended = 0 OR call != 0)")


def with_digest(ledger: Ledger, digest: str) -> list[Version]:
    return _select(ledger, "digest = ?", digest)


def current_modes(ledger: Ledger) -> list[tuple[bytes, int]]:
    return ledger.query("SELECT path, mode FROM saved WHERE ended = 0 AND digest != ''")


def set_mode(ledger: Ledger, path: bytes, mode: int) -> None:
    ledger.query("UPDATE saved SET mode = ? WHERE path = ? AND ended = 0", mode, path)


def current_size(ledger: Ledger) -> tuple[int, int]:
    """How many current versions have a copy, and their bytes."""
    files, size = ledger.query("SELECT count(*), total(size) FROM saved WHERE ended = 0 AND digest != ''")[0]
    return files, int(size)


def current_of(ledger: Ledger, path: str) -> Version | None:
    return next(iter(_select(ledger, "path = ? AND ended = 0", os.fsencode(path))), None)


def of_path(ledger: Ledger, path: str) -> list[Version]:
    return _select(ledger, "path = ?", os.fsencode(path))


def with_value(ledger: Ledger, path: str, value: bytes) -> Version | None:
    return next(iter(_select(ledger, "path = ? AND value = ?", os.fsencode(path), value)), None)


def begun_since(ledger: Ledger, since: float) -> list[Version]:
    return _select(ledger, "at >= ? AND (ended = 0 OR ended >= ?)", since, since)


def ended_since(ledger: Ledger, since: float) -> list[Version]:
    """Of those that were current at that time."""
    return _select(ledger, "ended >= ? AND at < ?", since, since)


def _select(ledger: Ledger, condition: str, *values: Column) -> list[Version]:
    """Newest first."""
    rows = ledger.query(f"SELECT {_COLUMNS} FROM saved WHERE {condition} ORDER BY +id DESC", *values)
    return [Version._make((os.fsdecode(row[0]), *row[1:8], tuple(row[8].splitlines()), *row[9:])) for row in rows]
