"""Whether a command line is a run of a check, and whether its exit status will be the check's own.

Both are resolved to steps. Each step of the check must be covered by a step of the line: the same program on at least
the same tests, asking at least as much. Where a launcher cannot be opened, it is compared as it is spelled.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from firsthand.config import UNPINNED, Check
from firsthand.evidence.resolving.files import Files
from firsthand.evidence.resolving.linters import essential
from firsthand.evidence.resolving.model import Step
from firsthand.evidence.resolving.steps import UNREADABLE, Resolver
from firsthand.files import is_within
from firsthand.runners.recognition import program_of
from firsthand.runners.table import all_runners
from firsthand.shell import Analysis, Call, explain
from firsthand.store.records.calls import Flaw
from firsthand.text import mask, one_line, without_values

if TYPE_CHECKING:
    from firsthand.runners.model import TestRun

# A test's id, one file, or the dotted name of a module, class or method.
ONE_TEST = (
    r".*(::|\.(py|[cm]?[jt]sx?|rb|go|php|exs)(:\d+|\[[\d:,]+\])*$)|[\w.]*[tT]est\w*(\.\w+)*$(?<!^tests)(?<!^test)"
)

_BEST_FIRST: tuple[Flaw, ...] = ("", "hidden", "partial", "elsewhere")
# Each runs every test of those before it.
_EVER_WIDER = (
    ("mvn test", "mvn package", "mvn integration-test", "mvn verify", "mvn install"),
    ("gradle test", "gradle check", "gradle build"),
    ("go test", "gotestsum"),
    ("gotestsum", "go test"),
)
_WIDER = {pair for families in _EVER_WIDER for pair in combinations(families, 2)}
_ASSERTIONS = ("test", "[", "[[", "diff", "cmp", "grep", "git")  # they only read, but a script fails with them
_COSMETIC = ("FORCE_COLOR", "NO_COLOR", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "COVERAGE_FILE")
_HEAP_SIZE = r"--max[-_]old[-_]space[-_]size=\d+"
_MANIFESTS = ("pyproject.toml", "pytest.ini", "setup.py", "package.json", "go.mod", "Cargo.toml")
_DIFFER = "its arguments differ from the runner's"


class Match(NamedTuple):
    """A run of the check, or, with a flaw, an attempt at one that will not count."""

    flaw: Flaw = ""
    why: str = ""


def match(check: Check, command: str, analysis: Analysis, cwd: str, root: str, on_disk: bool = True) -> Match | None:
    """None if the command line has nothing to do with the check. Without `on_disk`, no file or link is read."""
    resolver = Resolver(root, on_disk)
    if check == UNPINNED:
        return _best(_match_unpinned(step, root, resolver.files) for step in resolver.steps(analysis.calls, cwd))
    home = resolver.locate(".", os.path.join(root, check.cwd)) or root
    forms = (check.run, *check.also)
    if command.strip() in map(str.strip, forms) and resolver.locate(".", cwd) == home and not analysis.exit_hidden:
        return Match()
    steps = resolver.steps(analysis.calls, cwd)
    opening = any(_may_be_scripted(step, check) for step in steps)
    wanted = [_required(resolver.steps(explain(form).calls, home, opening)) for form in forms]
    found = _best(_match_form(form, steps, resolver.files) for form in wanted)
    if found is None and check.kind == "test" and on_disk:
        return _unrecognised(wanted[0], steps, home)
    return found


def is_spelling_of(check: Check, command: str, root: str) -> bool:
    """Whether it is the check, whatever the project's files hold."""
    return match(check, command, explain(command), os.path.join(root, check.cwd), root, on_disk=False) == Match()


def inherited_filter(check: Check, env: Mapping[str, str]) -> str:
    """A variable that picks tests for the check without being part of it."""
    from firsthand.evidence.resolving.flags import replaced_settings
    from firsthand.runners.calls import parse, split

    for runner in all_runners():
        if runner.launcher or runner.preset not in env or runner.preset in check.run:
            continue
        run = parse(runner, split(env[runner.preset]))
        if run.filters or _names_one_test(run) or any(flag[:2] != "-p" for flag in replaced_settings(run)):
            return runner.preset
    return ""


