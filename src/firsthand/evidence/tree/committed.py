"""Comparing a snapshot with HEAD. No filter is run, so a converted file needs other proof that it is committed."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import islice

from firsthand.evidence.tree.against import KINDS, SUBMODULE, Against, Pairs, Unequal, aligned
from firsthand.evidence.tree.cache import Cache
from firsthand.evidence.tree.contents import EXECUTABLE, LINK, PLAIN, blob_id, is_unread, opened, value_of
from firsthand.evidence.tree.disk import as_folder
from firsthand.evidence.tree.snapshots import FileDifference, Snapshots
from firsthand.evidence.tree.spellings import join_spellings
from firsthand.git import launcher
from firsthand.git.history import submodule_has
from firsthand.git.repository import Repository, Settings

_LINE_ENDINGS = (b"text", b"eol", b"crlf")
_FILTERS = (b"filter", b"ident", b"working-tree-encoding")
_LARGEST_CONVERTED = 4 << 20
_LONGEST_PATHSPEC = 2000  # bytes; git tries each path on every name
_INDEX_STATUS = rb"(?s)  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n.*?  size: (\d+)\tflags: \w+\n"


def uncommitted(root: bytes, cache: Cache, snapshot: str) -> list[FileDifference] | None:
    """The paths that differ from HEAD, each with its value there and in the snapshot."""
    repository = Repository.around(root)
    commit = repository.head() if repository and launcher.program() else None
    if not repository or not commit or Snapshots(cache.db).since(snapshot) is None:
        return None
    root = as_folder(root)
    differing: list[FileDifference] = []
    pending = [(repository, commit, root)]
    while pending:
        repository, commit, folder = pending.pop()
        unequal = Against(cache, root, repository.top, folder).unequal(commit, snapshot)
        join_spellings(unequal, repository, folder)
        comparison = _Comparison(repository, folder)
        for path in comparison.run(unequal):
            differing.append((folder[len(root) :] + path, *unequal.get(path, (b"", b""))))
        pending += comparison.submodules
    return differing


def against_head(root: bytes, cache: Cache) -> list[FileDifference]:
    """The latest snapshot's uncommitted paths. Without a commit, all are."""
    found = uncommitted(root, cache, Snapshots(cache.db).latest)
    return [(path, b"", value) for path, value in cache.files()] if found is None else found


def unstaged(root: bytes, paths: list[bytes]) -> list[bytes]:
    repository, root = Repository.around(root), as_folder(root)
    if not repository or not launcher.program():
        return paths
    pending = set(paths)
    on_disk = {repository.index_name(root[len(repository.top) :] + path): path for path in paths}
    for record in launcher.records(repository.top, b"-C", root, "ls-files", "-z", "--stage", "--full-name"):
        details, _, in_index = record.partition(b"\t")
        mode, name, stage = details.split()
        path = on_disk.get(in_index, b"")
        if path in pending and stage == b"0":
            with suppress(OSError):
                if value_of(root + path, os.lstat(root + path)) == KINDS.get(mode, b"") + bytes.fromhex(name.decode()):
                    pending.remove(path)
    return [path for path in paths if path in pending]


def listing(cache: Cache, snapshot: str) -> Iterator[bytes]:
    changes = Snapshots(cache.db).since(snapshot)
    return (path for path, _ in (() if changes is None else _rewound(cache.files(), changes)))


def _rewound(files: Pairs, changes: Iterable[FileDifference]) -> Pairs:
    for path, latest, earlier in aligned(files, ((path, old) for path, old, _ in changes)):
        if value := latest if earlier is None else earlier:
            yield path, value


