"""The one option parser: it reads arguments as a runner's description says that the runner does."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from firsthand.runners.known.script import ANY_RUNNER, SCRIPT
from firsthand.runners.model import Runner

ROLES = ("other", "neutral", "idle", "paths", "filters")


class Flag(NamedTuple):
    name: str  # the first of its names
    role: str
    takes: str = ""  # one of the marks in `model.py`


class Argument(NamedTuple):
    position: int
    role: str  # one of ROLES, or "operand"
    name: str  # empty for an operand
    value: str


def arguments(runner: Runner, args: Sequence[str]) -> Iterator[Argument]:
    """Each flag with its value, and each operand, in order."""
    position = 0
    options_ended = False
    while position < len(args):
        start, word = position, args[position]
        position += 1
        if options_ended or word == "-" or not word.startswith("-"):
            yield Argument(start, "operand", "", word)
        elif word == "--" and runner.launcher:
            runner = SCRIPT
        elif word == "--":
            options_ended = not runner.passes_on
        else:
            for flag, attached in _flags_in(runner, word):
                values = [attached] if attached is not None else _values(flag, args, position)
                if attached is None:
                    position += len(values)
                for value in values or [""]:
                    yield _argument(runner, start, flag, value)


@cache
def flags(runner: Runner) -> dict[str, Flag]:
    """By each normalised name. A runner's own flags come before those of the script that it launches."""
    table = {}
    for source in (ANY_RUNNER, SCRIPT, runner) if runner.launcher else (ANY_RUNNER, runner):
        for role in ROLES:
            for entry in getattr(source, role).split():
                names = entry.rstrip("=?#*")
                flag = Flag(names.split("|")[0], role, entry[len(names) :])
                for spelling in names.split("|"):
                    name, equals, value = spelling.partition("=")
                    table[runner.normalise(name) + equals + value] = flag
    return table


def _flags_in(runner: Runner, word: str) -> Iterator[tuple[Flag, str | None]]:
    """The flags in one word, each with the value that is attached to it."""
    table = flags(runner)
    name, equals, value = word.partition("=")
    flag = table.get(runner.normalise(name))
    if flag is None and runner.abbreviates and name.startswith("--"):
        meant = {each for key, each in table.items() if key.startswith(name) and "=" not in key}
        if len(meant) == 1:
            flag = meant.pop()
    if flag or name.startswith("--") or not runner.bundles:
        yield flag or Flag(runner.normalise(name), "other"), value if equals else None
        return
    for index in range(1, len(word)):
        name, rest = "-" + word[index], word[index + 1 :]
        flag = table.get(name, Flag(name, "other"))
        if not rest:
            yield flag, None
        elif flag.takes or rest.startswith("="):
            yield flag, rest.removeprefix("=")
            return
        else:
            yield flag, ""


def _values(flag: Flag, args: Sequence[str], start: int) -> Sequence[str]:
    """The words from `start` on that belong to the flag."""
    if start == len(args):
        return ()
    word = args[start]
    if flag.takes == "*":
        end = start
        while end < len(args) and not args[end].startswith("-"):
            end += 1
        return args[start:end]
    is_value = {"=": True, "?": not word.startswith("-"), "#": word.isdigit(), "": word in ("true", "false")}
    return [word] if is_value[flag.takes] else ()


def _argument(runner: Runner, position: int, flag: Flag, value: str) -> Argument:
    table = flags(runner)
    # A property, as in `-D skipTests`, is listed by its attached form.
    key, _, setting = value.partition("=")
    if flag.name == "-D" and flag.name + key in table:
        flag, value = table[flag.name + key], setting
    role = table.get(f"{runner.normalise(flag.name)}={value}", flag).role
    if role == "filters" and flag.takes == "=" and not value:
        role = "other"  # `-k ""` leaves nothing out, though it undoes an earlier `-k`
    return Argument(position, role, flag.name, value)
