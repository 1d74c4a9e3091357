"""What git knows of earlier states of a project: the files in its commits."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from firsthand.errors import StateError, UsageError
from firsthand.git import launcher
from firsthand.git.repository import Repository
from firsthand.text import one_line

MAX_BYTES = 4 << 20
_SUBMODULE = b"160000"
_PATHS_PER_CALL = 100  # Windows limits a command line to 32 KB.


class History:
    """Without git or a repository, every answer is empty."""

    def __init__(self, root: str) -> None:
        self._repository = Repository.around(os.fsencode(root)) if launcher.program() else None
        folder = os.path.join(root, "").replace(os.sep, "/")
        self._top = os.fsdecode(self._repository.top) if self._repository else folder
        self._prefix = folder[len(self._top) :]

    def merge_base(self, ref: str) -> str:
        found = b""
        if self._repository and not ref.startswith("-"):
            commit = launcher.ask(self._top, "rev-parse", "-q", "--verify", f"{ref}^{{commit}}").strip()
            found = commit and launcher.ask(self._top, "merge-base", commit, "HEAD").strip()
        if not found:
            raise UsageError(
                f"`{one_line(ref, 80)}` is no commit that HEAD shares history with. Fetch it, with its history."
            )
        return found.decode()

    def has(self, commit: str) -> bool:
        return bool(self._repository and _present(self._top, [commit]))

    def between(self, old: str, new: str) -> list[str]:
        """The files that differ, also inside submodules. One whose commit cannot be read is itself listed."""
        if old == new or not self._repository:
            return []
        return [
            path.removeprefix(self._prefix) for path in _changed(self._top, old, new) if path.startswith(self._prefix)
        ]

    def commits_changing(self, path: str, start: str, most: int) -> list[str]:
        """The latest on the line of first parents from `start`. A commit without a parent is left out."""
        if not self._repository:
            return []
        options = ("--first-parent", "--min-parents=1", f"--max-count={most}")
        return launcher.try_ask(self._top, "rev-list", *options, start, "--", self._prefix + path).decode().split()

    def contents(self, commit: str, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Those of the files that the commit holds, but for the `unavailable` ones."""
        for top, blobs in self._look_up(commit, paths).blobs.items():
            with launcher.output(top, "cat-file", "--batch", stdin=_lines(blobs.values())) as answers:
                for path in blobs:
                    size = int(answers.readline().split()[2])
                    yield path.removeprefix(self._prefix), answers.read(size + 1)[:-1]

    def unavailable(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        """Why files that the commit holds, or may hold, cannot be had. A submodule stands for all that is in it."""
        reasons = self._look_up(commit, paths).unavailable
        return {path.removeprefix(self._prefix): why for path, why in reasons.items()}

    def _look_up(self, commit: str, paths: Iterable[str]) -> "_Lookup":
        found = _Lookup()
        wanted = [self._prefix + path for path in paths]
        if wanted and self._repository:
            found.add(self._top, "", commit, wanted)
        return found


class _Lookup:
    """Where the files of a commit are kept. Paths are from the top of the outermost repository."""

    def __init__(self) -> None:
        self.blobs: dict[str, dict[str, str]] = {}  # for the top of each repository: path to id
        self.unavailable: dict[str, str] = {}

    def add(self, top: str, prefix: str, commit: str, paths: list[str]) -> None:
        try:
            entries = _entries(top, commit, paths)
            entries |= _spelled_otherwise(top, commit, [path for path in paths if path not in entries])
        except StateError:
            self.unavailable |= {prefix + path: "git cannot read its folder in that commit" for path in paths}
            return
        blobs = {path: entries[path][1] for path in paths if path in entries and entries[path][0] == "blob"}
        sizes = _sizes(top, blobs.values()) if blobs else {}
        for path, blob in blobs.items():
            if blob not in sizes:
                self.unavailable[prefix + path] = "this clone has not fetched its earlier version"
            elif sizes[blob] > MAX_BYTES:
                self.unavailable[prefix + path] = f"its earlier version is over {MAX_BYTES >> 20} MB"
            else:
                self.blobs.setdefault(top, {})[prefix + path] = blob
        for folder, (kind, recorded) in entries.items():
            if kind != "commit":
                continue
            if submodule_has(f"{top}{folder}/", recorded):
                inside = [path.removeprefix(f"{folder}/") for path in paths if path.startswith(f"{folder}/")]
                self.add(f"{top}{folder}/", f"{prefix}{folder}/", recorded, inside)
            else:
                self.unavailable[prefix + folder] = f"the submodule's commit {recorded[:7]} is not here"


def submodule_has(top: str, commit: str) -> bool:
    return bool(Repository.at(os.fsencode(top)) and _present(top, [commit]))


def _changed(top: str, old: str, new: str) -> Iterator[str]:
    fields = launcher.records(top, "diff-tree", "-r", "-z", "--ignore-submodules=none", old, new)
    for details, name in zip(fields, fields, strict=True):
        old_mode, new_mode, old_id, new_id, _ = details[1:].split()
        path = os.fsdecode(name)
        recorded = [each.decode() for mode, each in ((old_mode, old_id), (new_mode, new_id)) if mode == _SUBMODULE]
        inner = f"{top}{path}/"
        readable = [commit for commit in recorded if submodule_has(inner, commit)]
        is_file = bool({old_mode, new_mode} - {_SUBMODULE, b"000000"})
        if is_file or readable != recorded:
            yield path
        if len(readable) == 1:
            readable.append(launcher.ask(inner, "hash-object", "-t", "tree", "--stdin").decode().strip())  # empty
        if readable:
            yield from (f"{path}/{each}" for each in _changed(inner, *readable))


def _entries(top: str, commit: str, paths: list[str]) -> dict[str, tuple[str, str]]:
    """The type and id of the paths, and of the submodules on the way to them."""
    parents = {path.rpartition("/")[0] for path in paths}
    folders = {str(each) for parent in parents if parent for each in (parent, *PurePosixPath(parent).parents[:-1])}
    wanted = {*paths, *folders}
    asked = sorted(wanted)
    if len(asked) > _PATHS_PER_CALL:
        # git tries each path on each of a folder's entries, so it is quicker to list the folders.
        asked = [".", *(f"{folder}/" for folder in sorted(folders))]
    found = {}
    for start in range(0, len(asked), _PATHS_PER_CALL):
        for record in launcher.records(top, "ls-tree", "-z", commit, "--", *asked[start : start + _PATHS_PER_CALL]):
            details, _, path = os.fsdecode(record).partition("\t")
            _, kind, name = details.split()
            if path in wanted:
                found[path] = kind, name
    return found


def _spelled_otherwise(top: str, commit: str, paths: list[str]) -> dict[str, tuple[str, str]]:
    """The entries of files that git and the disk spell differently, under the disk's names."""
    repository = Repository.at(os.fsencode(top)) if paths else None
    if not repository:
        return {}
    on_disk = {os.fsdecode(repository.index_name(os.fsencode(path))): path for path in paths}
    others = [name for name, path in on_disk.items() if name != path]
    return {on_disk[name]: entry for name, entry in _entries(top, commit, others).items() if name in others}


def _present(top: str, objects: Iterable[str]) -> list[str]:
    """Other commands fail on what a partial clone lacks, since they may not fetch it."""
    options = ("--objects", "--no-object-names", "--filter=tree:0", "--no-walk", "--missing=allow-any")
    return (
        launcher.ask(top, "rev-list", *options, "--ignore-missing", "--stdin", stdin=_lines(objects)).decode().split()
    )


def _sizes(top: str, blobs: Iterable[str]) -> dict[str, int]:
    answer = launcher.ask(top, "cat-file", "--batch-check", stdin=_lines(_present(top, blobs)))
    return {name: int(size) for name, _, size in map(str.split, answer.decode().splitlines())}


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
