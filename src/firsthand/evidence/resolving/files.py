"""A project's files, read within limits. Nothing outside the project is read."""

import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from firsthand.files import is_within
from firsthand.names import real_path
from firsthand.text import decode

MAX_BYTES = 512 * 1024
MAX_SECONDS = 2


class Unreadable(Exception):
    """What would run cannot be told by reading."""


class Files:
    def __init__(self, root: str) -> None:
        self.root = real_path(root)
        self.deadline = time.monotonic() + MAX_SECONDS

    def mind_the_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise Unreadable

    def text(self, folder: str, name: str) -> str:
        """Empty if there is no such file."""
        self.mind_the_time()
        path = os.path.join(folder, name)
        if not os.path.isfile(path):
            return ""
        if not is_within(real_path(path), self.root) or os.path.getsize(path) > MAX_BYTES:
            raise Unreadable
        with open(path, "rb") as file:
            return decode(file.read()).replace("\r\n", "\n")

    def data(self, folder: str, name: str, *keys: str) -> Any:
        """The table under `keys` in a JSON or TOML file. Empty if there is none."""
        text = self.text(folder, name)
        if not text:
            return {}
        if name.endswith((".json", ".jsonc")):
            from firsthand.jsonc import loads

            found = loads(text)
        else:
            import tomllib

            found = tomllib.loads(text)
        for key in keys:
            found = found.get(key, {})
        return found

    def upwards(self, folder: str) -> Iterator[str]:
        """The folder and those above it, as far as the project's root."""
        while is_within(folder, self.root):
            yield folder
            if folder == self.root:
                return
            folder = os.path.dirname(folder)

    def nearest(self, folder: str, *names: str) -> tuple[str, str]:
        """The nearest folder upwards that holds one of the files, and which."""
        for each in self.upwards(folder):
            for name in names:
                if os.path.isfile(os.path.join(each, name)):
                    return each, name
        raise Unreadable

    def walk(self, folder: str, enters: Callable[[str], bool]) -> Iterator[str]:
        self.mind_the_time()
        for entry in list(os.scandir(folder)):
            if not entry.is_dir():
                yield entry.path
            elif enters(entry.path):
                yield from self.walk(entry.path, enters)


def inside(folder: str, written: str | None) -> str:
    return real_path(os.path.join(folder, written or "."))


def listed(value: Any) -> list[Any]:
    """A setting that may be one value or several."""
    if isinstance(value, list):
        return value
    return [value] if value else []