def _best(matches: Iterable[Match | None]) -> Match | None:
    return min(filter(None, matches), key=lambda found: _BEST_FIRST.index(found.flaw), default=None)


def _may_be_scripted(step: Step, check: Check) -> bool:
    """Whether the check's scripts are worth reading for this step. For most commands they are not."""
    if step.call.effect != "unknown":
        return False
    if check.kind != "test" or step.run or step.via or step.unresolved:
        return True
    return bool(re.search("test|spec", " ".join(step.call.argv[:3])))


def _required(steps: Sequence[Step]) -> list[Step]:
    def decides(step: Step) -> bool:
        is_assertion = bool(step.via) and step.call.status_shown and step.call.argv[0] in _ASSERTIONS
        return step.call.effect != "reads" or is_assertion

    return list(filter(decides, steps)) or list(steps)


def _match_form(form: list[Step], steps: Sequence[Step], files: Files | None) -> Match | None:
    """Each step of a runner such as `ruff check . && pytest` must be there."""
    found = [_best(_match_step(wanted, got, form, files) for got in steps) for wanted in form]
    present = [(wanted, each) for wanted, each in zip(form, found, strict=True) if each]
    if not present:
        return None
    # A build or a lint that the test script also makes is no attempt at the tests.
    if any(step.run for step in form) and all(step.via and not step.run for step, _ in present):
        return None
    if all(each.flaw == "elsewhere" for _, each in present):
        return present[0][1]
    for wanted, each in zip(form, found, strict=True):
        if each is None or each.flaw == "elsewhere":
            return Match("partial", f"it left out a step of the runner, {_quoted(wanted)}{_place(wanted, form, files)}")
    return max((each for _, each in present), key=lambda each: _BEST_FIRST.index(each.flaw))


def _match_step(wanted: Step, got: Step, form: list[Step], files: Files | None) -> Match | None:
    pairs = [(wanted, got)]
    if got.unresolved:
        pairs += [(launcher, got) for launcher in wanted.via]
    if wanted.unresolved:
        pairs += [(wanted, launcher) for launcher in got.via]
    found = _best(_compare(one, other, files) for one, other in pairs if _is_same_program(one, other))
    if found is None or found.flaw not in ("", "hidden"):
        return found
    if wanted.environment not in ("", got.environment) and not got.unresolved and _needs_environment(wanted, form):
        return Match("partial", f"it did not run in {one_line(wanted.environment, 40)}")
    if found.flaw == "hidden" and not wanted.call.status_shown and _shares_launcher(wanted, got):
        return Match()  # The check's own script treats the status so.
    return found


def _needs_environment(wanted: Step, form: list[Step]) -> bool:
    """If it names a version, or is one of several in which the check runs the same thing."""
    same = {step.environment for step in form if step.call.argv == wanted.call.argv}
    return len(same) > 1 or bool(re.search(r"\d", wanted.environment))


def _shares_launcher(wanted: Step, got: Step) -> bool:
    shown = [launcher for launcher in got.via if launcher.call.status_shown]
    return any(one.folder == other.folder and _is_same_program(one, other) for one in wanted.via for other in shown)


def _is_same_program(wanted: Step, got: Step) -> bool:
    if wanted.run and got.run:
        return wanted.run.family == got.run.family or (wanted.run.family, got.run.family) in _WIDER
    return not wanted.run and not got.run and _words(wanted.call)[:2] == _words(got.call)[:2]


def _words(call: Call) -> list[str]:
    """The same for `ruff check .`, `python -m ruff check .` and `.venv/bin/ruff check ./`."""
    program, *args = program_of(call.argv) or call.argv
    program = re.sub(r".*(?:venv/bin|node_modules/\.bin)/", "", program)
    if program in ("npm", "pnpm", "yarn") and args[:1] == ["run"]:
        args = args[1:]
    return essential([mask(os.path.normpath(word)) if word else word for word in (program, *args)])


