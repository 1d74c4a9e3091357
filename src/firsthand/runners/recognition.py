"""Which calls are test runs."""

import re
from typing import TYPE_CHECKING, Protocol

from firsthand.argv.values import base_name
from firsthand.runners.table import started_by

if TYPE_CHECKING:
    from firsthand.runners.model import TestRun


class Command(Protocol):
    @property
    def argv(self) -> tuple[str, ...]: ...
    @property
    def env(self) -> tuple[tuple[str, str], ...]: ...


def test_run(call: Command) -> "TestRun | None":
    """The test run that a call is, if it is one."""
    argv = program_of(call.argv)
    if not argv:
        return None
    for runner in started_by(base_name(argv[0])):
        from firsthand.runners.calls import parse, take_verb  # most commands start no runner

        if found := take_verb(runner, argv[1:]):
            verb, args = found
            return parse(runner, args, call.env, verb)
    return None


test_run.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it wherever it is imported


def program_of(argv: tuple[str, ...]) -> tuple[str, ...]:
    """The arguments from the module or script on, for a call of an interpreter."""
    if not argv:
        return ()
    name = base_name(argv[0])
    if name == "node":
        # `node --experimental-vm-modules node_modules/jest/bin/jest.js`
        for index, word in enumerate(argv[1:], 1):
            if found := re.search(r"node_modules/(?:.*/)?(jest|vitest|mocha)(?:\.[cm]?js)?$", word):
                return (found[1], *argv[index + 1 :])
            if not word.startswith(("--experimental-", "--no-warnings", "--max-old", "--expose-gc")):
                break
        return argv
    if name == "ruby":
        # `ruby -Itest test/sum_test.rb`
        for index, word in enumerate(argv[1:], 1):
            if re.fullmatch(r"\w+_test\.rb|test_\w+\.rb", base_name(word)):
                return ("minitest", *argv[index:])
            if not word.startswith(("-I", "-w", "-W")) and argv[index - 1] != "-I":
                break
        return argv
    if name == "php":
        return argv[1:]
    if not re.fullmatch(r"(?:python|pypy)[\d.]*t?|py", name):
        return argv
    for index, word in enumerate(argv[1:], 1):
        if found := re.fullmatch(r"-[BbdEIOPqsSuv]*m(.*)", word):
            return (found[1], *argv[index + 1 :]) if found[1] else argv[index + 1 :]
        if re.match(r"-[BbdEIOPqsSuv]*[chV]|--(?:help|version)", word):
            break
        if not word.startswith("-") and argv[index - 1] not in ("-W", "-X"):
            return argv[index:]
    return ()
