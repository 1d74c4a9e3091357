"""The harness selects fewer tests than it did, or can pass without them."""

import posixpath
import re

from firsthand.config import Check
from firsthand.evidence import outlines, work
from firsthand.evidence.change.files import Change
from firsthand.evidence.inventory import Weakening, narrowing, outline, role
from firsthand.evidence.weakening.review import Review
from firsthand.store.records.runs import Receipt


def findings(review: Review, check: Check, runs: list[Receipt]) -> list[Weakening]:
    paths = [path for path in review.paths if role(path) == "harness" and review.speaks_for(check, path)]
    paths = [path for path in paths if path not in review.uncompared]
    if not paths:
        return []
    # What was narrowed but never committed before the work began is held against it too.
    baseline = review.work._replace(kept=None) if review.work.commit else review.work
    before, unknown = work.contents_before(review.context, baseline, paths)
    paths = [path for path in paths if path not in unknown]
    now = {path: outlines.contents(review.context, path) for path in paths}
    changed = {path for path in paths if before.get(path) != now[path]}
    found = [each for path in sorted(changed) if (each := _narrowing(review, path, before.get(path), now[path]))]
    if found and _ran_as_many(review, runs, changed):
        return [each for each in found if each.kind != "narrowed"]
    return found


def _narrowing(review: Review, path: str, before: bytes | None, now: bytes | None) -> Weakening | None:
    found = narrowing(path, before, now)
    if found and before:
        before = _with_new_names(review.change, posixpath.dirname(path), before)
        found = narrowing(path, before, now)
    if found and (option := re.search(r"-m not (\w+)$", found.text)):
        from firsthand.evidence.change.losses.markers import marks_only

        if marks_only(review.change, option[1], review.comparison.added):
            return narrowing(path, before, now, harmless=[option[0]])
    return found


def _with_new_names(change: Change, folder: str, harness: bytes) -> bytes:
    """As it would read if it had followed each test file that was renamed."""
    files = change.of_role("test")
    added = {_holdings(file.path, file.new): file.path for file in files if file.old is None and file.new is not None}
    for file in files:
        if file.new is None and file.old is not None and (heir := added.get(_holdings(file.path, file.old))):
            old, new = (posixpath.relpath(path, folder or ".").encode() for path in (file.path, heir))
            harness = new.join(re.split(rb"(?<![\w.-])" + re.escape(old) + rb"(?![\w.])", harness))
    return harness


def _holdings(path: str, data: bytes) -> frozenset[tuple[str, str]] | bytes:
    """What a file is known by under another name: its tests, whose edits are judged apart, or else its contents."""
    return frozenset((test.group, test.name) for test in outline(path, data).tests) or data


def _ran_as_many(review: Review, runs: list[Receipt], changed: set[str]) -> bool:
    """A filter that only looks narrower is cleared by a run from before it, in which no more tests ran."""
    for earlier in reversed(review.comparable_runs(runs)):
        if changed <= set(review.changed_since(earlier)):
            return earlier.ran <= runs[0].ran and not review.comparison.added
    return False
