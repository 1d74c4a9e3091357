"""The test runs in a command line, and what each of them selects."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from firsthand.evidence.inventory.selection import holds_no_tests, tidy
from firsthand.runners import test_run
from firsthand.runners.calls import looks_like_path, parse
from firsthand.runners.model import Runner, TestRun
from firsthand.runners.table import started_by
from firsthand.shell import explain

SINGLE_PACKAGES = "single packages"


class Run(NamedTuple):
    runner: Runner
    family: str
    filters: frozenset[str]
    targets: frozenset[str]
    hidden_by: str = ""


class Script(NamedTuple):
    runs: list[Run]
    others: set[tuple[str, ...]]  # calls that are not known to run tests, but might
    inert: bool  # it is understood, and can only print


def selects(program: str, args: Sequence[str]) -> Run:
    """For arguments that a settings file gives to a runner."""
    return selected(parse(started_by(program)[0], args))


def selected(run: TestRun) -> Run:
    filters = set(filter(_leaves_tests_out, run.filters))
    if not run.runs_tests:
        filters.add("an option with which no test runs")
    subfolders = run.runner.subfolders
    if subfolders and not any(path.endswith(subfolders) for path in run.paths):
        filters.add(SINGLE_PACKAGES)
    paths = [path for path in run.paths if "$" not in path]
    if run.runner.operands == "paths":
        paths = list(filter(looks_like_path, paths))
    return Run(run.runner, run.family, frozenset(filters), frozenset(map(tidy, paths)))


def _leaves_tests_out(option: str) -> bool:
    """Not if it is left to a variable, matches everything, or names a folder such as `node_modules`."""
    if not option.startswith("-"):
        return "$" not in option
    value = option.partition(" ")[2]
    return value not in (".", ".*") and not value.startswith("$") and not holds_no_tests(value)


def read(commands: Sequence[str]) -> Script:
    others: set[tuple[str, ...]] = set()
    runs, inert = [], True
    for command in commands:
        analysis = explain(command)
        inert &= analysis.effect == "reads"
        if analysis.effect == "unknown" and not analysis.calls:
            others.add((command,))
        for call in analysis.calls:
            if (run := test_run(call)) is None:
                if call.effect == "unknown":
                    others.add(call.argv)
                continue
            found = selected(run)
            # A status that is saved may be handed on later.
            runs.append(found._replace(hidden_by="" if re.search(r"\$\?|PIPESTATUS", command) else call.hidden_by))
    return Script(runs, others, inert)
