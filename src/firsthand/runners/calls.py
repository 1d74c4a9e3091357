"""From a runner's arguments and variables to what it was asked to run."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from firsthand.runners.known.script import SCRIPT
from firsthand.runners.model import Runner, TestRun
from firsthand.runners.options import ROLES, Argument, arguments, flags
from firsthand.runners.table import all_runners

_RUN_VERBS = ("run", "run-script", "r", "task")
_BUILD_FLAGS = r"\w*(?:C|CXX|CPP|LD|RUST|GO)FLAGS"


def take_verb(runner: Runner, args: tuple[str, ...]) -> tuple[str, tuple[str, ...]] | None:
    """The verb that asks for tests and the remaining arguments, or None if the program is asked for something else."""
    if not runner.verb:
        return "", args
    taken: list[int] = []
    for argument in arguments(runner, args):
        word = argument.name or argument.value
        if re.fullmatch(runner.verb, word):
            taken.append(argument.position)
            if word in ("t", "tst"):
                word = "test"
            return word, tuple(each for position, each in enumerate(args) if position not in taken)
        if argument.name or runner.among_goals or word.startswith("+"):
            continue
        if taken or not runner.launcher or word not in _RUN_VERBS:
            break
        taken.append(argument.position)
    return None


def parse(runner: Runner, args: Sequence[str], env: Iterable[tuple[str, str]] = (), verb: str = "") -> TestRun:
    found = list(_sorted(runner, args))
    # `make test ARGS="-k zero"`
    assigned = [word.partition("=")[::2] for word in args if runner.among_goals and re.match(r"\w+=", word)]
    for variable, value in assigned:
        if not re.fullmatch(_BUILD_FLAGS, variable):
            found += _sorted(SCRIPT, split(value))
    for variable, value in (*env, *assigned):
        found += _preset(runner, variable, value)
    by_role: dict[str, list[str]] = {role: [] for role in ROLES}
    for argument in found:
        if argument.role == "paths":
            by_role["paths"].append(argument.value)
        else:
            by_role[argument.role].append(f"{argument.name} {argument.value}".strip())
    return TestRun(
        runner,
        family=runner.name.format(verb),
        args=tuple(args),
        runs_tests=not by_role["idle"],
        paths=tuple(by_role["paths"]),
        filters=tuple(by_role["filters"]),
        others=(*by_role["idle"], *by_role["other"]),
        neutral=tuple(by_role["neutral"]),
    )


def split(text: str) -> list[str]:
    """Words, with the quotes that group them removed."""
    return [re.sub("[\"']", "", word) for word in re.findall(r"""(?:"[^"]*"?|'[^']*'?|[^\s"']+)+""", text)]


def looks_like_path(word: str) -> bool:
    """As opposed to a part of a name, or the value of a plugin's flag."""
    return bool(re.search(r"test|spec|/|^src$|^\.$", word))


def _preset(runner: Runner, variable: str, value: str) -> Iterator[Argument]:
    """The arguments in a variable. A launcher hands it to whichever runner it starts."""
    for reader in all_runners() if runner.launcher else (runner,):
        if variable == reader.preset:
            yield from _sorted(reader, split(value))


def _sorted(runner: Runner, args: Sequence[str]) -> Iterator[Argument]:
    """The arguments, with a role for each operand too."""
    first = True
    for argument in arguments(runner, args):
        word = argument.value
        if argument.role != "operand":
            yield argument
            continue
        if first and word and (subcommand := flags(runner).get(posixpath.normpath(word))):
            yield argument._replace(role=subcommand.role)
        elif runner.among_goals or word.startswith("+"):
            yield argument._replace(role="other")
        elif runner.operands == "filters" or (runner.operands == "patterns" and not looks_like_path(word)):
            yield argument._replace(role="filters")
        else:
            yield argument._replace(role="paths")
        first = first and word.startswith("+")
