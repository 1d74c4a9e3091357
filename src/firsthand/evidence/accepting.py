"""The user adopts today's tests, and the failures from before the work, as the baseline."""

import time
from collections.abc import Iterable
from typing import Any

from firsthand.config import Check
from firsthand.evidence import artefacts, receipts
from firsthand.evidence.receipts import Receipt, runner_key
from firsthand.evidence.weakening import Review, forgive


def accept(review: Review, checks: Iterable[Check]) -> dict[str, Any]:
    context, ledger = review.context, review.context.ledger
    weakenings = [each.text for each in review.comparison.weakenings]
    failures, refused = [], []
    for check in checks:
        runs = [run for run in receipts.history(ledger, check) if run.counts]
        if check.kind == "exit-only" or not runs:
            continue
        weakenings += [each.text for each in review.findings(check, runs)]
        old = _failures_before(review, check, runs)
        kept = [each.id for each in runs[0].failures if (not review.is_new(each) if old is None else each.id in old)]
        failures += kept
        refused += [each.id for each in runs[0].failures if each.id not in kept]
        ledger.remember(f"accepted:{runner_key(check)}", kept)
        ledger.forget(f"shrunk:{runner_key(check)}")
    with ledger.transaction():
        forgive(context, weakenings)
        ledger.forget("owed")
        # Today's runs remain as the mark for later ones.
        latest = [run.at for check in checks for run in list(receipts.history(ledger, check))[:1]]
        ledger.remember("accepted-at", min(latest, default=time.time()) - 0.001)
    return {"weakenings": list(dict.fromkeys(weakenings)), "failures": failures, "new_failures": refused}


def _failures_before(review: Review, check: Check, runs: list[Receipt]) -> set[str] | None:
    """None if no run on the files from before the work was seen, or a pull has brought others since."""
    work = review.work
    for run in runs if work.slug and not work.moved_at else ():
        if run.finished and not artefacts.covered(
            check, artefacts.changes(review.context, run.snapshot, work.snapshot)
        ):
            return {each.id for each in run.failures}
    return None
