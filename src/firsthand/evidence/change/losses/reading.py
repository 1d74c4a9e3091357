"""The code of single tests, on either side of a change, and the project's other files."""

import re
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import islice

from tree_sitter import Node

from firsthand.evidence.change.files import MOST_FILES, Change
from firsthand.evidence.inventory import TestCase, outline, role
from firsthand.evidence.inventory.languages import language_of
from firsthand.evidence.inventory.reader import Call, Names, Reader, Test
from firsthand.evidence.inventory.reading import parse, source_text
from firsthand.evidence.inventory.sketches import Token
from firsthand.evidence.inventory.syntax import descendants, field

_ONLY_FAILS = re.compile(r"(?:Error|Fatal|Fail(?:Now)?)f?|fail|raise|throw|panic!")


def unquoted(word: str) -> str:
    return word.strip("'\"")


class Written:
    """A test with its syntax."""

    def __init__(self, case: TestCase, reader: Reader, test: Test) -> None:
        self.case, self.reader, self.body = case, reader, test.body
        self.calls = reader.calls_under(test.body)
        self.checks = reader.checks_under(test.body)
        self.ways_out = reader.ways_out(test)
        self._tables = test.tables

    @cached_property
    def assertions(self) -> list[Node]:
        """Each with the condition that decides it, as in `if got != want { t.Fail() }`."""
        found = []
        for call in self.checks:
            around = call.node.parent
            while around and (around.type in self.reader.blocks or around.type == "expression_statement"):
                around = around.parent
            if around and around.type.startswith("if_") and _ONLY_FAILS.fullmatch(call.name):
                found.append(around)
            else:
                found.append(call.node)
        return found

    @cached_property
    def asserted(self) -> set[tuple[Token, ...]]:
        return set(map(self.tokens, self.assertions))

    @cached_property
    def actions(self) -> list[Call]:
        """The calls that are no assertions."""
        return [call for call in self.calls if call not in self.checks and call.name not in ("", "expect")]

    @cached_property
    def steps(self) -> set[tuple[Token, ...]]:
        """The code of those calls and of its assignments, but for what only decides whether it goes on."""
        nodes = list(descendants(self.body)) if self.body else []
        deciding = {call.node for node in nodes for call in self.reader.calls_under(field(node, "condition"))}
        calls = [call.node for call in self.actions if call.node not in deciding]
        return set(map(self.tokens, calls + [node for node in nodes if "assignment" in node.type]))

    @cached_property
    def tables(self) -> list[list[tuple[Token, ...]]]:
        """The rows of each table of its parameters. One that the file does not show has none."""
        found = [self.reader.table(table, {}) for table in self._tables]
        return [list(map(self.tokens, self.reader.rows(table))) if table else [] for table in found]

    @cached_property
    def reached(self) -> list[Node]:
        """Its body, and the file's helpers and its class's attributes that it calls, also through each other."""
        bodies = [self.body] if self.body else []
        for body in bodies:
            for call in self.reader.calls_under(body):
                helper = self.reader.helper(call)
                if call.owner == "self":
                    helper = helper or self.reader.attributes.get(call.name)
                if helper and helper not in bodies:
                    bodies.append(helper)
        return bodies

    def bound(self, block: Node | None) -> Names:
        """The variables that it sets there, each with its last value."""
        found: Names = {}
        for node in descendants(block) if block else ():
            if node.type in self.reader.bindings:
                self.reader.bind(node, found)
        return found

    def tokens(self, node: Node | None) -> tuple[Token, ...]:
        return tuple(self.reader.tokens([node] if node else []))

    def words(self, node: Node | None) -> set[str]:
        """Its names and literals."""
        return {unquoted(word) for kind, word in self.tokens(node) if kind != "syntax"}

    def assertions_not_in(self, other: "Written") -> list[Node]:
        return [node for node in self.assertions if self.tokens(node) not in other.asserted]


ByName = dict[tuple[str, str], list[Written]]  # a group and a name


class Files:
    def __init__(self, change: Change) -> None:
        self.change = change
        self._parsed: dict[tuple[str, bytes], tuple[Reader, list[Test]]] = {}
        self._in_class: dict[tuple[str, bytes], list[Reader]] = {}
        self._tests: dict[tuple[str, bytes], ByName] = {}
        self._today: dict[str, bytes] = {}

    def parsed(self, path: str, data: bytes) -> tuple[Reader, list[Test]]:
        if (path, data) not in self._parsed:
            reader = parse(language_of(path), path, source_text(data))
            # What `self.helper()` means depends on the class that the reader was in when it came to the test.
            found = [] if reader.root.has_error else [(test, copy(reader)) for test in reader.tests()]
            self._parsed[path, data] = reader, [test for test, _ in found]
            self._in_class[path, data] = [each for _, each in found]
        return self._parsed[path, data]

    def old_test(self, case: TestCase) -> Written | None:
        return self._find(case, self.change.files[case.path].old)

    def new_test(self, case: TestCase) -> Written | None:
        """Today's test of that name."""
        return self._find(case, self.change.files[case.path].new)

    def _find(self, wanted: TestCase, data: bytes | None) -> Written | None:
        namesakes = self._written(wanted.path, data).get((wanted.group, wanted.name), []) if data else []
        return min(namesakes, key=lambda test: test.case != wanted, default=None)

    def _written(self, path: str, data: bytes) -> ByName:
        if (path, data) not in self._tests:
            found: ByName = {}
            if (listed := outline(path, data)).readable:
                tests = self.parsed(path, data)[1]
                for case, test, reader in zip(listed.tests, tests, self._in_class[path, data], strict=False):
                    found.setdefault((case.group, case.name), []).append(Written(case, reader, test))
            self._tests[path, data] = found
        return self._tests[path, data]

    def mentioning(self, word: str, like: str, *roles: str) -> Iterator[tuple[str, bytes]]:
        """Today's files that hold the word, in the language of the file `like`."""
        wanted = language_of(like)
        paths = (path for path, (kind, name) in self._kinds.items() if name == wanted and kind in roles)
        for path in islice(paths, MOST_FILES):
            if path not in self._today:
                self._today[path] = self.change.today(path) or b""
            if word.encode() in self._today[path]:
                yield path, self._today[path]

    @cached_property
    def _kinds(self) -> dict[str, tuple[str, str]]:
        return {path: (role(path), name) for path in self.change.all_paths if (name := language_of(path))}
