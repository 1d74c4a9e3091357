"""`survivor`: a changed hunk can be undone, or a changed statement altered, and the tests still pass.

Each place gets one mutant that loads. It meets the likeliest test files first, and the whole suite only if it outlives
those. A failure counts only where the same tests pass in the copy without the mutant.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Literal

from firsthand.evidence.change.copies.copy import Versions
from firsthand.evidence.change.copies.model import Outcome, Unproven
from firsthand.evidence.change.copies.table import ecosystem_of
from firsthand.evidence.change.copies.trials import OUT_OF_TIME, TOO_SLOW, UNFINISHED
from firsthand.evidence.change.experiments.model import Results, Subject, steps_with_tests
from firsthand.evidence.change.experiments.mutants import Place, hunk_places, statement_places
from firsthand.evidence.change.failing import lacks_a_name
from firsthand.evidence.change.statements import KINDS
from firsthand.store.records.findings import Finding, Unchecked
from firsthand.store.records.runs import Failed
from firsthand.text import count, one_line

MOST_PLACES = 8
MOST_TRIES = 2  # at one place, where a mutant does not load
MOST_LIKELY_FILES = 3
_OTHER_LANGUAGE = "mutants are made only of the Python, JavaScript, TypeScript and Go that the check runs"
_BROKEN = re.compile(r"\b(?:Name|UnboundLocal|Reference)Error\b")
_TIMING = re.compile(r"(?i)time[ds]?.?out|deadline|elapsed|duration|too (?:slow|long)|\btook\b|perf_counter|monotonic")

Fate = Literal["killed", "broken", "survived"]


def run(subject: Subject, results: Results) -> None:
    if not subject.mutate or not subject.is_sound(results):
        return
    places = _places(subject, results)
    judge = _Judge(subject)
    for index, place in enumerate(places[:MOST_PLACES]):
        if any(_overlaps(each, place.file.path, place.line) for each in results.findings if each.kind == "survivor"):
            continue
        try:
            results.findings += judge.survivors(place)
        except Unproven as why:
            if str(why) == OUT_OF_TIME:
                results.unchecked.append(_left(places[index:], OUT_OF_TIME))
                return
            results.unchecked.append(Unchecked("survivor", f"{place.file.path}: {why}"))
    if places[MOST_PLACES:]:
        results.unchecked.append(_left(places[MOST_PLACES:], f"only {MOST_PLACES} places get a mutant"))


def _left(places: list[Place], why: str) -> Unchecked:
    named = list(dict.fromkeys(f"{each.file.path}:{each.line}" for each in places))
    return Unchecked("survivor", f"{why}; {count(len(named), 'place')} left: {one_line(', '.join(named), 200)}")


def _overlaps(finding: Finding, path: str, line: int) -> bool:
    return finding.path == path and finding.line <= line <= max(finding.last_line, finding.line)


def _places(subject: Subject, results: Results) -> list[Place]:
    """Hunks and statements take turns. What no test ran has been told already."""
    ecosystems = [ecosystem_of(step) for step in steps_with_tests(subject.check, subject.change.root)]
    unrun = [each for each in results.findings if each.kind == "unrun"]
    hunks: list[Place] = []
    statements: list[Place] = []
    for file in subject.changed_code:
        if file.new is None:
            continue
        name = next((each.language for each in ecosystems if file.path.endswith(each.suffixes)), "")
        if name not in KINDS:
            results.unchecked.append(Unchecked("survivor", f"{file.path}: {_OTHER_LANGUAGE}"))
            continue
        changed = subject.probes.get(file.path, ())
        ran = [each for each in changed if not any(_overlaps(finding, file.path, each.line) for finding in unrun)]
        hunks += hunk_places(file, name, ran)
        statements += statement_places(file, name, ran)
    if len(hunks) == 1 and results.fails_on_old and all(_is_in(each, hunks[0]) for each in statements):
        hunks = []  # The run on the old code undid it.
    return [place for pair in zip_longest(_spread(statements), _spread(hunks)) for place in pair if place]


def _is_in(statement: Place, hunk: Place) -> bool:
    return (
        statement.file.path == hunk.file.path and statement.line <= hunk.last_line and statement.last_line >= hunk.line
    )


def _spread(places: list[Place]) -> list[Place]:
    """Every definition gets one before any gets two, beginning with the statement that has the most to get wrong."""
    turns: Counter[tuple[str, str]] = Counter()

    def turn(place: Place) -> int:
        turns[place.file.path, place.owner] += 1
        return turns[place.file.path, place.owner]

    return sorted(sorted(places, key=lambda place: -len(place.mutants)), key=turn)


class _Judge:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._killers: dict[str, list[str]] = {}  # by source file, the other test files that have killed its mutants

    def survivors(self, place: Place) -> Iterator[Finding]:
        sources = ((mutant, source) for mutant in place.mutants if (source := place.source(mutant)))
        for mutant, source in islice(sources, MOST_TRIES):
            fate = self._fate(place, source)
            if fate == "survived":
                text = f"the tests still pass {mutant.told}"
                yield Finding("survivor", "noted", place.file.path, place.line, text, place.last_line)
            if fate != "broken":
                return

    def _fate(self, place: Place, source: bytes) -> Fate:
        path = place.file.path
        likely = sorted({*self._likely_tests(place), *self._killers.get(path, ())})
        if likely and self._passes(control := self._subject.control(likely)) and path in control.loaded:
            outcome = self._run({path: source}, likely, 3 * control.seconds + 2)
            if not self._passes(outcome):
                return self._cause(outcome)
            if outcome.report.passed == self._subject.receipt.passed and not outcome.report.by_package:
                return "survived"
        return self._fate_in_suite(path, source)

    def _fate_in_suite(self, path: str, source: bytes) -> Fate:
        subject, outcome = self._subject, self._run({path: source}, None)
        if self._passes(outcome):
            if path not in outcome.loaded:
                raise Unproven("it could not be shown that the tests load it from a copy")
            return "survived"
        if self._cause(outcome) == "broken":
            return "broken"
        killers = subject.tests.files_with(self._new_failures(outcome)) or None
        if not self._passes(subject.control(killers)):
            raise Unproven("in a copy, the tests fail with today's code too")
        self._killers.setdefault(path, []).extend(killers or ())
        return "killed"

    def _run(self, versions: Versions, files: list[str] | None, limit: float = float("inf")) -> Outcome:
        """A test that looks at the clock may fail on a busy machine, so it must fail twice."""
        for _ in range(2):
            outcome = self._subject.trials.run(versions, files, limit=limit, hurried=not self._subject.failing)
            if outcome.unproven not in ("", UNFINISHED, TOO_SLOW):
                raise Unproven(outcome.unproven)
            failures = self._new_failures(outcome)
            if not failures or not all(_TIMING.search(each.message) for each in failures):
                break
        return outcome

    def _likely_tests(self, place: Place) -> list[str]:
        """The changed ones, or else those that are named after the file or the definition."""
        tests, path = self._subject.tests, place.file.path
        return tests.changed_files or (tests.named_after(path) or tests.mentioning([place.owner]))[:MOST_LIKELY_FILES]

    def _new_failures(self, outcome: Outcome) -> list[Failed]:
        return [each for each in self._subject.failures_of(outcome) if each.id not in self._subject.failing]

    def _passes(self, outcome: Outcome) -> bool:
        """But for the failures from before the work."""
        report = outcome.report
        are_named = len(report.failures) >= report.failed + report.errors
        return report.passed > 0 and are_named and not self._new_failures(outcome)

    def _cause(self, outcome: Outcome) -> Fate:
        """A crash or an endless loop names no failure, and is a kill."""
        failures = self._new_failures(outcome)
        if failures and all(not each.name or lacks_a_name(each) or _BROKEN.search(each.message) for each in failures):
            return "broken"
        return "killed"
