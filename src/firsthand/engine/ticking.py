"""Ticking a task: finding out what `evidence` asks, and writing the result into feature.md."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from firsthand.config import Check
from firsthand.engine import commits, findings, proving
from firsthand.engine.project import Project
from firsthand.engine.rulings import enforce
from firsthand.engine.world import LiveWorld
from firsthand.events import Caller, ToolResult
from firsthand.evidence import artefacts, recording, subsets, tdd
from firsthand.evidence.change.failing import lacks_a_name
from firsthand.evidence.failures import StandingFailure, standing_failures
from firsthand.evidence.status import CheckStatus
from firsthand.gates.evidence import is_test_first
from firsthand.gates.judging import judge
from firsthand.gates.model import Objection, Ticking
from firsthand.store.records.features import Feature, SpentFailures, Task, Tick
from firsthand.store.records.runs import Failed
from firsthand.store.records.timeline import TaskTicked
from firsthand.text import clip, count, one_line, some
from firsthand.workflow.markdown import code, escape

WAIVERS = {
    "allowed": "the user allowed it once",
    "warn": "the evidence gate only warns",
    "off": "the evidence gate is off or paused",
}
MOST_WEAKENINGS = 20


class WorkWorld(LiveWorld):
    """The live world, with the evidence for one feature's tasks."""

    def __init__(self, project: Project, caller: Caller, feature: Feature) -> None:
        super().__init__(project, caller)
        self._feature = feature
        self.review = proving.review(project, feature.slug)
        self._failures: dict[str, tuple[Failed | None, str]] = {}

    def statuses(self) -> list[CheckStatus]:
        return self._statuses

    def standing_failures(self) -> list[StandingFailure]:
        return self._standing_failures

    def changed_in_work(self) -> list[str]:
        return artefacts.changes(self.project, self.review.work.snapshot, self.review.snapshot)

    def changed_since_tick(self) -> list[str]:
        ticks = [task.tick for task in self._feature.tasks if task.tick and task.tick.snapshot]
        if not ticks:
            return self.changed_in_work()
        return artefacts.changes(self.project, max(ticks, key=lambda tick: tick.at).snapshot, self.review.snapshot)

    def was_green(self) -> bool:
        return tdd.was_green(self.project, self._test_checks, self.review.work, self.review.snapshot)

    def fair_failure(self, task: Task) -> tuple[str, str]:
        failure, why = self.red(task)
        return (tdd.name_of(failure) if failure else ""), why

    def red(self, task: Task) -> tuple[Failed | None, str]:
        if task.id not in self._failures:
            spent = {red for owner, red in _spent_failures(self.project, self._feature).items() if owner != task.id}
            review = self.review
            self._failures[task.id] = tdd.fair_red(self.project, self._test_checks, review.work, review.snapshot, spent)
        return self._failures[task.id]

    @cached_property
    def needed(self) -> Sequence[Check]:
        return subsets.needed(self.project.runners(self._feature), self.changed_in_work())

    @cached_property
    def _statuses(self) -> list[CheckStatus]:
        found = [subsets.status_for_tick(self.project, check, self.review) for check in self.needed]
        proven = [each.check for each in found if each.check.slow and (each.subset or each.suffices)]
        if not proven:
            return found
        # Of several slow checks that cover a file, one is enough.
        rest = [path for path in self.changed_in_work() if not any(check.covers(path) for check in proven)]
        return [
            each
            for each in found
            if not each.check.slow or each.check in proven or subsets.left_to(each.check, rest, self.needed)
        ]

    @cached_property
    def _standing_failures(self) -> list[StandingFailure]:
        old = {failure for status in self._statuses for failure in status.old_failures}
        found = standing_failures(self.project, self.project.all_runners(), self.review.snapshot)
        return [each for each in found if each.id not in old]

    @property
    def _test_checks(self) -> list[Check]:
        return [each.check for each in self._statuses if each.check.kind == "test"]


