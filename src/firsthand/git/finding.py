"""Finding the repository around a folder. Every hook does, so this starts no process."""

import os
import stat

from firsthand.files import NO_FOLLOW, READ
from firsthand.names import real_path


def top(folder: str) -> str | None:
    """The nearest folder upwards that holds a `.git`. `folder` is absolute, and its links are left as they are."""
    while not _is_top(folder):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def holding(name: str, folder: str, or_in_main: bool = False) -> str | None:
    """The nearest folder upwards that holds the file `name`, without leaving the work tree. Links are resolved.

    With `or_in_main`, failing that, the nearest whose counterpart in the main work tree holds it.
    """
    start = folder = real_path(folder)
    while not os.path.isfile(os.path.join(folder, name)):
        parent = os.path.dirname(folder)
        if _is_top(folder):
            return _holding_in_main(name, start, folder) if or_in_main else None
        if parent == folder:
            return None
        folder = parent
    return folder


def _holding_in_main(name: str, folder: str, own_top: str) -> str | None:
    if not os.path.isfile(os.path.join(own_top, ".git")):
        return None
    main = main_top(own_top)
    if main == own_top:
        return None
    while not (os.path.isfile(os.path.join(main, os.path.relpath(folder, own_top), name)) and os.path.isdir(folder)):
        if folder == own_top:
            return None
        folder = os.path.dirname(folder)
    return folder


def work_trees(folder: str) -> list[str]:
    """The same folder in each work tree of its repository, the main one first. They may not exist."""
    own = top(folder)
    if own is None:
        return [folder]
    entries = os.path.join(git_folders(own)[1], "worktrees")
    tops = [main_top(own)]
    for name in sorted(os.listdir(entries)) if os.path.isdir(entries) else ():
        private = os.path.join(entries, name)
        tops.append(os.path.dirname(os.path.join(private, _path_in(os.path.join(private, "gitdir")))))
    return [real_path(os.path.join(each, os.path.relpath(folder, own))) for each in tops]


def main_top(folder: str) -> str:
    """The top of the main work tree. Where there is none, that of this work tree, or else `folder` itself."""
    own = top(folder) or folder
    common = _linked_to(own)
    if common and os.path.basename(common) == ".git":
        return os.path.dirname(common)
    return own


def main_checkout(folder: str) -> str:
    """The same folder in the main work tree, or in a bare repository; `folder` itself unless it is in a linked one."""
    own = top(folder)
    common = own and _linked_to(own)
    if not common:
        return folder
    main = common.removesuffix(os.sep + ".git")
    return os.path.normpath(os.path.join(main, os.path.relpath(folder, own)))


def git_folders(work_tree: str) -> tuple[str, str]:
    """What `git rev-parse --git-dir --git-common-dir` would say at the top of a work tree. They may not exist."""
    private = os.path.join(work_tree, ".git")
    pointer = _path_in(private)
    if pointer.startswith("gitdir: "):
        private = os.path.join(work_tree, pointer.removeprefix("gitdir: "))
    common = os.path.join(private, _path_in(os.path.join(private, "commondir")))
    return real_path(private), real_path(common)


def text_of(path: str | bytes, follow: bool = True) -> bytes:
    """One of git's own files. As for git, one that cannot be read is empty. A FIFO is never waited for."""
    try:
        descriptor = os.open(path, READ if follow else READ | NO_FOLLOW)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                return b""
            return b"".join(iter(lambda: os.read(descriptor, 1 << 16), b""))
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def _is_top(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def _linked_to(work_tree: str) -> str | None:
    """The common folder of a linked work tree. Git links both ways: a folder that only claims to be one is not."""
    private, common = git_folders(work_tree)
    if not private.startswith(common + os.sep):
        return None
    back = real_path(os.path.join(private, _path_in(os.path.join(private, "gitdir"))))
    return common if back == os.path.join(real_path(work_tree), ".git") else None


def _path_in(file: str) -> str:
    return os.fsdecode(text_of(file).partition(b"\0")[0].rstrip(b"\r\n"))
