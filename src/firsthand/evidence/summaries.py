"""When a runner's passing summary may stand in for the exit status that a pipe hid."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from firsthand.argv.values import base_name
from firsthand.config import Check
from firsthand.evidence.matching import Match, match
from firsthand.evidence.resolving.files import Files
from firsthand.evidence.resolving.flags import settings_text
from firsthand.evidence.resolving.model import Step
from firsthand.evidence.resolving.steps import UNREADABLE, Resolver
from firsthand.evidence.verdicts import imitates_results
from firsthand.runners import test_run
from firsthand.runners.reports.lines import lines
from firsthand.shell import Call, explain
from firsthand.shell.summary import interpret

PIPEFAIL = "set -o pipefail\n"
# A host may trim the blank lines at both ends of what `head` or `tail` kept.
TRIMMED_LINES = 4

# The arguments with which each program hands on its input as it is, or the `lines` at one end of it.
_LINES = r"(?:(?:-n ?|--lines[= ]|-)(?P<lines>[1-9]\d*))?"
_PASSERS = {"head": _LINES, "tail": _LINES, "cat": "-?", "tee": ".*"}
# These stop at the first step that fails, so the last one's summary speaks for those before it.
_IN_ORDER = ("npm", "pnpm", "yarn", "bun", "run-s", "make", "just", "pdm", "hatch")
_NOT_IN_ORDER = r"-[a-z]*[jki]\d*|--(?:jobs|keep-going|ignore-errors|parallel|no-bail)\b.*"
_LAUNCHER_FAILED = (
    r"(?m)^\W*(?:npm (?:error|ERR!) |ELIFECYCLE|ERR_PNPM|g?make(?:\[\d+\])?: \*\*\* |Failed(?:: | tasks)"
    r"|error(?:\[\w+\])?: |error Command failed|ERROR:? |nox > .* failed)|: Failed$|[Ee]xited with code [1-9]"
)
_CRASHED = r"(?m)Traceback \(most recent call last\)|^Node\.js v\d|^Fatal Python error|Segmentation fault"
# These may also stand before the summary, as Python flushes a piped stdout last.
_RUNNER_FAILED = r"(?m), in _?console_main$|Cannot log after tests are done"
# Not in the name of a Go or Rust test.
_CUT_BY_HOST = r"(?im)^(?!\s*(?:=== |--- PASS|test .* \.\.\. )).*\b(?:truncated|omitted)\b"
_BUILD_PASSED = r"(?m)^(?:\[INFO\] BUILD SUCCESS|BUILD SUCCESSFUL in )"
_FLOOR = r"(?i)fail.under|threshold"
_MEASURING = r"--cov\b|collectCoverage\W+true|\benabled\W+true|\bcoverage *= *true"
_FLOOR_FLAGS = r"\b(?:nyc|c8) |--cover\b|--test-coverage-(?:lines|branches|functions)|--max-warnings"
_MORE_SETTINGS = ("bunfig.toml", ".simplecov", "spec/spec_helper.rb", "spec/rails_helper.rb", "test/test_helper.rb")


class Pipe(NamedTuple):
    source: Sequence[Call]  # the runner, with what wraps it
    passers: Sequence[Call]
    others: Sequence[Call]  # the rest of the line


def objection(check: Check, command: str, cwd: str, root: str, output: str) -> str:
    """Why the passing summary in this output does not show that the check passed. Empty if it does."""
    output = "\n".join(lines([output]))  # without its colours
    pipe = _only_pipe(command)
    strict = PIPEFAIL + command
    if pipe is None or match(check, strict, explain(strict), cwd, root) != Match():
        return "more than `head`, `tail`, `tee` or `cat` came after the tests"
    resolver = Resolver(root)
    steps = resolver.steps(pipe.source, cwd)
    if _prints_other_results(command, pipe) or imitates_results([step.call for step in steps]):
        return "the summary may not be the runner's"
    steps = tuple(step for step in steps if step.call.argv[0] not in ("cd", "echo"))
    if not steps or any(step.unresolved for step in steps) or not steps[-1].run:
        return "the check may fail after its summary"
    tests = [step for step in steps if step.run]
    if steps[-1].run.runner.report_files and len(tests) == 1:
        return "" if re.search(_BUILD_PASSED, output) else "the end of the build was not shown"
    if any(_has_floor(step, pipe, Files(root)) for step in tests):
        return "a coverage floor may fail the check after its summary"
    last = steps[-1].run.runner
    summaries = list(re.finditer(last.summary, output)) if last.summary else []
    alike = [step for step in steps if step.run and step.run.runner.summary == last.summary]
    ending = output[summaries[-1].end() :] if summaries else ""
    # What the tests log comes before the summary, unless stderr went past the pipe.
    ends_with_errors = bool(summaries) and _in_order(steps) and bool(re.search(r"2>&1|\|&", command))
    crashed = re.search(_CRASHED, ending) or re.search(_RUNNER_FAILED, output)
    if crashed or re.search(_LAUNCHER_FAILED, ending if ends_with_errors else output):
        return "its output shows an error"
    cutters = _cutters(command, pipe, output)
    if len(tests) == 1 and _in_order(steps):
        # Mocha counts its failures after its passes.
        if summaries and (last.name != "mocha" or cutters <= {"tail"}):
            return ""
    elif _in_order(steps) and last.summary and len(summaries) < len(alike):
        return "the last suite's summary is missing"  # npm does not say that a script failed.
    elif any(word in ("-s", "--silent") for step in steps for each in step.via for word in each.call.argv):
        return "a silent launcher does not say that a step failed"
    return "its output may have been cut before a failure" if cutters else ""


def _only_pipe(command: str) -> Pipe | None:
    """The one pipe whose status `pipefail` would have shown, if only passers follow its source."""
    calls, strict = explain(command).calls, explain(PIPEFAIL + command).calls[1:]
    pairs = enumerate(zip(calls, strict, strict=False))
    hidden = [index for index, (call, same) in pairs if same.status_shown and not call.status_shown]
    if not hidden or hidden[-1] - hidden[0] >= len(hidden):
        return None
    start, end = hidden[0], hidden[-1] + 2  # The last stage shows its own status.
    split = end
    while split > start and _passing(calls[split - 1]):
        split -= 1
    source = calls[start:split]
    if split == end or any(call.effect != "unknown" and call.argv[0] != "cd" for call in source):
        return None
    return Pipe(source, calls[split:end], (*calls[:start], *calls[end:]))


def _passing(call: Call) -> re.Match[str] | None:
    arguments = _PASSERS.get(base_name(call.argv[0]))
    return re.fullmatch(arguments, " ".join(call.argv[1:])) if arguments else None


def _prints_other_results(command: str, pipe: Pipe) -> bool:
    if any(test_run(call) or re.search(r"\d passed|Ran \d", " ".join(call.argv)) for call in pipe.others):
        return True
    for pipeline in interpret(command)[0].pipelines:
        first, *later = pipeline.stages
        if any(stage.input is not None for stage in later) or (later and first.output == "hidden"):
            return True
        shows_a_file = first.argv and base_name(first.argv[0]) in ("cat", "head", "tail", "grep")
        if shows_a_file and pipeline.stages[-1].output != "hidden":
            return True
    return False


def _cutters(command: str, pipe: Pipe, output: str) -> set[str]:
    """What may have dropped a part of the output."""
    shown = len(output.strip().splitlines()) + TRIMMED_LINES
    found = set()
    for call in pipe.passers:
        program, arguments = base_name(call.argv[0]), _passing(call)
        if arguments and program in ("head", "tail") and shown > int(arguments["lines"] or 10):
            found.add(program)
    if re.search(r"2>(?!&1)", command):
        found.add("a redirection")
    if re.search(_CUT_BY_HOST, output):
        found.add("the host")
    return found


def _in_order(steps: Sequence[Step]) -> bool:
    if len(steps) == 1:
        return True
    launchers = [each.call.argv for step in steps for each in step.via]
    return len({step.folder for step in steps}) == 1 and all(
        base_name(program) in _IN_ORDER and not any(re.fullmatch(_NOT_IN_ORDER, word) for word in args)
        for program, *args in launchers
    )


def _has_floor(step: Step, pipe: Pipe, files: Files) -> bool:
    """A floor counts only in a run that measures coverage."""
    calls = (*pipe.source, *(each.call for each in step.via), step.call)
    flags = " ".join(word for call in calls for word in (*call.argv, *dict(call.env).values()))
    folder = step.folder or files.root
    try:
        settings = "\n".join([settings_text(folder, files), *(files.text(folder, name) for name in _MORE_SETTINGS)])
    except UNREADABLE:
        return True
    if re.search(_FLOOR_FLAGS, flags) or "minimum_coverage" in settings:
        return True
    measures = re.search(r"(?i)--(?:cov|collect-?coverage)", flags) or re.search(_MEASURING, settings)
    return bool(measures and re.search(_FLOOR, f"{flags}\n{settings}"))
