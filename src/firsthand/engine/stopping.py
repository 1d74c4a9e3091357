"""The facts for `stop` and `commit`: whether a passing run followed this agent's changes.

Less is asked here than of a tick, since these gates speak without being asked. Other people's later changes do not
matter, and neither does a hidden exit status, if the output shows that everything passed.
"""

from firsthand.config import Check
from firsthand.engine import activity, proving
from firsthand.engine.project import Project
from firsthand.engine.rulings import rule
from firsthand.events import Caller, Decision, Stop
from firsthand.evidence import artefacts, checks, receipts
from firsthand.evidence.receipts import Verdict
from firsthand.evidence.standing import Standing, passed, standing
from firsthand.text import one_line, some
from firsthand.workflow import declarations
from firsthand.workflow.gates import Facts, Finding
from firsthand.workflow.remedies import remedy

MOST_RETURNS = 3


def at_stop(project: Project, event: Stop) -> Decision:
    caller = event.caller
    record = activity.of(project, caller.session)
    decision = Decision()
    if record["turn"] and not event.plan_mode and project.modes(caller.session)["stop"] != "off":
        now = project.tree.snapshot()
        # A change that was taken back again is none.
        files = activity.among(artefacts.changes(project, record["start"], now), record["turn"])
        if finding := _unverified(project, caller, files, now):
            decision = _send_back(project, event, finding, now)
        elif files:
            decision = _mention_weakening(project, caller, files)
    if not decision.refusal:
        activity.end_turn(project, caller.session)
    return decision


def at_commit(project: Project, caller: Caller) -> Finding | None:
    """A commit often comes a turn after the change, so this looks at all that the session has left uncommitted."""
    changed = activity.of(project, caller.session)["session"]
    if not changed:
        return None
    now = project.tree.snapshot()
    uncommitted = project.tree.uncommitted(now)
    files = activity.among(project.tree.files(now) if uncommitted is None else uncommitted, changed)
    finding = _unverified(project, caller, files, now)
    if finding is None:
        # Once the weakening is committed, only this memory outlasts a new declaration.
        proving.review(project, proving.declared_slug(project, caller)).note()
    return (
        finding._replace(occasion=now)
        if finding and project.ledger.remember("commit-state", now, caller.session)
        else None
    )


def _runners(project: Project, caller: Caller, files: list[str]) -> list[Check]:
    slug = None if project.config.checks else proving.declared_slug(project, caller)
    runners = project.runners(project.features.load(slug) if slug else None)
    return [check for check in runners if check.run and not check.slow and artefacts.covered(check, files)]


def _unverified(project: Project, caller: Caller, files: list[str], now: str) -> Finding | None:
    for check in _runners(project, caller, files):
        mine = artefacts.covered(check, files)
        verdict, why = _what_followed(project, check, set(mine), now)
        if verdict not in ("green", "running"):
            name = f"the check `{check.name}`" if check.name else "the runner"
            return Finding(f"{some(mine)} changed, and {name} {why}", remedy(Standing(check, verdict), caller))
    return None


def _what_followed(project: Project, check: Check, files: set[str], now: str) -> tuple[Verdict, str]:
    own = checks.without_receipt(project, check, 0)
    if own and own[1] == "running":
        return "running", ""
    for run in receipts.history(project.ledger, check):
        if not run.whole or (run.flaw and run.verdict not in ("green", "red", "running")):
            continue
        during = () if run.edited_first else run.during
        if not files.isdisjoint([*during, *artefacts.changes(project, run.snapshot, now, since=run.at)]):
            break
        return ("green", "") if passed(project, check, run) else (run.verdict, run.why)
    return "missing", "has not passed since"


def _send_back(project: Project, event: Stop, finding: Finding, now: str) -> Decision:
    caller = event.caller
    declaration, record = declarations.current(project.ledger, caller), activity.of(project, caller.session)
    held = (
        declaration and declaration.intent == "change" and (declaration.route != "inline" or project.config.stop_inline)
    )
    fresh = now not in record["states"] and len(record["states"]) < MOST_RETURNS
    if held and fresh and event.refusable and project.modes(caller.session)["stop"] == "on":
        project.ledger.remember("changed", {**record, "states": [*record["states"], now]}, caller.session)
        decision = rule(project, Facts(caller, stopping=finding)).decision
        if decision.refusal:
            return decision
    project.record("unverified", caller, seen=finding.seen)
    return Decision(notice=f"firsthand: unverified: {one_line(finding.seen, 300)}.")


def _mention_weakening(project: Project, caller: Caller, files: list[str]) -> Decision:
    runners = _runners(project, caller, files)
    if not runners:
        return Decision()
    review = proving.review(project, proving.declared_slug(project, caller))
    found = review.static() or [each for check in runners for each in standing(project, check, review).weakenings]
    text = some(list(dict.fromkeys(each.text for each in found)), 2, 130)
    if not found or not project.is_news(caller, "weakened", text):
        return Decision()
    return Decision(notice=f"firsthand: the tests are weakened: {text}.")
