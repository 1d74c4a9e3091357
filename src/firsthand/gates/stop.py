"""`stop`: a turn does not end on trouble that the agent leaves unsaid, nor tracked work on changes that were not run.

The agent is sent back once for each state of the files. Otherwise the user hears of it, in the turn's line.
"""

from firsthand.events import Stop
from firsthand.evidence.artefacts import covered
from firsthand.gates.claims import admits_a_failure, admits_a_finding, admits_a_red_check, claims_a_pass
from firsthand.gates.model import Finding, Memo
from firsthand.gates.outcome import Failure, named
from firsthand.gates.unverified import checks_for, unverified
from firsthand.gates.world import World
from firsthand.store.records.sessions import EARLIER_TURN, SentBack
from firsthand.text import count, one_line, some

MOST_RETURNS = 3


def judge(event: Stop, world: World) -> Finding | None:
    if event.plan_mode:
        return None
    reasons = (_unsaid_failure, _pass_claimed_after_a_failure, _unsaid_finding, _missing_run)
    finding = next(filter(None, (reason(event, world) for reason in reasons)), None)
    if finding is None:
        return None
    returns = (world.recall(SentBack) or SentBack()).snapshots
    earlier = (world.recall(SentBack, EARLIER_TURN) or SentBack()).snapshots
    is_news = world.state() not in (*returns, *earlier) and len(returns) < MOST_RETURNS
    if event.refusable and is_news and finding.blocks:
        return finding._replace(memo=Memo(SentBack((*returns, world.state()))))
    return finding._replace(blocks=False)


def _unsaid_failure(event: Stop, world: World) -> Finding | None:
    failures = [each for each in world.outcome().failures if not each.old]
    if not failures or not _could_be_its_doing(world):
        return None
    # Where the host does not hand the message on, the agent may well have said so.
    if event.message is None and not _is_held(world):
        return None
    admits = admits_a_red_check if all(each.is_check for each in failures) else admits_a_failure
    if admits(event.message or "", [each.name for each in failures]):
        return None
    first, seen = failures[0], f"{_names(failures)} failed on these files"
    if first.command:
        seen += f", in `{one_line(first.command, 80)}`"
    if first.message:
        seen += f": {one_line(first.message, 160)}"
    return Finding(seen, "Fix that and run it again, or tell the user plainly what still fails.")


def _pass_claimed_after_a_failure(event: Stop, world: World) -> Finding | None:
    """The edits since may have mended it, so here silence is no fault."""
    failures, message = [each for each in world.outcome().earlier_failures if not each.old], event.message or ""
    if not failures or not claims_a_pass(message) or not _could_be_its_doing(world):
        return None
    if admits_a_failure(message, [each.name for each in failures]):
        return None
    return Finding(
        f"you say that the tests pass, but {_names(failures)} failed in `{one_line(failures[0].command, 80)}`, "
        "and no run has passed since",
        "Run that again, or tell the user that your last changes are untested.",
    )


def _names(failures: list[Failure]) -> str:
    return named(failures) or count(sum(each.number for each in failures), "test")


def _could_be_its_doing(world: World) -> bool:
    changed = world.changed_in_turn() or world.changed_since_commit()
    return any(check.covers(path) for check in world.checks() for path in changed)


def _unsaid_finding(event: Stop, world: World) -> Finding | None:
    if event.message is None or not world.changed_in_turn():
        return None
    unsaid = [text for text in world.outcome().unexplained if not admits_a_finding(event.message, text)]
    if not unsaid:
        return None
    return Finding(
        f"the tests are weakened: {some(unsaid, 2, 130)}",
        f"Restore that; or, if it is right, tell the user, and call `{event.caller.tool_prefix}task` "
        "with action `explain` and a `reason`.",
    )


def _missing_run(event: Stop, world: World) -> Finding | None:
    """A run that failed is not missing, and a comment needs none."""
    files, outcome = world.changed_in_turn(), world.outcome()
    if any(not each.old for each in outcome.failures):
        return None
    cosmetic = {result.check for result in outcome.results if result.state == "cosmetic"}
    checks = [check for check in checks_for(files, world) if check.name not in cosmetic]
    if outcome.failures:
        checks = [check for check in checks if world.run_after(check, set(covered(check, files)))[0] != "red"]
    finding = unverified(files, event.caller, world, checks)
    return finding and finding._replace(blocks=_is_held(world))


def _is_held(world: World) -> bool:
    declaration = world.declaration()
    if declaration is None or declaration.intent != "change":
        return False
    return declaration.route != "inline" or world.config.stop_inline
