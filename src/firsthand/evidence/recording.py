"""Everything that writes evidence down. Asking about it, in `status` and `weakening`, only reads.

Files and git are read first, and the ledger is written afterwards, so that no other hook waits for the reading.
"""

import os
import time
from collections.abc import Iterable

from firsthand.config import Check
from firsthand.evidence import cosmetic, receipts, selections, weakening, work
from firsthand.evidence.change import carried
from firsthand.evidence.change.assessment import assess
from firsthand.evidence.context import Context
from firsthand.evidence.quoting import quoted
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.status import passed
from firsthand.evidence.weakening import Review, counts
from firsthand.store.ledger import Ledger
from firsthand.store.records import Record, runs
from firsthand.store.records.findings import OpenFindings
from firsthand.store.records.review import (
    AcceptedFailures,
    AcceptedFindings,
    EarlierCounts,
    ExplainedFindings,
    SelectedRuns,
    WeakenedTests,
)
from firsthand.store.records.runs import CodeAtPass, Receipt
from firsthand.store.records.sessions import Declaration
from firsthand.store.records.work import Work

MOST_KEPT, MOST_ACCEPTED = 2000, 10_000


def record_run(context: Context, check: Check, receipt: Receipt, cwd: str = "") -> None:
    """Save the receipt, and what must outlast later edits, commits and declarations. `cwd` defaults to the check's."""
    command = receipt.command
    baseline = None
    if receipt.verdict in ("green", "red"):
        # Before the receipt, as only the runs after a move of the baseline are compared.
        baseline = record_baseline(context, _declared_slug(context.ledger, receipt.session), receipt.snapshot)
    receipt = receipt._replace(command=quoted(check, receipt), at=time.time())
    earlier = list(receipts.history(context.ledger, check)) if passed(context, check, receipt) else None
    runs.add(context.ledger, runner_key(check), receipt)
    if receipt.verdict in ("green", "red") and (receipt.passed or receipt.failed):
        start = cwd or os.path.normpath(os.path.join(context.root, check.cwd))
        selected = selections.describe(check, receipt, command, start, context.root)
        with context.ledger.transaction():
            known = (context.ledger.load(SelectedRuns) or SelectedRuns()).runs
            context.ledger.save(SelectedRuns((*known, selected)[-selections.MOST_RUNS :]))
    if baseline and earlier is not None and receipt.whole and not receipt.during:
        _record_pass(Review(context, baseline, receipt.snapshot), check, [receipt, *earlier])


def record_baseline(context: Context, slug: str | None, snapshot: str = "") -> Work:
    """Work that was never declared begins here. Other work follows what a pull or a checkout has brought."""
    baseline = work.current(context, slug, snapshot or context.tree.snapshot())
    work.save(context, baseline)
    return baseline


def record_weakened_tests(context: Context, slug: str | None) -> None:
    """Before a commit. Once a weakening is committed, only this record outlasts a new declaration."""
    now = context.tree.snapshot()
    review = Review(context, record_baseline(context, slug, now), now)
    _keep(context.ledger, WeakenedTests, _weakened_tests(review))


def begin_work(context: Context, begun: Work) -> None:
    """New work starts clean of the findings that a tick gave a reason for."""
    with context.ledger.transaction():
        work.save(context, begun)
        if explained := context.ledger.load(ExplainedFindings):
            accept_findings(context.ledger, explained.texts)


def record_reason(context: Context, findings: Iterable[str]) -> None:
    with context.ledger.transaction():
        explained = context.ledger.load(ExplainedFindings) or ExplainedFindings()
        texts = dict.fromkeys([*explained.texts, *findings])
        context.ledger.save(ExplainedFindings(tuple(texts)[-MOST_KEPT:]))


def accept_findings(ledger: Ledger, texts: Iterable[str]) -> None:
    accepted = ledger.load(AcceptedFindings) or AcceptedFindings()
    ledger.save(AcceptedFindings(tuple(dict.fromkeys([*accepted.texts, *texts]))[-MOST_ACCEPTED:]))
    ledger.delete(ExplainedFindings)


def _declared_slug(ledger: Ledger, session: str) -> str | None:
    declaration = ledger.load(Declaration, session=session)
    return declaration.slug if declaration and declaration.intent == "change" else None


def _record_pass(review: Review, check: Check, history: list[Receipt]) -> None:
    ledger, key, run = review.context.ledger, runner_key(check), history[0]
    _keep(ledger, WeakenedTests, _weakened_tests(review))
    _keep(ledger, CodeAtPass, cosmetic.code_at(review.context, run.snapshot), key)
    _keep(ledger, EarlierCounts, counts.unmet(review, check, history), key)
    needing_a_reason = assess(review, check, history).at("reason") if review.work.slug else []
    _keep(ledger, OpenFindings, carried.to_keep(review, check, needing_a_reason), key)
    accepted = ledger.load(AcceptedFailures, key)
    if accepted and accepted.ids and run.counts and run.finished and not weakening.findings(review, check, history):
        # An accepted failure that has been fixed must stay fixed.
        ledger.update(AcceptedFailures(tuple(each.id for each in run.failures)), key)


def _weakened_tests(review: Review) -> WeakenedTests | None:
    tests = [each.test for each in review.weakened_tests() if each.test]
    # On another branch a test may be whole without having been restored, and an unreadable file shows nothing.
    tests += [test for test in review.remembered if review.work.moved_at or test.path in review.unreadable]
    return WeakenedTests(tuple(dict.fromkeys(tests))[:MOST_KEPT]) if tests else None


def _keep(ledger: Ledger, kind: type[Record], record: Record | None, subject: str = "") -> None:
    if record is None:
        ledger.delete(kind, subject)
    else:
        ledger.update(record, subject)
