"""From the name in a runner's report to the test in the source."""

import re
from collections.abc import Iterable

from firsthand.evidence.inventory.model import TestCase

_PLACEHOLDER = r"\$\{[^{}]*\}|%[sdifjop#$]|\$[\w.#]+"


def find(tests: Iterable[TestCase], name: str, path: str) -> list[TestCase]:
    """The tests that a failure may mean. `path` narrows them down where it fits any of them."""
    if not name:
        return []
    tests = list(tests)
    exact = [test for test in tests if test.name == name or name in _other_names(test)]
    placed = [test for test in exact if _is_at(test, path)]
    if placed or (exact and not path):
        return placed or exact
    templated = [test for test in tests if _fills(test, name)]
    return [test for test in templated if _is_at(test, path)] or exact or templated


def _other_names(test: TestCase) -> tuple[str, ...]:
    return (f"{test.group}::{test.name}",) if test.group else ()


def _is_at(test: TestCase, path: str) -> bool:
    """A runner's path may be absolute, relative to a subfolder, or a Go package."""
    theirs = "/" + path.replace("\\", "/").removeprefix("./").strip("/")
    ours = "/" + test.path
    places = (ours, ours.rpartition("/")[0]) if ours.endswith(".go") else (ours,)
    return bool(path) and any(place and (theirs.endswith(place) or place.endswith(theirs)) for place in places)


def _fills(test: TestCase, name: str) -> bool:
    """Whether `name` is one of the cases that this test makes as it runs."""
    if test.path.endswith(".go"):
        return name.partition("/")[0] == test.name
    if test.path.endswith(".rs"):
        return test.name in name.split("::")[-2:]
    if test.path.endswith(".py"):
        return name.partition("[")[0] == test.name
    if "$" not in test.name and "%" not in test.name:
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
