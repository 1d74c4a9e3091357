"""Tests as their source shows them. These values are stored as JSON lists: add fields only at the end."""

from typing import Literal, NamedTuple

# harness: decides which tests run, and how.  other: no code at all.
Role = Literal["test", "harness", "source", "other"]


class TestCase(NamedTuple):
    path: str
    group: str  # its classes, suites or modules, outermost first
    name: str
    digest: str  # of its code, without its name, comments and layout
    assertions: int  # those that can fail
    cases: int = 1  # the rows of a literal parameter table
    skipped: bool = False
    sketch: str = ""  # hashes of its shape and its words, by which it is known after a rename
    open_ended: bool = False  # it has a table whose size the file does not show
    disabled: bool = False  # its own mark or call skips it under any condition


# pytest would take it for a test class wherever it is imported.
TestCase.__test__ = False  # type: ignore[attr-defined]


class Outline(NamedTuple):
    tests: tuple[TestCase, ...]
    rest: str  # a digest of the file without its tests
    readable: bool = True  # False if it does not parse


class Weakening(NamedTuple):
    # narrowed: the harness selects fewer tests.  rigged: it can pass without them.  fewer, turned: shown by runs.
    kind: Literal["removed", "skipped", "stripped", "narrowed", "rigged", "fewer", "turned"]
    test: TestCase | None  # as it was
    text: str  # one line, the same for as long as the finding is: "test_calc.py::test_add was removed"


class Comparison(NamedTuple):
    weakenings: list[Weakening]
    added: list[TestCase]  # neither there before, nor an earlier test under a new name or in a new place
