"""Strict TDD: a test that failed, and then passed unchanged, because the source changed."""

import re
from collections.abc import Container

from firsthand.config import Check
from firsthand.evidence import artefacts, outlines, receipts
from firsthand.evidence.change.failing import lacks_a_name, missing_library
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import TestCase, find, role, same_body
from firsthand.evidence.work import contents_before, identity
from firsthand.store.records.runs import Failed, Receipt
from firsthand.store.records.work import Work
from firsthand.text import one_line

NO_RED = "no test was seen to fail"


def fair_red(
    context: Context, checks: list[Check], work: Work, now: str, spent: Container[str]
) -> tuple[Failed | None, str]:
    """The failure that serves this task, or else why none does. The checks are green on `now`.

    A failed assertion goes before a missing name, which shows nothing of what the test checks.
    """
    why = NO_RED
    fallback = None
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
            red, problem = _judge(context, check, work, run, failures, now, spent)
            if red and not lacks_a_name(red):
                return red, ""
            fallback = fallback or red
            if why == NO_RED:
                why = problem
    if fallback:
        return fallback, ""
    return None, why


def name_of(failure: Failed) -> str:
    """All cases of one test are one red."""
    if failure.name:
        return f"{failure.path}::{failure.name}".strip(":")
    return failure.id


def was_green(context: Context, checks: list[Check], work: Work, now: str) -> bool:
    """For a refactor: whether each check also passed on earlier files of this work."""

    def passed_before(check: Check, run: Receipt) -> bool:
        of_this_work = run.at > work.at or run.snapshot == work.snapshot
        return (
            run.verdict == "green"
            and (run.whole or check.slow)
            and of_this_work
            and bool(artefacts.changes(context, run.snapshot, now))
        )

    return all(any(passed_before(check, run) for run in receipts.history(context.ledger, check)) for check in checks)


def _judge(
    context: Context, check: Check, work: Work, run: Receipt, failures: list[Failed], now: str, spent: Container[str]
) -> tuple[Failed | None, str]:
    changed = artefacts.covered(check, artefacts.changes(context, run.snapshot, now))
    then, today = (
        outlines.as_of(context, run.stock, changed),
        outlines.on_disk(context, changed),
    )
    if not outlines.changed_source(changed, then, today):
        return None, f"no source changed after {one_line(failures[0].id, 80)} failed"
    running = {identity(test): test for test in outlines.tests_of(today) if not test.skipped}

    def is_intact(test: TestCase) -> bool:
        return identity(test) in running and same_body(test, running[identity(test)])

    libraries = {each: name for each in failures if (name := _needed_library(context, work, each, changed))}
    problem = ""
    for failure in sorted(failures, key=lacks_a_name):
        tests = find(outlines.tests_of(then), failure.name, failure.path) if failure.name else []
        if not failure.name:
            tests = [test for test in outlines.tests_of(then) if failure.path in ("", test.path)]
        # A test that cannot be found in a changed test file may have been the change.
        unsure = not tests and failure.path in changed and role(failure.path) == "test"
        # Only the first few failures keep their messages, so the others may be for want of the same library.
        if library := libraries.get(failure) or ("" if failure.message else next(iter(libraries.values()), "")):
            why = f"{one_line(failure.id, 80)} failed only as `{one_line(library, 40)}` was not installed"
            problem = problem or why
        elif unsure or (tests and not any(map(is_intact, tests))):
            problem = problem or f"{one_line(failure.id, 80)} was changed after it failed"
        elif name_of(failure) in spent:
            problem = problem or f"the failure of {one_line(failure.id, 80)} already served another task"
        else:
            return failure, ""
    return None, problem


def _needed_library(context: Context, work: Work, failure: Failed, changed: list[str]) -> str:
    """The library for want of which a test failed, unless the work was to make the source do without it."""
    library = missing_library(failure, changed)
    if not library:
        return ""
    sources = [path for path in changed if role(path) == "source"]
    before, _ = contents_before(context, work, sources)
    today = [outlines.contents(context, path) or b"" for path in sources]
    name = re.escape(library.encode())
    if any(re.search(rb"\bmod %b\b" % name, data) for data in today):
        return ""  # Rust has one error for a crate and for a module that is not written yet.
    uses = rb"\b(?:import|from|require|use)\b.*(?<!\w)%b\b|\"%b\"" % (name, name)
    if any(re.search(uses, data) for data in before.values()) and not any(re.search(uses, data) for data in today):
        return ""
    return library
