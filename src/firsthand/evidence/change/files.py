"""The files that a piece of work changed, each as it was when the work began and as it is now."""

import os
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from firsthand.evidence import artefacts, outlines, work
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import role
from firsthand.evidence.inventory.model import Role
from firsthand.evidence.inventory.reading import source_text
from firsthand.store.records.work import Work

MOST_FILES = 2000
_LONGEST_DIFF = 20_000  # lines; beyond it, lines are compared as sets


class ChangedFile(NamedTuple):
    path: str
    old: bytes | None  # None if there was no such file
    new: bytes | None

    @property
    def role(self) -> Role:
        return role(self.path)

    @property
    def old_text(self) -> str:
        """With `\\n` for every line ending, like `new_text`."""
        return source_text(self.old or b"")

    @property
    def new_text(self) -> str:
        return source_text(self.new or b"")

    def added_lines(self) -> list[int]:
        """The numbers of the new and changed lines."""
        old, new = self.old_text.split("\n"), self.new_text.split("\n")
        if len(old) + len(new) > _LONGEST_DIFF:
            known = set(old)
            return [number for number, line in enumerate(new, 1) if line not in known]
        steps = SequenceMatcher(None, old, new).get_opcodes()
        return [index + 1 for step, _, _, first, end in steps if step != "equal" for index in range(first, end)]


class Change:
    """Paths are from the project's root. Nothing is read before it is asked for."""

    def __init__(self, context: Context, begun: Work, snapshot: str, paths: Iterable[str]) -> None:
        """`paths` are those that may have changed."""
        self.context, self.work, self.snapshot = context, begun, snapshot
        self.root = context.root
        self._paths = sorted(paths)

    @property
    def baseline(self) -> str:
        """Equal for equal old code."""
        begun = self.work
        return " ".join([begun.commit or "", begun.snapshot if begun.kept else "", *begun.followed])

    @property
    def files(self) -> dict[str, ChangedFile]:
        return self._read[0]

    @property
    def unknown(self) -> dict[str, str]:
        """The changed files of which one version cannot be had, each with why. They are not in `files`."""
        return self._read[1]

    @cached_property
    def trimmed(self) -> dict[str, ChangedFile]:
        """As `files`, but a test file in which only imports were pointed elsewhere ends after them."""
        versions = {path: (old, new) for path, old, new in self.files.values() if old and new}
        heads = outlines.heads(self.context, versions)
        return self.files | {path: ChangedFile(path, old, new) for path, (old, new) in heads.items()}

    def of_role(self, *roles: Role) -> list[ChangedFile]:
        return [file for file in self.files.values() if file.role in roles]

    @cached_property
    def all_paths(self) -> list[str]:
        """Every unignored file of today, changed or not."""
        return self.context.tree.files(self.snapshot)

    def today(self, path: str) -> bytes | None:
        """Any file's contents. None if it is missing or over the size limit."""
        return outlines.contents(self.context, path)

    @cached_property
    def _read(self) -> tuple[dict[str, ChangedFile], dict[str, str]]:
        left_by_runs = artefacts.left_by_runs(self.context, self._paths)
        paths = [path for path in self._paths if path not in left_by_runs and not self._is_link(path)]
        old, unknown = work.contents_before(self.context, self.work, paths[:MOST_FILES])
        unknown |= dict.fromkeys(paths[MOST_FILES:], f"more than {MOST_FILES} files changed")
        files = {}
        for path in paths:
            if why := unknown.get(path) or outlines.why_unreadable(self.context, path):
                unknown[path] = why
                continue
            file = ChangedFile(path, old.get(path), self.today(path))
            if _differs(file):
                files[path] = file
        return files, unknown

    def _is_link(self, path: str) -> bool:
        return os.path.islink(os.path.join(self.root, path))


def _differs(file: ChangedFile) -> bool:
    """Git may check a file out with other line endings than it keeps."""
    if file.old is None or file.new is None:
        return file.old != file.new
    return file.old.replace(b"\r\n", b"\n") != file.new.replace(b"\r\n", b"\n")
