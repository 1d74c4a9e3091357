"""`evidence`: a task is ticked only on a passing run of today's files."""

from firsthand.evidence.artefacts import covered
from firsthand.evidence.failures import StandingFailure
from firsthand.evidence.remedies import remedy
from firsthand.evidence.status import CheckStatus
from firsthand.gates.model import Finding, Ticking
from firsthand.gates.world import World
from firsthand.text import one_line, some


def judge(event: Ticking, world: World) -> Finding | None:
    lacking = [status for status in world.statuses() if not status.suffices]
    if event.reason:
        lacking = [status for status in lacking if not status.excusable]
    if lacking:
        return _no_pass(event, lacking)
    if not event.reason and (failing := world.standing_failures()):
        return _still_failing(failing)
    if not event.reason and not world.changed_in_work():
        return Finding(
            "no file has changed since the work was declared",
            f"Do the work first. If {event.task.id} needs no change, tick it with a `reason`.",
        )
    if not is_test_first(event, world):
        return None
    if event.task.refactor:
        return _no_earlier_pass(event, world)
    return _no_failure_first(event, world) or _vacuous(world)


def is_test_first(event: Ticking, world: World) -> bool:
    """Whether strict TDD holds for this task. No test can fail for docs."""
    if not event.feature.strict:
        return False
    changed = world.changed_since_tick()
    checks = [status.check for status in world.statuses() if status.check.kind == "test"]
    return not changed or any(covered(check, changed) for check in checks)


def _no_pass(event: Ticking, lacking: list[CheckStatus]) -> Finding:
    first, *others = lacking
    name = f"the check `{first.check.name}`" if first.check.name else "the tests"
    advice = remedy(first, event.caller)
    if others:
        advice += f" Also needed: {some([status.check.name for status in others], 2, 20)}."
    return Finding(f"{event.task.id} needs a passing run of {name}, but {first.why}", advice)


def _still_failing(failing: list[StandingFailure]) -> Finding:
    first = failing[0]
    names = some([each.id for each in failing if each.command == first.command], 2, 70)
    again = "run just those tests" if first.slow else "run that again"
    return Finding(
        f"{names} failed on these files, in `{one_line(first.command, 80)}`",
        f"Fix it and {again}; or, if it is no fault of this work, tick with a `reason`.",
    )


def _no_earlier_pass(event: Ticking, world: World) -> Finding | None:
    if world.was_green():
        return None
    return Finding(
        f"{event.task.id} is a refactor, which goes from green to green, but no run passed before the change",
        "Set the change aside, run the tests, bring it back, and run them again.",
    )


def _vacuous(world: World) -> Finding | None:
    found = [each for status in world.statuses() for each in status.assessment.findings if each.kind == "vacuous"]
    if not found or any(status.assessment.fails_on_old for status in world.statuses()):
        return None
    return Finding(f"TDD is strict, and {found[0].text}", "Write a test that fails without your change.")


def _no_failure_first(event: Ticking, world: World) -> Finding | None:
    failure, why = world.fair_failure(event.task)
    if failure:
        return None
    return Finding(
        f"TDD is strict, and {why}",
        "Write a test, see it fail (set the change aside if need be), then change only the source until it passes. "
        "If no behaviour changes, tick with `refactor`.",
    )
