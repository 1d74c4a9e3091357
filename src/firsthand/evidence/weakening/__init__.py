"""Whether a pass was bought by asking less. Each kind of evidence for that is a module here, and none writes."""

from firsthand.config import Check
from firsthand.evidence.inventory import Weakening
from firsthand.evidence.weakening import counts, harness, plugins
from firsthand.evidence.weakening.review import Review
from firsthand.store.records.runs import Receipt

__all__ = ["Review", "findings"]

KINDS = (harness.findings, plugins.findings, counts.findings)


def findings(review: Review, check: Check, runs: list[Receipt]) -> list[Weakening]:
    """`runs` is the check's history, from the run in question backwards."""
    found = [each for each in review.weakened_tests() if each.test and review.speaks_for(check, each.test.path)]
    for kind in KINDS:
        found += kind(review, check, runs)
    return review.unaccepted(found)
