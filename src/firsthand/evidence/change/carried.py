"""Findings of earlier work that got no reason. New work begins with other old files, which must not clear them."""

from collections.abc import Iterable

from firsthand.config import Check
from firsthand.evidence import artefacts, outlines
from firsthand.evidence.inventory.sketches import digest
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.weakening import Review
from firsthand.store.records.findings import Finding, OpenFinding, OpenFindings
from firsthand.store.records.review import TurnedGreen

MOST = 200


def findings(review: Review, check: Check) -> list[Finding]:
    if review.afresh:
        return []
    return [each.finding for each in _of_earlier_work(review, check)] + _of_earlier_release(review, check)


def to_keep(review: Review, check: Check, needing_a_reason: Iterable[Finding]) -> OpenFindings | None:
    """Only of declared work: what differs from the commit before a declaration may be the user's own."""
    kept = _of_earlier_work(review, check)
    if review.work.slug:
        known = findings(review, check)
        own = [each for each in needing_a_reason if each not in known]
        kept += [OpenFinding(each, _digest(review, each.path), review.work.at) for each in own[:MOST]]
    return OpenFindings(tuple(kept[-MOST:])) if kept else None


def _of_earlier_work(review: Review, check: Check) -> list[OpenFinding]:
    stored = review.context.ledger.load(OpenFindings, runner_key(check)) or OpenFindings()
    earlier = [each for each in stored.findings if each.work_at != review.work.at]
    unexplained = [each for each in earlier if each.finding.text not in review.accepted]
    return [each for each in unexplained if each.digest == _digest(review, each.finding.path)]


def _of_earlier_release(review: Review, check: Check) -> list[Finding]:
    stored = review.context.ledger.load(TurnedGreen, runner_key(check))
    if stored is None or stored.text in review.accepted:
        return []
    changed = artefacts.changes(review.context, stored.snapshot, review.snapshot)
    if not {*stored.files, artefacts.UNKNOWN_FILES}.isdisjoint(changed):
        return []
    return [Finding("expectation", "reason", stored.files[0], 0, stored.text)]


def _digest(review: Review, path: str) -> str:
    return digest([(outlines.contents(review.context, path) or b"").decode("latin-1")])
