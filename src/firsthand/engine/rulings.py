"""Acting on what the gates said: recording it, spending the user's allowances, and wording the answer."""

from contextlib import nullcontext
from typing import NamedTuple

from firsthand.config.gates import GUARDED_GATES
from firsthand.engine.project import Project
from firsthand.events import Caller, Decision, ToolResult
from firsthand.gates.model import Objection
from firsthand.store.records.hooks import LetThrough, Refused, Warned
from firsthand.store.records.sessions import Allowance

EVENTS = {"refused": Refused, "warn": Warned, "allowed": LetThrough}


class Ruling(NamedTuple):
    decision: Decision = Decision()
    waived: tuple[Objection, ...] = ()

    @property
    def refused(self) -> ToolResult:
        return ToolResult(self.decision.refusal, False, {"error": "refused", "gate": self.decision.gate})


def enforce(project: Project, caller: Caller, objections: list[Objection]) -> Ruling:
    if not objections:
        return Ruling()
    if objections[0].result == "refused":
        return _refuse(project, caller, objections[0])
    ledger, decision = project.ledger, Decision()
    with ledger.transaction():
        for objection in objections:
            if objection.result == "allowed" and ledger.load(Allowance, objection.gate) is None:
                # Another call has spent it since the gate was asked.
                return _refuse(project, caller, objection._replace(result="refused"))
        for objection in objections:
            _record(project, caller, objection)
            if objection.result == "allowed":
                ledger.delete(Allowance, objection.gate)
            elif objection.result == "warn":
                decision = decision.plus(_warning(project, caller, objection))
    return Ruling(decision, tuple(objections))


def refusal(objection: Objection) -> Decision:
    return Decision(refusal=objection.message, gate=objection.gate)


def _refuse(project: Project, caller: Caller, objection: Objection) -> Ruling:
    """Where the ledger takes no more, other gates give way: the agent could not even declare."""
    holds_unrecorded = objection.gate in GUARDED_GATES
    with project.ledger.if_writable() if holds_unrecorded else nullcontext():
        _record(project, caller, objection)
    return Ruling(refusal(objection))


def _record(project: Project, caller: Caller, objection: Objection) -> None:
    if kind := EVENTS.get(objection.result):
        project.log(kind(objection.gate, objection.message), caller)
    if memo := objection.finding.memo:
        project.ledger.save(memo.record, memo.subject, session=caller.session)


def _warning(project: Project, caller: Caller, objection: Objection) -> Decision:
    finding, note = objection.finding, objection.message
    if not project.is_news(caller, objection.gate, finding.remedy + finding.occasion):
        return Decision()
    if finding.blocks:
        note += " (A warning: the call went ahead.)"
    if finding.for_user:
        return Decision(note=note, notice=f"firsthand: {finding.seen}.")
    return Decision(note=note)
