"""The ids that git's index already has. They spare the first snapshot of a large repository from reading every file."""

import os
import re
import stat

from firsthand.evidence.tree.contents import EXECUTABLE, PLAIN
from firsthand.git import launcher
from firsthand.git.repository import Repository, Settings

SMALLEST_INDEX = 400_000  # bytes, for about 4,000 files. Fewer are read as quickly.

# Where git may convert a file, its id is not that of the bytes on disk.
_UNCONVERTED = ":(attr:!text !eol !crlf !filter !ident !working-tree-encoding)"
_ENTRY = rb"100\d{3} ([0-9a-f]{40}) 0\t([^\0]*)\0  ctime: (\S+)\n  mtime: (\S+)\n.*\n.*\n  size: (\d+)\t"


class Staged:
    def __init__(self) -> None:
        self._ids: dict[int, bytes] = {}  # by a hash of the path and the status, which takes less memory
        self._written = 0

    def load(self, root: bytes) -> None:
        repository = Repository.around(root)
        if not (repository and launcher.program() and os.path.isfile(repository.private + b"/index")):
            return
        index = os.stat(repository.private + b"/index")
        if index.st_size < SMALLEST_INDEX or Settings(repository.top).enabled(b"autocrlf"):
            return
        options = ("--no-literal-pathspecs", "-C", root, "ls-files", "-z", "--stage", "--debug", "--", _UNCONVERTED)
        entries = map(re.Match.groups, re.finditer(_ENTRY, launcher.try_ask(repository.top, *options)))
        self._ids = {hash(b"%s\0%s %s %s" % entry[1:]): entry[0] for entry in entries}
        self._written = index.st_mtime_ns

    def value(self, path: bytes, status: os.stat_result) -> bytes | None:
        """None unless the file is untouched since git read it, and git did so after the clock's tick of its writing."""
        if status.st_ctime_ns >= self._written or not stat.S_ISREG(status.st_mode):
            return None
        times = (*divmod(status.st_ctime_ns, 10**9), *divmod(status.st_mtime_ns, 10**9))
        name = self._ids.get(hash(b"%s\0%d:%d %d:%d %d" % (path, *times, status.st_size)))
        if name is None:
            return None
        return (EXECUTABLE if status.st_mode & stat.S_IXUSR else PLAIN) + bytes.fromhex(name.decode())
