"""Asking the gates, spending the user's allowances, and recording what came of it."""

from typing import NamedTuple

from firsthand.engine.project import Project
from firsthand.events import Decision, ToolResult
from firsthand.text import mask
from firsthand.workflow.gates import Facts, Objection, judge


class Ruling(NamedTuple):
    decision: Decision = Decision()
    waived: tuple[Objection, ...] = ()

    @property
    def refused(self) -> ToolResult:
        return ToolResult(self.decision.refusal, False, {"error": "refused", "gate": self.decision.gate})


def rule(project: Project, facts: Facts) -> Ruling:
    caller, ledger = facts.caller, project.ledger
    modes = project.modes(caller.session)
    if not judge(facts, modes):
        return Ruling()
    notes = []
    with ledger.transaction():
        objections = judge(facts, modes, [gate for gate in modes if ledger.recall(f"allow:{gate}")])
        for gate, finding, result in objections:
            message = mask(finding.message(gate))
            if result != "off":
                project.record(result, caller, gate=gate, message=message)
            if result == "refused":
                return Ruling(Decision(refusal=message, gate=gate))
            if result == "allowed":
                ledger.forget(f"allow:{gate}")
            elif result == "warn" and project.is_news(caller, gate, finding.remedy + finding.occasion):
                notes.append(message + " (A warning: the call went ahead.)" * finding.blocks)
    return Ruling(Decision(note="\n".join(notes)), tuple(objections))
