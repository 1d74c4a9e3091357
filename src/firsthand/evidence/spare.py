"""A second set of the copies that matter most, in the user's state folder, which `git clean -x` does not reach.

The first set stays in the project, as a host's sandbox allows writes only there.
"""

import json
import os
from contextlib import suppress
from hashlib import sha256
from typing import Any

from firsthand.config.places import user_folder
from firsthand.files import write_atomic
from firsthand.names import real_path
from firsthand.store.contents import Contents
from firsthand.store.records.saved import Version

LIST = "versions.json"


def _all_projects() -> str:
    return os.path.join(user_folder(), "saved-1")


class Spare:
    def __init__(self, root: str) -> None:
        self.folder = os.path.join(_all_projects(), sha256(os.fsencode(root)).hexdigest()[:32])
        self.contents = Contents(self.folder)
        self._list = os.path.join(self.folder, LIST)

    def exists(self) -> bool:
        return os.path.isfile(self._list)

    def used_at(self) -> float:
        """When a call that may write last began in the project."""
        return os.stat(self._list).st_mtime

    def versions(self) -> list[Version]:
        try:
            return [_version(*row) for row in json.loads(self._text())]
        except (ValueError, TypeError):
            return []

    def match(self, versions: list[Version], source: Contents) -> None:
        """Hold these and no others. The list names a copy only while that is there."""
        rows = [(each.path, each.value.hex(), each.committed.hex(), *each[3:]) for each in versions]
        text = json.dumps(rows).encode()
        if text == self._text():
            os.utime(self._list)
            return
        if not self.exists():
            for folder in (user_folder(), _all_projects(), self.folder):
                os.makedirs(folder, 0o700, exist_ok=True)
        with self.contents.locked():
            wanted, held = {each.digest for each in versions}, self.contents.digests()
            for digest in wanted - held:
                self.contents.take(digest, source)
            write_atomic(self._list, text, mode=0o600, durable=False)
            for digest in held - wanted:
                self.contents.drop(digest)

    def _text(self) -> bytes:
        try:
            with open(self._list, "rb") as file:
                return file.read()
        except OSError:
            return b""


def holding(folder: str) -> str | None:
    """The nearest folder upwards that was a project with spare copies."""
    folder = real_path(folder)
    while not Spare(folder).exists():
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def drop_unused(since: float) -> None:
    """Those of projects in which no agent has worked since then, which may be gone."""
    with suppress(OSError):
        for name in os.listdir(_all_projects()):
            folder = os.path.join(_all_projects(), name)
            with suppress(OSError):
                if os.stat(os.path.join(folder, LIST)).st_mtime < since:
                    from shutil import rmtree

                    rmtree(folder)


def _version(path: str, value: str, committed: str, *rest: Any) -> Version:
    version = Version._make((path, bytes.fromhex(value), bytes.fromhex(committed), *rest))
    return version._replace(earlier=tuple(version.earlier))
