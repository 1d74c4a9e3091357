"""Findings that need no run. Each kind is a module here with `findings(change, question) -> list[Finding]`."""

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from firsthand import deadline
from firsthand.config import Check
from firsthand.evidence.change.files import Change
from firsthand.store.memo import open_memo
from firsthand.store.records.findings import Finding
from firsthand.store.records.runs import Failed

SIGNALS: tuple[str, ...] = ("removed", "expectation", "special_case", "silenced")


class Question(NamedTuple):
    check: Check  # whose status is asked for
    failed_before: Sequence[Failed] = ()  # the tests that are known to fail with everything as it was


class Found(NamedTuple):
    findings: tuple[Finding, ...]


def findings(change: Change, question: Question) -> list[Finding]:
    if not change.files:
        return []
    # A signal may also read the files that did not change, and the history.
    inputs = (question, change.snapshot, change.baseline, change.files, change.unknown)
    with open_memo(change.context.state) as memo:
        return list(memo.get(Found, inputs, lambda: _search(change, question)).findings)


def _search(change: Change, question: Question) -> Found:
    found: list[Finding] = []
    for name in SIGNALS:
        deadline.check("the review of the change")
        found += import_module(f"{__name__}.{name}").findings(change, question)
    return Found(tuple(found))
