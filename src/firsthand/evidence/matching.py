"""Whether a command line is a run of a check, and whether its exit status will be the check's own."""

import os
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from firsthand.config import UNPINNED, Check
from firsthand.evidence.locating import locate
from firsthand.files import is_within
from firsthand.shell import Analysis, Call, explain, test_run
from firsthand.text import mask, one_line

# Flags that change how a run reports or schedules its tests, never which must pass: (alone, taking a value).
NEUTRAL_FLAGS = {
    "pytest": (
        r"-[qvxsl]*r[a-zA-Z]+|-[qvxsl]+|--(quiet|verbose|exitfirst|showlocals|no-header|disable-warnings|full-trace"
        r"|ff|failed-first|cov(=.*)?)|\./?|-n(\d+|auto)",
        r"--(tb|color|maxfail|durations|capture|junit-?xml|timeout|cov-report)|-n",
    ),
    "unittest": (r"-[qvfb]+|--(quiet|verbose|failfast|buffer|locals)|discover", r"--durations"),
    "go test": (r"-(v|race|cover|failfast|json|count[=]1)", r"-(timeout|p|parallel|coverprofile)"),
    "cargo test": (r"-[qv]+|--(quiet|verbose|no-fail-fast|nocapture|locked|offline)|--", r"--(color|test-threads)|-j"),
    "vitest": (r"run|--(run|silent|no-color|coverage)", r"--(reporter|bail)"),
    "": (
        r"-s|-j\d*|--(silent|verbose|quiet|no-color|bail|ci|runInBand|coverage)|--",
        r"--(color|reporter|test-reporter)",
    ),
}
# Variables through which a command line can hand a runner other arguments.
STEERING = r"PYTEST_(ADDOPTS|PLUGINS)|GOFLAGS|(GNU)?MAKEFLAGS|MAKEFILES|NODE_OPTIONS|(?i:npm_config_.*)|BASH_ENV"
# Arguments that pick tests: a filter, a test's id or one file.
SELECTS = (
    r"-(k|m|t|g|run|skip|short)(=|$)|-k.|--(deselect|ignore|lf|last-failed|sw|skip|filter|grep|only|changed|shard"
    r"|test-name-pattern|testNamePattern|testPathPattern|tests?(=|$)|exact)|[^-].*(::|\.(py|[cm]?[jt]sx?|rb|go|php|exs)$)"
    r"|[\w.]*[tT]est\w*(\.\w+)*$(?<!^tests)(?<!^test)"
)
FILTERS = {
    "PYTEST_ADDOPTS": r"-[km]|--(deselect|ignore|lf|last-failed|sw|stepwise)|\S+(::|\.py(\s|$))",
    "GOFLAGS": r"--?(run|skip|short)\b",
    "NODE_OPTIONS": r"--test-(only|name-pattern|skip-pattern|shard)",
}

Flaw = Literal["", "hidden", "partial", "elsewhere"]
_BEST_FIRST: tuple[Flaw, ...] = ("", "hidden", "partial", "elsewhere")


class Match(NamedTuple):
    """A run of the check, or, with a flaw, an attempt at one that will not count."""

    flaw: Flaw = ""
    why: str = ""


def match(check: Check, command: str, analysis: Analysis, cwd: str, root: str) -> Match | None:
    """None if the command line has nothing to do with the check."""
    if check == UNPINNED:
        return _best([_match_unpinned(call, cwd, root) for call in analysis.calls])
    home = os.path.realpath(os.path.join(root, check.cwd))
    forms = (check.run, *check.also)
    if command.strip() in map(str.strip, forms) and os.path.realpath(cwd) == home and not analysis.exit_hidden:
        return Match()
    return _best([_match_form(explain(form), home, analysis, cwd) for form in forms])


def is_spelling_of(check: Check, command: str, root: str) -> bool:
    return match(check, command, explain(command), os.path.join(root, check.cwd), root) == Match()


def inherited_filter(check: Check, env: Mapping[str, str]) -> str:
    """A variable that picks tests for the check without being part of it."""
    for name, flags in FILTERS.items():
        if name not in check.run and re.search(rf"(^|\s)({flags})", env.get(name, "")):
            return name
    return ""


def _best(matches: list[Match | None]) -> Match | None:
    return min(filter(None, matches), key=lambda found: _BEST_FIRST.index(found.flaw), default=None)


def _match_form(form: Analysis, home: str, analysis: Analysis, cwd: str) -> Match | None:
    """Each step of a runner such as `ruff check . && pytest` must be there."""
    steps = [call for call in form.calls if call.effect != "reads"] or list(form.calls)
    found = [_best([_match_step(step, home, call, cwd) for call in analysis.calls]) for step in steps]
    present = [each for each in found if each]
    if not present:
        return None
    if len(present) < len(steps):
        return Match("partial", "it left out a step of the runner")
    return max(present, key=lambda each: _BEST_FIRST.index(each.flaw))


def _match_step(step: Call, home: str, call: Call, cwd: str) -> Match | None:
    wanted, got = _spelling(step), _spelling(call)
    if wanted[0] != got[0]:
        return None
    if locate(call.cwd, cwd) != locate(step.cwd, home):
        return Match("elsewhere", "it ran in another folder")
    if wanted != got or (step.literal and not call.literal):
        return Match("partial", "its arguments differ from the runner's")
    if variable := _differing_variable(step, call):
        return Match("partial", f"it set {one_line(variable, 40)} differently from the runner")
    return _status(call)


def _match_unpinned(call: Call, cwd: str, root: str) -> Match | None:
    run = test_run(call)
    if run is None:
        return None
    folder = locate(call.cwd, cwd)
    if folder is None or not is_within(folder, root):
        return Match("elsewhere", "it ran outside the project")
    if not run.runs_tests or _differing_variable(Call(()), call):
        return Match("partial", "it may have run no test")
    if any(re.match(SELECTS, word) for word in _spelling(call)[1].split()):
        return Match("partial", "it ran only some of the tests")
    return _status(call)


def _status(call: Call) -> Match:
    if call.status_shown:
        return Match()
    return Match("hidden", f"its exit status was hidden by {one_line(call.hidden_by, 60) or 'the rest of the line'}")


def _spelling(call: Call) -> tuple[tuple[str, ...], str]:
    """What runs, and with which arguments, the same for every way to write it."""
    run = test_run(call)
    if run is None:
        program = [os.path.normpath(word) for word in call.argv[:1]]
        return (*program, *call.argv[1:2]), mask(" ".join(call.argv[2:]))
    alone, with_value = NEUTRAL_FLAGS.get(run.family, NEUTRAL_FLAGS[""])
    kept = []
    words = iter(run.args)
    for word in words:
        if re.fullmatch(with_value, word):
            next(words, None)
        elif not re.fullmatch(f"{alone}|({with_value})=.*", word):
            kept.append(word if word.startswith("-") or not word else os.path.normpath(word))
    return (run.family,), mask(" ".join(kept if run.runs_tests else run.args))


def _differing_variable(step: Call, call: Call) -> str | None:
    wanted, got = ({name: mask(f"{name}={value}") for name, value in each.env} for each in (step, call))
    watched = [*wanted, *(name for name in got if re.fullmatch(STEERING, name))]
    return next((name for name in watched if wanted.get(name) != got.get(name)), None)
