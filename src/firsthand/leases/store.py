"""Where leases and the snapshots behind them are kept.

Every hook in the project waits for a transaction, so none here holds more than a few rows' work. Files are read,
hashed, aligned and written outside.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from firsthand.errors import StateError
from firsthand.files import write_atomic
from firsthand.leases.alignment import Block, align_texts
from firsthand.leases.lease import Lease
from firsthand.leases.spans import Span
from firsthand.leases.text import Text
from firsthand.store.ledger import Ledger
from firsthand.store.records import leases as records

T = TypeVar("T")

BUDGET_BYTES = 128 << 20
LOW_WATER = 0.9
BLOCK = 4096
NOTED_FILES, NOTED_SPANS, NOTED_SEEN = 8, 12, 200


class Snapshots:
    """File contents by digest. Past the budget the least recently used go; their leases then end at any change."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._folder = os.path.join(os.path.dirname(ledger.path), "snapshots")

    def get(self, digest: str) -> Text | None:
        try:
            with open(os.path.join(self._folder, digest), "rb") as file:
                text = Text(file.read())
        except FileNotFoundError:
            return None
        return text if text.digest == digest else None

    def keep(self, text: Text) -> None:
        with self._ledger.transaction():
            evicted = self._account_for(text.digest, len(text.data) + BLOCK)
        for digest in evicted:
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(self._folder, digest))
        path = os.path.join(self._folder, text.digest)
        if not os.path.exists(path):
            os.makedirs(self._folder, 0o700, exist_ok=True)
            write_atomic(path, text.data, mode=0o600, durable=False)

    def _account_for(self, digest: str, size: int) -> list[str]:
        """Return the digests that have to go to make room."""
        if not records.use_snapshot(self._ledger, digest, size):
            return []
        total = size + (self._ledger.load(records.SnapshotBytes) or records.SnapshotBytes()).total
        evicted = []
        if total > BUDGET_BYTES:
            # Make room for many more, as this reads the whole table.
            kept = records.snapshots(self._ledger)
            total = sum(size for _, size in kept)
            for oldest, freed in kept[:-1]:
                if total <= BUDGET_BYTES * LOW_WATER:
                    break
                records.drop_snapshot(self._ledger, oldest)
                evicted.append(oldest)
                total -= freed
        self._ledger.save(records.SnapshotBytes(total))
        return evicted


def _nothing_of(text: Text) -> records.StoredLease:
    return records.StoredLease(text.digest, [], [], [], [], [])


class LeaseStore:
    """One agent's leases. Paths are relative to the project's root."""

    def __init__(self, ledger: Ledger, session: str, agent: str) -> None:
        self.ledger, self._owner = ledger, (session, agent)
        self.snapshots = Snapshots(ledger)
        self._aligned: dict[tuple[str, str], list[Block]] = {}

    def stored(self, path: str) -> Lease | None:
        record = records.load(self.ledger, *self._owner, path)
        return Lease(record) if record else None

    def get(self, path: str, text: Text) -> Lease:
        """The lease, in the numbers of today's `text`. This stores nothing."""
        lease = self.stored(path) or Lease(_nothing_of(text))
        self.catch_up(lease, text)
        return lease

    def catch_up(self, lease: Lease, text: Text) -> None:
        """Move the lease to `text`, taking any change for someone else's."""
        if lease.digest == text.digest:
            return
        old, versions = self.snapshots.get(lease.digest), (lease.digest, text.digest)
        if versions not in self._aligned:
            self._aligned = {versions: align_texts(old, text)}
        lease.move(old, text, self._aligned[versions], own=False)

    def update(
        self, path: str, text: Text, change: Callable[[Lease], T], follow: Callable[[Lease], None] | None = None
    ) -> T:
        """Move the lease to `text`, `change` it and store it. `follow` does the moving after the agent's own edit.

        If another hook has stored this lease meanwhile, all that is done again on top of theirs.
        """
        while True:
            record = records.load(self.ledger, *self._owner, path)
            lease = Lease(record or _nothing_of(text))
            if follow and lease.digest != text.digest:
                follow(lease)
            self.catch_up(lease, text)
            result = change(lease)
            # Without its snapshot a lease still holds for as long as the file is unchanged.
            with suppress(StateError):
                self.snapshots.keep(text)
            with self.ledger.transaction():
                if records.load(self.ledger, *self._owner, path) == record:
                    records.save(self.ledger, *self._owner, path, lease.to_record())
                    return result

    def refresh(self, path: str, text: Text) -> None:
        self.update(path, text, lambda lease: None)

    def note_read(self, shown: dict[str, tuple[Text, list[Span]]]) -> None:
        """For the timeline. A wide search is cut short there, as the ledger keeps many events."""
        files = {path: (text.digest, lines[:NOTED_SPANS]) for path, (text, lines) in list(shown.items())[:NOTED_FILES]}
        self.ledger.log(records.FilesRead(files, len(shown)), *self._owner)

    def note_edit(self, path: str, lease: Lease) -> None:
        """With the lease from before the edit, so that a report can tell which of the old lines had been seen."""
        self.ledger.log(records.FilesEdited({path: (lease.digest, lease.seen[:NOTED_SEEN])}), *self._owner)
