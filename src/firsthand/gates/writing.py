"""What the gates on writing share."""

from firsthand.events import BeforeTool, Caller, FileWrite
from firsthand.files import is_within, relative
from firsthand.gates.targets import Target
from firsthand.gates.world import World
from firsthand.text import one_line


def own_files(event: BeforeTool, world: World) -> list[Target]:
    """The targets among the project's files, without the ignored ones. Asking for those may start git."""
    root = world.root
    inside = [target for target in written(event, world) if target.place(root, world.disk) == "project"]
    names = {target: relative(target.path, root) for target in inside if target.path != root}
    ignored = world.ignored(names.values()) if names else set()
    return [target for target in inside if names.get(target) not in ignored]


def written(event: BeforeTool, world: World) -> list[Target]:
    """In plan mode the host keeps its plan in a file of its own, outside the project."""
    if event.plan_mode and isinstance(event.action, FileWrite):
        return [target for target in world.targets if is_within(target.path, world.root)]
    return list(world.targets)


def declare_tool(caller: Caller, world: World) -> str:
    tool = f"`{caller.tool_prefix}declare`"
    if world.is_elsewhere:
        return f"{tool} (project `{one_line(world.root, 150)}`)"
    return tool
