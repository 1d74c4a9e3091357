"""Today's files in a private folder, where some of them can be put back or altered.

Nothing in it leads back to the project: links are aimed anew, and there is no `.git`.
"""

import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from firsthand.evidence.change.copies import ignored
from firsthand.evidence.change.copies.aiming import mention_of
from firsthand.evidence.change.copies.model import Unproven
from firsthand.evidence.change.files import Change
from firsthand.files import is_within, relative, status_of

MOST_FILES, MOST_BYTES = 50_000, 1 << 30
TOO_LARGE = f"the project has more than {MOST_FILES:,} files or {MOST_BYTES >> 30} GiB, which is too much to copy"
_LARGEST_TEXT = 1 << 20

Versions = Mapping[str, bytes | None]  # what files hold in place of today's contents; None for no file
_Stamp = tuple[int, int, int] | None


class Copy:
    def __init__(self, change: Change, tree: str) -> None:
        self.tree = tree
        self._change, self._root = change, change.root
        self._paths = frozenset(change.all_paths)
        if len(self._paths) > MOST_FILES or self._size() > MOST_BYTES:
            raise Unproven(TOO_LARGE)
        self._folders = {str(folder) for path in self._paths for folder in PurePosixPath(path).parents}
        self._ignored = frozenset(ignored.worth_copying(self._root, self._paths, self._folders))
        self._held: dict[str, bytes | None] = {}
        self._spoiled: set[str] = set()
        self._latest: dict[str, float] = {}
        os.makedirs(tree)
        for path in self._paths | self._ignored:
            self._take(path)
        self._stamps = {file.path: self._stamp(file.path) for file in change.of_role("source")}

    def hold(self, versions: Versions) -> None:
        """Every other file is as it is today."""
        stale = self._spoiled | {path for path, stamp in self._stamps.items() if self._stamp(path) != stamp}
        stale |= {path for path, _ in self._held.items() ^ versions.items()}
        for path in stale:
            self._clear(path)
        for path in sorted(stale):
            if path in versions:
                self._write(path, versions[path])
            elif path in self._paths or path in self._ignored:
                self._take(path)
            self._date(path)
        self._stamps |= {path: self._stamp(path) for path in stale & {*versions, *self._stamps}}
        self._held, self._spoiled = dict(versions), set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Files that tests write, such as snapshots, are undone by the next `hold`."""
        before = self._listing()
        try:
            yield
        finally:
            self._spoiled |= {path for path, _ in before.items() ^ self._listing().items()}

    def _size(self) -> int:
        size = 0
        for path in self._paths:
            with suppress(OSError):
                size += os.lstat(os.path.join(self._root, path)).st_size
        return size

    def _listing(self) -> dict[str, _Stamp]:
        paths = set(self._ignored)
        for folder in self._folders:
            with suppress(OSError), os.scandir(os.path.join(self.tree, folder)) as entries:
                names = (entry.name for entry in entries if not entry.is_dir(follow_symlinks=False))
                paths.update(f"{folder}/{name}".removeprefix("./") for name in names)
        return {path: self._stamp(path) for path in paths}

    def _stamp(self, path: str) -> _Stamp:
        try:
            status = status_of(os.path.join(self.tree, path), follow=False)
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns

    def _clear(self, path: str) -> None:
        """Also the folders that it leaves empty, which Python would import as packages."""
        target = os.path.join(self.tree, path)
        folder = os.path.dirname(target)
        if not is_within(os.path.realpath(folder), self.tree):
            raise Unproven(f"{path} lies behind a link that leads out of the project")
        if os.path.isdir(target) and not os.path.islink(target):
            shutil.rmtree(target)
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(target)
        with suppress(OSError):
            while folder != self.tree and set(os.listdir(folder)) <= {"__pycache__"} and not os.path.islink(folder):
                shutil.rmtree(folder)
                folder = os.path.dirname(folder)

    def _take(self, path: str) -> None:
        source, target = os.path.join(self._root, path), os.path.join(self.tree, path)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with suppress(FileNotFoundError, PermissionError):
            status = os.lstat(source)
            if stat.S_ISLNK(status.st_mode):
                self._link(source, target)
            elif stat.S_ISREG(status.st_mode):
                shutil.copyfile(source, target)
                self._aim_text(path)
                os.chmod(target, stat.S_IMODE(status.st_mode) & 0o777 | stat.S_IWUSR)
                os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _aim_text(self, path: str) -> None:
        """`.env`, CMake's cache or a test may name the project by its full path, and write there.

        In code, a path as short as `/app` is more likely a route or an import.
        """
        file = Path(self.tree, path)
        if file.stat().st_size > _LARGEST_TEXT or (path not in self._ignored and len(Path(self._root).parts) < 3):
            return
        data = file.read_bytes()
        if os.fsencode(self._root) in data and b"\0" not in data:
            file.write_bytes(os.fsencode(mention_of(self._root).sub(lambda _: self.tree, os.fsdecode(data))))

    def _link(self, source: str, target: str) -> None:
        meant = os.path.realpath(source)
        if ignored.holds_packages(meant) or ignored.holds_packages(source):
            return
        if is_within(meant, self._root):
            in_copy = os.path.join(self.tree, relative(meant, self._root))
            os.symlink(os.path.relpath(in_copy, os.path.dirname(target)), target, os.path.isdir(meant))
        elif not is_within(self._root, meant):
            os.symlink(meant, target, os.path.isdir(meant))

    def _write(self, path: str, data: bytes | None) -> None:
        if data is None:
            return
        target = Path(self.tree, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(target, "xb") as file:
            file.write(data)
        self._aim_text(path)
        if data.startswith(b"#!") or os.access(os.path.join(self._root, path), os.X_OK):
            target.chmod(0o755)

    def _date(self, path: str) -> None:
        """Later than any build, and in a second of its own: Python's cache knows a file by that and its size."""
        self._latest[path] = when = max(time.time(), self._latest.get(path, self._original_time(path)) + 1)
        target = os.path.join(self.tree, path)
        if os.path.isfile(target) and not os.path.islink(target):
            os.utime(target, (when, when))

    def _original_time(self, path: str) -> float:
        with suppress(OSError):
            return os.lstat(os.path.join(self._root, path)).st_mtime
        return 0
