"""A private folder outside the project, for copies and notes. What a killed check left is removed by the next one."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from firsthand.files import is_within, locked, try_lock

PREFIX = "firsthand-run-"
YOUNG_SECONDS = 60  # for which a folder may be new and not yet locked


@contextmanager
def scratch_folder(root: str) -> Iterator[str]:
    base = _temporary_folder(root)
    _remove_abandoned(base)
    folder = tempfile.mkdtemp(prefix=PREFIX, dir=base)
    try:
        with locked(folder):
            yield folder
    finally:
        _remove(folder)


def _temporary_folder(root: str) -> str:
    """TMPDIR may be in the project."""
    base = os.path.realpath(tempfile.gettempdir())
    if is_within(base, root):
        return os.path.dirname(root) if sys.platform == "win32" else os.path.realpath("/tmp")
    return base


def _remove_abandoned(base: str) -> None:
    with suppress(OSError), os.scandir(base) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.startswith(PREFIX) and _is_ours_and_old(entry):
                    os.close(try_lock(entry.path))  # raises while its check lives
                    _remove(entry.path)


def _is_ours_and_old(entry: "os.DirEntry[str]") -> bool:
    status = entry.stat(follow_symlinks=False)
    if sys.platform != "win32" and status.st_uid != os.getuid():
        return False
    return entry.is_dir(follow_symlinks=False) and time.time() - status.st_mtime > YOUNG_SECONDS


def _remove(folder: str) -> None:
    """Tests and build tools leave read-only folders. Links lead to the user's packages, so none is followed."""
    shutil.rmtree(folder, ignore_errors=True)
    for above, folders, _ in os.walk(folder):
        for path in (os.path.join(above, name) for name in folders):
            if os.path.realpath(path) == path:
                with suppress(OSError):
                    os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)
