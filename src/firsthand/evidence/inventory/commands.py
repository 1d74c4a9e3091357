"""The test runs in a command line, and what each of them selects."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from firsthand.evidence.inventory.selection import holds_no_tests, tidy
from firsthand.shell import explain, test_run


class Run(NamedTuple):
    family: str
    filters: frozenset[str]
    targets: frozenset[str]
    hidden_by: str = ""


class Script(NamedTuple):
    runs: list[Run]
    others: set[tuple[str, ...]]  # calls that are not known to run tests, but might
    inert: bool  # it is understood, and can only print


class _Options(NamedTuple):
    filters: str  # `=` marks one that takes a value
    targets: str = ""
    valued: str = ""  # others whose value may be the next word, and could be taken for a test's name


_SCRIPT_FILTERS = (
    "-t= --testNamePattern= --test-name-pattern= --test-skip-pattern= --testPathIgnorePatterns= --testPathPattern= "
    "--testPathPatterns= --exclude= --grep= -g= --shard= --test-shard= --onlyChanged --changed --onlyFailures "
    "--findRelatedTests --test-only --only --selectProjects= --ignore="
)
_OPTIONS = {
    "pytest": _Options(
        "-k= -m= --deselect= --ignore= --ignore-glob= --lf --last-failed",
        valued="-c -p -o -W -n -r --cov --cov-report --cov-config --rootdir --junitxml --junit-xml --basetemp --tb",
    ),
    "unittest": _Options("-k=", "-s --start-directory -p --pattern", "-t"),
    "go test": _Options("-run= -skip= -short", valued="-coverprofile -coverpkg -o -tags -timeout -count -p -parallel"),
    "cargo test": _Options(
        "--skip= --exclude= --lib --bins --doc --ignored --test= --bin=",
        "-p --package",
        "--features -F --target --manifest-path --profile -j --jobs --test-threads --color --target-dir --format -Z",
    ),
}
_ANY = _Options(
    _SCRIPT_FILTERS + " -k= --deselect=",
    valued="-c --config -r --require --import --loader --preload --reporter --test-reporter --env-file -C -f "
    "--test-reporter-destination --outputFile --setupFiles",
)


def selects(family: str, args: Sequence[str]) -> Run:
    options = _OPTIONS.get(family, _ANY)
    known = {option.rstrip("="): option.endswith("=") for option in options.filters.split()}
    filters, targets = set(), set()
    words = iter(args)
    for word in words:
        name, sign, value = word.partition("=")
        if family in ("pytest", "unittest") and (joined := re.fullmatch(r"-[qvxs]*([km])(.*)", word, re.DOTALL)):
            name, sign, value = f"-{joined[1]}", joined[2], joined[2]
        if not word.startswith("-"):
            if "$" not in word and _names_tests(family, word):
                if family == "cargo test":
                    filters.add(word)
                else:
                    targets.add(tidy(word))
        elif name in known:
            value = value if sign or not known[name] else next(words, "")
            if not known[name] or (value not in ("", ".", ".*") and value[0] != "$" and not holds_no_tests(value)):
                filters.add(f"{name} {value}".strip())
        elif name in options.targets.split():
            targets.add(tidy(value if sign else next(words, "")))
        elif name in options.valued.split() and not sign:
            next(words, "")
    if family == "go test" and not any(word.endswith("...") for word in args):
        filters.add("single packages")
    return Run(family, frozenset(filters), frozenset(targets))


def _names_tests(family: str, word: str) -> bool:
    if family == "cargo test":
        return not word.startswith("+")
    return bool(re.search(r"test|spec|/|^src$|^\.$", word))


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
            preset = [word for name, value in call.env if name in PRESETS for word in split(value)]
            found = selects(run.family, [*run.args, *preset])
            if not run.runs_tests:
                found = found._replace(filters=found.filters | {"an option with which no test runs"})
            # A status that is saved may be handed on later.
            runs.append(found._replace(hidden_by="" if re.search(r"\$\?|PIPESTATUS", command) else call.hidden_by))
    return Script(runs, others, inert)


PRESETS = {"PYTEST_ADDOPTS": "pytest", "GOFLAGS": "go test"}


def split(text: str) -> list[str]:
    """Words, with the quotes that group them removed."""
    return [re.sub("[\"']", "", word) for word in re.findall(r"""(?:"[^"]*"?|'[^']*'?|[^\s"']+)+""", text)]
