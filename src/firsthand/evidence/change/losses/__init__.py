"""Losses of tests and assertions that the rest of a change accounts for.

The inventory counts. Where a count fell, the modules here read the test's code on both sides, and the source.
"""

from functools import lru_cache

from firsthand.evidence import outlines
from firsthand.evidence.change.files import Change
from firsthand.evidence.change.losses.model import Explained
from firsthand.evidence.inventory import compare, may_hold_tests


@lru_cache(maxsize=1)
def explain_losses(change: Change) -> list[Explained]:
    files = [file for file in change.trimmed.values() if may_hold_tests(file.path)]
    before = outlines.tests_of(outlines.read(change.context, {path: old for path, old, _ in files if old}))
    after = outlines.tests_of(outlines.read(change.context, {path: new for path, _, new in files if new}))
    losses = compare(before, after).weakenings
    if not losses:
        return []
    from firsthand.evidence.change.losses.explaining import explain

    return list(explain(change, losses, before, after))
