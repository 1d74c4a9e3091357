"""What `stop` and `commit` share: whether a passing run followed this agent's changes."""

from firsthand.config import Check
from firsthand.events import Caller
from firsthand.evidence.artefacts import covered
from firsthand.evidence.remedies import remedy
from firsthand.evidence.status import CheckStatus
from firsthand.gates.model import Finding
from firsthand.gates.world import World
from firsthand.text import some


def unverified(files: list[str], caller: Caller, world: World, checks: list[Check] | None = None) -> Finding | None:
    for check in checks_for(files, world) if checks is None else checks:
        changed = covered(check, files)
        verdict, why = world.run_after(check, set(changed))
        if verdict not in ("green", "running"):
            name = f"the check `{check.name}`" if check.name else "the runner"
            return Finding(f"{some(changed)} changed, and {name} {why}", remedy(CheckStatus(check, verdict), caller))
    return None


def checks_for(files: list[str], world: World) -> list[Check]:
    return [check for check in world.checks() if check.run and not check.slow and covered(check, files)]
