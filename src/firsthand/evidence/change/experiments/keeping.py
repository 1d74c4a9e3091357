"""The record of the experiments: what goes into it, and when it spares the next run from repeating them."""

from collections import Counter
from collections.abc import Collection

from firsthand.config import Check
from firsthand.evidence import artefacts
from firsthand.evidence.change.experiments.model import Results, Subject
from firsthand.evidence.change.files import Change
from firsthand.evidence.inventory.sketches import digest
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.weakening import Review
from firsthand.store.records.findings import Experiments, Finding, Unchecked
from firsthand.store.records.runs import Receipt
from firsthand.text import mask, one_line

MOST_OF_A_KIND, MOST_TESTS, MOST_UNCHECKED, LONGEST_TEXT = 500, 1000, 30, 400


def earlier_record(review: Review, check: Check) -> Experiments | None:
    """Of the same old code. `verify` trusts none."""
    if review.afresh:
        return None
    record = review.context.ledger.load(Experiments, runner_key(check))
    return record if record and record.baseline == review.change.baseline else None


def answers(earlier: Experiments, subject: Subject) -> bool:
    """Whether it holds all that the experiments could find now."""
    if not earlier.finished or earlier.run != _outcome(subject.receipt) or (subject.mutate and not earlier.mutated):
        return False
    changed = artefacts.changes(subject.review.context, earlier.snapshot, subject.receipt.snapshot)
    return not artefacts.covered(subject.check, changed)


def take_over(earlier: Experiments, results: Results, but_for: Collection[str]) -> None:
    results.findings += [each for each in earlier.findings if each.kind not in but_for]
    results.unchecked += [each for each in earlier.unchecked if each.signal not in but_for]
    results.fails_on_old, results.statements = list(earlier.fails_on_old), dict(earlier.statements)


def record_of(results: Results, change: Change, receipt: Receipt) -> Experiments:
    findings: list[Finding] = []
    seen: Counter[str] = Counter()
    for each in results.findings:
        seen[each.kind] += 1
        if seen[each.kind] <= MOST_OF_A_KIND:
            findings.append(each._replace(text=_safe(each.text)))
    unchecked = [Unchecked(each.signal, _safe(each.why)) for each in results.unchecked]
    for kind, number in seen.items():
        if number > MOST_OF_A_KIND:
            unchecked.append(Unchecked(kind, f"only the first {MOST_OF_A_KIND} of {number} findings are kept"))
    return Experiments(
        receipt.snapshot,
        change.baseline,
        tuple(findings),
        tuple(dict.fromkeys(unchecked))[:MOST_UNCHECKED],
        tuple(each._replace(message="") for each in results.fails_on_old[:MOST_TESTS]),
        tuple(results.failed_before[:MOST_TESTS]),
        tuple(results.statements.items()),
        run=_outcome(receipt),
        old_runs=results.old_runs._replace(unconfirmed=results.old_runs.unconfirmed[:MOST_TESTS]),
    )


def _outcome(receipt: Receipt) -> str:
    return digest([receipt.verdict, str(receipt.passed), *sorted(each.id for each in receipt.failures)])


def _safe(text: str) -> str:
    return one_line(mask(text), LONGEST_TEXT)
