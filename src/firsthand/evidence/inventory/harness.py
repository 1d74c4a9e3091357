"""Whether a change to a harness file lets fewer tests decide the outcome."""

from firsthand.evidence.inventory.model import Weakening
from firsthand.evidence.inventory.roles import shadowed_runner


def judge(path: str, before: str | None, after: str | None) -> Weakening | None:
    if (runner := shadowed_runner(path)) and before is None:
        return Weakening("rigged", None, f"{path} shadows {runner}")
    return None
