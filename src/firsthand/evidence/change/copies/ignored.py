"""The ignored files that a copy gets, as tests may need them: a generated `_version.py`, an extension, fixtures."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from firsthand.config.patterns import matches
from firsthand.evidence.artefacts import REPORTS
from firsthand.evidence.inventory.syntax import kinds
from firsthand.files import relative

# Of one ignored file or folder, which is taken whole or not at all; and of all of them.
MOST_FILES_OF_ONE, MOST_BYTES_OF_ONE = 2000, 50 << 20
MOST_FILES, MOST_BYTES = 10_000, 200 << 20

_NEVER = kinds(
    ".git .hg .jj .firsthand .cache .tox .nox .mypy_cache .ruff_cache .hypothesis .gradle .turbo .parcel-cache "
    ".next .idea .claude __pycache__ .pytest_cache htmlcov .nyc_output"
)
_MARKS_OF_OTHER_THINGS = ("CACHEDIR.TAG", ".git")  # a build cache, or another checkout


class _Group(NamedTuple):
    size: int
    paths: list[str]


def holds_packages(folder: str) -> bool:
    """Such a folder is never copied: an ecosystem borrows from it."""
    marks = (os.path.join(folder, name) for name in ("pyvenv.cfg", "conda-meta"))
    return os.path.basename(folder) == "node_modules" or any(map(os.path.exists, marks))


def worth_copying(root: str, unignored: Collection[str], folders: Collection[str]) -> list[str]:
    """`folders` are all that hold unignored files, at any depth."""
    groups = []
    for folder in folders:
        for entry in _entries(os.path.normpath(os.path.join(root, folder))):
            path = relative(entry.path, root)
            if path not in unignored and path not in folders and not matches(REPORTS, path):
                with suppress(OSError):
                    groups.append(_group(root, entry))
    paths: list[str] = []
    size = 0
    for group in sorted(groups):
        if size + group.size <= MOST_BYTES and len(paths) + len(group.paths) <= MOST_FILES:
            size += group.size
            paths += group.paths
    return paths


def _group(root: str, top: "os.DirEntry[str]") -> _Group:
    """Empty if it is too large."""
    size, paths, pending = 0, [], [top]
    while pending:
        entry = pending.pop()
        if entry.is_dir(follow_symlinks=False):
            if not any(os.path.exists(os.path.join(entry.path, name)) for name in _MARKS_OF_OTHER_THINGS):
                pending += _entries(entry.path)
        elif entry.is_symlink() or entry.is_file():
            size += entry.stat(follow_symlinks=False).st_size
            paths.append(relative(entry.path, root))
        if size > MOST_BYTES_OF_ONE or len(paths) > MOST_FILES_OF_ONE:
            return _Group(0, [])
    return _Group(size, paths)


def _entries(folder: str) -> Iterator["os.DirEntry[str]"]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name not in _NEVER and not (entry.is_dir() and holds_packages(entry.path)):
                yield entry
