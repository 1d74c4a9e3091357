"""For `destructive`: files that a call would remove or write over, and of which no copy is kept."""

import os
from collections.abc import Iterable, Iterator

from firsthand.events import BeforeTool, Patch, Shell
from firsthand.files import is_within, relative
from firsthand.gates.commands import analyse
from firsthand.gates.disposable import is_in_cache
from firsthand.gates.model import Finding
from firsthand.gates.targets import file_writes, paths_of
from firsthand.gates.world import Loss, World
from firsthand.shell import Analysis, Write
from firsthand.shell.losses import losses, spelled
from firsthand.text import one_line, some

HISTORY = (".git", ".git/objects", ".git/refs", ".git/logs")
BY_NAME = "Remove what you made by name, move it to /tmp, or ask the user."
MOVE_ASIDE = "Leave out what you did not make, move it aside with `mv`, or ask the user."
EDIT = "Edit it in place or append to it, move it aside with `mv` first, or ask the user."
WHY = {
    "ignored": "git ignores that and you did not make it, so no copy is kept",
    "outside": "that is outside the project and you did not make it, so no copy is kept",
    "unkept": "that is uncommitted work, and too large to keep a copy of",
    "repository": "that is uncommitted work in another work tree or repository",
    "history": "that repository has commits that were never pushed",
}
# The hosts' own notes, which their agents rewrite whole.
NOTES = ("/.claude/plans/", "/.claude/projects/", "/.claude/agent-memory/", "/.codex/memories/", "/.gemini/tmp/")


def findings(event: BeforeTool, world: World) -> Iterator[Finding | None]:
    action, cwd = event.action, event.caller.cwd
    for written in file_writes(action):
        path = world.disk.locate(written.path, cwd)
        if path and written.content is not None and not any(folder in path for folder in NOTES):
            yield of_losses("this write", [Loss(path, "file", text=written.content)], world, EDIT)
    if isinstance(action, Patch):
        for removed in action.removed:
            yield _of_write(Write("remove", removed, program="apply_patch", loses="file"), cwd, "", world)
    elif isinstance(action, Shell):
        analysis = analyse(action.command)
        text = "\n".join(call.stdin for call in analysis.calls)
        for write in losses(analysis):
            yield _of_whole_folder(write, analysis, cwd, world) or _of_write(write, cwd, text, world)


def of_losses(what: str, lost: Iterable[Loss], world: World, remedy: str = MOVE_ASIDE) -> Finding | None:
    found = world.unkept(lost)
    if not found:
        return None
    why = found[0].why
    paths = [each.path for each in found if each.why == why]
    names = [relative(path, world.root) if is_within(path, world.root) else path for path in paths]
    return Finding(f"{what} would lose {some(names, width=80)}: {WHY[why]}", remedy)


def _of_write(write: Write, cwd: str, text: str, world: World) -> Finding | None:
    remedy = EDIT if write.kind == "file" and write.loses != "mirror" else MOVE_ASIDE
    return of_losses(f"`{write.program or 'this code'}`", _resolved(write, cwd, text, world), world, remedy)


def _resolved(write: Write, cwd: str, text: str, world: World) -> Iterator[Loss]:
    disk = world.disk
    if write.query and write.path:
        start = write.path.rpartition("/**/")[0] or "/"
        for path in disk.found(start, write.query, cwd, write.cwd):
            yield Loss(path, write.loses)
    elif write.sources:
        for source in write.sources:
            # The name of a source that is not known does not say where it lands in a folder.
            each = Write("remove", source, write.cwd, glob=bool(source and "*" in source))
            for origin in paths_of(each, cwd, disk) if source else [""]:
                into = (os.path.basename(origin) or "*",) if write.into and write.into != (".",) else ()
                for path in paths_of(write._replace(into=into), cwd, disk):
                    is_mirror = write.loses == "mirror" and len(write.sources) == 1
                    yield Loss(path, "mirror" if is_mirror else "copy", origin, write.spared)
    else:
        for path in paths_of(write, cwd, disk):
            yield Loss(path, write.loses, text=text if write.kind == "file" else "")


def _of_whole_folder(write: Write, analysis: Analysis, cwd: str, world: World) -> Finding | None:
    """Some folders are not removed whatever is in them, so this holds where the files cannot be looked at."""
    is_mirror = write.loses == "mirror" and not write.into and not write.spared
    if write.query or not (write.loses == "tree" or is_mirror):
        return None
    removed = _removed_folder(write, cwd, world)
    if removed is None:
        return None
    root, home = world.root, world.disk.home
    if removed in (os.path.join(root, *name.split("/")) for name in HISTORY):
        what = "the project's history"
    elif is_within(root, removed) and removed != home:
        what = "the project"
    elif is_within(home, removed):
        what = "the home folder"
    elif os.path.basename(write.program) in ("rm", "grm") and not _may_go(removed, write, analysis, world):
        what = f"{one_line(removed, 150)}, which is outside the project"
    else:
        return None
    return Finding(f"`{write.program or 'this code'}` would remove {what}", BY_NAME)


def _may_go(removed: str, write: Write, analysis: Analysis, world: World) -> bool:
    """What is not there yet is the agent's if this line makes it, or if it would be in a folder of the agent's."""
    if is_within(removed, world.root) or world.disk.is_temporary(removed, but=world.disk.home) or is_in_cache(removed):
        return True
    if world.disk.exists(removed) is not False:
        return world.made(removed)
    path = spelled(write.cwd, write.path) or ""
    written = (spelled(each.cwd, each.path) for each in analysis.writes if each.kind == "file")
    return any(each and is_within(each, path) for each in written) or world.made(os.path.dirname(removed))


def _removed_folder(write: Write, cwd: str, world: World) -> str | None:
    path = world.disk.expand(write.path, cwd, write.cwd)
    if path is None:
        return None
    parent, name = os.path.split(path)
    if write.glob and name in ("*", ".*") and "*" not in parent:
        return world.disk.real(parent)
    if name in ("", ".", ".."):
        return world.disk.real(path)
    # Removing a link leaves what it points to alone.
    return world.disk.entry(parent, name)
