"""Which tests a pytest marker is on."""

import re
from collections.abc import Sequence

from firsthand.evidence.change.files import Change
from firsthand.evidence.change.losses.reading import Files
from firsthand.evidence.inventory import TestCase, outline
from firsthand.evidence.inventory.sketches import Token


def marks_only(change: Change, marker: str, tests: Sequence[TestCase]) -> bool:
    """Whether some of these tests bear it, and nothing in the project can put it on another."""
    files, allowed, seen = Files(change), set(tests), False
    for path, data in files.mentioning(marker, "conftest.py", "test", "harness", "source"):
        reader, written = files.parsed(path, data)
        mentions = _mentions(marker, reader.tokens([reader.root]))
        cases = outline(path, data).tests
        seen = seen or mentions > 0
        if not mentions or (cases and allowed.issuperset(cases)):
            continue
        marks = [mark for case, test in zip(cases, written, strict=False) if case in allowed for mark in test.marks]
        if _mentions(marker, reader.tokens(marks)) < mentions:
            return False
    return seen


def _mentions(marker: str, code: list[Token]) -> int:
    """As in `mark.slow` and `add_marker("slow")`."""
    return len(re.findall(rf"\bmark \. {marker}\b|'{marker}'", " ".join(word for _, word in code)))
