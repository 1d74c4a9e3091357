"""The tests that failed before the work, and that it made pass."""

from collections.abc import Sequence

from firsthand.evidence import outlines
from firsthand.evidence.change.expectations.goldens import belongs_to_tests
from firsthand.evidence.change.failing import lacks_a_name, missing_library
from firsthand.evidence.change.files import Change
from firsthand.evidence.inventory import TestCase, find, may_hold_tests
from firsthand.store.records.runs import Failed, Receipt


def mended(change: Change, failed_before: Sequence[Failed], run: Receipt) -> tuple[Failed, ...]:
    """Not those that were altered, skipped or removed, nor those that only lacked a library."""
    if not (failed_before and run.whole and run.finished):
        return ()
    if all(belongs_to_tests(file.path) for file in change.of_role("source", "other", "harness")):
        return ()
    before, now = {each.id for each in failed_before}, {each.id for each in run.failures}
    if any(not each.name and each.id not in before for each in run.failures):
        return ()  # The tests of a file that no longer loads are not among the failures.
    altered = _altered_tests(change)
    found = []
    for each in failed_before:
        is_altered = bool(find(altered, each.name, each.path)) or (not each.name and each.path in change.files)
        if each.id not in now and not is_altered and not missing_library(each, change.files):
            found.append(each._replace(kind="import") if lacks_a_name(each) else each)
    return tuple(found)


def _altered_tests(change: Change) -> list[TestCase]:
    files = [file for file in change.trimmed.values() if may_hold_tests(file.path)]
    today = set(outlines.tests_of(outlines.read(change.context, {path: new for path, _, new in files if new})))
    before = outlines.tests_of(outlines.read(change.context, {path: old for path, old, _ in files if old}))
    return [test for test in before if test not in today]
