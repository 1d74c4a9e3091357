"""Copies of file contents, by digest, in the project's private state."""

import os
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from hashlib import sha256

from firsthand.files import FOLDER_LOCK, locked, write_atomic

BUDGET_BYTES = 512 << 20
# Long enough to wait for another process's first copying of a large tree.
LOCK_SECONDS = 60
# A copy is made before the record that names it.
UNNAMED_SECONDS = 3600


class Contents:
    def __init__(self, state: str) -> None:
        self._folder = os.path.join(state, "contents-1")

    def locked(self) -> AbstractContextManager[None]:
        os.makedirs(self._folder, 0o700, exist_ok=True)
        return locked(self._folder, LOCK_SECONDS)

    def keep(self, data: bytes) -> str:
        digest = sha256(data).hexdigest()
        path = os.path.join(self._folder, digest)
        if self.has(digest, len(data)):
            os.utime(path)
        else:
            os.makedirs(self._folder, 0o700, exist_ok=True)
            write_atomic(path, data, mode=0o600, durable=False)
        return digest

    def has(self, digest: str, size: int) -> bool:
        """A power cut can leave a copy short."""
        try:
            return bool(digest) and os.stat(os.path.join(self._folder, digest)).st_size == size
        except FileNotFoundError:
            return False

    def get(self, digest: str) -> bytes | None:
        """None if it has gone, or a crash has left it torn."""
        try:
            with open(os.path.join(self._folder, digest), "rb") as file:
                data = file.read()
        except OSError:
            return None
        return data if sha256(data).hexdigest() == digest else None

    def digests(self) -> set[str]:
        return set(os.listdir(self._folder)) - {FOLDER_LOCK}

    def take(self, digest: str, source: "Contents") -> None:
        """From another store. A copy never changes, so on one disk both can share it."""
        try:
            os.link(os.path.join(source._folder, digest), os.path.join(self._folder, digest))
        except OSError:
            if (data := source.get(digest)) is not None:
                self.keep(data)

    def drop(self, digest: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self._folder, digest))

    def trim(self, ranks: Mapping[str, int]) -> set[str]:
        """Return the digests that stay. Copies without a rank go; past the budget, so do the lowest and oldest."""
        with os.scandir(self._folder) as entries:
            copies = {entry.name: entry.stat() for entry in entries if entry.name != FOLDER_LOCK}
        room, left = BUDGET_BYTES, set()
        for name in sorted(copies, key=lambda name: (ranks.get(name, -1), copies[name].st_mtime), reverse=True):
            status = copies[name]
            is_wanted = name in ranks or time.time() - status.st_mtime < UNNAMED_SECONDS
            if is_wanted:
                room -= status.st_size
            if is_wanted and room >= 0:
                left.add(name)
            else:
                os.unlink(os.path.join(self._folder, name))
        return left
