"""`destructive`: no call loses work for good. It asks what would be lost, and refuses what no copy could bring back."""

import os
import re
from fnmatch import fnmatchcase

from firsthand.events import BeforeTool, Shell
from firsthand.files import is_within, relative
from firsthand.gates import lost_files
from firsthand.gates.commands import analyse, runs_git
from firsthand.gates.disk import Disk
from firsthand.gates.disposable import is_in_cache, is_output_file, is_output_folder
from firsthand.gates.model import Finding
from firsthand.gates.targets import paths_of
from firsthand.gates.world import Loss, OthersWork, World
from firsthand.shell import Write
from firsthand.shell.hazards import Hazard, creations, hazards
from firsthand.shell.losses import spelled
from firsthand.text import count, one_line, some

NEW_REPOSITORY = ("clone", "init", "worktree")
LIKE_A_FILE = r"^\.$|(?<!\d)\.[a-z]{1,4}$"  # `a.py`, but not `v1.2.x`
# `git stash` and `git reset --keep` fail while a conflict is open.
IN_CONFLICT = (
    "A conflict is open. Edit its files by hand and `git add` them, name only your own files, or ask the user."
)


def judge(event: BeforeTool, world: World) -> Finding | None:
    if not world.is_home:
        return None
    findings: list[Finding | None] = []
    if isinstance(event.action, Shell):
        analysis = analyse(event.action.command)
        if analysis.reason.startswith("not analysed"):
            return Finding(
                f"no gate has judged this command, which was {one_line(analysis.reason, 150)}",
                "Put long text in a file, and keep commands plain.",
                occasion=str(len(event.action.command)),
                blocks=False,
                for_user=True,
            )
        findings += [_of_hazard(hazard, event, event.action, world) for hazard in hazards(analysis)]
    findings += lost_files.findings(event, world)
    return max(filter(None, findings), key=lambda finding: finding.certain, default=None)


def _of_hazard(hazard: Hazard, event: BeforeTool, action: Shell, world: World) -> Finding | None:
    if _takes_only_its_own(hazard, action, world):
        return None
    if hazard.place:
        return _elsewhere(hazard)
    if hazard.loses in ("certain", "database"):
        if _is_in_scratch_file(hazard, event.caller.cwd, action, world):
            return None
        return Finding(hazard.what, hazard.instead)

    folder = world.disk.locate(hazard.cwd, event.caller.cwd)
    if folder is None and hazard.loses == "stash" and not hazard.paths:
        return Finding(hazard.what, hazard.instead)
    if folder is None or (not world.disk.is_folder(folder) and runs_git(action, *NEW_REPOSITORY)):
        return None
    return OF_GIT[hazard.loses](hazard, folder, world)


def _takes_only_its_own(hazard: Hazard, action: Shell, world: World) -> bool:
    if not (hazard.names or hazard.within):
        return False
    made = {*world.made_elsewhere(), *creations(analyse(action.command))}
    return (bool(hazard.names) and made.issuperset(hazard.names)) or not made.isdisjoint(hazard.within)


def _elsewhere(hazard: Hazard) -> Finding | None:
    """Another machine's files cannot be looked at, so only their names speak."""
    seen = f"on the {one_line(hazard.place, 60)}, {one_line(hazard.what, 200)}"
    if hazard.loses in ("remote", "database"):
        path = spelled(hazard.cwd, hazard.paths[0]) or hazard.paths[0]
        name = os.path.basename(path.removesuffix("/*"))
        is_output = (is_output_folder(name) or is_output_file(name)) and not re.match(r"(?:/usr|/var|~|)/\w+$", path)
        if is_output or is_in_cache(path) or Disk().is_temporary(path.replace("$TMPDIR", "/tmp")):
            return None
    elif hazard.loses in ("tracked", "untracked"):
        if hazard.unless_branch:
            return None
        return Finding(f"{seen} would discard any uncommitted work", "Look at `git status` there first.", certain=False)
    elif hazard.loses in ("ignored", "branch") or (hazard.loses == "stash" and hazard.paths):
        return None
    return Finding(seen, hazard.instead)


def _is_in_scratch_file(hazard: Hazard, cwd: str, action: Shell, world: World) -> bool:
    path = world.disk.expand(hazard.paths[0], cwd, hazard.cwd) if hazard.paths else None
    if path is None:
        return False
    real = world.disk.real(path)
    if world.disk.exists(real) is False:
        copies = (paths_of(write, cwd, world.disk) for write in analyse(action.command).writes if write.kind == "file")
        if any(real in paths for paths in copies):
            return True
    return _is_scratch(real, world) or world.made(real)


def _is_scratch(path: str, world: World) -> bool:
    return world.disk.is_temporary(path, but=world.disk.home) and not is_within(path, world.root)


