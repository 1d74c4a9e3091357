"""Earlier snapshots, each stored as its difference from the one before.

An id is a sum with one term for each file. So a changed file updates it without the others being looked at,
and the stored differences between two snapshots can be checked against their ids.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import groupby
from operator import itemgetter

from firsthand.evidence.tree.cache import Damaged

MAX_SNAPSHOTS = 5_000
MAX_CHANGES = 250_000
MODULUS = 1 << 256

FileDifference = tuple[bytes, bytes, bytes]  # path, old value, new value; the value of an absent file is empty


def term(path: bytes, value: bytes) -> int:
    return int.from_bytes(sha256(value + path).digest()) if value else 0


class Snapshots:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        latest = db.execute("SELECT step, id FROM snapshots ORDER BY step DESC LIMIT 1").fetchone()
        self._step: int = latest[0] if latest else 0
        self._id: str = latest[1] if latest else "0"
        self._noted = 0
        self._gain = 0

    @property
    def latest(self) -> str:
        return self._id

    @property
    def is_first(self) -> bool:
        return not self._step

    def note(self, path: bytes, old: bytes, new: bytes) -> int:
        """Record a difference from the latest snapshot, and return what it adds to the id."""
        if self._step:
            self._db.execute("INSERT INTO changes VALUES (?, ?, ?, ?)", (self._step + 1, path, old, new))
            self._noted += 1
        gain = term(path, new)
        if old:
            gain -= term(path, old)
        self._gain += gain
        return gain

    def close(self, total: int) -> str:
        """Make a snapshot of the differences noted. `total` is the sum over all of its files."""
        snapshot = f"{total % MODULUS:064x}"
        if self._step:  # The first one may be the work of several processes.
            _verify(self._id, self._gain, snapshot)
        if snapshot != self._id:
            earlier = self._use(snapshot)
            self._step += 1
            self._db.execute("INSERT INTO snapshots VALUES (?, ?, 0, ?)", (self._step, snapshot, self._noted))
            if earlier:
                self._drop(earlier)
            self._evict()
        self._use(snapshot)
        self._id, self._noted, self._gain = snapshot, 0, 0
        return snapshot

    def close_part(self) -> None:
        """Make a snapshot of the differences noted so far, though not every folder was looked at."""
        if self._step and self._noted:
            self.close(int(self._id, 16) + self._gain)

    def between(self, before: str, after: str) -> list[FileDifference] | None:
        first, second = self._use(before), self._use(after)
        if not first or not second:
            return None
        if first <= second:
            return list(self._net(first, before, second, after))
        return [(path, new, old) for path, old, new in self._net(second, after, first, before)]

    def since(self, snapshot: str) -> Iterable[FileDifference] | None:
        """The differences from a snapshot to the latest, by path."""
        step = self._use(snapshot)
        return self._net(step, snapshot, self._step, self._id) if step else None

    def _net(self, start: int, start_id: str, end: int, end_id: str) -> Iterator[FileDifference]:
        query = "SELECT path, old, new FROM changes WHERE step > ? AND step <= ? ORDER BY path, step"
        gain = 0
        for path, group in groupby(self._db.execute(query, (start, end)), itemgetter(0)):
            rows = list(group)
            old, new = rows[0][1], rows[-1][2]
            if not all(isinstance(field, bytes) for field in (path, old, new)):
                raise Damaged
            if old != new:
                gain += term(path, new) - term(path, old)
                yield path, old, new
        _verify(start_id, gain, end_id)

    def _use(self, snapshot: str) -> int:
        """A snapshot's step, or 0 if it is unknown. It becomes the last in line for eviction."""
        row = self._db.execute("SELECT step, used FROM snapshots WHERE id = ?", (snapshot,)).fetchone()
        if not row:
            return 0
        step, used = row
        if used != self._number("SELECT max(used) FROM snapshots") or not used:
            self._db.execute("UPDATE snapshots SET used = (SELECT max(used) + 1 FROM snapshots) WHERE step = ?", [step])
        return int(step)

    def _evict(self) -> None:
        over = "SELECT count(*) > ? OR sum(size) > ? FROM snapshots"
        while self._number(over, MAX_SNAPSHOTS, MAX_CHANGES):
            self._drop(self._number("SELECT step FROM snapshots WHERE step < ? ORDER BY used LIMIT 1", self._step))

    def _drop(self, step: int) -> None:
        """Forget a snapshot other than the latest. The next one takes over its differences."""
        execute = self._db.execute
        if not execute("DELETE FROM snapshots WHERE step = ?", (step,)).rowcount:
            raise Damaged
        heir = self._number("SELECT min(step) FROM snapshots WHERE step > ?", step)
        if heir == self._number("SELECT min(step) FROM snapshots"):
            execute("DELETE FROM changes WHERE step <= ?", (heir,))
        else:
            execute(
                "INSERT INTO changes SELECT ?, path, old, new FROM changes WHERE step = ? "
                "ON CONFLICT (step, path) DO UPDATE SET old = excluded.old",
                (heir, step),
            )
            execute("DELETE FROM changes WHERE step = ? OR (step = ? AND old = new)", (step, heir))
        size = self._number("SELECT count(*) FROM changes WHERE step = ?", heir)
        execute("UPDATE snapshots SET size = ? WHERE step = ?", (size, heir))

    def _number(self, query: str, *parameters: int) -> int:
        row = self._db.execute(query, parameters).fetchone()
        if not row or not isinstance(row[0], int):
            raise Damaged
        return row[0]


def _verify(start: str, gain: int, end: str) -> None:
    try:
        if (int(start, 16) + gain) % MODULUS == int(end, 16):
            return
    except (TypeError, ValueError):
        pass
    raise Damaged
