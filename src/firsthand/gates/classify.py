"""`classify`: the agent says what it is doing before it changes the project."""

from firsthand.events import BeforeTool
from firsthand.gates.model import Finding
from firsthand.gates.targets import labels
from firsthand.gates.world import World
from firsthand.gates.writing import declare_tool, own_files


def judge(event: BeforeTool, world: World) -> Finding | None:
    if world.declaration():
        return None
    targets = own_files(event, world)
    if not targets:
        return None
    return Finding(
        f"this would change {labels(targets, world.root)}, but nothing is declared",
        f"Call {declare_tool(event.caller, world)} with intent `change` (for several steps, also a slug, a "
        "summary and `tasks`), then try again.",
    )