def _of_stash(hazard: Hazard, folder: str, world: World) -> Finding | None:
    lost = world.only_in_stash(folder, hazard.paths)
    if lost is None and not hazard.paths:
        return Finding(hazard.what, hazard.instead)
    if not lost:
        return None
    return Finding(f"{hazard.what}: that would lose changes that you did not make, to {some(lost)}", hazard.instead)


def _of_branches(hazard: Hazard, folder: str, world: World) -> Finding | None:
    for name, commits in world.only_on_branches(folder, hazard.paths).items():
        seen = f"{hazard.what} {one_line(name, 80)} would lose {count(commits, 'commit')}, neither merged nor pushed"
        return Finding(seen, hazard.instead)
    return None


def _of_reflog(hazard: Hazard, folder: str, world: World) -> Finding | None:
    if _is_scratch(folder, world) or world.made_repository(folder):
        return None
    return Finding(hazard.what, hazard.instead)


def _of_ignored_files(hazard: Hazard, folder: str, world: World) -> Finding | None:
    specs = [_pathspec(spec, folder, world.root, world) if spec.startswith(":") else spec for spec in hazard.paths]
    writes = [Write("remove", spec, glob="*" in spec) for spec in specs]
    paths = [path for write in writes for path in paths_of(write, folder, world.disk)]
    if not hazard.enters_folders:
        paths = world.disk.matches(folder, "/*") + world.disk.matches(folder, "/.*")
    lost = [Loss(path, "tree" if hazard.enters_folders else "file", spared=hazard.spared) for path in paths]
    return lost_files.of_losses(f"`{hazard.what}`", lost, world, "Name only build output, or spare that with `-e`.")


def _of_discard(hazard: Hazard, folder: str, world: World) -> Finding | None:
    work = world.others_work(folder)
    if work is None:
        return _of_unknown_work(hazard, folder, world)
    lost = _discarded(hazard, folder, work, world)
    if not lost or (hazard.unless_branch and world.is_branch(hazard.unless_branch, folder)):
        return None
    conflicts = world.conflicts(folder)
    # A conflict that is as git wrote it is nobody's work.
    lost = [path for path in lost if conflicts.get(os.path.join(world.root, path)) != "untouched"]
    if not lost:
        return None
    lost = [relative(os.path.join(world.root, path), world.root) for path in lost]
    instead = IN_CONFLICT if conflicts and hazard.loses == "tracked" else hazard.instead
    return Finding(f"{hazard.what} would discard changes that you did not make: {some(lost)}", instead)


def _of_unknown_work(hazard: Hazard, folder: str, world: World) -> Finding | None:
    if name := hazard.unless_branch:
        is_branch = world.is_branch(name, folder)
        if is_branch or (is_branch is None and not re.search(LIKE_A_FILE, name)):
            return None
    if world.disk.is_temporary(folder) and not is_within(folder, world.root):
        return None
    paths = {relative(_pathspec(spec, folder, world.root, world), world.root) for spec in hazard.paths}
    if paths and paths.issubset(world.changed_in_session()):
        return None
    return Finding(f"{hazard.what} would discard any changes that you did not make", hazard.instead, certain=False)


def _discarded(hazard: Hazard, folder: str, work: OthersWork, world: World) -> list[str]:
    named, word = hazard.paths, hazard.only_if_path
    if word and world.disk.exists(os.path.join(folder, word)) and not world.is_branch(word, folder):
        named = (word,)
    specs = [_pathspec(spec, folder, work.top, world) for spec in named]
    spared = [_pathspec(spec, folder, work.top, world) for spec in hazard.spared]

    def is_lost(path: str) -> bool:
        # Bringing back a deleted file loses nothing.
        return bool(world.disk.exists(path)) and (not specs or _covers(specs, path)) and not _covers(spared, path)

    at_risk = work.untracked if hazard.loses == "untracked" else work.tracked
    lost = [path for path in at_risk if is_lost(os.path.join(world.root, path))]
    if lost and hazard.from_index and is_within(world.root, work.top):
        return world.unstaged(lost)
    return lost


def _pathspec(spec: str, folder: str, top: str, world: World) -> str:
    """Magic other than `:/` is taken to match everything."""
    if spec.startswith(":/"):
        return world.disk.locate(spec[2:] or ".", top) or top
    if spec.startswith(":"):
        return top
    return world.disk.locate(spec, folder) or top


def _covers(specs: list[str], path: str) -> bool:
    return any(is_within(path, spec) or fnmatchcase(path, spec) or fnmatchcase(path, f"{spec}/*") for spec in specs)


OF_GIT = {
    "tracked": _of_discard,
    "untracked": _of_discard,
    "ignored": _of_ignored_files,
    "stash": _of_stash,
    "branch": _of_branches,
    "reflog": _of_reflog,
}
