"""What git knows of earlier states of a project: files in commits, and how HEAD has moved."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from firsthand.errors import UsageError
from firsthand.evidence.tree import git
from firsthand.evidence.tree.repository import Repository
from firsthand.files import scratch
from firsthand.text import one_line

MAX_BYTES = 4 << 20
REFLOG_BYTES = 1 << 20
_FOREIGN = rb"pull|merge|checkout:|rebase|commit \(merge\)|reset: moving to (\S+/|FETCH_HEAD|@\{u)"


class Move(NamedTuple):
    """HEAD went from one commit to another by a pull, merge, rebase or checkout, and not by work done here."""

    old: str
    new: str
    checkout: bool


class History:
    """Without git or a repository, every answer is empty."""

    def __init__(self, root: str) -> None:
        folder = os.path.join(os.fsencode(root), b"")
        self._repository = Repository.around(folder[:-1]) if git.program() else None
        self._top = self._repository.top if self._repository else folder
        self._prefix = folder[len(self._top) :]

    def merge_base(self, ref: str) -> str:
        found = b""
        if self._repository and not ref.startswith("-"):
            commit = git.ask(self._top, "rev-parse", "-q", "--verify", f"{ref}^{{commit}}").strip()
            found = commit and git.ask(self._top, "merge-base", commit, "HEAD").strip()
        if not found:
            raise UsageError(
                f"`{one_line(ref, 80)}` is no commit that HEAD shares history with. Fetch it, with its history."
            )
        return found.decode()

    def has(self, commit: str) -> bool:
        return bool(self._repository and git.ask(self._top, "rev-parse", "-q", "--verify", f"{commit}^{{commit}}"))

    def between(self, old: str, new: str) -> list[str]:
        if old == new or not self._repository:
            return []
        names = git.records(self._top, "diff-tree", "-r", "-z", "--name-only", old, new)
        return [os.fsdecode(name[len(self._prefix) :]) for name in names if name.startswith(self._prefix)]

    def contents(self, commit: str, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Those of the files that the commit holds, up to the size limit."""
        wanted = [path for path in paths if "\n" not in path]
        if not wanted or not self._repository:
            return
        with scratch() as names:
            names.writelines(b"%s:%s\n" % (commit.encode(), self._prefix + os.fsencode(path)) for path in wanted)
            names.seek(0)
            with git.output(self._top, "cat-file", "--batch", stdin=names) as answers:
                for path in wanted:
                    if found := re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", answers.readline()):
                        data = answers.read(int(found[2]) + 1)[:-1]
                        if found[1] == b"blob" and len(data) <= MAX_BYTES:
                            yield path, data

    def position(self) -> list[object]:
        """The end of HEAD's reflog, for `moves`: its last line, and how often that line occurs."""
        lines = self._reflog()
        return [lines[-1].decode("latin-1"), lines.count(lines[-1])] if lines else ["", 0]

    def moves(self, position: list[object]) -> list[Move]:
        """Since the position. Moves that follow each other directly, like the steps of a rebase, are one."""
        lines, last = self._reflog(), str(position[0]).encode("latin-1")
        places = [index for index, line in enumerate(lines) if line == last][: int(str(position[1]))]
        moves: list[Move] = []
        joined = False
        for line in lines[places[-1] + 1 :] if places else lines if not last else ():
            head, _, message = line.partition(b"\t")
            old, new, *_ = head.decode("latin-1").split(" ", 2)
            if old == new:
                continue
            foreign, checkout = bool(re.match(_FOREIGN, message)), message.startswith(b"checkout:")
            if foreign and joined and moves[-1].checkout == checkout:
                moves[-1] = moves[-1]._replace(new=new)
            elif foreign:
                moves.append(Move(old, new, checkout))
            joined = foreign
        return moves

    def _reflog(self) -> list[bytes]:
        try:
            with open((self._repository.private if self._repository else b"\0") + b"/logs/HEAD", "rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - REFLOG_BYTES))
                return [
                    line for line in file.read().splitlines() if re.match(rb"[0-9a-f]{40,64} [0-9a-f]{40,64} ", line)
                ]
        except (OSError, ValueError):
            return []
