"""Connections to the ledger, its transactions and its migrations."""

import atexit
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from firsthand.errors import StateError
from firsthand.files import locked
from firsthand.store import codec
from firsthand.store.folder import refuse_link, state_folder
from firsthand.store.records import EVENT_KINDS, MEMORY_KEYS, Record
from firsthand.store.schema import MIGRATIONS, ROW_LIMITS

BUSY_SECONDS = 5
MAX_IDLE = 4
PRUNE_EVERY = 500
_MEMORY = "session = ? AND agent = ? AND key = ?"

Column = str | float | bytes


class Ledger:
    """One connection, used by one thread at a time. Only the types of `store.records` go in and come out."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self.inode = os.stat(path).st_ino
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA cache_size = -512")

    def close(self) -> None:
        self._db.close()

    def load(self, kind: type[Record], subject: str = "", *, session: str = "", agent: str = "") -> Record | None:
        """A `@memory` record. Without a session it is the whole project's."""
        return self.first(kind, f"SELECT data FROM memory WHERE {_MEMORY}", session, agent, MEMORY_KEYS[kind] + subject)

    def save(self, record: tuple[object, ...], subject: str = "", *, session: str = "", agent: str = "") -> None:
        self.put("memory", record, session=session, agent=agent, key=MEMORY_KEYS[type(record)] + subject)

    def update(self, record: tuple[object, ...], subject: str = "", *, session: str = "", agent: str = "") -> bool:
        """Save it unless it is already there, and return whether it was news."""
        if self.load(type(record), subject, session=session, agent=agent) == record:
            return False
        self.save(record, subject, session=session, agent=agent)
        return True

    def delete(self, kind: type[Record], subject: str = "", *, session: str = "", agent: str = "") -> None:
        # Looking first spares the write lock.
        if self.load(kind, subject, session=session, agent=agent) is not None:
            self.query(f"DELETE FROM memory WHERE {_MEMORY}", session, agent, MEMORY_KEYS[kind] + subject)

    def log(self, record: tuple[object, ...], session: str = "", agent: str = "") -> None:
        """Add an `@event` record to the timeline."""
        self.put("events", record, session=session, agent=agent, kind=EVENT_KINDS[type(record)])

    # The next five are for `store.records`, which holds all SQL. Tables and column names are its own constants.

    def query(self, sql: str, *values: Column) -> list[Any]:
        return self._db.execute(sql, tuple(map(_storable, values))).fetchall()

    def select(self, kind: type[Record], sql: str, *values: Column) -> list[Record]:
        return [self.decode(kind, data) for (data,) in self.query(sql, *values)]

    def first(self, kind: type[Record], sql: str, *values: Column) -> Record | None:
        return next(iter(self.select(kind, sql, *values)), None)

    def decode(self, kind: type[Record], data: str) -> Record:
        try:
            return codec.decode(kind, data)
        except (ValueError, TypeError, AttributeError) as error:
            raise sqlite3.DatabaseError(f"a record of the type {kind.__name__} cannot be read") from error

    def put(self, table: str, record: tuple[object, ...], **columns: Column) -> None:
        """Add a row, or replace the one with the same key."""
        row = {"at": time.time(), **columns, "data": codec.encode(record)}
        sql = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        newest = self._db.execute(sql, tuple(map(_storable, row.values()))).lastrowid or 0
        if table in ROW_LIMITS and newest % PRUNE_EVERY == 0:
            oldest_kept = f"SELECT id FROM {table} ORDER BY id DESC LIMIT 1 OFFSET ?"
            self.query(f"DELETE FROM {table} WHERE id < ({oldest_kept})", ROW_LIMITS[table] - 1)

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

    @contextmanager
    def if_writable(self) -> Iterator[None]:
        """For a write that may be lost where the ledger is locked, read-only or on a full disk."""
        with suppress(sqlite3.OperationalError):
            yield

    def check(self) -> None:
        with self.transaction():
            if self.query("PRAGMA quick_check(1)") != [("ok",)]:
                raise sqlite3.DatabaseError("its integrity check failed")

    def migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        # Switching to WAL does not wait for other connections, so newcomers take turns.
        with locked(os.path.dirname(self.path)):
            self.query("PRAGMA journal_mode = WAL")
            with self.transaction():
                for statements in MIGRATIONS[self._version() :]:
                    for statement in statements:
                        self.query(statement)
                self.query(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        version: int = self.query("PRAGMA user_version")[0][0]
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