def tick(project: Project, event: Ticking) -> ToolResult:
    caller, feature, task, reason = event
    with project.tree.at_one_moment():
        recording.record_baseline(project, feature.slug)
        world = WorkWorld(project, caller, feature)
        objections = judge(event, world)
        new = Tick("observed", snapshot=world.review.snapshot, at=time.time())
        new = commits.with_commit(project, world.review.work.snapshot, new)
        statuses = world.statuses()
    if task.refactor:
        statuses = list(map(findings.of_a_refactor, statuses))
    with project.ledger.transaction():
        ruling = enforce(project, caller, objections)
        if ruling.decision.refusal:
            return ruling.refused
        if objections:
            new = new._replace(basis="overridden")
            summary, lines = _override(objections[0])
        else:
            summary, lines = _evidence(project, statuses)
            if failing := world.standing_failures():
                summary += f", with a reason for {count(len(failing), 'failure')}"
                lines.append(f"Evidence: failing: {escape(some([each.id for each in failing], MOST_WEAKENINGS, 200))}")
            lines += _spend_failure(world, event)
        if reason:
            lines.append(f"Reason: {escape(reason)}")
        project.log(TaskTicked(feature.slug, task.id, new.basis, summary), caller)
        # Read again: another agent may have added a task meanwhile.
        feature = project.features.load(feature.slug) or feature
        project.features.save(feature.updating(task._replace(tick=new._replace(lines=tuple(lines)))))
    data: dict[str, Any] = {"slug": feature.slug, "id": task.id, "basis": new.basis, "commit": new.commit}
    data |= findings.data_of(statuses)
    said = [f"{task.id} ticked: {summary}, {new.commit}", *findings.news(project, caller, statuses)]
    return ToolResult("\n".join(said), data=data)


def _override(objection: Objection) -> tuple[str, list[str]]:
    summary = f"overridden ({WAIVERS[objection.result]})"
    return summary, [f"Evidence: {summary}", f"Overridden: {escape(objection.finding.seen)}"]


def _evidence(project: Project, statuses: list[CheckStatus]) -> tuple[str, list[str]]:
    summaries, lines = [], []
    for status in statuses:
        if run := status.receipt:
            passes = f", {run.passed} passed" if run.passed and not run.by_package else ""
            lines.append(f"Evidence: {code(run.command)}: {escape(status.outcome)}{passes}")
            summaries.append(f"`{one_line(run.command, 100)}` {status.outcome}")
    summary = "; ".join(summaries)
    lines += [f"Evidence: {escape(line[0].lower() + line[1:])}" for line in findings.lines(statuses)]
    found = list(dict.fromkeys(finding for status in statuses for finding in status.weakenings))
    if not found:
        return summary, lines
    recording.record_reason(project, [each.text for each in found])
    lines += [f"Weakened: {escape(clip(each.text, 300))}" for each in found[:MOST_WEAKENINGS]]
    if len(found) > MOST_WEAKENINGS:
        lines.append(f"Weakened: and {len(found) - MOST_WEAKENINGS} more")
    return f"{summary}, weakened with a reason", lines


def _spend_failure(world: WorkWorld, event: Ticking) -> list[str]:
    """Under strict TDD one failure serves one task. Return its line for feature.md."""
    feature, task = event.feature, event.task
    if not feature.strict or task.refactor or not is_test_first(event, world):
        return []
    red, _ = world.fair_failure(task)
    world.project.ledger.save(SpentFailures({**_spent_failures(world.project, feature), task.id: red}), feature.slug)
    failure, _ = world.red(task)
    if failure and lacks_a_name(failure):
        return [f"Red: {code(red)} (a name was missing; no assertion was seen to fail)"]
    return [f"Red: {code(red)}"]


def _spent_failures(project: Project, feature: Feature) -> dict[str, str]:
    return (project.ledger.load(SpentFailures, feature.slug) or SpentFailures({})).by_task
