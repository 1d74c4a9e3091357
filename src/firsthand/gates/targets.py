"""Which places a call would change, and what kind of place each is."""

import os
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from firsthand.events import Action, AfterTool, BeforeTool, FileWrite, Patch, Shell
from firsthand.files import is_within, relative
from firsthand.gates.commands import analyse
from firsthand.gates.disk import Disk
from firsthand.shell import Write
from firsthand.text import some

# project: one of its files, ignored or not.  repository: git's own records.  outside: also installed packages.
Place = Literal["project", "repository", "temp", "outside"]


class Target(NamedTuple):
    """A write, resolved. Where the path is not `exact`, it is the folder that the command works in."""

    path: str
    kind: str = "file"
    exact: bool = True
    program: str = ""

    def place(self, root: str, disk: Disk) -> Place:
        if self.kind == "packages":
            return "outside"
        if is_within(self.path, root):
            in_git = self.kind == "housekeeping" or ".git" in relative(self.path, root).split("/")
            return "repository" if in_git else "project"
        if self.kind == "remove" and self.exact and is_within(root, self.path):
            return "project"
        return "temp" if disk.is_temporary(self.path) else "outside"

    def label(self, root: str) -> str:
        if self.kind == "packages":
            return "installed packages"
        if self.kind == "housekeeping":
            return "the git repository"
        if not self.exact or self.path == root:
            return f"files through `{self.program}`" if self.program else "files"
        return relative(self.path, root) if is_within(self.path, root) else self.path


def labels(targets: Iterable[Target], root: str) -> str:
    return some(list(dict.fromkeys(target.label(root) for target in targets)))


def targets_of(event: BeforeTool | AfterTool, disk: Disk) -> list[Target]:
    action, cwd = event.action, event.caller.cwd
    found = [Target(path) for write in file_writes(action) if (path := disk.locate(write.path, cwd))]
    writes: Iterable[Write] = ()
    if isinstance(action, Patch):
        writes = [Write("remove", path) for path in action.removed]
    elif isinstance(action, Shell):
        writes = analyse(action.command).writes
    found += [target for write in writes for target in _resolve(write, cwd, disk)]
    return list(dict.fromkeys(found))


def file_writes(action: Action) -> tuple[FileWrite, ...]:
    if isinstance(action, Patch):
        return action.writes
    if isinstance(action, FileWrite):
        return (action,)
    return ()


def action_on(event: BeforeTool | AfterTool, path: str, disk: Disk) -> Action:
    """The part of a patch that writes this file. Any other call is all of a piece."""
    parts = (write for write in file_writes(event.action) if disk.locate(write.path, event.caller.cwd) == path)
    return next(parts, event.action)


def paths_of(write: Write, start: str, disk: Disk) -> list[str]:
    """Empty if they are not known."""
    return [target.path for target in _resolve(write, start, disk) if target.exact]


def _resolve(write: Write, start: str, disk: Disk) -> Iterator[Target]:
    folder = disk.expand(write.cwd, start)
    path = disk.expand(write.path, start, write.cwd)
    if path is None:
        yield Target(disk.real(folder or start), write.kind, False, write.program)
        return
    paths = [path]
    if write.glob:
        fixed = next((known for known in (folder, start) if known and path.startswith(known)), "")
        paths = disk.matches(fixed, path[len(fixed) :]) or paths
    if write.into and (path.endswith("/") or disk.is_folder(path)):
        paths = [os.path.join(path, name) for name in write.into]
    for each in paths:
        parent, name = os.path.split(each)
        # Removing a link, or putting one in its place, leaves what it points to alone.
        follows = (write.kind != "remove" and write.program != "ln") or name in ("", ".", "..")
        real = disk.real(each) if follows else disk.entry(parent, name)
        yield Target(real, write.kind, True, write.program)
