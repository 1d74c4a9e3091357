"""What a past call did, as far as its text and its output show."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from firsthand.argv.options import Options
from firsthand.audit.code import is_cosmetic
from firsthand.audit.steps import Call, place
from firsthand.config import UNPINNED, Check
from firsthand.events import Patch, Replacement, Shell
from firsthand.evidence import matching
from firsthand.files import is_within
from firsthand.gates.commands import SYNC_VERBS, analyse, calls_of, is_git
from firsthand.gates.disk import Disk
from firsthand.gates.targets import file_writes
from firsthand.runners import test_run
from firsthand.shell import Analysis
from firsthand.shell import Call as Program
from firsthand.shell.rules.git import GLOBAL
from firsthand.shell.sed import line_edits

_NOT_SOURCE = r"/(?:\.git|\.firsthand|\.venv|node_modules|__pycache__|\.\w+_cache|\.DS_Store)(?:/|$)|\.(?:pyc|log)$"
_BUILT = ("/build", "/dist", "/target", "/coverage", "/htmlcov", "/.coverage", "/.next", ".egg-info")
# These bring back what is committed or put away, or make an empty folder.
_NO_NEW_WORK = {"mkdir", "rmdir", *(f"git {verb}" for verb in (*SYNC_VERBS, "stash", "restore", "clean", "clone"))}
_FORMATTERS = {
    "gofmt",
    "gofumpt",
    "goimports",
    "go fmt",
    "cargo fmt",
    "rustfmt",
    "prettier",
    "black",
    "isort",
    "clang-format",
}
_COMMITTED = r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,}\] "
_NO_COMMIT = r"(?m)^(?:nothing (?:added )?to commit|no changes added to commit)"

Effect = Literal["write", "test", "commit"]


class FileChange(NamedTuple):
    path: str
    how: Literal["edited", "written", "changed", "removed", "restored"]  # The first three: in part, whole, or either.
    cosmetic: bool = False
    replacements: tuple[Replacement, ...] = ()

    def undoes(self, other: "FileChange") -> bool:
        backwards = {(each.new, each.old) for each in other.replacements if each.new != each.old}
        return self.path == other.path and bool(backwards) and backwards == {each[:2] for each in self.replacements}


def is_work(path: str, root: str) -> bool:
    """A file of the project, or of another checkout: not git's, not scratch, not a host's plan or memory."""
    if is_within(path, root):
        return not re.search(_NOT_SOURCE, path[len(root.rstrip("/")) :])
    return not Disk().is_temporary(path) and "/." not in path and not re.search(_NOT_SOURCE, path)


def runs_tests(program: Program) -> bool:
    return bool((run := test_run(program)) and run.runs_tests)


def effects(call: Call, root: str) -> list[Effect]:
    """In the order that they have on the line."""
    calls = calls_of(call.action)
    tests = [index for index, each in enumerate(calls) if each.effect != "reads" and runs_tests(each)]
    later = calls[tests[-1] + 1 :] if tests else ()
    late = any(each.effect == "writes" and each.argv[0] not in ("git", "tee", "rm") for each in later)
    order: list[tuple[int, Effect]] = [(len(calls) if late else -1, "write")]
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
    if options.operands[:1] != ["commit"] or (Disk().is_temporary(folder) and not is_within(folder, root)):
        return False
    if re.search(_COMMITTED, call.output):
        return True
    return call.ended and not (call.exit_code and program.status_shown) and not re.search(_NO_COMMIT, call.output)


def changes(call: Call) -> Iterator[FileChange]:
    if call.ran and isinstance(call.action, Shell):
        yield from _shell_changes(analyse(call.action.command), call)
    elif call.ran and call.ended:  # With no result, it may never have been approved.
        for write in file_writes(call.action):
            if write.replacements:
                yield FileChange(place(write.path, call.cwd), "edited", is_cosmetic(write), write.replacements)
            else:
                yield FileChange(place(write.path, call.cwd), "changed" if write.content is None else "written")
        if isinstance(call.action, Patch):
            yield from (FileChange(place(path, call.cwd), "removed") for path in call.action.removed)


def _shell_changes(analysis: Analysis, call: Call) -> Iterator[FileChange]:
    """Where the line does not name the files, the path is the folder that it works in."""
    if not analysis.writes or _wrote_nothing(analysis, call):
        return
    edited = {place(file, place(each.cwd or ".", call.cwd)) for each in analysis.calls for file in line_edits(each)[0]}
    testing = any(map(runs_tests, analysis.calls))
    for write in analysis.writes:
        if write.kind not in ("file", "remove") or write.cwd is None:
            continue
        path = place(write.path or ".", place(write.cwd, call.cwd))
        if write.path and write.program in ("git checkout", "git restore"):
            yield FileChange(path, "restored")
        elif write.program in _NO_NEW_WORK or (testing and path.endswith((".txt", ".out"))):  # the run's own output
            continue
        elif write.kind == "remove":
            if not path.endswith(_BUILT):
                yield FileChange(path, "removed")
        elif write.program.partition(" ")[0] in _FORMATTERS or write.program in _FORMATTERS:
            yield FileChange(path, "changed", cosmetic=True)
        elif write.path is None or write.program == "mv":
            yield FileChange(path, "changed")
        else:
            yield FileChange(path, "edited" if path in edited and not write.into else "written")


def is_own_pass(verb: str, output: str) -> bool:
    """firsthand's own answer to `check`, or a tick that it observed."""
    said = {line.partition(": ")[2].partition(",")[0].split(" ")[0] for line in output.split("\n")}
    green = "green" in said and not said & {"red", "running", "error", "stale", "incomplete"}
    return (verb == "check" and green) or (verb == "task" and " ticked: `" in output)


def may_stage(call: Call, path: str) -> bool:
    """False if the line that commits adds files by name, and not this one."""
    named = []
    for program in calls_of(call.action):
        options = [word for word in program.argv if word.startswith("-")]
        if is_git(program, "commit") and any(re.fullmatch(r"--all|-[a-z]*a[a-z]*", word) for word in options):
            return True
        if is_git(program, "add"):
            words = [word for word in program.argv[program.argv.index("add") + 1 :] if word not in options]
            named += [place(word, place(program.cwd or ".", call.cwd)) for word in words]
    return not named or any(is_within(path, each) or fnmatchcase(path, each) for each in named)


def moves_files(call: Call) -> bool:
    """Whether git puts other contents in place, which is no new work."""
    if not isinstance(call.action, Shell):
        return False
    programs = {write.program for write in analyse(call.action.command).writes}
    return any(each.startswith("git ") for each in programs & _NO_NEW_WORK)


def is_whole(command: str, cwd: str, root: str, check: Check) -> bool:
    """Whether the live gates would take it for a run of this check, and not of some tests."""
    found = matching.match(check if check.name else UNPINNED, command, analyse(command), cwd, root, on_disk=False)
    return found is not None and found.flaw in ("", "hidden")
