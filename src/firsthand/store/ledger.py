"""Connections to the ledger, its transactions and its migrations."""

import atexit
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from firsthand.errors import StateError
from firsthand.files import locked
from firsthand.store.folder import refuse_link, state_folder
from firsthand.store.schema import MIGRATIONS, ROW_LIMITS

BUSY_SECONDS = 5
MAX_IDLE = 4
PRUNE_EVERY = 500


class Ledger:
    """One connection, used by one thread at a time. Values are stored as JSON."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self.inode = os.stat(path).st_ino
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA cache_size = -512")

    def close(self) -> None:
        self._db.close()

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self._db.execute(sql, tuple(map(_storable, values))).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        """The JSON in the first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return json.loads(rows[0][0]) if rows else None

    def insert(self, table: str, data: Any, **columns: Any) -> None:
        """Add a row, or replace the one with the same key. `table` and the column names are our own constants."""
        row = {"at": time.time(), **columns, "data": json.dumps(data)}
        sql = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        newest = self._db.execute(sql, tuple(map(_storable, row.values()))).lastrowid or 0
        if table in ROW_LIMITS and newest % PRUNE_EVERY == 0:
            oldest_kept = f"SELECT id FROM {table} ORDER BY id DESC LIMIT 1 OFFSET ?"
            self.rows(f"DELETE FROM {table} WHERE id < ({oldest_kept})", ROW_LIMITS[table] - 1)

    def record(self, kind: str, session: str, agent: str = "", **data: Any) -> None:
        self.insert("events", data, session=session, agent=agent, kind=kind)

    def take_call(self, call_id: str, session: str) -> Any:
        """What the hook before this call left, once."""
        call = self.value("SELECT data FROM calls WHERE call_id = ? AND session = ?", call_id, session)
        if call is not None:
            self.rows("DELETE FROM calls WHERE call_id = ? AND session = ?", call_id, session)
        return call

    def recall(self, key: str, session: str = "", agent: str = "") -> Any:
        return self.value("SELECT data FROM memory WHERE session = ? AND agent = ? AND key = ?", session, agent, key)

    def remember(self, key: str, data: Any, session: str = "", agent: str = "") -> bool:
        """Return whether this is news."""
        if self.recall(key, session, agent) == data:
            return False
        self.insert("memory", data, session=session, agent=agent, key=key)
        return True

    def forget(self, key: str, session: str = "", agent: str = "") -> bool:
        """Return whether it was there. Of several callers at once, only one is told so."""
        if self.recall(key, session, agent) is None:
            return False
        self.rows("DELETE FROM memory WHERE session = ? AND agent = ? AND key = ?", session, agent, key)
        return bool(self.rows("SELECT changes()")[0][0])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with other writers waiting. One inside another is part of it."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._db.commit()
        except BaseException:
            self._db.rollback()
            raise

    def check(self) -> None:
        with self.transaction():
            if self.rows("PRAGMA quick_check(1)") != [("ok",)]:
                raise sqlite3.DatabaseError("its integrity check failed")

    def migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        # Switching to WAL does not wait for other connections, so newcomers take turns.
        with locked(os.path.dirname(self.path)):
            self.rows("PRAGMA journal_mode = WAL")
            with self.transaction():
                for statements in MIGRATIONS[self._version() :]:
                    for statement in statements:
                        self.rows(statement)
                self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        version: int = self.rows("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StateError(f"{self.path} is from a newer firsthand and was left untouched. Upgrade this one.")
        return version


_idle: list[Ledger] = []


@atexit.register
def _close_idle() -> None:
    """The last connection to close folds the write-ahead log into the ledger."""
    while _idle:
        _idle.pop().close()


@contextmanager
def open_ledger(root: str) -> Iterator[Ledger]:
    """Borrow a connection. SQLite's errors leave as a StateError that says what to do."""
    path = os.path.join(state_folder(root), "ledger.sqlite")
    ledger = None
    try:
        ledger = _take_idle(path) or _connect(path)
        ledger.migrate()
        yield ledger
    except sqlite3.Error as error:
        if ledger:
            ledger.close()
            ledger = None
        raise StateError(_explain(error, path)) from error
    finally:
        if ledger:
            _idle.append(ledger)
            del _idle[:-MAX_IDLE]


def _take_idle(path: str) -> Ledger | None:
    for ledger in [each for each in _idle if each.path == path]:
        try:
            _idle.remove(ledger)  # Atomic: of two threads, one gets the ValueError.
            if os.stat(path).st_ino == ledger.inode:
                return ledger
        except (ValueError, FileNotFoundError):
            continue
    return None


def _connect(path: str) -> Ledger:
    refuse_link(path)
    return Ledger(path)


def _storable(value: Any) -> Any:
    """JSON can carry half of a surrogate pair, which SQLite refuses."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _explain(error: sqlite3.Error, path: str) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return f"The ledger {path} is locked by another process. Nothing was recorded; close that one and try again."
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
        return f"Cannot write the ledger {path} ({error}). Check for a full disk or wrong permissions, then try again."
    return (
        f"The ledger {path} is damaged ({error}) and was left as it is. Move it and its -wal and -shm files aside "
        "to start a new one; tasks are read back from their feature.md."
    )
