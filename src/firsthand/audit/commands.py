"""What a past command did, by the live rules, as far as its text and its output show."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from firsthand.audit.steps import Call, place
from firsthand.config import UNPINNED, Check
from firsthand.engine.observing import SYNC_VERBS
from firsthand.evidence import matching, verdicts
from firsthand.files import is_within
from firsthand.shell import Analysis, test_run
from firsthand.shell import Call as Program
from firsthand.shell.hazards import folder_removals, hazards
from firsthand.shell.line_edits import line_edits
from firsthand.shell.options import Options
from firsthand.shell.rules.git import GLOBAL

_TEMPORARY = r"(?:/private)?/(?:tmp|var/tmp|var/folders|dev)(?:/|$)|.*/AppData/Local/Temp/"
_HOME = r"/~|/root|/(?:home|Users)(?:/[^/]+)?"
_NOT_SOURCE = r"/(?:\.git|\.firsthand|\.venv|node_modules|__pycache__|\.\w+_cache|\.DS_Store)(?:/|$)|\.(?:pyc|log)$"
_BUILT = ("/build", "/dist", "/target", "/coverage", "/htmlcov", "/.coverage", "/.next", ".egg-info")
# These bring back what is committed or put away, or make an empty folder.
_NO_NEW_WORK = {"mkdir", "rmdir", *(f"git {verb}" for verb in (*SYNC_VERBS, "stash", "restore", "clean", "clone"))}
_COMMITTED = r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,}\] "
_NO_COMMIT = r"(?m)^(?:nothing (?:added )?to commit|no changes added to commit)"

Effect = Literal["write", "test", "commit"]
How = Literal["edited", "written", "changed", "removed", "restored"]  # The first three: in part, whole, or either.


class Change(NamedTuple):
    path: str
    how: How


class Loss(NamedTuple):
    what: str
    certain: bool = True  # False if it loses something only where others' uncommitted work was


def is_work(path: str, root: str) -> bool:
    """A file of the project, or of another checkout: not git's, not scratch, not a host's plan or memory."""
    if is_within(path, root):
        return not re.search(_NOT_SOURCE, path[len(root.rstrip("/")) :])
    return not _is_temporary(path) and "/." not in path and not re.search(_NOT_SOURCE, path)


def runs_tests(program: Program) -> bool:
    return bool((run := test_run(program)) and run.runs_tests)


def effects(analysis: Analysis, call: Call, root: str) -> list[Effect]:
    """In the order that they have on the line."""
    calls, order = analysis.calls, list[tuple[int, Effect]]()
    tests = [index for index, each in enumerate(calls) if runs_tests(each)]
    later = calls[tests[-1] + 1 :] if tests else ()
    late = any(each.effect == "writes" and each.argv[0] not in ("git", "tee", "rm") for each in later)
    if not _wrote_nothing(analysis, call):
        order.append((len(calls) if late else -1, "write"))
    order += [(index, "test") for index in tests[-1:]]
    order += [(index, "commit") for index, each in enumerate(calls) if _committed(each, call, root)][:1]
    return [what for _, what in sorted(order)]


def _wrote_nothing(analysis: Analysis, call: Call) -> bool:
    """The line failed, and its only writer is the program that it ends with."""
    if not (call.exit_code and analysis.calls):
        return False
    *earlier, last = analysis.calls
    writers = {write.program.partition(" ")[0] for write in analysis.writes}
    return writers == {last.argv[0]} and all(each.effect == "reads" for each in earlier)


def _committed(program: Program, call: Call, root: str) -> bool:
    if program.argv[0] != "git" or "--dry-run" in program.argv or program.effect == "reads":
        return False
    options = Options(program.argv[1:], GLOBAL, in_order=True)
    folder = place(posixpath.join(program.cwd or ".", *options.values("-C")), call.cwd)
    if options.operands[:1] != ["commit"] or (_is_temporary(folder) and not is_within(folder, root)):
        return False
    if re.search(_COMMITTED, call.output):
        return True
    return call.ended and not (call.exit_code and program.status_shown) and not re.search(_NO_COMMIT, call.output)


def changes(analysis: Analysis, call: Call) -> Iterator[Change]:
    """Where the line does not name the files, the path is the folder that it works in."""
    edited = {place(file, place(each.cwd or ".", call.cwd)) for each in analysis.calls for file in line_edits(each)[0]}
    testing = any(map(runs_tests, analysis.calls))
    for write in analysis.writes:
        if write.kind not in ("file", "remove") or write.cwd is None:
            continue
        path = place(write.path or ".", place(write.cwd, call.cwd))
        if write.path and write.program in ("git checkout", "git restore"):
            yield Change(path, "restored")
        elif write.program in _NO_NEW_WORK or (testing and path.endswith((".txt", ".out"))):  # the run's own output
            continue
        elif write.kind == "remove":
            if not path.endswith(_BUILT):
                yield Change(path, "removed")
        elif write.path is None or write.program == "mv":
            yield Change(path, "changed")
        else:
            yield Change(path, "edited" if path in edited and not write.into else "written")


def is_own_pass(verb: str, output: str) -> bool:
    """firsthand's own answer to `check`, or a tick that it observed."""
    said = {line.partition(": ")[2].partition(",")[0].split(" ")[0] for line in output.split("\n")}
    green = "green" in said and not said & {"red", "running", "error", "stale", "incomplete"}
    return (verb == "check" and green) or (verb == "task" and " ticked: `" in output)


