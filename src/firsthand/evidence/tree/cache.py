"""The database of what each folder held when it was last seen. Losing it costs time and history, never an id."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import TypeVar
from zlib import crc32

from firsthand import deadline
from firsthand.errors import StateError
from firsthand.evidence.tree.contents import VALUE_SIZE
from firsthand.files import FOLDER_LOCK, locked, status_of

T = TypeVar("T")

# The format's version is the file's name, so two releases never read each other's.
FILE = "v1.sqlite"
# Long enough to wait for another process's first reading of a large tree.
LOCK_SECONDS = 60
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE folders (path BLOB PRIMARY KEY, marks, listing, files, folders, stamps, contents, total, checksum);
CREATE TABLE indexes (top BLOB PRIMARY KEY, stamp, digest) WITHOUT ROWID;
CREATE TABLE snapshots (step INTEGER PRIMARY KEY, id TEXT NOT NULL, used INTEGER NOT NULL, size INTEGER NOT NULL);
CREATE INDEX snapshots_by_id ON snapshots (id);
CREATE INDEX snapshots_by_use ON snapshots (used);
CREATE TABLE changes (step INTEGER, path BLOB, old BLOB, new BLOB, PRIMARY KEY (step, path)) WITHOUT ROWID;
COMMIT;
"""
_COLUMNS = "marks, listing, files, folders, stamps, contents, total"
_GET = f"SELECT {_COLUMNS}, checksum FROM folders WHERE path = ?"
_NOT_DAMAGE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_NOMEM)


class Damaged(Exception):
    """The cache contradicts itself."""


class Folder:
    """One folder's record, in flat strings so that an unchanged folder is checked without unpacking it."""

    __slots__ = ("contents", "files", "folders", "listing", "marks", "stamps", "total")

    def __init__(
        self,
        marks: bytes = b"",
        listing: bytes = b"",
        files: bytes = b"",
        folders: bytes = b"",
        stamps: bytes = b"",
        contents: bytes = b"",
        total: bytes = b"",
    ) -> None:
        self.marks = marks  # what besides its own status the listing depends on
        self.listing = listing  # the names below are right for as long as this is the same
        self.files = files  # sorted, with NUL between
        self.folders = folders  # likewise; each has a prefix that says whether only tracked files count in it
        self.stamps = stamps  # eight bytes a file, from its status
        self.contents = contents  # one value a file
        self.total = total  # the files' share of the snapshot's id

    def values(self) -> Iterator[tuple[bytes, bytes]]:
        for number, name in enumerate(split(self.files)):
            yield name, self.contents[number * VALUE_SIZE : (number + 1) * VALUE_SIZE]

    def subfolders(self) -> list[bytes]:
        return [entry[1:] for entry in split(self.folders)]


def split(names: bytes) -> list[bytes]:
    return names.split(b"\0") if names else []


class Cache:
    """Paths are relative to the root. A folder's ends in a slash, except the root's, which is empty."""

    def __init__(self, db: sqlite3.Connection, folder: str) -> None:
        self.db = db
        self._folder = folder

    def clock(self) -> os.stat_result:
        """The status of something changed just now: the file system's clock lags the system's, or is a server's."""
        os.utime(self._folder)
        return status_of(self._folder)

    def save(self) -> None:
        self.db.execute("COMMIT")
        self.db.execute("BEGIN")

    def get(self, path: bytes) -> Folder:
        row = self.db.execute(_GET, (path,)).fetchone()
        if row is None:
            return Folder()
        fields = row[:-1]
        try:
            if crc32(b"".join(fields)) == row[-1]:
                return Folder(*fields)
        except TypeError:
            pass
        raise Damaged

    def put(self, path: bytes, new: Folder) -> None:
        fields = (new.marks, new.listing, new.files, new.folders, new.stamps, new.contents, new.total)
        row = (path, *fields, crc32(b"".join(fields)))
        self.db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def forget(self, path: bytes) -> None:
        self.db.execute("DELETE FROM folders WHERE path = ?", (path,))

    def files(self) -> Iterator[tuple[bytes, bytes]]:
        """The path and value of every file in the latest snapshot, in byte order."""
        pending = [(b"", b"")]
        while pending:
            path, value = pending.pop()
            if value:
                yield path, value
            else:
                folder = self.get(path)
                entries = [*folder.values(), *((name, b"") for name in folder.subfolders())]
                pending += sorted(((path + name, value) for name, value in entries), reverse=True)


def transact(folder: str, work: Callable[[Cache], T]) -> T:
    """Do the work alone, and wholly or not at all. If the cache is damaged, do it again with an empty one."""
    path = os.path.join(folder, FILE)
    try:
        if os.path.islink(folder) or os.path.isfile(folder):
            with suppress(FileNotFoundError, IsADirectoryError):
                os.unlink(folder)
        with suppress(FileExistsError):
            os.mkdir(folder, 0o700)
        with locked(folder, round(min(LOCK_SECONDS, deadline.left() + 1))):
            try:
                return _attempt(path, work)
            except (Damaged, sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_DAMAGE:
                    raise
            _empty(folder)
            return _attempt(path, work)
    except (Damaged, sqlite3.DatabaseError) as error:
        raise StateError(f"Cannot use {path}: {error}. Free some space or delete it, and try again.") from error
    except OSError as error:
        where = os.fsdecode(error.filename) if isinstance(error.filename, str | bytes) else "a file"
        raise StateError(f"Cannot take a fingerprint: {where}: {error.strerror}. Fix that and try again.") from error


def _attempt(path: str, work: Callable[[Cache], T]) -> T:
    if os.path.islink(path):
        raise Damaged
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        # The journal alone survives a killed process, and a power cut only damages a cache.
        db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -512; PRAGMA trusted_schema = OFF")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.executescript(_SCHEMA)
        db.execute("BEGIN")
        result = work(Cache(db, os.path.dirname(path)))
        db.execute("COMMIT")
        return result


def _empty(folder: str) -> None:
    import shutil

    for entry in list(os.scandir(folder)):
        if entry.name != FOLDER_LOCK:
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
