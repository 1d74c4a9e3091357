"""The tests that failed before the work, found by running the old tests on the old code.

Three things depend on them: whether today's failures are old, whether a test that was bent had been failing, and
whether the work made any test pass. Each file is run once for a baseline, and only when one of those is in question.
"""

from collections.abc import Sequence

from firsthand.evidence.change.copies.model import Unproven
from firsthand.evidence.change.expectations import mocks
from firsthand.evidence.change.experiments.model import Results, Subject
from firsthand.evidence.change.failing import fails_alike
from firsthand.evidence.change.signals import Question, expectation, removed
from firsthand.store.records.findings import OldRuns, Unchecked
from firsthand.store.records.runs import Failed

SIGNAL = "old_failures"


def run(subject: Subject, results: Results) -> None:
    """Of today's failures, and of the tests that were replaced or whose expectations changed."""
    change, receipt = subject.change, subject.receipt
    if not any(map(subject.check.covers, (*change.files, *change.unknown))):
        results.failed_before = list(receipt.failures)
        results.old_runs = OldRuns(whole=receipt.finished)
        return
    try:
        if existing := [each for each in receipt.failures if not subject.review.is_new(each)]:
            learn(subject, results, subject.tests.files_with(existing))
        if subject.is_sound(results) and (bent := _with_new_expectations(subject)):
            learn(subject, results, subject.tests.files_using(bent))
    except Unproven as why:
        results.unchecked.append(Unchecked(SIGNAL, str(why)))


def _with_new_expectations(subject: Subject) -> list[str]:
    question = Question(subject.check)
    found = [*expectation.findings(subject.change, question), *removed.findings(subject.change, question)]
    paths = [each.path for each in found if each.level == "noted"]
    for name in mocks.patched_for_all(subject.change):
        paths += subject.tests.mentioning([name])
    return [path for path in {*paths, *(test.path for test in subject.tests.rewritten)} if subject.check.covers(path)]


def learn(subject: Subject, results: Results, files: Sequence[str] | None) -> None:
    """Add what failed in these test files to `failed_before`."""
    if files is not None:
        new = {file.path for file in subject.change.files.values() if file.old is None}
        files = [path for path in files if path not in new and path not in results.old_runs.files]
    if not results.old_runs.whole and files != []:
        _run_as_it_was(subject, results, files)
    _confirm(subject, results)


def _run_as_it_was(subject: Subject, results: Results, files: Sequence[str] | None) -> None:
    if unknown := subject.unknown("source", "test", "harness"):
        raise Unproven(unknown[0])
    outcome = subject.run({file.path: file.old for file in subject.change.files.values()}, files)
    known = results.old_runs
    seen = {each.id for each in (*results.failed_before, *known.unconfirmed)}
    failures = [each for each in subject.failures_of(outcome) if each.id not in seen]
    results.old_runs = OldRuns((*known.files, *(files or ())), files is None, (*known.unconfirmed, *failures))


def _confirm(subject: Subject, results: Results) -> None:
    """A failure is not the copy's doing if it is the same in the project, or if today's files pass in the copy."""

    def believe(failures: list[Failed]) -> None:
        results.failed_before += failures
        rest = tuple(each for each in results.old_runs.unconfirmed if each not in failures)
        results.old_runs = results.old_runs._replace(unconfirmed=rest)

    today = subject.failing
    believe([each for each in results.old_runs.unconfirmed if each.id in today and fails_alike(each, today[each.id])])
    mended = [each for each in results.old_runs.unconfirmed if each.id not in today]
    if not mended or not subject.is_sound(results):
        return
    control = subject.control(subject.tests.files_with(mended))
    in_the_copy = {each.id for each in subject.failures_of(control)} - today.keys()
    if control.report.passed and not control.report.stopped_early:
        believe([each for each in mended if each.id not in in_the_copy])
    if any(each in results.old_runs.unconfirmed for each in mended):
        raise Unproven("in a copy, the tests fail with today's code too")
