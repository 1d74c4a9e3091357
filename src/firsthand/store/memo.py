"""Answers that are slow to work out, by a digest of all that they depend on.

This is no record. Without it, or where it cannot be read or written, every answer is the same and only takes longer.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from hashlib import sha256
from zlib import crc32

from firsthand.store import codec
from firsthand.store.records import Record

FILE = "memo-1.sqlite"
MOST_ANSWERS = 20_000
_SCHEMA = "CREATE TABLE IF NOT EXISTS answers (key BLOB UNIQUE, answer BLOB, checksum)"


class Memo:
    def __init__(self, db: sqlite3.Connection | None) -> None:
        self._db = db
        self.new: dict[bytes, bytes] = {}

    def get(self, kind: type[Record], inputs: tuple[object, ...], work_out: Callable[[], Record]) -> Record:
        """`inputs` are told apart by their `repr`."""
        key = sha256(_code_stamp() + repr((kind.__name__, inputs)).encode()).digest()
        if answer := self._stored(key):
            return codec.decode(kind, answer.decode())
        found = work_out()
        self.new[key] = codec.encode(found).encode()
        return found

    def _stored(self, key: bytes) -> bytes | None:
        with suppress(sqlite3.Error, UnicodeDecodeError):
            rows = self._db.execute("SELECT answer, checksum FROM answers WHERE key = ?", (key,)) if self._db else ()
            for answer, checksum in list(rows):
                if isinstance(answer, bytes) and crc32(key + answer) == checksum:
                    return answer
        return None


@contextmanager
def open_memo(state: str) -> Iterator[Memo]:
    """New answers are saved at the end, also if the work is cut short."""
    path, db = os.path.join(state, FILE), None
    if os.path.isfile(path) and not os.path.islink(path):
        with suppress(sqlite3.Error):
            db = sqlite3.connect(path, timeout=1)
    memo = Memo(db)
    try:
        yield memo
    finally:
        if db:
            db.close()
        if memo.new and not os.path.islink(path):
            _save(path, memo.new)


def _save(path: str, answers: dict[bytes, bytes]) -> None:
    rows = [(key, answer, crc32(key + answer)) for key, answer in answers.items()]
    try:
        with closing(sqlite3.connect(path, timeout=1)) as db, db:
            db.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")
            db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)
            db.execute("DELETE FROM answers WHERE rowid <= (SELECT max(rowid) FROM answers) - ?", (MOST_ANSWERS,))
    except (OSError, sqlite3.OperationalError):
        pass  # read-only, full or busy
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        with suppress(OSError):
            os.unlink(path)


@cache
def _code_stamp() -> bytes:
    """Changes with the code that works the answers out, and with the grammars that are installed beside tree-sitter."""
    from importlib.util import find_spec

    package = os.path.dirname(os.path.dirname(__file__))
    folders = os.walk(os.path.join(package, "evidence"))
    paths = [os.path.join(folder, name) for folder, _, names in folders for name in names if name.endswith(".py")]
    if (parser := find_spec("tree_sitter")) and parser.origin:
        paths.append(os.path.dirname(os.path.dirname(parser.origin)))
    return sha256(repr([(path, os.stat(path).st_mtime_ns) for path in sorted(paths)]).encode()).digest()
