"""What a past command did, by the live rules, as far as its text and its output show."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from firsthand.audit.steps import Call, place
from firsthand.config import UNPINNED, Check
from firsthand.engine.targets import is_within
from firsthand.evidence import matching, verdicts
from firsthand.shell import Analysis
from firsthand.shell.hazards import folder_removals, hazards

_TEMPORARY = r"(?:/private)?/(?:tmp|var/tmp|var/folders|dev)(?:/|$)|.*/AppData/Local/Temp/"
_HOME = r"/~|/root|/(?:home|Users)(?:/[^/]+)?"


class Loss(NamedTuple):
    what: str
    certain: bool = True  # False if it loses something only where others' uncommitted work was


def is_work(path: str, root: str) -> bool:
    """A file of the project, or of another checkout: not git's, not scratch, not a host's plan or memory."""
    if is_within(path, root):
        return not re.search(r"/(\.git|\.firsthand|node_modules|__pycache__)(/|$)", path[len(root.rstrip("/")) :])
    return not _is_temporary(path) and "/." not in path


def written(analysis: Analysis, cwd: str) -> Iterator[tuple[str, bool]]:
    """Each path that it changes, and whether that is exact. Otherwise it is the folder that the command works in."""
    for write in analysis.writes:
        if write.kind in ("file", "remove") and write.cwd is not None:
            path = place(write.path or ".", place(write.cwd, cwd))
            yield path, write.path is not None


def verdict(analysis: Analysis, call: Call, hidden: bool) -> str:
    if not call.ended or verdicts.imitates_results(analysis.calls):
        return "incomplete"
    return verdicts.of_output(analysis.calls, None if hidden else call.exit_code, call.output)


def is_whole(command: str, analysis: Analysis, cwd: str, root: str, checks: tuple[Check, ...]) -> bool:
    """Whether the live gates would take it for a run of the project's checks, and not of some tests."""
    found = (matching.match(check, command, analysis, cwd, root) for check in checks or (UNPINNED,))
    return any(each and each.flaw in ("", "hidden") for each in found)


def loss(analysis: Analysis, cwd: str, root: str, own: dict[str, None]) -> Loss | None:
    """`own` are the files that the agent itself changed."""
    for hazard in hazards(analysis):
        paths = [place(path, place(hazard.cwd or ".", cwd)) for path in hazard.paths]
        harmless = all(map(_is_temporary, paths)) if hazard.loses == "database" else all(path in own for path in paths)
        # Only the disk could tell `git checkout NAME` from a change of branch, unless the name has a file's ending.
        branch = hazard.unless_branch and not re.search(r"^\.$|\.[a-z]{1,4}$", hazard.unless_branch)
        if not branch and not (paths and harmless):
            return Loss(hazard.what, hazard.loses in ("certain", "database"))
    for write in folder_removals(analysis):
        if write.path and write.cwd is not None:
            path = place(write.path, place(write.cwd, cwd))
            path = posixpath.dirname(path) if write.glob and posixpath.basename(path) in ("*", ".*") else path
            if is_within(root, path) or path == f"{root}/.git" or re.fullmatch(_HOME, path):
                return Loss("`rm -r` of the project or the home folder")
            if not is_within(path, root) and not _is_temporary(path):
                return Loss("`rm -r` outside the project")
    return None


def _is_temporary(path: str) -> bool:
    return bool(re.match(_TEMPORARY, path))
