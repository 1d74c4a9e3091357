"""Where the project and the user's own files are."""

import os
import sys

from firsthand.errors import UsageError

CONFIG_NAME = "firsthand.toml"
OWN_FOLDER = ".firsthand"


def find_root(folder: str) -> str | None:
    """The nearest folder upwards that holds firsthand.toml, without crossing a git boundary."""
    folder = os.path.realpath(folder)
    while not os.path.isfile(os.path.join(folder, CONFIG_NAME)):
        parent = os.path.dirname(folder)
        if parent == folder or os.path.lexists(os.path.join(folder, ".git")):
            return None
        folder = parent
    return folder


def require_root(folder: str) -> str:
    root = find_root(folder)
    if root is None:
        raise UsageError(
            f"There is no {CONFIG_NAME} in {folder} or above it, so firsthand guards nothing here. "
            "The user can run `firsthand install` in the project."
        )
    return root


def user_folder() -> str:
    """The user's state folder. It may not exist yet."""
    if chosen := os.environ.get("FIRSTHAND_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "linux" and "XDG_STATE_HOME" not in os.environ:
        return os.path.expanduser("~/.local/state/firsthand")  # What platformdirs says, without its 15 ms of imports.
    from platformdirs import user_state_dir

    return user_state_dir("firsthand", appauthor=False)


def user_config_path() -> str:
    return os.path.join(user_folder(), "config.toml")


def main_checkout(root: str) -> str:
    """The same folder in the repository's main work tree; `root` itself unless it is in a linked one."""
    top = root
    while not os.path.lexists(os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return root
        top = os.path.dirname(top)
    try:
        private = os.path.join(top, _first_line(os.path.join(top, ".git")).removeprefix("gitdir: "))
        # Git links both ways. A folder that only claims to be a work tree does not become one.
        linked = os.path.realpath(os.path.join(private, _first_line(os.path.join(private, "gitdir"))))
        common = os.path.realpath(os.path.join(private, _first_line(os.path.join(private, "commondir"))))
    except (OSError, ValueError):
        return root
    if linked != os.path.join(top, ".git") or not os.path.realpath(private).startswith(common + os.sep):
        return root
    return os.path.normpath(os.path.join(common.removesuffix(os.sep + ".git"), os.path.relpath(root, top)))


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).rstrip("\r\n")
