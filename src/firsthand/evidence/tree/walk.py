"""Bringing the cache up to date with the disk, one folder at a time."""

import os
import time
from array import array
from collections.abc import Container, Iterator

from firsthand import deadline
from firsthand.evidence.tree import disk
from firsthand.evidence.tree.cache import Cache, Folder, split
from firsthand.evidence.tree.contents import DENIED, GONE, VALUE_SIZE, Allowance, identity, is_unread, value_of
from firsthand.evidence.tree.scope import NEVER, Scope
from firsthand.evidence.tree.snapshots import MODULUS, Snapshots
from firsthand.evidence.tree.staged import Staged
from firsthand.git.repository import Repository

# A folder's marks: it holds a `.git`, a `.gitignore`, or names that count only if they are tracked.
_REPOSITORY, _IGNORE_FILE, _EXCLUDED = b"rie"
# A subfolder's prefix.
_OPEN, _ONLY_TRACKED = b"+-"
# The stamp of something that must be read again next time.
_UNSETTLED = 0
_COARSEST_CLOCK_NS = 2_000_000_000
SAVE_SECONDS = 2  # the most work that is lost with a killed process


class Walk:
    def __init__(self, root: bytes, cache: Cache, snapshots: Snapshots, allowance: Allowance) -> None:
        self._root = disk.as_folder(root)
        self._cache = cache
        self._snapshots = snapshots
        self._allowance = allowance
        self._staged = Staged()
        self._start = cache.clock()
        self._save_at = time.monotonic() + min(SAVE_SECONDS, deadline.left())

    def run(self, only: Container[bytes] | None = None) -> int:
        """The sum of every file's term. `only` names the folders to visit, their parents included."""
        if self._snapshots.is_first:
            self._staged.load(self._root)
        total = 0
        pending = [(b"", Scope.above(self._root))]
        while pending:
            path, outer = pending.pop()
            if only is not None and path not in only:
                continue
            folder, scope = self._visit(path, outer)
            total += int.from_bytes(folder.total)
            if folder.folders:
                for entry in split(folder.folders):
                    pending.append((path + entry[1:], scope if entry[0] == _OPEN else scope.only_tracked()))
            if time.monotonic() >= self._save_at and pending:
                self._save_progress()
        return total

    def _save_progress(self) -> None:
        self._snapshots.close_part()
        self._cache.save()
        deadline.check("the fingerprint of the project's files")
        self._save_at = time.monotonic() + min(SAVE_SECONDS, deadline.left())

    def _visit(self, path: bytes, outer: Scope) -> tuple[Folder, Scope]:
        old = self._cache.get(path)
        where = self._root + path
        try:
            descriptor, status = disk.open_folder(where)
        except OSError as error:
            if error.errno not in GONE + DENIED:
                raise
            return self._remove(path), outer
        try:
            stamp = self._stamp(status)
            own = b"%d " % stamp
            unchanged = stamp != _UNSETTLED and old.listing.startswith(own)
            marks = old.marks if unchanged else _marks(where)
            scope = outer.with_repository(where) if _REPOSITORY in marks else outer
            if scope is None:
                return self._remove(path), outer
            if _IGNORE_FILE in marks:
                scope = scope.with_ignore_file(where)
            if unchanged and old.listing == self._listing(own, marks, scope):
                names = split(old.files)
                stamps = _stamps(descriptor, names)
                if stamps == old.stamps:
                    return old, scope
                new = Folder(marks, old.listing, old.files, old.folders)
            else:
                new, names = self._list(where, own, marks, scope)
                stamps = _stamps(descriptor, names) if old.files else bytes(8 * len(names))
            self._read(path, descriptor, names, array("q", stamps), old, new)
        finally:
            disk.close_folder(descriptor)
        if new.folders != old.folders:
            for name in set(old.subfolders()).difference(new.subfolders()):
                self._remove(path + name)
        self._cache.put(path, new)
        return new, scope

    def _stamp(self, status: os.stat_result) -> int:
        """What was changed in the clock's current tick can change again without its status showing it."""
        margin = 0 if status.st_dev == self._start.st_dev else _COARSEST_CLOCK_NS
        return hash(identity(status)) if status.st_ctime_ns + margin < self._start.st_ctime_ns else _UNSETTLED

    def _listing(self, own: bytes, marks: bytes, scope: Scope) -> bytes:
        if _EXCLUDED in marks and scope.repository:
            return own + scope.key + (scope.repository.names_digest or self._names_digest(scope.repository))
        return own + scope.key

    def _names_digest(self, repository: Repository) -> bytes:
        """Git rewrites its index far more often than the set of tracked names changes."""
        query = "SELECT digest FROM indexes WHERE top = ? AND stamp = ? AND typeof(digest) = 'blob'"
        key = (repository.top, repository.index_stamp())
        if row := self._cache.db.execute(query, key).fetchone():
            repository.names_digest = row[0]
        else:
            repository.names()
            self._cache.db.execute("INSERT OR REPLACE INTO indexes VALUES (?, ?, ?)", (*key, repository.names_digest))
        return repository.names_digest or b""

    def _list(self, where: bytes, own: bytes, marks: bytes, scope: Scope) -> tuple[Folder, list[bytes]]:
        files, folders, any_excluded = [], [], False
        for name in _names(where):
            if name in NEVER:
                continue
            excluded = scope.excludes(where, name)
            if excluded and not any_excluded:
                any_excluded = True
                if scope.repository and not scope.repository.names_digest:
                    self._names_digest(scope.repository)
            if excluded and not scope.tracks(where + name):
                continue
            if name.endswith(b"/"):
                folders.append(bytes([_ONLY_TRACKED if excluded else _OPEN]) + name)
            else:
                files.append(name)
        files.sort()
        marks = bytes(mark for mark in marks if mark != _EXCLUDED)
        if any_excluded:
            marks += bytes([_EXCLUDED])
        return Folder(marks, self._listing(own, marks, scope), b"\0".join(files), b"\0".join(sorted(folders))), files

    def _read(
        self, path: bytes, descriptor: disk.Opened, names: list[bytes], stamps: "array[int]", old: Folder, new: Folder
    ) -> None:
        """Fill in `new`, reading only the files whose stamps differ. Both lists of names are sorted."""
        old_names = names if new.files == old.files else split(old.files)
        old_stamps = array("q", old.stamps)
        total, contents, lost, at = int.from_bytes(old.total), bytearray(), set(), 0

        def old_value() -> bytes:
            return old.contents[at * VALUE_SIZE : (at + 1) * VALUE_SIZE]

        for number, name in enumerate(names):
            while at < len(old_names) and old_names[at] < name:
                total += self._snapshots.note(path + old_names[at], old_value(), b"")
                at += 1
            known = at < len(old_names) and old_names[at] == name
            value = before = old_value() if known else b""
            if not known or stamps[number] != old_stamps[at]:
                stamps[number], value = self._examine(descriptor, path, name, before)
                if value != before:
                    total += self._snapshots.note(path + name, before, value)
                if not value:
                    lost.add(number)
            contents += value
            if known:
                at += 1
        while at < len(old_names):
            total += self._snapshots.note(path + old_names[at], old_value(), b"")
            at += 1
        if lost:
            new.listing = b""
            new.files = b"\0".join(name for number, name in enumerate(names) if number not in lost)
            stamps = array("q", (stamp for number, stamp in enumerate(stamps) if number not in lost))
        new.stamps, new.contents, new.total = stamps.tobytes(), bytes(contents), (total % MODULUS).to_bytes(32)

    def _examine(self, descriptor: disk.Opened, path: bytes, name: bytes, before: bytes) -> tuple[int, bytes]:
        # The status comes first, so that a write during the reading shows as a change next time.
        status = _status(descriptor, name)
        if not status:
            return _UNSETTLED, b""
        if is_unread(before, status):
            return self._stamp(status), before  # To read it now would change the id of files that have not changed.
        if value := self._staged.value(path + name, status):
            return self._stamp(status), value
        is_read = self._allowance.admits(path + name, status.st_size)
        return self._stamp(status), value_of(name, status, descriptor, is_read) or b""

    def _remove(self, path: bytes) -> Folder:
        pending = [path]
        while pending:
            path = pending.pop()
            folder = self._cache.get(path)
            for name, value in folder.values():
                self._snapshots.note(path + name, value, b"")
            pending += (path + name for name in folder.subfolders())
            self._cache.forget(path)
        return Folder()


