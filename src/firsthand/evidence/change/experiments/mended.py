"""Beside failures from before the work, a tick needs a test that got better. It may be any test of the suite."""

from firsthand.evidence.change.copies.model import Unproven
from firsthand.evidence.change.experiments import old_failures
from firsthand.evidence.change.experiments.model import Results, Subject
from firsthand.evidence.change.mending import mended
from firsthand.store.records.findings import Unchecked


def run(subject: Subject, results: Results) -> None:
    if not (subject.failing and subject.changed_code and subject.is_sound(results)):
        return
    if results.fails_on_old or mended(subject.change, results.failed_before, subject.receipt):
        return
    try:
        old_failures.learn(subject, results, None)
    except Unproven as why:
        results.unchecked.append(Unchecked("fails_on_old", str(why)))
