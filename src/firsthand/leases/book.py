"""Where leases and the snapshots behind them are kept."""

import os
import time
from contextlib import suppress

from firsthand.errors import StateError
from firsthand.files import write_atomic
from firsthand.leases.alignment import align
from firsthand.leases.lease import Lease
from firsthand.leases.spans import Span
from firsthand.leases.text import Text
from firsthand.store.ledger import Ledger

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
        path, size = os.path.join(self._folder, text.digest), len(text.data) + BLOCK
        with self._ledger.transaction():
            self._ledger.rows("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)", text.digest, size, time.time())
            if not os.path.exists(path):
                total = (self._ledger.recall("snapshot-bytes") or 0) + size
                self._ledger.remember("snapshot-bytes", total if total <= BUDGET_BYTES else self._evict())
                os.makedirs(self._folder, 0o700, exist_ok=True)
                write_atomic(path, text.data, mode=0o600, durable=False)

    def _evict(self) -> int:
        """Make room for many more, as this reads the whole table. Return the bytes that remain."""
        kept = self._ledger.rows("SELECT digest, size FROM snapshots ORDER BY used")
        total = sum(size for _, size in kept)
        for digest, size in kept[:-1]:
            if total <= BUDGET_BYTES * LOW_WATER:
                break
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(self._folder, digest))
            self._ledger.rows("DELETE FROM snapshots WHERE digest = ?", digest)
            total -= size
        return int(total)


class Book:
    """One agent's leases. Paths are relative to the project's root. Get and put a lease within one transaction."""

    def __init__(self, ledger: Ledger, session: str, agent: str) -> None:
        self.ledger, self._owner = ledger, (session, agent)
        self.snapshots = Snapshots(ledger)

    def stored(self, path: str) -> Lease | None:
        data = self.ledger.value(
            "SELECT data FROM leases WHERE session = ? AND agent = ? AND path = ?", *self._owner, path
        )
        return data and Lease.from_json(data)

    def get(self, path: str, text: Text) -> Lease:
        """The lease, in the numbers of today's `text`. Any change since is someone else's."""
        lease = self.stored(path) or Lease(text.digest)
        if lease.digest != text.digest:
            old = self.snapshots.get(lease.digest)
            lease.move(old, text, [] if old is None else align(old.lines, text.lines), own=False)
        return lease

    def note_read(self, shown: dict[str, tuple[Text, list[Span]]]) -> None:
        """For the timeline. A wide search is cut short there, as the ledger keeps many events."""
        files = {path: [text.digest, lines[:NOTED_SPANS]] for path, (text, lines) in list(shown.items())[:NOTED_FILES]}
        self.ledger.record("read", *self._owner, files=files, count=len(shown))

    def note_edit(self, path: str, lease: Lease) -> None:
        """With the lease from before the edit, so that a report can tell which of the old lines had been seen."""
        self.ledger.record("edited", *self._owner, files={path: [lease.digest, lease.seen[:NOTED_SEEN]]})

    def put(self, path: str, text: Text, lease: Lease) -> None:
        # Without its snapshot a lease still holds for as long as the file is unchanged.
        with suppress(StateError):
            self.snapshots.keep(text)
        self.ledger.insert("leases", lease.to_json(), session=self._owner[0], agent=self._owner[1], path=path)
