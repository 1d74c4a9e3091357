"""`delegate`: a context that has read or written much is advised, once, to hand the next step to a subagent."""

from firsthand.events import AfterTool
from firsthand.gates.model import Finding, Memo
from firsthand.gates.world import World
from firsthand.store.records.sessions import ContextLoad
from firsthand.text import count


def judge(event: AfterTool, world: World) -> Finding | None:
    load = world.recall(ContextLoad)
    if event.caller.agent or not event.caller.has_subagents or load is None or load.told:
        return None
    most_read, most_written = world.config.delegate
    if load.read < most_read and len(load.written) < most_written:
        return None
    return Finding(
        f"this context has read {load.read:,} characters and written {count(len(load.written), 'file')}",
        "Hand the next self-contained step to a subagent, and keep only its conclusion.",
        blocks=False,
        memo=Memo(load._replace(told=True)),
    )
