"""What root writes among another user's files is given to that user, who could not open it otherwise."""

import atexit
import os
import stat
import sys
import time
from contextlib import suppress

LARGE_FOLDER = 200
CLOCK_SLACK = 2

_began = time.time()
_borrowed: dict[str, str] = {}  # each folder that we write in, and the one at or above it that names its owner


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def give_like(target: str | int, model: str) -> None:
    """As root, give a new file or folder the owner of `model`. A file system may have no owners to give."""
    if sys.platform != "win32" and is_root():
        with suppress(OSError):
            status = os.stat(model)
            if status.st_uid:
                os.chown(target, status.st_uid, status.st_gid, follow_symlinks=isinstance(target, int))


def borrow(folder: str, top: str) -> None:
    """Note a folder for `hand_back`. Its owner is the first other user on the way up to `top`."""
    if not is_root() or folder in _borrowed:
        return
    above = folder
    while True:
        with suppress(OSError):
            if os.stat(above).st_uid:
                _borrowed[folder] = above
                return
        if len(above) <= len(top):
            return
        above = os.path.dirname(above)


@atexit.register
def hand_back() -> None:
    for folder, model in list(_borrowed.items()):
        between = folder
        while between != model:
            give_like(between, model)
            between = os.path.dirname(between)
        with suppress(OSError):
            _give_contents(folder, os.stat(model))


def _give_contents(folder: str, owner: os.stat_result) -> None:
    """No link of either kind is followed: it could lead to a file that is root's by right."""
    if sys.platform == "win32":
        return
    for _, folders, files, descriptor in os.fwalk(folder):
        if len(files) > LARGE_FOLDER and os.fstat(descriptor).st_mtime < _began - CLOCK_SLACK:
            continue  # Nothing was added to it, and every hook would pay for the look.
        for name in (*folders, *files):
            with suppress(OSError):
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                if status.st_uid == 0 and (stat.S_ISDIR(status.st_mode) or status.st_nlink == 1):
                    os.chown(name, owner.st_uid, owner.st_gid, dir_fd=descriptor, follow_symlinks=False)
