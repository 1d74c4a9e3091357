"""The places of a change that are worth a mutant: hunks that can be undone, and statements that can be altered."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from firsthand.evidence.change.experiments.alterations import alterations, is_aside, shown
from firsthand.evidence.change.files import ChangedFile
from firsthand.evidence.change.statements import Statement
from firsthand.evidence.inventory.reading import parse
from firsthand.evidence.inventory.syntax import field, text

LONGEST_HUNK = 40  # lines; undoing more tells nobody where to look
_MOST_LINES = 20_000


class Mutant(NamedTuple):
    start: int  # offsets in `ChangedFile.new_text`, as UTF-8
    end: int
    code: str
    told: str


class Place(NamedTuple):
    file: ChangedFile
    language: str
    line: int
    last_line: int
    owner: str  # the name of the definition around it, if there is one
    mutants: list[Mutant]  # the most telling first

    def source(self, mutant: Mutant) -> bytes | None:
        """The whole file with it. None if that does not parse."""
        data = self.file.new_text.encode(errors="replace")
        data = data[: mutant.start] + mutant.code.encode(errors="replace") + data[mutant.end :]
        return None if parse(self.language, self.file.path, data.decode()).root.has_error else data


def statement_places(file: ChangedFile, language: str, statements: Sequence[Statement]) -> Iterator[Place]:
    """In a long statement, only what the work wrote is altered."""
    written = set(file.added_lines())
    for each in statements:
        mutants = [
            Mutant(node.start_byte, node.end_byte, code, told)
            for node, code, told in alterations(each.node, language)
            if written.intersection(range(node.start_point.row + 1, node.end_point.row + 2))
        ]
        if mutants:
            yield Place(file, language, each.line, each.last_line, _owner(each), mutants)


def hunk_places(file: ChangedFile, language: str, statements: Sequence[Statement]) -> Iterator[Place]:
    """A hunk that only deletes holds no statement. To undo it would put back dead code, which always survives."""
    old, new = (re.findall(r".*\n|.+", each) for each in (file.old_text, file.new_text))
    if not old or len(old) + len(new) > _MOST_LINES:
        return
    for step, old_first, old_end, first, end in SequenceMatcher(None, old, new).get_opcodes():
        inside = [
            each for each in statements if each.line <= end and each.last_line > first and not is_aside(each.node)
        ]
        if step in ("equal", "delete") or not inside or end - first > LONGEST_HUNK:
            continue
        was, now = _Cut.of(old, old_first, old_end), _Cut.of(new, first, end)
        owner = _owner(inside[0])
        if _names(owner) - _names(file.old_text) or was.introduces() - now.names() or now.introduces() - was.names():
            continue
        if (_names(was.hunk) & _names(was.above)) - _names(file.new_text):
            continue  # It used something that another hunk removed.
        start = len(now.above.encode(errors="replace"))
        told = f"if the change at {shown(new[max(inside[0].line - 1, first)])} is undone"
        undone = Mutant(start, start + len(now.hunk.encode(errors="replace")), was.hunk, told)
        yield Place(file, language, first + 1, end, owner, [undone])


class _Cut(NamedTuple):
    above: str
    hunk: str
    below: str

    @classmethod
    def of(cls, lines: list[str], first: int, end: int) -> "_Cut":
        return cls("".join(lines[:first]), "".join(lines[first:end]), "".join(lines[end:]))

    def names(self) -> set[str]:
        return _names(self.above + self.hunk + self.below)

    def introduces(self) -> set[str]:
        """The names that first appear in the hunk, and that later code may depend on."""
        return (_names(self.hunk) & _names(self.below)) - _names(self.above)


def _names(code: str) -> set[str]:
    return set(re.findall(r"(?<![.\w])[^\W\d]\w*", code))


def _owner(statement: Statement) -> str:
    node = statement.node.parent
    while node and not field(node, "name"):
        node = node.parent
    return text(field(node, "name")) if node else ""
