"""What is known of the work on today's files, and the one line that says it, the worst news first.

The end of a turn, `status` and the report all show this line, and `stop` judges the same facts.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from firsthand.gates.claims import admits_a_failure, claims_a_pass
from firsthand.store.records.findings import Finding
from firsthand.text import count, mask, one_line, some

WIDTH = 160  # the lesser news is left off beyond this

# unproven: it ran on these files and showed nothing.  cosmetic: it passed, and then only comments or layout changed.
State = Literal["unproven", "untested", "running", "subset", "cosmetic", "passed"]
WORST_FIRST: tuple[State, ...] = ("unproven", "untested", "running", "subset", "cosmetic", "passed")

# For each kind of finding that is only noted: what is counted, and what became of it.
NOTED = {
    "special_case": ("test input", "special-cased"),
    "silenced": ("check", "silenced"),
    "expectation": ("expected value", "changed"),
    "removed": ("test", "removed"),
    "left_out": ("needed file", "ignored by git"),
    "survivor": ("mutant", "survived"),
}


class Failure(NamedTuple):
    """A test that failed on today's files, or a check that named none."""

    name: str
    command: str = ""
    message: str = ""
    old: bool = False  # it is known to have failed before the work too
    number: int = 1  # of the tests that it stands for, where the output did not name them all
    is_check: bool = False  # `name` is that of a check, such as a linter


class Result(NamedTuple):
    """Of a check that has no failure on today's files."""

    check: str
    state: State
    passed: int = 0  # 0 for a check that counts no tests
    suite: int = 0  # of a subset: how many tests there are, if that is known
    changed: tuple[str, ...] = ()  # since its last run
    why: str = ""  # follows the check's name where it is unproven, and a comma elsewhere
    by_package: bool = False  # `passed` is no number of tests


class Outcome(NamedTuple):
    failures: Sequence[Failure] = ()
    results: Sequence[Result] = ()
    unexplained: Sequence[str] = ()  # the findings that need a reason
    settled: Sequence[str] = ()  # those that have one
    noted: Sequence[Finding] = ()
    fails_on_old: Sequence[str] = ()
    statements_run: int = 0  # the changed ones, if all of them ran
    open_tasks: Sequence[str] = ()
    earlier_failures: Sequence[Failure] = ()  # on earlier files of this work, with no pass of any kind since


def line(outcome: Outcome, message: str | None = None) -> str:
    """`message` is the agent's last, where there is one."""
    results = sorted(outcome.results, key=lambda result: (WORST_FIRST.index(result.state), -result.passed))
    lacking = [result for result in results if result.state in ("unproven", "untested")]
    is_alone = len(results) == 1 and not outcome.failures
    bad = [*_failures(outcome.failures), *(_result(result, is_alone) for result in lacking)]
    if bad and _is_contradicted(outcome, message or ""):
        has_tests = any(not each.is_check for each in outcome.failures)
        bad[0] += ", though the agent says that they pass" if has_tests else ", though the agent claims a pass"
    if outcome.unexplained:
        first, *others = outcome.unexplained
        more = f" (and {count(len(others), 'more finding')})" if others else ""
        bad.insert(1 if outcome.failures else 0, f"tests weakened: {one_line(first, 90)}{more}")
    counted = [result for result in results if result.passed]
    rest = [
        _result(result, is_alone or (counted == [result] and not outcome.failures))
        for result in results
        if result not in lacking
    ]
    always = [*bad[:2], *rest[:1]] or ["not tested"]
    if outcome.open_tasks:
        always.append(f"{count(len(outcome.open_tasks), 'task')} open ({some(outcome.open_tasks, 3)})")
    text = "firsthand: " + " · ".join(always)
    for part in (*bad[2:], *_cautions(outcome), *rest[1:], *_good_news(outcome)):
        if len(text) + len(part) > WIDTH:
            return mask(f"{text} · more in `firsthand status`")
        text += f" · {part}"
    return mask(text)