def _compare(wanted: Step, got: Step, files: Files | None) -> Match:
    moved = got.folder != wanted.folder
    if moved and not _may_reach(wanted, got, files):
        return Match("elsewhere", "it ran in another folder")
    if variable := _differing_variable(wanted.call, got.call):
        return Match("partial", f"it set {one_line(variable, 40)} differently from the runner")
    if flag := _interpreter_difference(wanted.call, got.call):
        return Match("partial", f"it differs from the runner in Python's `{one_line(mask(flag), 40)}`")
    # A filter may name a path, which means another file in another folder.
    if (wanted.call.literal and not got.call.literal) or (moved and got.run and got.run.filters):
        return Match("partial", _DIFFER)
    if not (wanted.run and got.run):
        if mask(" ".join(_words(wanted.call))) != mask(" ".join(_words(got.call))):
            return Match("partial", _DIFFER)
        return _status(got.call)
    if moved or _paths(wanted.run) != _paths(got.run):
        left_out = _left_out(wanted, got, files)
        if left_out is None:
            return Match("elsewhere", "it ran in another folder") if moved else Match("partial", _DIFFER)
        if left_out:
            lead = "it ran in another folder, and" if moved else "it"
            return Match("partial", f"{lead} left out {one_line(left_out, 80)}")
    if difference := _difference(wanted, got, files):
        return Match("partial", f"{_DIFFER}: {one_line(mask(without_values(difference)), 90)}")
    return _status(got.call)


def _interpreter_difference(wanted: Call, got: Call) -> str | None:
    """`python -W error -m pytest` asks more than `pytest`, and `-O` takes assertions out."""

    def flags(call: Call) -> set[str]:
        own = " ".join(call.argv[: -len(program_of(call.argv))])
        return {"".join(flag.split()) for flag in re.findall(r" (-W ?error\S*|-X ?dev|-bb|-O+)", own)}

    asked, given = flags(wanted), flags(got)
    added = {flag for flag in given - asked if flag.startswith("-O")}
    return min((asked - given) | added, default=None)


def _may_reach(wanted: Step, got: Step, files: Files | None) -> bool:
    """Whether a run in another folder of the project can be about the same code."""
    if not (files and wanted.run and wanted.folder and got.folder and is_within(got.folder, files.root)):
        return False
    if is_within(wanted.folder, got.folder):
        return True
    is_package = any(os.path.isfile(os.path.join(got.folder, name)) for name in _MANIFESTS)
    is_checkout = os.path.exists(os.path.join(got.folder, ".git"))
    return is_within(got.folder, wanted.folder) and is_package and not is_checkout


def _paths(run: "TestRun") -> list[str]:
    paths = sorted(mask(os.path.normpath(path)) for path in run.paths)
    if run.family.startswith("cargo") and "--workspace" in run.others:
        return [*paths, "--workspace"]
    return paths


def _left_out(wanted: Step, got: Step, files: Files | None) -> str | None:
    """A file of tests that `got` does not run. Empty if there is none, and None if that cannot be told."""
    if not (files and wanted.run and got.run and wanted.folder and got.folder):
        return None
    from firsthand.evidence.resolving.scopes import left_out

    try:
        return left_out(wanted.run, wanted.folder, got.run, got.folder, files)
    except UNREADABLE:
        return None


def _difference(wanted: Step, got: Step, files: Files | None) -> str:
    from firsthand.evidence.resolving.flags import difference

    assert wanted.run and got.run
    try:
        return difference(_masked(wanted.run), _masked(got.run), wanted.folder or "", files)
    except UNREADABLE:
        return "the settings could not be read"


