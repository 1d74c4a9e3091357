"""`.firsthand/.state/`: made by us, private, and never taken over from a clone."""

import os
import stat
import time

from firsthand import owners
from firsthand.errors import StateError
from firsthand.files import NO_FOLLOW, READ, locked, write_atomic

ORIGIN = "origin"


def state_path(root: str) -> str:
    return os.path.join(root, ".firsthand", ".state")


def state_folder(root: str) -> str:
    """The folder, ready to use."""
    state = state_path(root)
    own = os.path.dirname(state)
    refuse_link(own)
    refuse_link(state)
    owners.borrow(own, root)
    if not _made_here(state):
        try:
            os.makedirs(own, exist_ok=True)
            with locked(own):
                if not _made_here(state):
                    _claim(root, state)
        except OSError as error:
            raise StateError(f"Cannot prepare {state}: {error.strerror}. Fix that and try again.") from error
    return state


def refuse_link(path: str) -> None:
    if os.path.islink(path):
        raise StateError(f"{path} is a link, and firsthand keeps its files inside the project. Remove the link.")


def _identity(state: str) -> bytes:
    """A checkout or an archive can bring files, but cannot choose the folder's inode."""
    return b"%d\n" % os.stat(state).st_ino


def _made_here(state: str) -> bool:
    try:
        with open(os.open(os.path.join(state, ORIGIN), READ | NO_FOLLOW), "rb") as file:
            return file.read(64) == _identity(state)
    except OSError:
        return False


def _claim(root: str, state: str) -> None:
    """Create the folder, adopt the user's own copy of one, or set a shipped one aside."""
    if os.path.lexists(state) and _shipped(root, state):
        aside = f"{state}-shipped-{time.time_ns()}"
        os.rename(state, aside)
        os.mkdir(state, 0o700)
        os.rename(aside, os.path.join(state, os.path.basename(aside).removeprefix(".state-")))
    os.makedirs(state, 0o700, exist_ok=True)
    write_atomic(os.path.join(state, ".gitignore"), b"*\n")
    write_atomic(os.path.join(state, ORIGIN), _identity(state), mode=0o600)


def _shipped(root: str, state: str) -> bool:
    from firsthand.git import finding, launcher

    mode = os.stat(state).st_mode  # On Windows it is never private, so every copy is set aside there.
    if not stat.S_ISDIR(mode) or mode & 0o077:
        return True
    top = finding.top(os.path.realpath(root))
    return bool(
        top and launcher.try_ask(top, "-C", os.path.realpath(root), "ls-files", "--", os.path.relpath(state, root))
    )
