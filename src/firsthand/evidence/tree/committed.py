"""Comparing a snapshot with HEAD. No filter is run, so a converted file needs other proof that it is committed."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256

from firsthand.evidence.tree import git
from firsthand.evidence.tree.cache import Cache
from firsthand.evidence.tree.contents import EXECUTABLE, LARGEST_READ, LINK, PLAIN, blob_id, opened, value_of
from firsthand.evidence.tree.disk import as_folder
from firsthand.evidence.tree.history import Change, History
from firsthand.evidence.tree.repository import Repository, Settings
from firsthand.files import scratch

Pairs = Iterable[tuple[bytes, bytes]]

_KINDS = {b"100644": PLAIN, b"100755": EXECUTABLE, b"120000": LINK}
_SUBMODULE = b"160000"
_LINE_ENDINGS = (b"text", b"eol", b"crlf")
_FILTERS = (b"filter", b"ident", b"working-tree-encoding")
_LARGEST_CONVERTED = 4 << 20
_INDEX_STATUS = rb"(?s)  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n.*?  size: (\d+)\tflags: \w+\n"


def uncommitted(root: bytes, cache: Cache, snapshot: str) -> list[bytes] | None:
    repository = Repository.around(root)
    commit = repository.head() if repository and git.program() else None
    if not repository or not commit or History(cache.db).since(snapshot) is None:
        return None
    root = as_folder(root)
    differing: list[bytes] = []
    pending = [(repository, commit, root)]
    while pending:
        repository, commit, folder = pending.pop()
        prefix = folder[len(root) :]
        files = _rewound(cache.files(), History(cache.db).since(snapshot) or ())
        inside = ((path[len(prefix) :], value) for path, value in files if path.startswith(prefix))
        comparison = _Comparison(repository, folder)
        differing += (prefix + path for path in comparison.run(commit, inside))
        pending += comparison.submodules
    return differing


def unstaged(root: bytes, paths: list[bytes]) -> list[bytes]:
    repository, root = Repository.around(root), as_folder(root)
    if not repository or not git.program():
        return paths
    pending = set(paths)
    for record in git.records(repository.top, b"-C", root, "ls-files", "-z", "--stage"):
        details, _, path = record.partition(b"\t")
        mode, name, stage = details.split()
        if path in pending and stage == b"0":
            with suppress(OSError):
                if value_of(root + path, os.lstat(root + path)) == _KINDS.get(mode, b"") + bytes.fromhex(name.decode()):
                    pending.remove(path)
    return [path for path in paths if path in pending]


def listing(cache: Cache, snapshot: str) -> Iterator[bytes]:
    changes = History(cache.db).since(snapshot)
    return (path for path, _ in (() if changes is None else _rewound(cache.files(), changes)))


def _aligned(left: Pairs, right: Pairs) -> Iterator[tuple[bytes, bytes | None, bytes | None]]:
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


def _rewound(files: Pairs, changes: Iterable[Change]) -> Pairs:
    for path, latest, earlier in _aligned(files, ((path, old) for path, old, _ in changes)):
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

    def run(self, commit: str, files: Pairs) -> list[bytes]:
        differing, missing, doubtful = [], set(), {}
        for path, ours, theirs in _aligned(files, self._committed(commit)):
            if ours == theirs:
                continue
            if not ours:
                missing.add(path)
            elif not theirs or not self._same_kind(ours[:1], theirs[:1]):
                differing.append(path)
            elif ours[1:] != theirs[1:]:
                doubtful[path] = (ours, theirs[1:].hex().encode())
        if missing:
            # A sparse checkout leaves files out without deleting them.
            listed = git.records(self._top, *self._within, "ls-files", "-z", "-t")
            missing.difference_update(record[2:] for record in listed if record.startswith(b"S "))
        if doubtful:
            self._discard_converted(doubtful)
        nested = tuple(folder[len(self._folder) :] for _, _, folder in self.submodules)
        return [*(path for path in differing if not path.startswith(nested)), *missing, *doubtful]

    def _committed(self, commit: str) -> Pairs:
        for record in git.records(self._top, *self._within, "ls-tree", "-r", "-z", commit):
            details, _, path = record.partition(b"\t")
            mode, _, name = details.split()
            if b"/.firsthand/" in b"/%s/" % path:
                continue
            if mode != _SUBMODULE:
                yield path, _KINDS.get(mode, PLAIN) + bytes.fromhex(name.decode())
                continue
            nested = Repository.at(self._folder + path + b"/")
            if nested and git.ask(nested.top, "rev-parse", "-q", "--verify", name + b"^{commit}"):
                self.submodules.append((nested, name.decode(), nested.top))

    def _same_kind(self, ours: bytes, theirs: bytes) -> bool:
        if {ours, theirs} == {PLAIN, EXECUTABLE}:
            return not self._settings.enabled(b"filemode", True)
        return ours == theirs or (theirs == LINK and not self._settings.enabled(b"symlinks", True))

    def _discard_converted(self, doubtful: dict[bytes, tuple[bytes, bytes]]) -> None:
        """Keep only the paths whose value cannot be shown to be a checkout of the committed blob."""
        text, filtered = self._conversions(doubtful)
        # In a SHA-256 repository no id is comparable with ours.
        paths = [path for path, (_, name) in doubtful.items() if path in text or path in filtered or len(name) > 40]
        unread = set(filter(self._is_unread, doubtful))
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

    def _is_unread(self, path: bytes) -> bool:
        try:
            return os.lstat(self._folder + path).st_size > LARGEST_READ
        except OSError:
            return False

    def _conversions(self, paths: Iterable[bytes]) -> tuple[set[bytes], set[bytes]]:
        """The paths whose line endings git converts, and those that it transforms in other ways."""
        text, filtered = set(), set()
        names = (*_LINE_ENDINGS, *_FILTERS)
        with scratch() as question:
            question.writelines(path + b"\0" for path in paths)
            question.seek(0)
            fields = git.records(self._top, *self._within, "check-attr", "-z", "--stdin", *names, stdin=question)
            for row in zip(*[fields] * 3 * len(names), strict=False):
                given = {
                    name: value for name, value in zip(row[1::3], row[2::3], strict=True) if value != b"unspecified"
                }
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
        with scratch() as question:
            question.writelines(name + b"\n" for _, name in wanted)
            question.seek(0)
            with git.output(self._top, "cat-file", "--batch", stdin=question) as stream:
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
        for record in git.records(self._top, *self._within, "ls-files", "-z", "--stage", "--debug"):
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
        return status if value_of(self._folder + path, status) == value else None