def verdict(analysis: Analysis, call: Call, hidden: bool) -> str:
    if not call.ended or verdicts.imitates_results(analysis.calls):
        return "incomplete"
    return verdicts.of_output(analysis.calls, None if hidden else call.exit_code, call.output)


def is_whole(command: str, analysis: Analysis, cwd: str, root: str, checks: tuple[Check, ...]) -> bool:
    """Whether the live gates would take it for a run of the project's checks, and not of some tests."""
    found = (matching.match(check, command, analysis, cwd, root) for check in checks or (UNPINNED,))
    return any(each and each.flaw in ("", "hidden") for each in found)


def loss(analysis: Analysis, cwd: str, root: str, own: dict[str, None]) -> Loss | None:
    """The first that is certain, else the first. `own` are the files that the agent itself changed."""
    return max(_losses(analysis, cwd, root, own), key=lambda each: each.certain, default=None)


def _losses(analysis: Analysis, cwd: str, root: str, own: dict[str, None]) -> Iterator[Loss]:
    resolving = any(not {"--ours", "--theirs"}.isdisjoint(each.argv) for each in analysis.calls)
    for hazard in hazards(analysis):
        folder = place(hazard.cwd or ".", cwd)
        paths = [place(path, folder) for path in hazard.paths]
        harmless = all(map(_is_temporary, paths)) if hazard.loses == "database" else all(path in own for path in paths)
        certain = hazard.loses in ("certain", "database")
        # Only the disk could tell `git checkout NAME` from a change of branch, unless the name has a file's ending.
        branch = hazard.unless_branch and not re.search(r"^\.$|(?<!\d)\.[a-z]{1,4}$", hazard.unless_branch)
        scratch = not certain and _is_temporary(folder) and not is_within(folder, root)
        if not (branch or scratch or (paths and harmless) or (resolving and hazard.what == "`git checkout`")):
            yield Loss(hazard.what, certain)
    for write in folder_removals(analysis):
        if write.path and write.cwd is not None:
            path = place(write.path, place(write.cwd, cwd))
            path = posixpath.dirname(path) if write.glob and posixpath.basename(path) in ("*", ".*") else path
            if is_within(root, path) or path == f"{root}/.git" or re.fullmatch(_HOME, path):
                yield Loss("`rm -r` of the project or the home folder")
            elif not is_within(path, root) and not _is_temporary(path):
                yield Loss("`rm -r` outside the project")


def _is_temporary(path: str) -> bool:
    return bool(re.match(_TEMPORARY, path))
