"""`promotion`: the work has outgrown what was declared. Each sign of that is mentioned once."""

from firsthand.config.patterns import matches
from firsthand.events import BeforeTool, Caller
from firsthand.gates.model import Finding, Memo, RunEnded
from firsthand.gates.world import World
from firsthand.gates.writing import written
from firsthand.store.records.sessions import Declaration, Suggested
from firsthand.text import some

RED_STREAK = 3


def judge(event: BeforeTool | RunEnded, world: World) -> Finding | None:
    declaration = world.declaration()
    if declaration is None or declaration.route == "forge":
        return None
    if isinstance(event, RunEnded):
        return _stays_red(event, world, declaration)
    return _outside_scope(event, world, declaration)


def _stays_red(event: RunEnded, world: World, declaration: Declaration) -> Finding | None:
    """It never blocks: the next edit may be the one that fixes the test."""
    subject = f"red:{declaration.slug}"
    if world.latest_verdicts(event.check, RED_STREAK, declaration.at).count("red") < RED_STREAK:
        return None
    if world.recall(Suggested, subject):
        return None
    seen = f"the check has been red {RED_STREAK} times running"
    return Finding(seen, _ways_on(event.caller), "red", blocks=False, memo=Memo(Suggested(), subject))


def _outside_scope(event: BeforeTool, world: World, declaration: Declaration) -> Finding | None:
    root, subject = world.root, f"scope:{declaration.slug}"
    files = [
        target.label(root)
        for target in written(event, world)
        if target.exact and target.path != root and target.place(root, world.disk) == "project"
    ]
    if not files or declaration.intent != "change" or world.recall(Suggested, subject):
        return None
    feature = world.feature(declaration.slug)
    if feature is None or not feature.files:
        return None
    strays = [path for path in files if not _is_declared(path, feature.files)]
    ignored = world.ignored(strays) if strays else set()
    strays = [path for path in strays if path not in ignored]
    if not strays:
        return None
    is_failing = any(world.latest_verdicts(check, 1) == ["red"] for check in world.checks())
    seen = f"{some(strays)} is outside the declared files"
    return Finding(seen, _ways_on(event.caller), subject, blocks=not is_failing, memo=Memo(Suggested(), subject))


def _is_declared(path: str, declared: tuple[str, ...]) -> bool:
    """So is a folder that is made on the way to a declared file."""
    return matches(declared, path) or any(each.startswith(f"{path}/") for each in declared)


def _ways_on(caller: Caller) -> str:
    return (
        f"If the work has grown, call `{caller.tool_prefix}declare` again with more `files` and a `reason`, "
        "or with route `forge` to write a specification first."
    )
