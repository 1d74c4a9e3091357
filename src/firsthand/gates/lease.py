"""`lease`: an edit lands on the lines that the agent saw."""

from firsthand.events import BeforeTool
from firsthand.gates.model import Finding, UnplacedEdit
from firsthand.gates.world import World
from firsthand.text import one_line


def judge(event: BeforeTool | UnplacedEdit, world: World) -> Finding | None:
    if isinstance(event, UnplacedEdit):
        retry = "These are today's rows: try again from them." if event.shows_rows else "Read it again."
        return Finding(event.why, f"Nothing was changed. {retry}", binding=True)
    for edit in world.misplaced_edits():
        remedy = "Look at today's lines, then make the edit again."
        if edit.has_pasted_rows:
            remedy = "They are no part of the file: remove them. If they do belong there, write it from the shell."
        return Finding(f"in {one_line(edit.path, 120)}, {edit.why}", remedy, occasion=edit.path + edit.digest)
    return None
