"""Fingerprints of a project's files, and what differs between two of them."""

import os
from collections.abc import Iterable

from firsthand.errors import StateError
from firsthand.evidence.tree.cache import Cache, transact
from firsthand.evidence.tree.disk import slashed
from firsthand.evidence.tree.history import History
from firsthand.evidence.tree.repository import Repository
from firsthand.evidence.tree.scope import left_out
from firsthand.evidence.tree.walk import Walk

__all__ = ["Tree"]


class Tree:
    """The files under `root`, remembered in `state/tree`. Paths are relative to `root`. Threads may share one."""

    def __init__(self, root: str, state: str) -> None:
        self._root = slashed(os.fsencode(os.path.realpath(root)))
        self._cache = os.path.join(state, "tree")

    def snapshot(self) -> str:
        """An id of the contents, executable bits and link targets of the tracked and unignored files."""

        def take(cache: Cache) -> str:
            history = History(cache.db)
            return history.close(Walk(self._root, cache, history).run())

        if not os.access(self._root + b"/", os.R_OK | os.X_OK):
            raise StateError(f"Cannot list {os.fsdecode(self._root)}. Restore the folder or its permissions.")
        return transact(self._cache, take)

    def changed(self, before: str, after: str) -> list[str] | None:
        """The paths that differ between two snapshots, or None if one is no longer remembered."""
        if before == after:
            return []
        return _decoded(transact(self._cache, lambda cache: History(cache.db).between(before, after)))

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those of the paths, existing or not, that a snapshot would leave out."""
        return left_out(self._root, paths)

    def files(self, snapshot: str) -> list[str]:
        """All paths of a snapshot; none if it is no longer remembered."""
        from firsthand.evidence.tree.committed import listing

        return list(map(os.fsdecode, transact(self._cache, lambda cache: list(listing(cache, snapshot)))))

    def added(self, before: str, after: str) -> set[str]:
        """The paths that are in the snapshot `after`, and not in `before`."""
        from firsthand.evidence.tree.committed import listing

        def find(cache: Cache) -> set[bytes]:
            return set(History(cache.db).between(before, after) or ()).difference(listing(cache, before))

        return set(map(os.fsdecode, transact(self._cache, find)))

    def untracked(self, paths: Iterable[str]) -> list[str]:
        repository = Repository.around(self._root)
        prefix = (self._root + b"/")[len(repository.top) :] if repository else b""
        return [path for path in paths if not (repository and repository.tracks(prefix + os.fsencode(path)))]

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

        return _decoded(transact(self._cache, lambda cache: uncommitted(self._root, cache, snapshot)))


def _decoded(paths: list[bytes] | None) -> list[str] | None:
    return None if paths is None else sorted(map(os.fsdecode, paths))
