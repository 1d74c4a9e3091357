"""A copy of every uncommitted file, kept up to date from the fingerprint.

Each such file has one current `Version`. While HEAD stays, the fingerprint's differences say which files to read
again, and what a file held when it was last clean, so git is asked only after HEAD has moved.
"""

import errno
import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from firsthand.errors import StateError
from firsthand.evidence.context import Context
from firsthand.evidence.spare import Spare
from firsthand.evidence.tree import disk
from firsthand.evidence.tree.contents import blob_id, is_unread, opened
from firsthand.store.contents import Contents
from firsthand.store.records import saved
from firsthand.store.records.saved import USER, SavedState, Version

LARGEST_FILE = 50 << 20
# The most that is copied of the files as they stand. Older versions have the rest of the store's budget.
MOST_FILES, MOST_BYTES = 10_000, 256 << 20
TRIM_AFTER_BYTES, TRIM_AFTER_SECONDS = 16 << 20, 86_400

Values = dict[str, tuple[bytes, bytes]]  # a path's value in HEAD, and its value now


class File(NamedTuple):
    data: bytes  # of a link, its target
    mode: int


def read(root: str, path: str) -> File:
    """OSError for what is missing, unreadable or too large, or is neither a file nor a link."""
    full = os.fsencode(os.path.join(root, path))
    status = os.lstat(full)
    if stat.S_ISLNK(status.st_mode):
        return File(disk.readlink(full), status.st_mode)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not a file")
    if status.st_size > LARGEST_FILE:
        raise OSError(errno.EFBIG, f"it is over {LARGEST_FILE >> 20} MB")
    with opened(full) as blocks:
        return File(b"".join(blocks), status.st_mode)


def keep(context: Context, snapshot: str) -> dict[str, str]:
    """Bring the copies up to a snapshot just taken. Return the files that newly have none, each with the reason."""
    ledger, head = context.ledger, context.tree.head()
    state = ledger.load(SavedState) or SavedState()
    if (state.snapshot, state.head) == (snapshot, head):
        return {}
    with Contents(context.state).locked():
        state = ledger.load(SavedState) or _recover(context)
        latest, values = _differences(context, state, head)
        update = _Update(context)
        update.follow(values)
        state = state._replace(snapshot=latest if update.is_whole else "", head=head, added=state.added + update.added)
        with ledger.transaction():
            update.record()
            ledger.save(state)
        _forget_ignored(context, update.left_in_place)
    if state.added > TRIM_AFTER_BYTES or time.time() - state.trimmed_at > TRIM_AFTER_SECONDS:
        from firsthand.evidence.trimming import trim

        trim(context)
    return update.not_kept


def snapshot_after_writing(context: Context, paths: Sequence[str]) -> str:
    """For `keep`, after a call that wrote only these files. Changes elsewhere are kept before the next call."""
    state = context.ledger.load(SavedState)
    if state and state.snapshot and state.head == context.tree.head():
        return context.tree.snapshot_of_folders(paths)
    return context.tree.snapshot()  # Every file is about to be compared with HEAD.


def keep_spare(context: Context) -> None:
    """Call it after `keep`. It fails where the user's state folder cannot be written, as in a sandbox."""
    if context.ledger.load(SavedState):
        Spare(context.root).match(saved.current_or_taken(context.ledger), Contents(context.state))


def has_lost_records(context: Context) -> bool:
    return not context.ledger.load(SavedState) and Spare(context.root).exists()


def _recover(context: Context) -> SavedState:
    """A new ledger starts from the spare copies, as something may have removed the one before it."""
    spare, contents = Spare(context.root), Contents(context.state)
    versions = spare.versions()
    for version in versions:
        contents.take(version.digest, spare.contents)
    with context.ledger.transaction():
        for version in versions:
            saved.put(context.ledger, version)
    return SavedState()


def _forget_ignored(context: Context, versions: list[Version]) -> None:
    """A secret is often written first and ignored afterwards. A copy goes only while the file still holds the same."""
    if not versions:
        return
    ignored = context.tree.ignored([version.path for version in versions])
    for version in (each for each in versions if each.path in ignored):
        with suppress(OSError):
            if sha256(read(context.root, version.path).data).hexdigest() != version.digest:
                continue
            same = saved.with_digest(context.ledger, version.digest)
            saved.delete(context.ledger, (each for each in same if each.path == version.path))
            if all(each.path in ignored for each in same):
                Contents(context.state).drop(version.digest)


def follow_modes(context: Context) -> None:
    """Call it after `keep`. A fingerprint holds only the executable bit, so other permissions make no new version."""
    folder = disk.as_folder(os.fsencode(context.root))
    for path, mode in saved.current_modes(context.ledger):
        try:
            now = os.lstat(folder + path).st_mode
        except OSError:
            continue
        if now != mode and stat.S_IFMT(now) == stat.S_IFMT(mode):
            saved.set_mode(context.ledger, path, now)


