"""Strict TDD: a test that failed, and then passed unchanged, because the source changed."""

from collections.abc import Container

from firsthand.config import Check
from firsthand.evidence import artefacts, receipts, stock
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import find, role
from firsthand.evidence.receipts import Failed, Receipt
from firsthand.evidence.work import Work, identity
from firsthand.text import one_line

NO_RED = "no test was seen to fail"


def fair_red(context: Context, checks: list[Check], work: Work, now: str, spent: Container[str]) -> tuple[str, str]:
    """The failure that serves this task, or else why none does. The checks are green on `now`."""
    why = NO_RED
    for check in checks:
        runs = list(receipts.history(context.ledger, check))
        failing = {each.id for each in next((run.failures for run in runs if run.counts), ())}
        for run in runs:
            if run.at < work.at and run.snapshot != work.snapshot:
                break
            failures = [
                each for each in run.failures if each.id not in failing and (each.name or each.kind == "import")
            ]
            if run.verdict != "red" or run.during or not failures:
                continue
            red, problem = _judge(context, check, run, failures, now, spent)
            if red:
                return red, ""
            why = problem if why == NO_RED else why
    return "", why


def was_green(context: Context, checks: list[Check], work: Work, now: str) -> bool:
    """For a refactor: whether each check also passed on earlier files of this work."""

    def passed_before(run: Receipt) -> bool:
        of_this_work = run.at > work.at or run.snapshot == work.snapshot
        return (
            run.verdict == "green"
            and run.whole
            and of_this_work
            and bool(artefacts.changes(context, run.snapshot, now))
        )

    return all(any(map(passed_before, receipts.history(context.ledger, check))) for check in checks)


def _judge(
    context: Context, check: Check, run: Receipt, failures: list[Failed], now: str, spent: Container[str]
) -> tuple[str, str]:
    changed = artefacts.covered(check, artefacts.changes(context, run.snapshot, now))
    then, today = stock.in_stock(context, stock.restored(run.stock), changed), stock.on_disk(context, changed)
    if not stock.changed_source(changed, then, today):
        return "", f"no source changed after {one_line(failures[0].id, 80)} failed"
    intact = {(identity(test), test.digest) for test in stock.tests_of(today) if not test.skipped}
    problem = ""
    for failure in failures:
        # All cases of one test are one red.
        red = f"{failure.path}::{failure.name}".strip(":") if failure.name else failure.id
        tests = find(stock.tests_of(then), failure.name, failure.path) if failure.name else []
        if not failure.name:
            tests = [test for test in stock.tests_of(then) if failure.path in ("", test.path)]
        # A test that cannot be found in a changed test file may have been the change.
        unsure = not tests and failure.path in changed and role(failure.path) == "test"
        if unsure or (tests and not any((identity(test), test.digest) in intact for test in tests)):
            problem = problem or f"{one_line(failure.id, 80)} was changed after it failed"
        elif red in spent:
            problem = problem or f"the failure of {one_line(failure.id, 80)} already served another task"
        else:
            return red, ""
    return "", problem
