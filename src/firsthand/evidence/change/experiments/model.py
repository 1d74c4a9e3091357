"""What an experiment is given, and where it puts what it learns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from firsthand.config import Check
from firsthand.evidence.change.copies.copy import Versions
from firsthand.evidence.change.copies.model import Environment, Outcome, Probes, Trace, Unproven
from firsthand.evidence.change.copies.trials import Trials
from firsthand.evidence.change.experiments.behaviour import changed_code
from firsthand.evidence.change.experiments.suite import Suite, goes_with_tests
from firsthand.evidence.change.failing import fails_alike
from firsthand.evidence.change.files import Change, ChangedFile
from firsthand.evidence.inventory import Role, role
from firsthand.evidence.resolving import Step, resolve
from firsthand.evidence.status import passed
from firsthand.evidence.verdicts import MAX_MESSAGE
from firsthand.evidence.weakening import Review
from firsthand.store.records.findings import Finding, OldRuns, Unchecked
from firsthand.store.records.runs import Failed, Receipt
from firsthand.text import clip, mask


@dataclass
class Subject:
    """A run of a check that has just ended."""

    review: Review
    check: Check
    receipt: Receipt
    probes: Probes  # every changed source file that the check covers
    trace: Trace | None
    trials: Trials
    mutate: bool = False
    env: Environment = field(default_factory=dict)  # of the run, without what watched it
    began: float = float("inf")  # when it did, by the clock
    unparsed: set[str] = field(default_factory=set)  # the files in `probes` whose statements are unknown
    # The runs of today's files in the copy, by their test files. One serves as a control and for `unrun`.
    controls: dict[tuple[str, ...] | None, Outcome] = field(default_factory=dict)

    @property
    def change(self) -> Change:
        return self.review.change

    @cached_property
    def tests(self) -> Suite:
        return Suite(self.change, self.check, steps_with_tests(self.check, self.change.root))

    @cached_property
    def changed_code(self) -> list[ChangedFile]:
        """The source files under this check that may behave differently now."""
        files = changed_code(self.change)
        return [file for file in files if self.check.covers(file.path) and not goes_with_tests(file.path)]

    @cached_property
    def failing(self) -> dict[str, Failed]:
        return {each.id: each for each in self.receipt.failures}

    def is_sound(self, results: "Results") -> bool:
        """Whether the work broke nothing. Until then, more about its tests is of no use."""
        if passed(self.review.context, self.check, self.receipt):
            return True
        if not (self.receipt.finished and self.receipt.passed and self.failing):
            return False
        before = {each.id: each for each in results.failed_before}
        return all(id in before and fails_alike(before[id], now) for id, now in self.failing.items())

    def unknown(self, *roles: Role) -> list[str]:
        """For each changed file of which a version cannot be had, a phrase that says so."""
        files = self.change.unknown.items()
        return [
            f"{path} is left out, as {why}" for path, why in files if role(path) in roles and self.check.covers(path)
        ]

    def run(self, versions: Versions, files: Sequence[str] | None) -> Outcome:
        """Like `control`, it raises `Unproven` for a run that shows nothing."""
        return _proven(self.trials.run(versions, files))

    def control(self, files: Sequence[str] | None) -> Outcome:
        key = None if files is None else tuple(sorted(files))
        if key not in self.controls:
            seen = self.trace.ran if self.trace else {}
            probes = {path: statements for path, statements in self.probes.items() if path not in seen}
            self.controls[key] = self.trials.run({}, files, probes)
        return _proven(self.controls[key])

    def failures_of(self, outcome: Outcome) -> list[Failed]:
        """In the terms of a receipt."""
        found = []
        for each in outcome.report.failures:
            path, message = self.tests.locate(each.path), clip(mask(each.message), MAX_MESSAGE)
            found.append(Failed(clip(mask(each.id), 300), mask(each.name), path, each.kind, message))
        return found


@dataclass
class Results:
    """The fields of the record `Experiments` that experiments fill in."""

    findings: list[Finding] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    fails_on_old: list[Failed] = field(default_factory=list)
    failed_before: list[Failed] = field(default_factory=list)
    statements: dict[str, int] = field(default_factory=dict)
    old_runs: OldRuns = field(default_factory=OldRuns)


def _proven(outcome: Outcome) -> Outcome:
    if outcome.unproven:
        raise Unproven(outcome.unproven)
    return outcome


def steps_with_tests(check: Check, root: str) -> list[Step]:
    steps = resolve(check.run, os.path.join(root, check.cwd), root)
    return [step for step in steps if step.run and step.run.runs_tests]
