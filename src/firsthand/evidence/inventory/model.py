"""What comparing tests finds."""

from typing import Literal, NamedTuple

from firsthand.store.records.inventory import TestCase

# harness: decides which tests run, and how.  other: no code at all.
Role = Literal["test", "harness", "source", "other"]


class Weakening(NamedTuple):
    # narrowed: the harness selects fewer tests.  rigged: it can pass without them.  fewer: shown by runs.
    # finding: the review of the change found what needs a reason.
    kind: Literal["removed", "skipped", "stripped", "narrowed", "rigged", "fewer", "finding"]
    test: TestCase | None  # as it was
    text: str  # one line, the same for as long as the finding is: "test_calc.py::test_add was removed"


class Comparison(NamedTuple):
    weakenings: list[Weakening]
    added: list[TestCase]  # neither there before, nor an earlier test under a new name or in a new place
