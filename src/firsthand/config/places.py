"""Where the project and the user's own files are."""

import os
import sys

from firsthand import owners
from firsthand.errors import UsageError
from firsthand.git import finding

CONFIG_NAME = "firsthand.toml"
OWN_FOLDER = ".firsthand"


def find_root(folder: str) -> str | None:
    """The nearest folder upwards that holds firsthand.toml, without crossing a git boundary.

    A linked work tree that has none is a project wherever the main checkout has one.
    """
    return finding.holding(CONFIG_NAME, folder, or_in_main=True)


def config_path(root: str) -> str:
    """The firsthand.toml in force: the project's own, or else the main checkout's. With neither, where its own goes."""
    own = os.path.join(root, CONFIG_NAME)
    if os.path.isfile(own):
        return own
    followed = os.path.join(finding.main_checkout(root), CONFIG_NAME)
    return followed if os.path.isfile(followed) else own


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
    folder = _user_folder()
    if owners.is_root():  # sudo may have kept the user's HOME.
        home = os.path.expanduser("~")
        owners.borrow(folder, home if folder.startswith(home + os.sep) else folder)
    return folder


def _user_folder() -> str:
    if chosen := os.environ.get("FIRSTHAND_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "linux" and "XDG_STATE_HOME" not in os.environ:
        return os.path.expanduser("~/.local/state/firsthand")  # What platformdirs says, without its 15 ms of imports.
    from platformdirs import user_state_dir

    return user_state_dir("firsthand", appauthor=False)


def user_config_path() -> str:
    return os.path.join(user_folder(), "config.toml")
