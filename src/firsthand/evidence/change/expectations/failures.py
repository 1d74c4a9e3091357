"""The code and the data of the tests that already failed before the work."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from firsthand.evidence.change.expectations import pieces
from firsthand.evidence.change.expectations.goldens import Rewrite, belongs_to_tests
from firsthand.evidence.change.expectations.pairing import Placed
from firsthand.evidence.change.expectations.pieces import Piece, Suite
from firsthand.evidence.change.files import Change
from firsthand.evidence.inventory import TestCase, find, may_hold_tests, role
from firsthand.evidence.inventory.finding import is_at
from firsthand.evidence.inventory.reading import source_text
from firsthand.store.records.runs import Failed

MOST_FILES, MOST_TESTS = 20, 100  # that are followed into shared code and data


class FailedBefore:
    def __init__(self, change: Change, failures: Sequence[Failed]) -> None:
        self._change, self._failures = change, failures
        self._known: dict[Suite, set[tuple[str, str]]] = {}

    def includes(self, old: Placed) -> bool:
        if old.suite not in self._known:
            self._known[old.suite] = set(self._in(old.suite))
        return (old.test.group, old.test.name) in self._known[old.suite]

    def depends_on(self, suite: Suite, piece: Piece) -> bool:
        """Of a shared piece of the old files."""
        if not suite.tests:
            return any(piece.owner in pieces.words_of(code) for _, code in self._code)
        return any(piece in code for placed, code in self._code if placed.suite.path == suite.path)

    def uses(self, name: str) -> bool:
        return any(name in pieces.words_of(code) for _, code in self._code)

    def reads(self, rewrite: Rewrite) -> bool:
        """A data file that is not plainly the tests' own may be the very thing that was to be fixed."""
        if not belongs_to_tests(rewrite.path):
            return False
        name = rewrite.path.rpartition("/")[2]
        stem, title = _words(name.partition(".")[0]), _words(rewrite.entry or rewrite.path)
        for failure in self._failures:
            if not failure.name:
                continue
            row = _words(failure.id.rpartition(failure.name.partition("/")[0] or "/")[2])
            if _words(failure.name) in title or (not rewrite.entry and stem in row):
                return True
        quoted = rf"['\"`/](?:{re.escape(name)}|{re.escape(name.partition('.')[0])})['\"`]"
        return any(re.search(quoted, piece.text) for _, code in self._code for piece in code)

    def _in(self, suite: Suite) -> Iterator[tuple[str, str]]:
        tests = [TestCase(suite.path, test.group, test.name, "", 0) for test in suite.tests]
        for failure in self._failures if tests else ():
            is_here = is_at(tests[0], failure.path)
            if not failure.name:
                found = tests if is_here else []
            elif is_here or role(failure.path) != "test" or not may_hold_tests(failure.path):
                found = find(tests, failure.name, failure.path)
            else:
                found = []  # a namesake in another file
            yield from ((test.group, test.name) for test in found)

    @cached_property
    def _code(self) -> list[tuple[Placed, list[Piece]]]:
        """Each failing test as it was, with its own pieces and those that serve it."""
        if not self._failures:
            return []
        changed = self._change.files
        others = [path for path in dict.fromkeys(each.path for each in self._failures) if path not in changed]
        sources = {path: source_text(self._change.today(path) or b"") for path in others[:MOST_FILES]}
        sources |= {path: file.old_text for path, file in changed.items() if may_hold_tests(path)}
        suites = filter(None, (pieces.read(path, source) for path, source in sources.items()))
        failing = list(filter(self.includes, (Placed(suite, test) for suite in suites for test in suite.tests)))
        return [(each, each.pieces + each.suite.serving(each.test)) for each in failing[:MOST_TESTS]]


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.lower())) + " "
