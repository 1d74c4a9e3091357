"""From the paths in a command to files, within a limit on how many are loaded."""

import glob
import os
from itertools import islice

from firsthand.argv.values import Value, is_glob
from firsthand.leases.proof.patterns import Unpredictable
from firsthand.leases.proof.stream import Loader
from firsthand.leases.text import Text
from firsthand.locating import expand
from firsthand.shell.views import View

MAX_FILES = 200
MAX_MISSES = 5000
MAX_MATCHES = 2000


class Files:
    def __init__(self, cwd: str, load: Loader) -> None:
        self.cwd, self.load = cwd, load
        self.texts: dict[str, Text] = {}
        self.missing: set[str] = set()

    def text(self, path: str) -> Text | None:
        full = len(self.texts) >= MAX_FILES or len(self.missing) >= MAX_MISSES
        if path not in self.texts and path not in self.missing and not full:
            if "\0" in path or (text := self.load(path)) is None:
                self.missing.add(path)
            else:
                self.texts[path] = text
        return self.texts.get(path)

    def folder(self, view: View) -> str:
        if view.cwd is None:
            if view.paths and all(path.startswith("/") for path in view.paths):
                return "/"
            raise Unpredictable
        return locate(self.cwd, self._rooted(view.cwd) if view.cwd[0] in "~$" else view.cwd)

    def names(self, view: View) -> list[str]:
        """The operands as the program received them."""
        names: list[str] = []
        for path in view.paths:
            name = self._rooted(path) if isinstance(path, Value) and path.rooted else str(path)
            found = islice(glob.iglob(name, root_dir=self.folder(view)), MAX_MATCHES) if is_glob(path) else ()
            names += sorted(found) or [name]
        return names

    def _rooted(self, path: str) -> str:
        # The agent's shell may have another temp folder than this process.
        if path.startswith("$TMPDIR") or (full := expand(path, self.cwd)) is None:
            raise Unpredictable
        return full


def locate(folder: str, name: str) -> str:
    """A `..` is kept, since after a link only the file system knows where it leads."""
    path = os.path.join(folder, name)
    return path if ".." in path.replace(os.sep, "/").split("/") else os.path.normpath(path)
