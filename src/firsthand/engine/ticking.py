"""What a tick needs, and what it then says in feature.md."""

import time
from collections.abc import Sequence

from firsthand.config import Check
from firsthand.engine import commits, proving
from firsthand.engine.project import Project
from firsthand.engine.rulings import rule
from firsthand.events import Caller, ToolResult
from firsthand.evidence import artefacts, tdd, weakening
from firsthand.evidence.standing import Standing, standing
from firsthand.evidence.weakening import Review
from firsthand.text import clip, one_line, some
from firsthand.workflow.feature import Feature, Task, Tick
from firsthand.workflow.gates import Facts, Finding
from firsthand.workflow.markdown import code, escape
from firsthand.workflow.remedies import remedy

WAIVERS = {
    "allowed": "the user allowed it once",
    "warn": "the evidence gate only warns",
    "off": "the evidence gate is off or paused",
}
MOST_WEAKENINGS = 20


def needed(project: Project, feature: Feature, review: Review) -> Sequence[Check]:
    """The checks that cover what the work changed; all of them if none does."""
    changed = artefacts.changes(project, review.work.snapshot, review.snapshot)
    runners = project.runners(feature)
    return [check for check in runners if artefacts.covered(check, changed)] or runners


def tick(project: Project, feature: Feature, task: Task, reason: str, caller: Caller) -> ToolResult:
    review = proving.review(project, feature.slug)
    standings = [standing(project, check, review) for check in needed(project, feature, review)]
    new = commits.with_commit(project, review.work.snapshot, Tick("observed", snapshot=review.snapshot, at=time.time()))
    shortfall, red = _shortfall(project, review, standings, task, reason, caller), ""
    if shortfall is None and feature.strict:
        shortfall, red = _discipline(project, feature, review, standings, task)
    with project.ledger.transaction():
        ruling = rule(project, Facts(caller, shortfall=shortfall))
        if ruling.decision.refusal:
            return ruling.refused
        if shortfall:
            summary = f"overridden ({WAIVERS[ruling.waived[0].result]})"
            new = new._replace(
                basis="overridden", lines=(f"Evidence: {summary}", f"Overridden: {escape(shortfall.seen)}")
            )
        else:
            summary, lines = _evidence(project, standings)
            new = new._replace(lines=(*lines, *([f"Red: {code(red)}"] if red else [])))
        if red:
            project.ledger.remember(f"reds:{feature.slug}", {**_reds(project, feature.slug), task.id: red})
        if reason:
            new = new._replace(lines=(*new.lines, f"Reason: {escape(reason)}"))
        project.record("task-ticked", caller, slug=feature.slug, task=task.id, basis=new.basis, evidence=summary)
        # Read again: another agent may have added a task meanwhile.
        project.features.save((project.features.load(feature.slug) or feature).updating(task._replace(tick=new)))
    data = {"slug": feature.slug, "id": task.id, "basis": new.basis, "commit": new.commit}
    return ToolResult(f"{task.id} ticked: {summary}, {new.commit}", data=data)


def _shortfall(
    project: Project, review: Review, standings: list[Standing], task: Task, reason: str, caller: Caller
) -> Finding | None:
    failing = [each for each in standings if each.verdict != "green" and not (each.verdict == "weakened" and reason)]
    if failing:
        first = failing[0]
        name = f"the check `{first.check.name}`" if first.check.name else "the tests"
        others = f" Also needed: {some([each.check.name for each in failing[1:]], 2, 20)}." if failing[1:] else ""
        return Finding(f"{task.id} needs a passing run of {name}, but {first.why}", remedy(first, caller) + others)
    if not reason and not artefacts.changes(project, review.work.snapshot, review.snapshot):
        return Finding(
            "no file has changed since the work was declared",
            f"Do the work first. If {task.id} needs no change, tick it with a `reason`.",
        )
    return None


def _discipline(
    project: Project, feature: Feature, review: Review, standings: list[Standing], task: Task
) -> tuple[Finding | None, str]:
    """Under strict TDD: what is lacking, or the failure that serves this task."""
    checks = [each.check for each in standings if each.check.kind == "test"]
    ticks = [each.tick for each in feature.tasks if each.tick and each.tick.snapshot]
    last = max(ticks, key=lambda each: each.at).snapshot if ticks else review.work.snapshot
    changed = artefacts.changes(project, last, review.snapshot)
    if changed and not any(artefacts.covered(check, changed) for check in checks):
        return None, ""  # No test can fail for docs.
    if task.refactor:
        if tdd.was_green(project, checks, review.work, review.snapshot):
            return None, ""
        seen = f"{task.id} is a refactor, which goes from green to green, but no run passed before the change"
        return Finding(seen, "Set the change aside, run the tests, bring it back, and run them again."), ""
    spent = {red for owner, red in _reds(project, review.work.slug).items() if owner != task.id}
    red, why = tdd.fair_red(project, checks, review.work, review.snapshot, spent)
    advice = (
        "Write a test, see it fail (set the change aside if need be), then change only the source until it passes. "
        "If no behaviour changes, tick with `refactor`."
    )
    return None if red else Finding(f"TDD is strict, and {why}", advice), red


def _reds(project: Project, slug: str) -> dict[str, str]:
    return dict(project.ledger.recall(f"reds:{slug}") or {})


def _evidence(project: Project, standings: list[Standing]) -> tuple[str, list[str]]:
    runs = [(each.receipt, each.outcome) for each in standings if each.receipt]
    lines = [
        f"Evidence: {code(run.command)}: {outcome}{f', {run.passed} passed' * bool(run.passed)}"
        for run, outcome in runs
    ]
    summary = "; ".join(f"`{one_line(run.command, 100)}` {outcome}" for run, outcome in runs)
    found = list(dict.fromkeys(finding for each in standings for finding in each.weakenings))
    if found:
        weakening.excuse(project, found)
        lines += [f"Weakened: {escape(clip(each.text, 300))}" for each in found[:MOST_WEAKENINGS]]
        lines += [f"Weakened: and {len(found) - MOST_WEAKENINGS} more"] * (len(found) > MOST_WEAKENINGS)
    return summary + ", weakened with a reason" * bool(found), lines
