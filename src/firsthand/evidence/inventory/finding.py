"""From the name in a runner's report to the test in the source."""

import re
from collections.abc import Iterable

from firsthand.store.records.inventory import TestCase

_PLACEHOLDER = r"[$#]\{[^{}]*\}|%[sdifjop#$]|\$[\w.#]+"
_QUALIFYING = (".java", ".rb", ".php", ".cs")


def find(tests: Iterable[TestCase], name: str, path: str) -> list[TestCase]:
    """The tests that a failure may mean. `path` narrows them down where it fits any of them."""
    if not name:
        return []
    tests = list(tests)
    exact = [test for test in tests if test.name == name or name == f"{test.group}::{test.name}"]
    placed = [test for test in exact if is_at(test, path)]
    if placed or (exact and not path):
        return placed or exact
    qualified = _qualified(tests, name)
    if qualified:
        tests = [test for test in tests if not test.path.endswith(_QUALIFYING)]
    templated = [test for test in tests if _fills(test, name)] + qualified
    return [test for test in templated if is_at(test, path)] or exact or templated


def _qualified(tests: list[TestCase], name: str) -> list[TestCase]:
    """The tests that fit best, where runners print a test's class or groups before it, and its row after it."""
    said = _words(name)
    fits = {test: _fit(test, said) for test in tests if test.path.endswith(_QUALIFYING)}
    best = max(fits.values(), default=(0, 0))
    return [test for test, fit in fits.items() if fit == best and any(fit)]


def _words(name: str) -> str:
    """Runners differ in what they put between words, and minitest numbers its specs."""
    return " " + " ".join(re.findall(r"[^\W_]+", re.sub(r"\btest_\d{4}_", "", name))) + " "


def _fit(test: TestCase, said: str) -> tuple[int, int]:
    """How many letters of its group, and of its name, are in what a runner said. Nothing if it is another test."""
    pieces = [_words(piece).strip() for piece in re.split(r"#\{[^{}]*\}", test.name)]
    if not any(pieces) or not all(piece in said for piece in pieces):
        return 0, 0
    name = ".*".join(map(re.escape, pieces))
    groups = _words(test.group).split()
    # Between them stand only the words that runners add: `A#test_b` for `test "b"`, `it b` in Pest.
    for start in range(len(groups)):
        group = " ".join(groups[start:])
        if re.search(rf" {re.escape(group)} (?:test |it |should )?{name} ", said):
            return len(group), len(name)
    # A subclass or a shared example runs it under another group. A method may be printed alone, before its row.
    if re.search(rf" {name} $", said) or re.match(rf" (?:it )?{name} (?:\d|with data set)", said):
        return 0, len(name)
    return 0, 0


def is_at(test: TestCase, path: str) -> bool:
    """A runner's path may be absolute, relative to a subfolder, or a Go package."""
    theirs = "/" + path.replace("\\", "/").removeprefix("./").strip("/")
    ours = "/" + test.path
    places = (ours, ours.rpartition("/")[0]) if ours.endswith(".go") else (ours,)
    return bool(path) and any(place and (theirs.endswith(place) or place.endswith(theirs)) for place in places)


def _fills(test: TestCase, name: str) -> bool:
    """Whether `name` is one of the cases that this test makes as it runs."""
    if test.name in (name.partition("/")[0], name.partition("[")[0], *name.split("::")[-2:]):
        return True
    if test.path.endswith(_QUALIFYING) and test.name == name.partition("(")[0]:
        return True
    if not re.search("[$%#]", test.name):
        return False
    first, *others = (part.replace("%%", "%") for part in re.split(_PLACEHOLDER, test.name))
    if not others or not name.startswith(first) or not (first + "".join(others)).strip():
        return False
    at = len(first)
    for part in others[:-1]:
        if (at := name.find(part, at)) < 0:
            return False
        at += len(part)
    return name[at:].endswith(others[-1])
