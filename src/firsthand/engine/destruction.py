"""The facts for the `destructive` gate: whether a command would lose work for good."""

import os
from fnmatch import fnmatchcase

from firsthand.engine import activity
from firsthand.engine.commands import analyse, is_git
from firsthand.engine.project import Project
from firsthand.engine.targets import is_temporary
from firsthand.events import BeforeTool, Shell
from firsthand.evidence.locating import expand, locate
from firsthand.files import is_within
from firsthand.shell import Analysis
from firsthand.shell.hazards import Hazard, folder_removals, hazards
from firsthand.text import one_line, some
from firsthand.workflow.gates import Finding

NEW_REPOSITORY = ("clone", "init", "worktree")
HISTORY = (".git", ".git/objects", ".git/refs")


def destruction(project: Project, event: BeforeTool) -> Finding | None:
    if not isinstance(event.action, Shell):
        return None
    analysis = analyse(event.action.command)
    for hazard in hazards(analysis):
        if hazard.loses in ("certain", "database"):
            if not _in_scratch_file(project, event.caller.cwd, hazard):
                return Finding(hazard.what, hazard.instead)
        elif files := _others_work(project, event, hazard, analysis):
            return Finding(f"{hazard.what} would discard changes that you did not make: {some(files)}", hazard.instead)
    return _removal(project, event.caller.cwd, analysis)


def _in_scratch_file(project: Project, cwd: str, hazard: Hazard) -> bool:
    path = expand(hazard.paths[0], cwd, hazard.cwd) if hazard.paths else None
    real = path and os.path.realpath(path)
    return bool(real and is_temporary(real) and not is_within(real, project.root))


def _others_work(project: Project, event: BeforeTool, hazard: Hazard, analysis: Analysis) -> list[str]:
    from firsthand.evidence import artefacts
    from firsthand.evidence.tree.repository import Repository

    tree, folder = project.tree, locate(hazard.cwd, event.caller.cwd)
    repository = Repository.around(os.fsencode(folder)) if folder else None
    ours = Repository.around(os.fsencode(project.root))
    if not (folder and repository and ours and repository.private == ours.private):
        return []
    if not os.path.isdir(folder) and any(is_git(call, verb) for call in analysis.calls for verb in NEW_REPOSITORY):
        return []
    dirty = tree.uncommitted(tree.snapshot()) or []
    record = activity.of(project, event.caller.session)
    mine = set(activity.among(dirty, record["session"])) | artefacts.left_by_runs(project, dirty)
    if record["first"] and record["first"][1] == tree.head():
        # The agent may have edited a file that already held somebody's work.
        mine -= set(tree.uncommitted(record["first"][0]) or ()) - artefacts.left_by_runs(project, dirty)
    untracked = set(tree.untracked(dirty))
    word = hazard.only_if_path
    if word and os.path.lexists(os.path.join(folder, word)) and not _is_branch(repository.top, word):
        hazard = hazard._replace(paths=(word,))
    specs, spared = (
        [_pathspec(spec, folder, os.fsdecode(repository.top)) for spec in each]
        for each in (hazard.paths, hazard.spared)
    )
    lost = [
        path
        for path in dirty
        for full in [os.path.join(project.root, path)]
        if path not in mine
        and (path in untracked) == (hazard.loses == "untracked")
        and os.path.lexists(full)  # Bringing back a deleted file loses nothing.
        and (not specs or _covers(specs, full))
        and not _covers(spared, full)
    ]
    if lost and hazard.from_index:
        lost = tree.unstaged(lost)
    return [] if lost and _is_branch(repository.top, hazard.unless_branch) else lost


def _pathspec(spec: str, folder: str, top: str) -> str:
    """Magic other than `:/` is taken to match everything."""
    if spec.startswith(":"):
        spec, folder = spec[2:] * spec.startswith(":/") or ".", top
    return locate(spec, folder) or top


def _covers(specs: list[str], path: str) -> bool:
    return any(is_within(path, spec) or fnmatchcase(path, spec) or fnmatchcase(path, f"{spec}/*") for spec in specs)


def _is_branch(top: bytes, name: str) -> bool:
    from firsthand.evidence.tree import git

    if not name or not git.program():
        return False
    refs = git.ask(top, "show-ref", "--heads", "--tags").split()
    return any(os.fsencode(f"refs/{kind}/{name}") in refs for kind in ("heads", "tags"))


def _removal(project: Project, cwd: str, analysis: Analysis) -> Finding | None:
    home = os.path.realpath(os.path.expanduser("~"))
    for write in folder_removals(analysis):
        path = expand(write.path, cwd, write.cwd)
        if path is None:
            continue
        parent, name = os.path.split(path)
        everything = write.glob and name in ("*", ".*") and "*" not in parent
        # Removing a link leaves what it points to alone.
        whole = everything or name in ("", ".", "..")
        real = (
            os.path.realpath(parent if everything else path) if whole else os.path.join(os.path.realpath(parent), name)
        )
        if real in (os.path.join(project.root, *name.split("/")) for name in HISTORY):
            what = "the project's history"
        elif is_within(project.root, real):
            what = "the project" if real != home else "the home folder"
        elif is_within(home, real):
            what = "the home folder"
        elif is_within(real, project.root) or is_temporary(real, but=home):
            continue
        else:
            what = f"{one_line(real, 150)}, which is outside the project"
        return Finding(
            f"`rm -r` would remove {what}", "Remove what you made by name, move it to /tmp, or ask the user."
        )
    return None
