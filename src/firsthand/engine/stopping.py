"""The end of a turn that changed files or saw a failure: the agent is sent back, or the user gets the line."""

from firsthand.config import Check, is_approved
from firsthand.engine import activity, proving
from firsthand.engine.project import Project
from firsthand.engine.rulings import enforce
from firsthand.engine.world import LiveWorld
from firsthand.events import Decision, Stop
from firsthand.evidence.artefacts import covered
from firsthand.gates.judging import judge
from firsthand.gates.outcome import line
from firsthand.gates.unverified import checks_for
from firsthand.store.records.hooks import EndedUnverified


def at_stop(project: Project, event: Stop, saw_failure: bool) -> Decision:
    decision = Decision()
    if not event.plan_mode and project.modes(event.caller.session)["stop"] != "off":
        decision = _judge_turn(project, event, saw_failure)
    if not decision.refusal:
        activity.end_turn(project, event.caller.session)
    return decision


def _judge_turn(project: Project, event: Stop, saw_failure: bool) -> Decision:
    with project.tree.at_one_moment():
        world = LiveWorld(project, event.caller)
        if not (saw_failure or _changed_covered_files(world)):
            return Decision()
        wanted = _unproven(world) if project.config.stop_run else []
        if not wanted:
            return _send_back_or_tell(world, event)
    proving.run(project, wanted, event.caller, event.seconds)  # One that outlasts the hook goes on by itself.
    with project.tree.at_one_moment():
        # The agent cannot have told of a run that came after its message.
        return _send_back_or_tell(LiveWorld(project, event.caller), event._replace(message=event.message or ""))


def _changed_covered_files(world: LiveWorld) -> bool:
    return any(check.run and covered(check, world.changed_in_turn()) for check in world.checks())


def _unproven(world: LiveWorld) -> list[Check]:
    """The approved checks that no run has covered."""
    files, wanted = world.changed_in_turn(), []
    for check in checks_for(files, world):
        verdict, _ = world.run_after(check, set(covered(check, files)))
        if verdict == "missing" and check.name and is_approved(world.root, check):
            wanted.append(check)
    return wanted


def _send_back_or_tell(world: LiveWorld, event: Stop) -> Decision:
    """A warning would not reach an agent that has stopped, so the line stands for it."""
    objections = judge(event, world)
    binding = [objection for objection in objections if objection.result != "warn"]
    decision = enforce(world.project, world.caller, binding).decision
    if decision.refusal:
        return decision
    if objections:
        world.project.log(EndedUnverified(objections[0].finding.seen), world.caller)
    return Decision(notice=line(world.outcome(), event.message))