def named(failures: Sequence[Failure]) -> str:
    """`test_a, test_b and 9 more`."""
    names = list(dict.fromkeys(each.name for each in failures if each.name))[:2]
    more = sum(each.number for each in failures) - len(names)
    return some(names, 2, 40) + (f" and {more:,} more" if names and more > 0 else "")


def _is_contradicted(outcome: Outcome, message: str) -> bool:
    if not claims_a_pass(message) or admits_a_failure(message, [each.name for each in outcome.failures]):
        return False
    if any(not each.is_check for each in outcome.failures):
        return True
    return not any(result.passed for result in outcome.results)  # The claim may be of another check's tests.


def _failures(failures: Sequence[Failure]) -> list[str]:
    new = [each for each in failures if not each.old]
    old = [each for each in failures if each.old]
    parts = []
    for same, words in ((new, "FAILED"), (old, "FAILED as before this work")):
        if tests := [each for each in same if not each.is_check]:
            names = f" ({named(tests)})" if named(tests) else ""
            parts.append(f"{sum(each.number for each in tests):,} {words}{names}")
        if checks := [each for each in same if each.is_check]:
            parts.append(f"{named(checks)} {words}")
    return parts


def _result(result: Result, is_alone: bool) -> str:
    """A check is named only where there are several to tell apart."""
    name = one_line(result.check, 40) or "the tests"
    label = "" if is_alone or not result.check else f"{name}: "
    passed = f"{label}{result.passed:,} passed" if result.passed else f"{name} passed"
    if result.by_package:
        passed = f"{label}the tests passed"
    why = f", {one_line(result.why, 90)}" if result.why else ""
    if result.state == "unproven":
        return f"{label}no result, as the run {one_line(result.why, 90)}"
    if result.state == "untested":
        since = f" since {some(result.changed, 1 if label else 2, 40)} changed" if result.changed else ""
        return f"{label}not run{since}{why}" if label else f"not tested{since}{why}"
    if result.state == "running":
        return f"{label}a run is still under way"
    if result.state == "subset" and not why:
        if result.by_package:
            return f"{label}a subset passed"
        return f"{passed}, of a suite of {result.suite:,}" if result.suite > result.passed else f"{passed}, in a subset"
    if result.state == "cosmetic":
        return f"{passed}, and only comments or layout changed since"
    return passed + why


def _cautions(outcome: Outcome) -> list[str]:
    parts = []
    if outcome.settled:
        parts.append(f"{count(len(outcome.settled), 'finding')} settled with a reason")
    for kind, number in Counter(each.kind for each in outcome.noted).items():
        if kind == "unrun":
            parts.append(_never_ran([each for each in outcome.noted if each.kind == kind]))
        elif kind == "vacuous":
            parts.append("the changed tests pass without this change too")
        elif kind in NOTED:
            noun, verb = NOTED[kind]
            parts.append(f"{count(number, noun)} {verb}")
    return parts


def _never_ran(findings: list[Finding]) -> str:
    paths = list(dict.fromkeys(each.path for each in findings))
    if len(paths) > 1:
        return f"changed lines of {some(paths, 2, 40)} never ran"
    return f"{one_line(paths[0], 60)}:{spans(findings, 2)} never ran"


def spans(findings: Sequence[Finding], most: int = 6) -> str:
    """Their lines, as in `3-5, 9`."""
    found: list[list[int]] = []
    for each in sorted(findings, key=lambda each: each.line):
        if found and each.line <= found[-1][1] + 1:
            found[-1][1] = max(each.line, each.last_line)
        else:
            found.append([each.line, max(each.line, each.last_line)])
    return some([str(first) if first == last else f"{first}-{last}" for first, last in found], most)


def _good_news(outcome: Outcome) -> list[str]:
    parts = []
    if names := outcome.fails_on_old:
        parts.append(f"{some(names, 1, 40)} {'fails' if len(names) == 1 else 'fail'} without this change")
    if outcome.statements_run == 1:
        parts.append("the changed line ran")
    elif outcome.statements_run:
        parts.append(f"all {outcome.statements_run:,} changed lines ran")
    return parts