def _differences(context: Context, state: SavedState, head: str | None) -> tuple[str, Values]:
    """The latest snapshot, and the paths whose current version may be out of date."""
    if state.snapshot and state.head == head and (found := context.tree.values_since(state.snapshot)):
        latest, values = found
        for path, (_, now) in values.items():
            if version := saved.current_of(context.ledger, path):
                values[path] = (version.committed, now)
        return latest, values
    latest, values = context.tree.values_against_head()
    clean = dict.fromkeys(saved.current(context.ledger), (b"", b""))
    return latest, clean | values


class _Update:
    """Copies come first and rows last, so that after a kill no row names a copy that is not there."""

    def __init__(self, context: Context) -> None:
        self._context, self._contents = context, Contents(context.state)
        self._now = time.time()
        self._files, self._bytes = saved.current_size(context.ledger)
        self._rows: list[Version] = []
        self.not_kept: dict[str, str] = {}
        self.left_in_place: list[Version] = []  # no longer uncommitted, though a file is still there
        self.added = 0
        self.is_whole = True  # False if a file must be tried again

    def follow(self, values: Values) -> None:
        ledger = self._context.ledger
        standing = {path: version for path in values if (version := saved.current_of(ledger, path))}
        gone: dict[bytes, Version] = {}
        for path, old in standing.items():
            committed, now = values[path]
            if now != old.value or now == committed:
                self._end(old)
                gone[old.value] = old
                if not now and old.digest and os.path.lexists(os.path.join(self._context.root, path)):
                    self.left_in_place.append(old)
        # The smallest first, so that where there is no room for all, the most are kept.
        for path in sorted(values, key=self._size_of):
            (committed, now), before = values[path], standing.get(path)
            if now == committed:
                continue
            if before and before.value == now:
                self._renew(before._replace(committed=committed))
                continue
            version = Version(path, now, committed, self._now)
            if now and (same := saved.with_value(ledger, path, now) or gone.get(now)):
                version = version._replace(author=same.author, earlier=same.earlier, is_return=True)
            elif before:
                version = version._replace(earlier=tuple(dict.fromkeys((*before.earlier, before.author))))
            self._rows.append(self._copied(version))

    def record(self) -> None:
        for version in self._rows:
            saved.put(self._context.ledger, version)

    def _end(self, version: Version) -> None:
        self._rows.append(version._replace(ended=self._now))
        if version.digest:
            self._files -= 1
            self._bytes -= version.size

    def _renew(self, version: Version) -> None:
        if not self._contents.has(version.digest, version.size):
            version = self._copied(version._replace(digest=""))
        self._rows.append(version)

    def _size_of(self, path: str) -> int:
        with suppress(OSError):
            return os.lstat(os.path.join(self._context.root, path)).st_size
        return 0

    def _is_unread(self, version: Version) -> bool:
        with suppress(OSError):
            return is_unread(version.value, os.lstat(os.path.join(self._context.root, version.path)))
        return False

    def _copied(self, version: Version) -> Version:
        if not version.value:
            return version
        size = self._size_of(version.path)
        if size <= LARGEST_FILE and (self._files >= MOST_FILES or self._bytes + size > MOST_BYTES):
            self.not_kept[version.path] = f"over {MOST_FILES:,} files or {MOST_BYTES >> 20} MB are uncommitted"
            return version
        try:
            data, mode = read(self._context.root, version.path)
            digest = self._contents.keep(data)
        except FileNotFoundError:
            self.is_whole = False
            return version
        except OSError as error:
            self.not_kept[version.path] = error.strerror or "it cannot be read"
            return version
        except StateError:
            self.not_kept[version.path] = "the store cannot be written; the disk may be full"
            self.is_whole = False
            return version
        self._files += 1
        self._bytes += len(data)
        self.added += len(data)
        value = version.value[:1] + blob_id(len(data), [data])
        if self._is_unread(version):
            value = version.value
        elif value != version.value:  # It has changed since the snapshot.
            self.is_whole = False
        return version._replace(value=value, digest=digest, size=len(data), mode=mode)


def claim(context: Context, session: str, since: float, paths: set[str]) -> None:
    """Name the author of the versions of these paths that appeared during its call."""
    earlier: dict[str, tuple[str, ...]] = {}
    with context.ledger.transaction():
        for version in reversed(saved.begun_since(context.ledger, since)):
            if version.path in paths and version.author == USER and not version.is_return:
                # Another call's hook may have seen this one's work half done, and taken it for the user's.
                authors = earlier.setdefault(version.path, version.earlier)
                saved.put(context.ledger, version._replace(author=session, earlier=authors))
