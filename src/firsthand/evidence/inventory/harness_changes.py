"""From two versions of a harness file to their judge, which is loaded only when needed."""

from collections.abc import Iterable

from firsthand.evidence.inventory.model import Weakening
from firsthand.evidence.inventory.reading import MAX_BYTES, source_text
from firsthand.evidence.inventory.roles import role


def narrowing(path: str, before: bytes | None, after: bytes | None, harmless: Iterable[str] = ()) -> Weakening | None:
    """How a change to a harness file lets fewer tests decide the outcome, if it does. Never raises.

    `harmless` are the exclusions that are known to leave out no earlier test.
    """
    if before == after or role(path) != "harness" or max(len(before or b""), len(after or b"")) > MAX_BYTES:
        return None
    from firsthand.evidence.inventory.harness import judge

    try:
        old, new = (None if data is None else source_text(data) for data in (before, after))
        return judge(path, old, new, harmless)
    except Exception:  # a file that does not parse fails the run by itself
        return None
