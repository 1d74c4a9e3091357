"""`authorize`: a read-only intent holds until the user has spoken again."""

from firsthand.argv.options import Options
from firsthand.events import BeforeTool, OwnTool
from firsthand.gates.commands import calls_of, git_options
from firsthand.gates.model import Declaring, Finding
from firsthand.gates.targets import labels
from firsthand.gates.world import World
from firsthand.gates.writing import declare_tool, written
from firsthand.shell import Call
from firsthand.store.records.sessions import UserTurns
from firsthand.workflow.declarations import READ_ONLY


def judge(event: BeforeTool | Declaring, world: World) -> Finding | None:
    if isinstance(event, BeforeTool) and event.plan_mode and _is_edit_tool(event):
        return Finding("the host is in plan mode, in which nothing is edited", "Have the user approve the plan first.")
    declaration = world.declaration()
    if declaration is None or declaration.intent != "read-only":
        return None

    user_has_spoken = (world.recall(UserTurns) or UserTurns()).number > declaration.user_turns
    declare = f"call {declare_tool(event.caller, world)} with intent `change`."
    remedy = f"Ask the user; once they have answered, {declare}"
    if user_has_spoken:
        remedy = f"If the user has asked for this change since, {declare}"
    if event.caller.role in READ_ONLY:
        remedy = "Report what should change to the agent that started you."

    if isinstance(event, Declaring):
        if event.intent == "change" and not user_has_spoken:
            return Finding("the intent is read-only, and the user has not spoken since it was declared", remedy)
        return None

    targets = [target for target in written(event, world) if target.place(world.root, world.disk) != "temp"]
    if not any(map(_fetches_into_branch, calls_of(event.action))):
        targets = [target for target in targets if target.program != "git fetch"]
    if not targets:
        return None
    seen = f"this would change {labels(targets, world.root)}, but the intent is read-only"
    return Finding(seen, f"Scratch files go in /tmp. {remedy}")


def _fetches_into_branch(call: Call) -> bool:
    """Any other fetch only learns what the remote holds."""
    words = git_options(call).operands
    if words[:1] != ["fetch"]:
        return False
    refspecs = Options(words[1:], "-jo= --depth= --deepen= --jobs= --filter= --shallow-since=").operands[1:]
    destinations = [refspec.partition(":")[2] for refspec in refspecs]
    return any(name and not name.startswith("refs/remotes/") for name in destinations)


def _is_edit_tool(event: BeforeTool) -> bool:
    return isinstance(event.action, OwnTool) and event.action.name == "edit"
