"""The user adopts today's tests, and the failures from before the work, as the baseline."""

import time
from collections.abc import Iterable

from firsthand.config import Check
from firsthand.evidence import artefacts, receipts, recording, weakening
from firsthand.evidence.change.assessment import assess
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.weakening import Review
from firsthand.store.records.review import AcceptedAt, AcceptedFailures, EarlierCounts, WeakenedTests
from firsthand.store.records.runs import Receipt
from firsthand.store.records.timeline import BaselineAccepted

MOST_LOGGED = 100


def accept(review: Review, checks: Iterable[Check]) -> BaselineAccepted:
    ledger = review.context.ledger
    texts = [each.text for each in review.comparison.weakenings]
    old_failures: dict[str, tuple[str, ...]] = {}
    new_failures, last_run_times = [], []
    for check in checks:
        history = list(receipts.history(ledger, check))
        last_run_times += [run.at for run in history[:1]]
        if runs := [run for run in history if run.counts]:
            texts += [each.text for each in weakening.findings(review, check, runs)]
            texts += [each.text for each in assess(review, check, runs).at("reason")]
            old = old_failures[runner_key(check)] = _old_failures(review, check, runs)
            new_failures += [each.id for each in runs[0].failures if each.id not in old]
    failures = tuple(each for ids in old_failures.values() for each in ids)
    done = BaselineAccepted(tuple(dict.fromkeys(texts)), failures, tuple(new_failures))
    with ledger.transaction():
        for key, ids in old_failures.items():
            ledger.save(AcceptedFailures(ids), key)
            ledger.delete(EarlierCounts, key)
        recording.accept_findings(ledger, texts)
        ledger.delete(WeakenedTests)
        # Today's runs remain as the mark for later ones.
        ledger.save(AcceptedAt(min(last_run_times, default=time.time()) - 0.001))
        ledger.log(BaselineAccepted(*(names[:MOST_LOGGED] for names in done)))
    return done


def _old_failures(review: Review, check: Check, runs: list[Receipt]) -> tuple[str, ...]:
    """The latest run's failures that a run on the files from before the work had too. With no such run, or after a
    pull, they are those of the tests that the work did not write."""
    work, failures = review.work, runs[0].failures
    if work.slug and not work.moved_at:
        for run in runs:
            changed = artefacts.changes(review.context, run.snapshot, work.snapshot)
            if run.finished and not artefacts.covered(check, changed):
                failed_then = {each.id for each in run.failures}
                return tuple(each.id for each in failures if each.id in failed_then)
    return tuple(each.id for each in failures if not review.is_new(each))