def _masked(run: "TestRun") -> "TestRun":
    """A stored check has its secrets masked."""
    return run._replace(filters=tuple(map(mask, run.filters)), others=tuple(map(mask, run.others)))


def _unrecognised(form: list[Step], steps: Sequence[Step], home: str) -> Match | None:
    """For a line that may well have run the tests, where it or the check could not be opened."""
    here = [step for step in steps if step.folder == home]
    unknown = [step for step in here if step.unresolved and (step.run or "test" in " ".join(step.call.argv[:4]))]
    if not unknown and any(step.run for step in here) and not any(step.run and not step.unresolved for step in form):
        unknown = [step for step in form if step.unresolved]
    if not unknown:
        return None
    advice = "if this line runs the whole check, the user can list it under the check's `also`"
    return Match("partial", f"{_quoted(unknown[0])} was not recognised; {advice}")


def _quoted(step: Step) -> str:
    return f"`{one_line(mask(without_values(' '.join(step.call.argv))), 60)}`"


def _place(step: Step, form: list[Step], files: Files | None) -> str:
    if not files or not step.folder or all(other.folder == step.folder for other in form):
        return ""
    return f" in {one_line(os.path.relpath(step.folder, files.root), 60)}"


def _match_unpinned(step: Step, root: str, files: Files | None) -> Match | None:
    """With no check, a test script of the project is whole as it is written."""
    outermost = next((each for each in (*step.via, step) if each.run), None)
    if outermost is None or outermost.run is None:
        return None
    from firsthand.evidence.resolving.flags import replaced_settings

    run = outermost.run
    if outermost.folder is None or not is_within(outermost.folder, root):
        return Match("elsewhere", "it ran outside the project")
    if not run.runs_tests or _differing_variable(Call(()), outermost.call):
        return Match("partial", "it may have run no test")
    replaced = [flag for flag in replaced_settings(step.run or run) if _was_typed(flag, outermost)]
    if run.filters or replaced:
        return Match("partial", "it ran only some of the tests")
    left_out = _left_out_of_folder(step if run.paths else outermost, files)
    if run.paths and step.run and not step.run.paths:
        left_out = None  # the script may have done anything with them
    if left_out or (left_out is None and _names_one_test(run)):
        return Match("partial", "it ran only some of the tests")
    return _status(outermost.call)


def _left_out_of_folder(step: Step, files: Files | None) -> str | None:
    if step.run is None:
        return None
    subfolders = step.run.runner.subfolders
    everything = (f"./{subfolders}",) if subfolders else ()
    if step.run.paths == everything:
        return ""
    return _left_out(step._replace(run=step.run._replace(args=(), paths=everything)), step, files)


def _was_typed(flag: str, step: Step) -> bool:
    return flag.rpartition(" ")[2] in " ".join((*step.call.argv, *dict(step.call.env).values()))


def _names_one_test(run: "TestRun") -> bool:
    return any(re.match(ONE_TEST, path) for path in run.paths)


def _status(call: Call) -> Match:
    if call.status_shown:
        return Match()
    return Match("hidden", f"its exit status was hidden by {one_line(call.hidden_by, 60) or 'the rest of the line'}")


def _differing_variable(step: Call, call: Call) -> str | None:
    wanted, got = _variables(step), _variables(call)
    used = re.findall(r"\$\{?(\w+)", " ".join(step.argv))
    watched = [name for name in (*wanted, *used, *filter(_steers, got)) if name not in _COSMETIC]
    return next((name for name in watched if wanted.get(name) != got.get(name)), None)


def _variables(call: Call) -> dict[str, str]:
    return {name: mask(f"{name}={value}") for name, value in call.env if not re.fullmatch(_HEAP_SIZE, value)}


def _steers(variable: str) -> bool:
    """Whether it can change what a runner does. Any runner counts, since a script may start any."""
    if variable in ("BASH_ENV", "PYTHONOPTIMIZE"):
        return True
    return any(variable == runner.preset or re.fullmatch(runner.steering, variable) for runner in all_runners())
