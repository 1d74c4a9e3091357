"""`fails_on_old` and `vacuous`: today's changed tests, run on the old source.

The question is asked of the change, not of each test: one that fails is enough. A failure is believed if the same
files pass in the same copy with today's source. A pass is believed if the copy's source was what ran.
"""

import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from firsthand.evidence.change.copies import rust_tests
from firsthand.evidence.change.copies.copy import Versions
from firsthand.evidence.change.copies.model import Outcome, Unproven
from firsthand.evidence.change.experiments import old_failures
from firsthand.evidence.change.experiments.model import Results, Subject
from firsthand.evidence.change.experiments.suite import goes_with_tests
from firsthand.evidence.change.failing import lacks_a_name, missing_library
from firsthand.evidence.inventory import TestCase, find, role
from firsthand.evidence.inventory.comparing import label
from firsthand.store.records.findings import Finding, Unchecked
from firsthand.store.records.runs import Failed
from firsthand.text import one_line, some

NO_RUNNER = "the check names no test runner that could be started in a copy; a shell script is not looked into"
# Today's tests may need today's packages and settings. Prose is left alone too.
_STAYS = (
    r"(?i)(?:^|/)(?:go\.(?:mod|sum|work)|[^/]*lock(?:\.json|\.yaml|b)?|[tj]sconfig[^/]*\.json|requirements[^/]*\.txt"
    r"|firsthand\.toml|\.git\w+|\.github/.*|(?:readme|change(?:s|log)|history|news|authors)[^/]*|[^/]*\.(?:md|rst))$"
)
_COMPILED = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".cu", ".pyx", ".pxd", ".rs", ".go", ".zig", ".f90", ".proto")


def run(subject: Subject, results: Results) -> None:
    tests = subject.tests
    if not tests.steps and subject.changed_code and subject.change.of_role("test"):
        results.unchecked += [Unchecked(signal, NO_RUNNER) for signal in ("fails_on_old", "vacuous")]
        return
    if not (tests.changed_files or tests.data) or not subject.is_sound(results):
        return
    try:
        _run(subject, results)
    except Unproven as why:
        results.unchecked += [Unchecked(signal, str(why)) for signal in ("fails_on_old", "vacuous")]


def _run(subject: Subject, results: Results) -> None:
    tests, versions = subject.tests, _old_source(subject)
    if unknown := subject.unknown("source"):
        raise Unproven(unknown[0])
    if not _may_matter(subject, versions):
        return
    files = tests.changed_files if tests.written else tests.files_using([*tests.changed_files, *tests.data])
    old = subject.run(versions, files)
    failures = _confirmed(subject, old, files)
    if not failures and tests.written and tests.data:
        # The telling case may be in a fixture of another test.
        wider = tests.files_using([*tests.changed_files, *tests.data])
        if wider != files:
            old = subject.run(versions, wider)
            failures = _confirmed(subject, old, wider)
    results.fails_on_old += [each for failure in failures for each in _by_test(failure, tests.touched)]
    if tests.written and subject.changed_code and not _any_is_changed(subject, failures, results):
        _demand_proof(subject, old)
        results.findings.append(_vacuous(subject, tests.written))


def _old_source(subject: Subject) -> Versions:
    files = subject.change.of_role("source", "other")
    old = {file.path: file.old for file in files if not goes_with_tests(file.path) and not _stays(file.path)}
    return old | rust_tests.old_code(subject.change)


def _stays(path: str) -> bool:
    return role(path) == "other" and bool(re.search(_STAYS, path))


def _may_matter(subject: Subject, versions: Versions) -> bool:
    """After comments alone no test can fail. After a rename, those that follow it do."""
    if subject.changed_code:
        return True
    is_renamed = len(subject.tests.touched) > len(subject.tests.written)
    return any(subject.check.covers(path) and (is_renamed or role(path) == "other") for path in versions)


def _confirmed(subject: Subject, old: Outcome, files: Sequence[str] | None) -> list[Failed]:
    """The failures that today's source mends."""
    failures = subject.failures_of(old)
    if old.report.failed + old.report.errors and not failures:
        raise Unproven("on the old code, the runner does not say which tests fail")
    failures = [each for each in failures if each.id not in subject.failing]
    if not failures:
        return []
    control = subject.control(files)
    also_today = {each.id for each in subject.failures_of(control)}
    failures = [each for each in failures if each.id not in also_today]
    if not failures or not control.report.passed:
        raise Unproven(f"in a copy, the tests fail with today's code too: {some(sorted(also_today), 2, 80)}")
    libraries = [missing_library(each, subject.change.files) for each in failures]
    if all(libraries):
        raise Unproven(f"the old code needs `{one_line(libraries[0], 60)}`, which is not installed")
    return [each for each, library in zip(failures, libraries, strict=True) if not library]


def _by_test(failure: Failed, touched: Sequence[TestCase]) -> list[Failed]:
    """A file that could not be loaded or compiled stands for its changed tests, a conftest.py for its folder's."""
    if lacks_a_name(failure) or (not failure.name and failure.path.endswith(_COMPILED)):
        failure = failure._replace(kind="import")
    if failure.name or not failure.path:
        return [failure]
    running = [test for test in touched if not test.skipped]
    inside = [test for test in running if test.path == failure.path]
    if role(failure.path) == "harness":
        inside = [test for test in running if PurePosixPath(test.path).is_relative_to(posixpath.dirname(failure.path))]
    return [failure._replace(id=label(test), name=test.name, path=test.path) for test in inside] or [failure]


def _any_is_changed(subject: Subject, failures: list[Failed], results: Results) -> bool:
    """A test that was left alone has changed all the same if its table or its fixture did. Then it passed before."""
    if not failures:
        return False
    if any(not each.name or find(subject.tests.touched, each.name, each.path) for each in failures):
        return True
    old_failures.learn(subject, results, subject.tests.files_with(failures))
    return bool({each.id for each in failures} - {each.id for each in results.failed_before})


def _demand_proof(subject: Subject, old: Outcome) -> None:
    if old.report.stopped_early:
        raise Unproven("on the old code, the runner stopped before the changed tests")
    if not old.report.passed and not old.report.skipped:
        raise Unproven("in a copy, no test ran")
    paths = [file.path for file in subject.changed_code]
    # Of a file in the runner's own language, the trial has made sure that no other version was loaded.
    unseen = [path for path in paths if path not in old.loaded and path not in subject.probes]
    if built := [path for path in unseen if path.endswith(_COMPILED)]:
        raise Unproven(f"{built[0]} is not built anew in a copy")
    if len(unseen) == len(paths):
        raise Unproven(f"in a copy, the tests were not seen to load {unseen[0]}")


def _vacuous(subject: Subject, written: Sequence[TestCase]) -> Finding:
    first = written[0]
    rows = subject.change.files[first.path].new_text.split("\n")
    named = re.compile(rf"(?<!\w){re.escape(first.name)}(?!\w)")
    line = next((number for number, row in enumerate(rows, 1) if named.search(row)), 0)
    names = some([test.name for test in written], 3, 60)
    return Finding("vacuous", "noted", first.path, line, f"no changed test fails on the old code: {names}")
