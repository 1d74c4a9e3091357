"""Which lines each agent has seen, the file contents that they are lines of, and how to undo edits."""

import time
from typing import NamedTuple

from firsthand.store.ledger import Ledger
from firsthand.store.records import event, memory, stored_as

Span = tuple[int, int]  # a first and a last line


class Run(NamedTuple):
    """`size` lines that the agent knows by the numbers from `label`, and that are now at the numbers from `line`."""

    label: int
    line: int
    size: int
    anchored: bool


class Gone(NamedTuple):
    """Lines that it knew by the numbers from `label`, and that have changed or can no longer be told from others."""

    label: int
    letters: str  # two for each line
    near: int  # about where they were, in today's numbers
    anchored: bool


# A version of a file by its digest, and some of its lines.
Lines = tuple[str, list[Span]]


@stored_as("object")
class StoredLease(NamedTuple):
    """What one agent knows of one file. All line numbers but labels are those of the snapshot `digest`."""

    digest: str
    runs: list[Run]
    gone: list[Gone]
    changed: list[Span]  # other people's new lines, which it has yet to see
    seams: list[int]  # the lines after which other people removed some
    former: list[Lines]  # what it had seen before such changes, newest first


@memory("undo:", "value")
class UndoSteps(NamedTuple):
    """The digests before and after each edit by the `edit` tool, oldest first. Its subject is the path."""

    steps: tuple[tuple[str, str], ...] = ()


@memory("snapshot-bytes", "value")
class SnapshotBytes(NamedTuple):
    """The size of all kept file contents."""

    total: int = 0


@event("read")
class FilesRead(NamedTuple):
    """The lines that a call showed, in the first few of its files."""

    files: dict[str, Lines]
    count: int  # type: ignore[assignment]


@event("edited")
class FilesEdited(NamedTuple):
    """With the lines that had been seen before the edit."""

    files: dict[str, Lines]


@event("typed-1")
class LinesTyped(NamedTuple):
    """For each file, checksums of the lines that a command spelled out."""

    files: dict[str, list[int]]


@event("unseen-edit")
class UnseenEdit(NamedTuple):
    """A call was about to change lines that the agent had not seen."""

    path: str
    lines: list[Span]


@event("undone")
class EditUndone(NamedTuple):
    files: tuple[str, ...]


@event("recovered")
class BatchRecovered(NamedTuple):
    """A batch of edits that a crash cut short was taken back."""

    left_alone: list[str]  # the files that somebody had changed since


def load(ledger: Ledger, session: str, agent: str, path: str) -> StoredLease | None:
    sql = "SELECT data FROM leases WHERE session = ? AND agent = ? AND path = ?"
    return ledger.first(StoredLease, sql, session, agent, path)


def save(ledger: Ledger, session: str, agent: str, path: str, lease: StoredLease) -> None:
    ledger.put("leases", lease, session=session, agent=agent, path=path)


def holders(ledger: Ledger, path: str) -> list[tuple[str, str]]:
    """The session and subagent of each lease on the file."""
    return ledger.query("SELECT session, agent FROM leases WHERE path = ?", path)


def latest_edit(ledger: Ledger, session: str) -> FilesEdited | None:
    """The main agent's, if it is among the last few events."""
    sql = (
        "SELECT data FROM events WHERE id > (SELECT max(id) - 20 FROM events) "
        "AND kind = 'edited' AND session = ? AND agent = '' ORDER BY id DESC LIMIT 1"
    )
    return ledger.first(FilesEdited, sql, session)


def use_snapshot(ledger: Ledger, digest: str, size: int) -> bool:
    """Return whether it is new."""
    known = ledger.query("SELECT 1 FROM snapshots WHERE digest = ?", digest)
    ledger.query("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)", digest, size, time.time())
    return not known


def snapshots(ledger: Ledger) -> list[tuple[str, int]]:
    """Each digest with its size, the least recently used first."""
    return ledger.query("SELECT digest, size FROM snapshots ORDER BY used")


def drop_snapshot(ledger: Ledger, digest: str) -> None:
    ledger.query("DELETE FROM snapshots WHERE digest = ?", digest)
