"""Fingerprints of a project's files, and what differs between two of them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate

from firsthand.errors import StateError
from firsthand.evidence.tree.cache import Cache, transact
from firsthand.evidence.tree.contents import Allowance
from firsthand.evidence.tree.disk import slashed
from firsthand.evidence.tree.scope import left_out
from firsthand.evidence.tree.snapshots import FileDifference, Snapshots
from firsthand.evidence.tree.walk import Walk
from firsthand.git.repository import Repository

__all__ = ["Tree"]

Values = tuple[str, dict[str, tuple[bytes, bytes]]]  # the latest snapshot, and each path's old and new value


class Tree:
    """The files under `root`, remembered in `state/tree`. Paths are relative to `root`. Threads may share one."""

    def __init__(self, root: str, state: str, is_covered: Callable[[str], bool] = lambda path: True) -> None:
        self._root = slashed(os.fsencode(os.path.realpath(root)))
        self._cache = os.path.join(state, "tree")
        self._is_covered = is_covered
        self._is_still, self._still = False, ""
        # A hook asks both `values_since` and `changed` about the same two snapshots.
        self._last_compared: tuple[str, str, list[str]] = ("", "", [])

    @contextmanager
    def at_one_moment(self) -> Iterator[None]:
        """Meanwhile the disk is looked at once. For one thread's work that neither writes to the tree nor waits."""
        outer, self._is_still = self._is_still, True
        try:
            yield
        finally:
            if not outer:
                self._is_still, self._still = False, ""

    def snapshot(self) -> str:
        """An id of the contents, executable bits and link targets of the tracked and unignored files."""

        def take(cache: Cache) -> str:
            snapshots = Snapshots(cache.db)
            return snapshots.close(Walk(self._root, cache, snapshots, Allowance(self._is_covered)).run())

        if self._still:
            return self._still
        if not os.access(self._root + b"/", os.R_OK | os.X_OK):
            raise StateError(f"Cannot list {os.fsdecode(self._root)}. Restore the folder or its permissions.")
        snapshot = transact(self._cache, take)
        if self._is_still:
            self._still = snapshot
        return snapshot

    def snapshot_of_folders(self, paths: Sequence[str]) -> str:
        """The latest snapshot, with only the folders that lead to these files looked at again. Never for evidence.

        If another file has changed there, all are looked at, as it may be one end of a move.
        """
        named, folders = set(map(os.fsencode, paths)), {b""}
        for path in named:
            folders.update(accumulate(name + b"/" for name in path.split(b"/")[:-1]))

        def take(cache: Cache) -> str:
            snapshots = Snapshots(cache.db)
            walk, before = Walk(self._root, cache, snapshots, Allowance(self._is_covered)), snapshots.latest
            if not snapshots.is_first:
                walk.run(only=folders)
                snapshots.close_part()
                if all(path in named for path, _, _ in snapshots.since(before) or ()):
                    return snapshots.latest
            return snapshots.close(walk.run())

        # An ignore file changes what the folders below it hold.
        if any(os.path.basename(path) == ".gitignore" for path in paths):
            return self.snapshot()
        return transact(self._cache, take)

    def changed(self, before: str, after: str) -> list[str] | None:
        """The paths that differ between two snapshots, or None if one is no longer remembered."""
        if before == after:
            return []
        first, second, paths = self._last_compared
        if (first, second) == (before, after):
            return list(paths)
        return _paths(transact(self._cache, lambda cache: Snapshots(cache.db).between(before, after)))

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those of the paths, existing or not, that a snapshot would leave out."""
        return left_out(self._root, paths)

    def files(self, snapshot: str) -> list[str]:
        """All paths of a snapshot; none if it is no longer remembered."""
        from firsthand.evidence.tree.committed import listing

        return list(map(os.fsdecode, transact(self._cache, lambda cache: list(listing(cache, snapshot)))))

    def added(self, before: str, after: str) -> set[str]:
        """The paths that are in the snapshot `after`, and not in `before`."""
        differences = transact(self._cache, lambda cache: Snapshots(cache.db).between(before, after))
        return {os.fsdecode(path) for path, old, _ in differences or () if not old}

    def untracked(self, paths: Iterable[str]) -> list[str]:
        repository = Repository.around(self._root)
        if not repository:
            return list(paths)
        prefix = (self._root + b"/")[len(repository.top) :]
        return [path for path in paths if not repository.tracks(repository.index_name(prefix + os.fsencode(path)))]

    def unstaged(self, paths: Iterable[str]) -> list[str]:
        """Those of the paths whose bytes are not the ones in git's index."""
        from firsthand.evidence.tree.committed import unstaged

        return list(map(os.fsdecode, unstaged(self._root, list(map(os.fsencode, paths)))))

    def head(self) -> str | None:
        repository = Repository.around(self._root)
        return repository.head() if repository else None

    def uncommitted(self, snapshot: str) -> list[str] | None:
        """The paths that differ between a snapshot and HEAD, or None without git, a commit or the snapshot."""
        from firsthand.evidence.tree.committed import uncommitted

        return _paths(transact(self._cache, lambda cache: uncommitted(self._root, cache, snapshot)))

    def values_since(self, snapshot: str) -> Values | None:
        """What differs from a snapshot to the latest, or None if it is no longer remembered."""

        def find(cache: Cache) -> Values | None:
            differences = Snapshots(cache.db).since(snapshot)
            return None if differences is None else _values(cache, differences)

        if found := transact(self._cache, find):
            self._last_compared = (snapshot, found[0], sorted(found[1]))
        return found

    def values_against_head(self) -> Values:
        """What differs from HEAD to the latest snapshot."""
        from firsthand.evidence.tree.committed import against_head

        def find(cache: Cache) -> Values:
            return _values(cache, against_head(self._root, cache))

        return transact(self._cache, find)


def _values(cache: Cache, differences: Iterable[FileDifference]) -> Values:
    return Snapshots(cache.db).latest, {os.fsdecode(path): (old, new) for path, old, new in differences}


def _paths(differences: list[FileDifference] | None) -> list[str] | None:
    return None if differences is None else sorted(os.fsdecode(path) for path, _, _ in differences)
