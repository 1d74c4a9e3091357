"""Asking the gates, and applying their modes."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module

from firsthand.config.gates import GATES, Gate
from firsthand.events import Event
from firsthand.gates.model import Finding, Objection, Request
from firsthand.gates.world import World


def judge(event: Event | Request, world: World, gates: Iterable[Gate] = GATES) -> list[Objection]:
    """Every objection and what becomes of it, or only the first refusal, which wins."""
    objections = []
    for gate in gates:
        if type(event).__name__ not in gate.events:
            continue
        # Our own tools ask a gate that is off too: a tick says so when it had no evidence.
        if gate.default and world.mode(gate.name) == "off" and not isinstance(event, Request):
            continue
        if finding := _function_of(gate.name)(event, world):
            objection = _apply_mode(gate, finding, world)
            if objection.result == "refused":
                return [objection]
            objections.append(objection)
    return objections


@cache
def _function_of(gate: str) -> Callable[[Event | Request, World], Finding | None]:
    function: Callable[[Event | Request, World], Finding | None] = import_module(f"firsthand.gates.{gate}").judge
    return function


def _apply_mode(gate: Gate, finding: Finding, world: World) -> Objection:
    if finding.binding or not gate.default:
        return Objection(gate.name, finding, "refused")
    mode = world.mode(gate.name)
    if mode != "on":
        return Objection(gate.name, finding, mode)
    if not (finding.blocks and finding.certain):
        return Objection(gate.name, finding, "warn")
    if world.has_allowance(gate.name):
        return Objection(gate.name, finding, "allowed")
    return Objection(gate.name, finding, "refused")
