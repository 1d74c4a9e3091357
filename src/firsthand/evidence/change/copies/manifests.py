"""The files in which Go and Cargo name folders, and how a path in them is aimed at the copy."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from firsthand.evidence.change.copies.model import Watch
from firsthand.files import is_within, relative


def in_copy(watch: Watch, path: str) -> str:
    """What stands for an absolute path in the copy. Outside the project, that is the path itself."""
    real = os.path.realpath(path)
    if is_within(real, watch.root):
        return os.path.normpath(os.path.join(watch.tree, relative(real, watch.root)))
    return os.path.normpath(path)


def manifests(watch: Watch, name: str) -> Iterator[str]:
    """The copy's files of this name, but for those of fixtures and libraries."""
    for folder, folders, files in os.walk(watch.tree):
        folders[:] = [each for each in folders if each not in (".git", "node_modules", "testdata", "vendor")]
        if name in files:
            yield os.path.join(folder, name)


def aiming(watch: Watch, own_folder: str, folder: str) -> Callable[[str], str]:
    """For the paths in a manifest that moved from `own_folder` to `folder`.

    They are to name the copy for what is in the project, and the real place for what is beside it.
    """

    def aim(written: str) -> str:
        if is_within(os.path.normpath(os.path.join(folder, written)), watch.tree):
            return written
        return in_copy(watch, os.path.join(own_folder, written)).replace(os.sep, "/")

    return aim


def nearest(name: str, folder: str) -> str:
    files = (each / name for each in (Path(folder), *Path(folder).parents))
    return next((str(file) for file in files if file.is_file()), "")


def read(path: str) -> str:
    """Empty if there is no such file."""
    with suppress(OSError):
        return Path(path).read_bytes().decode(errors="surrogateescape")
    return ""


def replace(path: str, text: str) -> None:
    """A file of the copy. It may be a link, which is not followed."""
    if text != read(path):
        Path(path).unlink(missing_ok=True)
        Path(path).write_bytes(text.encode(errors="surrogateescape"))
