"""Which places on disk a call would change, and in which project each lies."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from firsthand.config import find_root, require_root
from firsthand.engine.commands import analyse
from firsthand.engine.project import Project
from firsthand.events import Action, AfterTool, BeforeTool, FileWrite, Patch, Shell
from firsthand.evidence.locating import expand, locate, native
from firsthand.files import is_within, relative
from firsthand.shell import Write
from firsthand.workflow.gates import Place, Target

MAX_MATCHES = 2000
TEMP_FOLDERS = ("/private/tmp", "/var/tmp", "/dev/shm")


class Change(NamedTuple):
    """A write, resolved. Where the path is not `exact`, it is the folder that the command works in."""

    path: str
    kind: str = "file"
    exact: bool = True
    program: str = ""


def changes_of(event: BeforeTool | AfterTool) -> list[Change]:
    action, cwd = event.action, event.caller.cwd
    if isinstance(action, FileWrite | Patch):
        removed = [Write("remove", path) for path in action.removed] if isinstance(action, Patch) else []
        written = [Change(path) for write in file_writes(action) if (path := locate(write.path, cwd))]
        return [*written, *(change for write in removed for change in _resolve(write, cwd))]
    if isinstance(action, Shell):
        return list(
            dict.fromkeys(change for write in analyse(action.command).writes for change in _resolve(write, cwd))
        )
    return []


def file_writes(action: Action) -> tuple[FileWrite, ...]:
    return action.writes if isinstance(action, Patch) else (action,) if isinstance(action, FileWrite) else ()


def action_on(event: BeforeTool | AfterTool, path: str) -> Action:
    """The part of a patch that writes this file. Any other call is all of a piece."""
    parts = (write for write in file_writes(event.action) if locate(write.path, event.caller.cwd) == path)
    return next(parts, event.action)


def is_temporary(path: str, but: str = "") -> bool:
    """What lies in the folder `but` is temporary only if the temp folder lies in there too."""
    folders = [os.path.realpath(each) for each in (native("/tmp"), *TEMP_FOLDERS, os.environ.get("TMPDIR")) if each]
    spared = bool(but) and is_within(path, but)
    return any(is_within(path, folder) and (not spared or is_within(folder, but)) for folder in folders)


def owner(change: Change) -> str | None:
    """Removing a whole project, such as a work tree, is a matter for the project around it."""
    return find_root(os.path.dirname(change.path) if change.kind == "remove" and change.exact else change.path)


def root_of_file(path: str, cwd: str) -> str:
    """The file's own project, if that is the one being worked in or lies inside it."""
    own, home = find_root(os.path.dirname(os.path.realpath(path))), find_root(cwd)
    return own if own and is_within(own, home or os.path.realpath(cwd)) else require_root(cwd)


def targets(project: Project, changes: list[Change], look_up_ignored: bool) -> tuple[Target, ...]:
    """Asking git what is ignored takes a process, so the caller says whether the answer matters."""
    found = [
        Target(_label(change, project.root), _place(change, project.root), change.exact and change.path != project.root)
        for change in changes
    ]
    if not look_up_ignored:
        return tuple(found)
    inside = {
        index: relative(change.path, project.root)
        for index, change in enumerate(changes)
        if found[index].place == "project" and change.path != project.root
    }
    ignored = project.tree.ignored(inside.values()) if inside else set()
    return tuple(
        target._replace(place="ignored") if inside.get(index) in ignored else target
        for index, target in enumerate(found)
    )


def _resolve(write: Write, start: str) -> Iterator[Change]:
    folder = expand(write.cwd, start)
    path = expand(write.path, start, write.cwd)
    if path is None:
        yield Change(os.path.realpath(folder or start), write.kind, False, write.program)
        return
    paths = [path]
    if write.glob:
        from glob import escape, iglob

        fixed = next((known for known in (folder, start) if known and path.startswith(known)), "")
        paths = list(islice(iglob(escape(fixed) + path[len(fixed) :]), MAX_MATCHES)) or paths
    if write.into and (path.endswith("/") or os.path.isdir(path)):
        paths = [os.path.join(path, name) for name in write.into]
    for each in paths:
        parent, name = os.path.split(each)
        # Removing a link, or putting one in its place, leaves what it points to alone.
        follows = (write.kind != "remove" and write.program != "ln") or name in ("", ".", "..")
        real = os.path.realpath(each) if follows else os.path.join(os.path.realpath(parent), name)
        yield Change(real, write.kind, True, write.program)


def _place(change: Change, root: str) -> Place:
    if change.kind == "packages":
        return "outside"
    if is_within(change.path, root):
        in_git = change.kind == "housekeeping" or ".git" in relative(change.path, root).split("/")
        return "repository" if in_git else "project"
    if change.kind == "remove" and change.exact and is_within(root, change.path):
        return "project"
    return "temp" if is_temporary(change.path) else "outside"


def _label(change: Change, root: str) -> str:
    if change.kind == "packages":
        return "installed packages"
    if change.kind == "housekeeping":
        return "the git repository"
    if not change.exact or change.path == root:
        return f"files through `{change.program}`" if change.program else "files"
    return relative(change.path, root) if is_within(change.path, root) else change.path
