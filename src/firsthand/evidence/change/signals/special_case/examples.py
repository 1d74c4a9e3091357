"""The search for a test that holds a case's inputs together with its answer."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property

from tree_sitter import Node

from firsthand.evidence.change.files import Change
from firsthand.evidence.change.signals.lines import language_of
from firsthand.evidence.change.signals.special_case.cases import Case
from firsthand.evidence.change.signals.special_case.code import (
    BINDINGS,
    FUNCTIONS,
    Code,
    Value,
    is_rust_test,
    value,
)
from firsthand.evidence.inventory import role
from firsthand.evidence.inventory.reading import source_text
from firsthand.evidence.inventory.syntax import ancestors, descendants, text

MOST_FILES = 2000  # for each language, the changed and the nearest first
_OTHER_LITERALS = 8  # beside a term and its answer; with more, they may well have met by chance
_LARGEST_TEST = 3000  # nodes
_NUMBER = r"\d+(?:\.\d+)?"
_JOINED = re.compile(rf'"[\[(]?-?{_NUMBER}(?:[,:|_-] ?-?{_NUMBER})+[\])]?')  # several numbers made one key: "2,3"


class Examples:
    """The tests of one language. A file is parsed only if its text has the words that are sought."""

    def __init__(self, change: Change, language: str, near: str) -> None:
        self._change, self._language, self._near = change, language, set(near.split("/"))
        self._parsed: dict[str, tuple[Code, dict[Value, list[Node]]]] = {}

    @cached_property
    def _sources(self) -> dict[str, str]:
        change = self._change
        paths = [path for path in change.all_paths if language_of(path) == self._language]
        if self._language != "rust":
            paths = [path for path in paths if role(path) == "test"]
        paths.sort(key=lambda path: (path not in change.files, -len(self._near.intersection(path.split("/")))))
        return {path: source_text(change.today(path) or b"") for path in paths[:MOST_FILES]}

    @cached_property
    def _in_lower_case(self) -> dict[str, str]:
        return {path: source.lower() for path, source in self._sources.items()}

    def holding(self, case: Case, names: Collection[str], peculiar: bool) -> str:
        """The path of such a test, or nothing. Where the values could meet by chance, it must use one of `names`."""
        if test := self._holding(case, names, peculiar):
            return test
        if joined := _JOINED.fullmatch(case.inputs[0]):
            numbers = tuple(repr(float(each)) for each in re.findall(_NUMBER, joined[0]))
            return self._holding(case._replace(inputs=numbers), names, peculiar=False)
        return ""

    def _holding(self, case: Case, names: Collection[str], peculiar: bool) -> str:
        wanted = Counter(case.inputs) + Counter(set(case.answer) - {"true", "false", "null"})
        words = [_word(each) for each in wanted]
        named = re.compile("|".join(rf"\b{re.escape(name)}\b" for name in names) or "$^")
        for path, source in self._sources.items():
            if not all(word in self._in_lower_case[path] for word in words) or not (peculiar or named.search(source)):
                continue
            code, places = self._index(path)
            for place in places.get(max(case.inputs, key=len), ())[:200]:
                if self._language == "rust" and role(path) != "test" and not is_rust_test(place):
                    continue
                if _stand_together(code, place, wanted, peculiar) and (peculiar or _reaches(place, named)):
                    return path
        return ""

    def _index(self, path: str) -> tuple[Code, dict[Value, list[Node]]]:
        if path not in self._parsed:
            code = Code(self._language, path, self._sources[path])
            places: dict[Value, list[Node]] = {}
            for node in descendants(code.root):
                if literal := value(node):
                    places.setdefault(literal, []).append(node)
            self._parsed[path] = code, places
        return self._parsed[path]


def _word(literal: Value) -> str:
    """Text that every spelling of it has. Numbers have too many spellings."""
    if not literal.startswith('"'):
        return ""
    return max(re.findall("[A-Za-z0-9]+", literal), key=len, default="")


def _stand_together(code: Code, place: Node, wanted: Counter[Value], peculiar: bool) -> bool:
    for scope in _scopes(code, place):
        found = Counter(code.literals(scope))
        if wanted <= found and (peculiar or found.total() - wanted.total() <= _OTHER_LITERALS):
            return True
    return False


def _scopes(code: Code, place: Node) -> Iterator[Node]:
    """Ever more code around a literal, up to its test. For a constant of the file, the tests that name it."""
    for node in ancestors(place):
        if node == code.root or node.type == "declaration_list" or node.descendant_count > _LARGEST_TEST:
            return
        yield node
        if node.type in FUNCTIONS and node.parent and node.parent.type != "decorated_definition":
            if node.descendant_count > 40:  # not a mere callback
                return
        elif node.type == "decorated_definition":
            return
        elif node.type in BINDINGS and not _test_around(node):
            uses = code.occurrences(text(node.named_children[0]))
            yield from filter(None, map(_test_around, uses))


def _test_around(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in FUNCTIONS), None)


def _reaches(place: Node, named: re.Pattern[str]) -> bool:
    """A table outside of any test may serve each test of its file."""
    test = _test_around(place)
    return test is None or bool(named.search(text(test)))
