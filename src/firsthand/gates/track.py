"""`track`: tracked work keeps its document."""

from firsthand.events import BeforeTool
from firsthand.gates.model import Finding
from firsthand.gates.world import World
from firsthand.gates.writing import declare_tool, own_files
from firsthand.workflow.features import document_name


def judge(event: BeforeTool, world: World) -> Finding | None:
    declaration = world.declaration()
    if declaration is None or declaration.route == "inline":
        return None
    if world.has_document(declaration.slug) is not False or not own_files(event, world):
        return None
    return Finding(
        f"the work is tracked, but {document_name(declaration.slug)} is missing",
        f"Call {declare_tool(event.caller, world)} again with the same slug; that restores it with its tasks.",
    )
