"""What git knows of commits: their parents, where they were made, and which are being merged or copied."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from firsthand.git import launcher
from firsthand.git.finding import text_of
from firsthand.git.repository import Repository

_LOG = ("log", "-z", "--no-show-signature", "--no-notes", "--ignore-missing")
_MAKES_A_COMMIT = r"commit|revert|am|cherry-pick|[^:]*\((pick|continue|squash|fixup|reword|edit)\)|[^:]*: Merge made"
_MOST_REFLOG_ENTRIES = 1000


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int
    subject: str
    author: tuple[str, int]  # their address and date, which a rebase or a cherry-pick keeps


class Graph:
    """Without git or a repository, every answer is empty. A revision that does not exist is passed over."""

    def __init__(self, root: str) -> None:
        self._repository = Repository.around(os.fsencode(root)) if launcher.program() else None

    def log(self, *revisions: str) -> list[Commit]:
        """Children before their parents."""
        commits = []
        answer = self._ask(*_LOG, "--date-order", "--format=%H%n%P%n%ct%n%ae%n%at%n%s", *revisions, "--")
        for record in answer.split("\0")[:-1]:
            name, parents, time, author, authored, subject = record.split("\n", 5)
            commits.append(Commit(name, parents.split(), int(time or 0), subject, (author, int(authored or 0))))
        return commits

    def ids(self, *revisions: str) -> list[str]:
        return self._ask("rev-list", "--ignore-missing", *revisions, "--").split()

    def made_since(self, time: float, *more: str) -> list[str]:
        """On any branch, here or fetched."""
        return self.ids(f"--max-age={int(time)}", "--branches", "--remotes", "HEAD", *more)

    def branch(self) -> str:
        """Empty if HEAD is detached."""
        return self._ask("symbolic-ref", "-q", "HEAD").strip().removeprefix("refs/heads/")

    def merge_base(self, commit: str, *others: str) -> str:
        return self._ask("merge-base", commit, *others).strip()

    def independent(self, commits: list[str]) -> list[str]:
        """Those that are no other's ancestor."""
        if len(commits) < 2:
            return commits
        kept = self._ask("merge-base", "--independent", *commits).split()
        return [commit for commit in commits if commit in kept]

    def files_written(self, commits: Iterable[str]) -> dict[str, set[tuple[str, str]]]:
        """For each commit, the path and new blob of each file that it changed."""
        question = "".join(f"{commit}\n" for commit in commits).encode()
        fields = iter(self._ask("diff-tree", "-r", "-z", "--stdin", stdin=question).split("\0")[:-1])
        written: dict[str, set[tuple[str, str]]] = {}
        for field in fields:
            if not field.startswith(":"):
                files = written[field] = set()
            else:
                files.add((next(fields), field.split()[3]))
        return written

    def made_on_head(self, head: str) -> dict[str, str] | None:
        """The commits made here since a checkout last moved HEAD, and how. None if git keeps no reflog."""
        entries = self._reflog()
        if not entries or entries[0][0] != head:
            return None
        made: dict[str, str] = {}
        previous = ""
        for commit, message in reversed(entries):
            if message.startswith("checkout:") and commit != previous:
                made.clear()
            elif re.match(_MAKES_A_COMMIT, message):
                made[commit] = message.partition(":")[0]
            previous = commit
        return made

    def made_here(self, commits: list[str]) -> list[str]:
        """Those that were made in this work tree. Without a reflog any may have been."""
        entries = self._reflog() if commits else []
        made = {commit for commit, message in entries if re.match(_MAKES_A_COMMIT, message)}
        return [commit for commit in commits if commit in made or not entries]

    def _reflog(self) -> list[tuple[str, str]]:
        """Where HEAD has been, and why, newest first."""
        answer = self._ask(*_LOG, "--walk-reflogs", f"-{_MOST_REFLOG_ENTRIES}", "--format=%H %gs", "HEAD", "--")
        records = (record.partition(" ") for record in answer.split("\0")[:-1])
        return [(commit, message) for commit, _, message in records]

    def being_merged(self) -> list[str]:
        return self._state("MERGE_HEAD").split()

    def being_copied(self) -> list[str]:
        """What an uncommitted squash, cherry-pick or step of a rebase takes its changes from, oldest first."""
        squashed = re.findall(r"(?m)^commit ([0-9a-f]{40,64})", self._state("SQUASH_MSG"))
        message = self._state("MERGE_MSG")
        if not message or self.being_merged():
            return squashed[::-1]
        picked = self.ids("--no-walk", "CHERRY_PICK_HEAD", "REBASE_HEAD")
        if not picked:
            # `cherry-pick --no-commit` leaves nothing but the commit's message.
            elsewhere = self.log("--branches", "--remotes", "--not", "HEAD")
            picked = [commit.id for commit in elsewhere if commit.subject == message.partition("\n")[0]]
        return [*reversed(squashed), *picked]

    def _state(self, name: str) -> str:
        """These stay plain files in a reftable repository too."""
        if not self._repository:
            return ""
        return os.fsdecode(text_of(os.path.join(self._repository.private, name.encode())))

    def _ask(self, *arguments: str, stdin: bytes = b"") -> str:
        if not self._repository:
            return ""
        return launcher.ask(self._repository.top, *arguments, stdin=stdin).decode(errors="surrogateescape")
