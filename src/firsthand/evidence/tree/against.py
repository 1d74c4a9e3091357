"""Where a snapshot's values differ from a commit's. The answer is kept, so the next costs only what has changed."""

import marshal
from collections.abc import Iterable, Iterator
from zlib import crc32

from firsthand.errors import StateError
from firsthand.evidence.tree.cache import Cache, Damaged
from firsthand.evidence.tree.contents import EXECUTABLE, LINK, PLAIN
from firsthand.evidence.tree.snapshots import FileDifference, Snapshots
from firsthand.git import launcher

Pairs = Iterable[tuple[bytes, bytes]]
Unequal = dict[bytes, tuple[bytes, bytes]]  # a path's value in the commit, and in the snapshot; empty where it is not

SUBMODULE = b"m"
KINDS = {b"100644": PLAIN, b"100755": EXECUTABLE, b"120000": LINK, b"160000": SUBMODULE}
_TABLE = "CREATE TABLE IF NOT EXISTS compared (folder BLOB PRIMARY KEY, answer, checksum)"


class Against:
    """One repository's share of a tree. Paths are relative to `folder`: the root, or the top of a submodule."""

    def __init__(self, cache: Cache, root: bytes, top: bytes, folder: bytes) -> None:
        self._cache, self._top, self._folder = cache, top, folder
        self._prefix = folder[len(root) :]
        self._snapshots = Snapshots(cache.db)

    def unequal(self, commit: str, snapshot: str) -> Unequal:
        """The snapshot must be one that is remembered."""
        found = self._of_latest(commit)
        since = self._inside(self._snapshots.since(snapshot) or ())
        _move_snapshot(found, ((path, new, old) for path, old, new in since))
        return found

    def _of_latest(self, commit: str) -> Unequal:
        state = (commit, self._snapshots.latest)
        known_state, found = self._load()
        if known_state != state:
            if not (known_state and self._catch_up(found, *known_state, commit)):
                found = self._compare(commit)
            answer = marshal.dumps((state, found))
            row = (self._folder, answer, crc32(answer))
            self._cache.db.execute("INSERT OR REPLACE INTO compared VALUES (?, ?, ?)", row)
        return found

    def _load(self) -> tuple[tuple[str, str] | None, Unequal]:
        self._cache.db.execute(_TABLE)
        query = "SELECT answer, checksum FROM compared WHERE folder = ?"
        row = self._cache.db.execute(query, (self._folder,)).fetchone()
        if row is None:
            return None, {}
        if not isinstance(row[0], bytes) or crc32(row[0]) != row[1]:
            raise Damaged
        state, found = marshal.loads(row[0])
        return state, found

    def _catch_up(self, found: Unequal, old_commit: str, old_snapshot: str, commit: str) -> bool:
        """False if the snapshot or the commit that `found` is about has gone."""
        since = self._snapshots.since(old_snapshot)
        if since is None:
            return False
        _move_snapshot(found, self._inside(since))
        try:
            for path, old, new in self._between(old_commit, commit):
                _put(found, path, new, found[path][1] if path in found else old)
        except StateError:
            return False
        return True

    def _compare(self, commit: str) -> Unequal:
        files: Pairs = self._cache.files()
        if prefix := self._prefix:
            files = ((path[len(prefix) :], value) for path, value in files if path.startswith(prefix))
        pairs = aligned(self._committed(commit), files)
        return {path: (theirs or b"", ours or b"") for path, theirs, ours in pairs if theirs != ours}

    def _committed(self, commit: str) -> Pairs:
        for record in launcher.records(self._top, "-C", self._folder, "ls-tree", "-r", "-z", commit):
            details, _, path = record.partition(b"\t")
            mode, _, name = details.split()
            if not _is_our_own(path):
                yield path, _value(mode, name)

    def _between(self, old: str, new: str) -> Iterator[FileDifference]:
        if old == new:
            return
        options = ("-r", "-z", "--relative", "--no-renames", "--ignore-submodules=none")
        fields = launcher.records(self._top, "-C", self._folder, "diff-tree", *options, old, new)
        for details, path in zip(fields, fields, strict=True):
            old_mode, new_mode, old_name, new_name, _ = details[1:].split()
            if not _is_our_own(path):
                yield path, _value(old_mode, old_name), _value(new_mode, new_name)

    def _inside(self, differences: Iterable[FileDifference]) -> Iterator[FileDifference]:
        prefix = self._prefix
        return ((path[len(prefix) :], old, new) for path, old, new in differences if path.startswith(prefix))


def aligned(left: Pairs, right: Pairs) -> Iterator[tuple[bytes, bytes | None, bytes | None]]:
    """Join two streams that are sorted by path."""
    others = iter(right)
    other = next(others, None)
    for path, value in left:
        while other and other[0] < path:
            yield other[0], None, other[1]
            other = next(others, None)
        if other and other[0] == path:
            yield path, value, other[1]
            other = next(others, None)
        else:
            yield path, value, None
    while other:
        yield other[0], None, other[1]
        other = next(others, None)


def _move_snapshot(found: Unequal, differences: Iterable[FileDifference]) -> None:
    for path, old, new in differences:
        _put(found, path, found[path][0] if path in found else old, new)


def _put(found: Unequal, path: bytes, committed: bytes, value: bytes) -> None:
    if committed == value:
        found.pop(path, None)
    else:
        found[path] = (committed, value)


def _value(mode: bytes, name: bytes) -> bytes:
    return b"" if mode == b"000000" else KINDS.get(mode, PLAIN) + bytes.fromhex(name.decode())


def _is_our_own(path: bytes) -> bool:
    return b"/.firsthand/" in b"/%s/" % path
