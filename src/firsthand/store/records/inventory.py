"""Tests as their source shows them."""

from typing import NamedTuple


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
    ways_out: int | None = None  # by which it can pass without its assertions; None if an earlier version stored it
    set_up_checks: int = 0  # those of its assertions that only say that its set-up worked


# pytest would take it for a test class wherever it is imported.
TestCase.__test__ = False  # type: ignore[attr-defined]


class Outline(NamedTuple):
    tests: tuple[TestCase, ...]
    rest: str  # a digest of the file without its tests
    readable: bool = True  # False if it does not parse
