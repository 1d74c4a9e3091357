"""The facts for the `destructive` gate: whether a command would lose work for good."""

import os
from fnmatch import fnmatchcase

from firsthand.engine import activity
from firsthand.engine.commands import analyse
from firsthand.engine.project import Project
from firsthand.engine.targets import is_temporary, is_within
from firsthand.events import BeforeTool, Shell
from firsthand.evidence.locating import expand, locate
from firsthand.shell import Analysis
from firsthand.shell.hazards import Hazard, hazards, removes_folders
from firsthand.text import one_line, some
from firsthand.workflow.gates import Finding


def destruction(project: Project, event: BeforeTool) -> Finding | None:
    if not isinstance(event.action, Shell):
        return None
    analysis = analyse(event.action.command)
    for hazard in hazards(analysis):
        if hazard.loses == "certain":
            return Finding(hazard.what, hazard.instead)
        if files := _others_work(project, event, hazard):
            return Finding(f"{hazard.what} would discard changes that you did not make: {some(files)}", hazard.instead)
    return _removal(project, event.caller.cwd, analysis) if removes_folders(analysis) else None


def _others_work(project: Project, event: BeforeTool, hazard: Hazard) -> list[str]:
    from firsthand.evidence import artefacts

    tree, folder = project.tree, locate(hazard.cwd, event.caller.cwd)
    if folder is None or not (is_within(folder, project.root) or is_within(project.root, folder)):
        return []
    dirty = tree.uncommitted(tree.snapshot()) or []
    record = activity.of(project, event.caller.session)
    mine = set(activity.among(dirty, record["session"])) | artefacts.left_by_runs(project, dirty)
    if record["first"] and record["first"][1] == tree.head():
        # The agent may have edited a file that already held somebody's work.
        mine -= set(tree.uncommitted(record["first"][0]) or ()) - artefacts.left_by_runs(project, dirty)
    untracked = set(tree.untracked(dirty))
    specs = [project.root if spec.startswith(":") else locate(spec, folder) or project.root for spec in hazard.paths]
    return [
        path
        for path in dirty
        for full in [os.path.join(project.root, path)]
        if path not in mine
        and (path in untracked) == (hazard.loses == "untracked")
        and (not specs or any(is_within(full, spec) or fnmatchcase(full, spec) for spec in specs))
    ]


def _removal(project: Project, cwd: str, analysis: Analysis) -> Finding | None:
    home = os.path.realpath(os.path.expanduser("~"))
    for write in analysis.writes:
        path = expand(write.path, cwd, write.cwd) if write.kind == "remove" and write.program.endswith("rm") else None
        if path is None:
            continue
        parent, name = os.path.split(path)
        everything = write.glob and name in ("*", ".*") and "*" not in parent
        # Removing a link leaves what it points to alone.
        whole = everything or name in ("", ".", "..")
        real = (
            os.path.realpath(parent if everything else path) if whole else os.path.join(os.path.realpath(parent), name)
        )
        if is_within(project.root, real) or real == os.path.join(project.root, ".git"):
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
