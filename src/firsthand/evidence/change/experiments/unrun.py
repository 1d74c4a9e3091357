"""`unrun`: changed statements that no test ran.

Each step is taken only while statements are left: what the check's own run showed, the runs already made in the copy,
the test files that are likeliest to reach them, and last the whole suite.
"""

import re
from collections.abc import Mapping

from firsthand import config
from firsthand.evidence.change.copies.model import Outcome, Unproven
from firsthand.evidence.change.experiments.model import Results, Subject
from firsthand.evidence.change.statements import Statement
from firsthand.evidence.inventory.syntax import text
from firsthand.store.records.findings import Finding, Unchecked
from firsthand.text import one_line, some

# No test is meant to run these: tests of types, the settings of tools, docs, examples and benchmarks.
_BESIDE_THE_PRODUCT = (
    r"[.-](?:test-d|tst|d|stories|bench|config)\.[cm]?[jt]sx?$|(?:^|/)(?:setup\.py|\.\w+rc\.c?js)$|\.pyi$"
    r"|^(?:docs?|examples?|bench(?:marks?)?|test-d|\.github)/"
)
_WITHOUT_STATEMENTS = (".html", ".css", ".scss", ".less", ".j2", ".jinja", ".jinja2", ".tmpl", ".proto", ".graphql")


def run(subject: Subject, results: Results) -> None:
    if not subject.is_sound(results):
        return
    changed = {file.path for file in subject.changed_code if file.new is not None}
    changed = {path for path in changed if not re.search(_BESIDE_THE_PRODUCT, path)}
    left = {path: list(statements) for path, statements in subject.probes.items() if statements and path in changed}
    results.unchecked += _unwatchable(subject, changed)
    answered: dict[str, list[Statement]] = {}

    def note(ran: Mapping[str, frozenset[int]], is_whole: bool = False) -> None:
        for path in left.keys() & ran.keys():
            left[path] = [each for each in left[path] if each.line not in ran[path]]
            if is_whole or not left[path]:
                answered[path] = left.pop(path)

    if subject.trace:
        note(subject.trace.ran, is_whole=True)
    for outcome in subject.controls.values():
        note(outcome.ran)
    try:
        if left and (likely := _likely_files(subject, list(left))):
            note(subject.control(likely).ran)
        if left:
            whole = subject.control(None)
            note(whole.ran)
            if left:
                _demand_the_same_run(subject, whole)
            note(whole.ran, is_whole=True)
        if left:
            raise Unproven(f"the changed lines of {some(sorted(left), 2, 80)} could not be watched")
    except Unproven as why:
        results.unchecked.append(Unchecked("unrun", str(why)))
    for path, statements in sorted(answered.items()):
        results.statements[path] = len(subject.probes[path])
        results.findings += _findings(path, statements)


def _unwatchable(subject: Subject, changed: set[str]) -> list[Unchecked]:
    found = [Unchecked("unrun", why) for why in subject.unknown("source")[:3]]
    if unparsed := changed & subject.unparsed:
        found.append(Unchecked("unrun", f"the syntax of {some(sorted(unparsed), 2, 80)} could not be read"))
    unwatched = changed - subject.probes.keys()
    if unwatched != changed:
        # Beside watched code, the rest may be another check's to watch.
        checks = config.load(subject.change.root).checks
        others = [each for each in checks if each.kind == "test" and each.name != subject.check.name]
        unwatched = {path for path in unwatched if not any(each.covers(path) for each in others)}
        unwatched = {path for path in unwatched if not path.endswith(_WITHOUT_STATEMENTS)}
    if unwatched:
        found.append(Unchecked("unrun", f"this runner's lines are not watched in {some(sorted(unwatched), 2, 80)}"))
    return found


def _likely_files(subject: Subject, paths: list[str]) -> list[str]:
    """Nothing where that would be most of the suite, or was run already."""
    tests = subject.tests
    files = {*tests.changed_files, *(each for path in paths for each in tests.named_after(path))}
    files -= {path for earlier in subject.controls for path in earlier or ()}
    if None in subject.controls or 2 * len(files) > len(tests.files):
        return []
    return sorted(files)


def _demand_the_same_run(subject: Subject, whole: Outcome) -> None:
    """A test that ends early in the copy would make its lines look unrun."""
    if others := [each.id for each in subject.failures_of(whole) if each.id not in subject.failing]:
        raise Unproven(f"in a copy, the tests fail with today's code too: {some(others, 2, 80)}")
    if whole.report.passed < subject.receipt.passed and not whole.report.by_package:
        raise Unproven(f"in a copy, only {whole.report.passed} of the {subject.receipt.passed} tests pass")


def _findings(path: str, statements: list[Statement]) -> list[Finding]:
    """One for each line. Of `if (a) f()`, only the call may be unrun."""
    found: dict[int, Finding] = {}
    for each in statements:
        code = one_line(text(each.node).partition("\n")[0], 80)
        found.setdefault(each.line, Finding("unrun", "noted", path, each.line, f"no test ran `{code}`", each.last_line))
    return list(found.values())