def _marks(where: bytes) -> bytes:
    special = ((_REPOSITORY, b".git"), (_IGNORE_FILE, b".gitignore"))
    return bytes(mark for mark, name in special if os.access(where + name, os.F_OK))


def _names(where: bytes) -> Iterator[bytes]:
    """The files, links and folders in a folder."""
    try:
        with os.scandir(where) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False) or disk.is_link(entry):
                    yield entry.name
                elif entry.is_dir(follow_symlinks=False):
                    yield entry.name + b"/"
    except OSError as error:
        if error.errno not in GONE + DENIED:
            raise


def _status(descriptor: disk.Opened, name: bytes) -> os.stat_result | None:
    try:
        return disk.lstat(name, dir_fd=descriptor)
    except OSError as error:
        if error.errno not in GONE + DENIED:
            raise
        return None


def _stamps(descriptor: disk.Opened, names: list[bytes]) -> bytes:
    """Nearly all of a warm snapshot's time is spent here. A hash of integers is the same in every process."""
    lstat = disk.lstat
    try:
        return array("q", [hash(identity(lstat(name, dir_fd=descriptor))) for name in names]).tobytes()
    except OSError:
        statuses = (_status(descriptor, name) for name in names)
        return array("q", [hash(identity(status)) if status else -1 for status in statuses]).tobytes()
