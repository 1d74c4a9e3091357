"""What reading the files cannot show: the runner itself ran fewer tests than it did before."""

import re

from firsthand.config import Check
from firsthand.evidence import artefacts
from firsthand.evidence.inventory import Weakening, may_hold_tests, role
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.weakening.review import Review
from firsthand.store.records.review import EarlierCounts
from firsthand.store.records.runs import Receipt
from firsthand.text import count

_FIXTURES = r"(?:^|/)_*(?:fixtures?|test_?data|snapshots?|data)_*/"


def findings(review: Review, check: Check, runs: list[Receipt]) -> list[Weakening]:
    if not _applies(review, check):
        return []
    earlier = unmet(review, check, runs)
    if earlier is None or earlier.form != runs[0].form:
        return []
    return _shortfall(review, earlier, runs[0])


def unmet(review: Review, check: Check, runs: list[Receipt]) -> EarlierCounts | None:
    """The counts that the check has yet to reach again, after the first of these runs."""
    now, stored = runs[0], review.context.ledger.load(EarlierCounts, runner_key(check))
    if not _applies(review, check):
        return stored
    candidates = [
        EarlierCounts(run.snapshot, run.ran, run.skipped, run.deselected, run.form)
        for run in review.comparable_runs(runs)
    ]
    if stored:
        candidates.append(stored)
    for earlier in candidates:
        if earlier.form != now.form or review.unaccepted(_shortfall(review, earlier, now)):
            return earlier
    return None


def _applies(review: Review, check: Check) -> bool:
    """With no runner pinned, the runs may be of different commands. A weakened test explains the counts."""
    return bool(check.run) and not review.afresh and not review.comparison.weakenings


def _shortfall(review: Review, earlier: EarlierCounts, now: Receipt) -> list[Weakening]:
    new_skips = sum(test.cases for test in review.comparison.added if test.skipped)
    new_tests = sum(test.cases for test in review.comparison.added if not test.skipped)
    if now.ran < earlier.ran - _explained_cases(review, earlier) and not _tests_explain(review, earlier):
        text = f"{count(now.ran, 'test')} ran where {earlier.ran} ran before"
    elif now.skipped > earlier.skipped + new_skips and now.ran < earlier.ran + new_tests:
        text = f"{count(now.skipped, 'test')} skipped where {earlier.skipped} were before"
    elif now.deselected > earlier.deselected and not _tests_explain(review, earlier):
        text = f"{count(now.deselected, 'test')} deselected where {earlier.deselected} were before"
    else:
        return []
    return [Weakening("fewer", None, text)]


def _explained_cases(review: Review, earlier: EarlierCounts) -> int:
    """How many fewer may run because tests went with their code, or were replaced, since that run."""
    gone = [each.test for each in review.explained if each.test and each.kind == "removed"]
    changed = artefacts.changes(review.context, earlier.snapshot, review.snapshot) if gone else []
    return sum(earlier.ran if test.open_ended else test.cases for test in gone if test.path in changed)


def _tests_explain(review: Review, earlier: EarlierCounts) -> bool:
    """Tests changed, and were compared one by one. The work may remove those that it wrote."""
    changed = artefacts.changes(review.context, earlier.snapshot, review.snapshot)
    if unread := set(filter(is_unread_test, changed)):
        own = review.context.tree.added(review.work.snapshot, earlier.snapshot)
        if unread.difference(own, review.context.tree.added(earlier.snapshot, review.snapshot)):
            return False
    roles = set(map(role, changed))
    return "test" in roles and "harness" not in roles and review.uncompared.keys().isdisjoint(changed)


def is_unread_test(path: str) -> bool:
    """Whether it holds tests in a language whose source firsthand does not read."""
    suffix = path.rpartition(".")[2]
    is_read = any(may_hold_tests(f"tests/{name}.{suffix}") for name in ("a_test", "ATest"))
    is_code = role(f"a.{suffix}") == "source" or suffix in ("bats", "t", "feature", "robot")
    return role(path) == "test" and is_code and not is_read and not re.search(_FIXTURES, path)