class _Comparison:
    """One repository's share. Paths are relative to `folder`: the root, or the top of a submodule."""

    def __init__(self, repository: Repository, folder: bytes) -> None:
        self._top = repository.top
        self._folder = folder
        self._within = (b"-C", folder)
        self._settings = Settings(repository.top)
        self.submodules: list[tuple[Repository, str, bytes]] = []
        self._unreadable: list[bytes] = []  # submodules that lack their recorded commit, so that any file may be gone

    def run(self, unequal: Unequal) -> list[bytes]:
        self._take_submodules(unequal)
        differing, missing, doubtful = [], set(), {}
        for path, (theirs, ours) in unequal.items():
            if not ours:
                missing.add(path)
            elif not theirs or not self._same_kind(ours[:1], theirs[:1]):
                differing.append(path)
            elif ours[1:] != theirs[1:]:
                doubtful[path] = (ours, theirs[1:].hex().encode())
        if missing:
            # A sparse checkout leaves files out without deleting them.
            few = missing if sum(map(len, missing)) < _LONGEST_PATHSPEC else ()
            listed = launcher.records(self._top, *self._within, "ls-files", "-z", "-t", "--", *few)
            missing.difference_update(record[2:] for record in listed if record.startswith(b"S "))
        if doubtful:
            self._discard_converted(doubtful)
        nested = tuple(folder[len(self._folder) :] for _, _, folder in self.submodules)
        return [*(path for path in differing if not path.startswith(nested)), *missing, *doubtful, *self._unreadable]

    def _take_submodules(self, unequal: Unequal) -> None:
        for path in [path for path, (theirs, _) in unequal.items() if theirs.startswith(SUBMODULE)]:
            theirs, ours = unequal.pop(path)
            if ours:
                unequal[path] = (b"", ours)
            nested, commit = Repository.at(self._folder + path + b"/"), theirs[1:].hex()
            if nested and submodule_has(os.fsdecode(nested.top), commit):
                self.submodules.append((nested, commit, nested.top))
            elif nested:
                self._unreadable.append(path)

    def _same_kind(self, ours: bytes, theirs: bytes) -> bool:
        if {ours, theirs} == {PLAIN, EXECUTABLE}:
            return not self._settings.enabled(b"filemode", True)
        return ours == theirs or (theirs == LINK and not self._settings.enabled(b"symlinks", True))

    def _discard_converted(self, doubtful: dict[bytes, tuple[bytes, bytes]]) -> None:
        """Keep only the paths whose value cannot be shown to be a checkout of the committed blob."""
        text, filtered = self._conversions(doubtful)
        # In a SHA-256 repository no id is comparable with ours.
        paths = [path for path, (_, name) in doubtful.items() if path in text or path in filtered or len(name) > 40]
        unread = {path for path, (value, _) in doubtful.items() if self._is_unread(path, value)}
        for path, size, blocks in self._blobs([(path, doubtful[path][1]) for path in paths if path not in unread]):
            value = doubtful[path][0]
            if size > _LARGEST_CONVERTED:
                same = blob_id(size, blocks) == value[1:]
            else:
                blob = b"".join(blocks)
                forms = [blob, blob.replace(b"\n", b"\r\n")] if path in text and b"\0" not in blob else [blob]
                same = any(blob_id(len(form), [form]) == value[1:] for form in forms)
                same = same or (path in filtered and self._is_pointer_to(blob, path, value))
            if same:
                del doubtful[path]
        if rest := (text | filtered | unread) & doubtful.keys():
            for path, name, recorded in self._index(rest):
                value, committed = doubtful.get(path, (b"", b""))
                status = self._status_if_still(path, value) if name == committed else None
                if status and recorded == (status.st_ctime_ns, status.st_mtime_ns, status.st_size % (1 << 32)):
                    del doubtful[path]

    def _is_unread(self, path: bytes, value: bytes) -> bool:
        try:
            return is_unread(value, os.lstat(self._folder + path))
        except OSError:
            return False

    def _conversions(self, paths: Iterable[bytes]) -> tuple[set[bytes], set[bytes]]:
        """The paths whose line endings git converts, and those that it transforms in other ways."""
        text, filtered = set(), set()
        names = (*_LINE_ENDINGS, *_FILTERS)
        question = b"".join(path + b"\0" for path in paths)
        fields = launcher.records(self._top, *self._within, "check-attr", "-z", "--stdin", *names, stdin=question)
        while row := list(islice(fields, 3 * len(names))):
            given = {name: value for name, value in zip(row[1::3], row[2::3], strict=True) if value != b"unspecified"}
            endings = [given[name] for name in _LINE_ENDINGS if name in given]
            if b"unset" not in endings and (endings or self._settings.enabled(b"autocrlf")):
                text.add(row[0])
            if any(given.get(name, b"unset") != b"unset" for name in _FILTERS):
                filtered.add(row[0])
        return text, filtered

    def _blobs(self, wanted: list[tuple[bytes, bytes]]) -> Iterator[tuple[bytes, int, Iterator[bytes]]]:
        """The path, size and blocks of each blob that is present. The caller reads all the blocks."""
        if not wanted:
            return
        question = b"".join(name + b"\n" for _, name in wanted)
        with launcher.output(self._top, "cat-file", "--batch", stdin=question) as stream:
            for path, _ in wanted:
                if len(header := stream.readline().split()) == 3:
                    size, step = int(header[2]), 1 << 16
                    yield path, size, (stream.read(min(step, left)) for left in range(size, 0, -step))
                    stream.read(1)

    def _is_pointer_to(self, blob: bytes, path: bytes, value: bytes) -> bool:
        pointer = re.match(rb"version \S+\noid sha256:([0-9a-f]{64})\nsize \d+\n", blob)
        if not pointer or not self._status_if_still(path, value):
            return False
        digest = sha256()
        with opened(self._folder + path, follow=True) as blocks:
            for block in blocks:
                digest.update(block)
        return digest.hexdigest().encode() == pointer[1]

    def _index(self, paths: set[bytes]) -> Iterator[tuple[bytes, bytes, tuple[int, int, int]]]:
        """The blob that git made of each file, and the file's ctime, mtime and size when it did."""
        path = name = b""
        for record in launcher.records(self._top, *self._within, "ls-files", "-z", "--stage", "--debug"):
            # An entry's status follows its NUL, so it opens the next record.
            found = re.match(_INDEX_STATUS, record)
            if found and path in paths:
                changed, changed_ns, modified, modified_ns, size = map(int, found.groups())
                yield path, name, (changed * 10**9 + changed_ns, modified * 10**9 + modified_ns, size)
            details, _, path = record[found.end() if found else 0 :].partition(b"\t")
            name = details[7:-2]

    def _status_if_still(self, path: bytes, value: bytes) -> os.stat_result | None:
        """The file's status, if it holds what it held in the snapshot."""
        try:
            status = os.lstat(self._folder + path)
        except OSError:
            return None
        return status if is_unread(value, status) or value_of(self._folder + path, status) == value else None
