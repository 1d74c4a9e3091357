"""The description of a test runner, and a call of one in plain terms.

Flags are listed by role, each once, with their other names after a bar: `-t|--testNamePattern=`.

    --flag      takes no value          --flag?   may take the next word, unless that is an option
    --flag=     takes a value           --flag#   may take the next word, if that is a number
    --flag=0    only with this value    --flag*   takes every word up to the next option
    word        as the first operand: a subcommand

A flag that is not listed takes no value and has the role `other`.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from firsthand.runners.project import Project


class Runner(NamedTuple):
    name: str  # `{}` stands for the verb
    example: str
    verb: str = ""  # a pattern for the argument that asks for tests, if the program does other things too
    among_goals: bool = False  # its operands are goals, in any order: `mvn clean test`
    launcher: bool = False  # it starts a script of the project, which may hold any runner

    filters: str = ""  # flags that leave tests out
    paths: str = ""  # flags whose value says where the tests are
    idle: str = ""  # flags with which no test runs, or no failure counts
    neutral: str = ""  # flags that change how tests are reported or scheduled, never which must pass
    other: str = ""  # the remaining flags that take a value or have two names
    narrowing: str = ""  # the first names of filters without which it runs all that it runs with them
    overriding: str = ""  # a pattern for flags, with their values, that replace the settings which say what a test is
    fail_fast: str = ""  # the flag that stops it at the first failure, if that may follow any arguments
    operands: Literal["paths", "patterns", "filters"] = "paths"  # a pattern is a path or a part of one
    subfolders: str = ""  # what a path must end with to take in the folders below it

    bundles: bool = True  # `-qk x` is `-q -k x`
    abbreviates: bool = False  # `--verb` is `--verbose`
    passes_on: bool = False  # what follows `--` may still be options
    normalise: Callable[[str], str] = str  # maps the spellings of a flag's name to one

    preset: str = ""  # a variable that holds more arguments
    steering: str = ""  # a pattern for other variables that change what it runs

    readers: str = ""  # its output's readers, as `module:Class` in `reports/`
    summary: str = ""  # if it prints one summary: a pattern for what a cut output must hold to have all of it
    report_files: tuple[str, ...] = ()  # globs, from the run's folder, for the JUnit files that it writes unasked
    unreadable: bool = False  # a launcher whose scripts usually start a runner that has no reader

    markers: tuple[tuple[str, str], ...] = ()  # a pattern for a file in a project's root, and the command it implies
    detect: Callable[["Project"], str | None] | None = None  # for a command that takes more looking

    @property
    def may_be_read(self) -> bool:
        """Whether a run is expected to print results that a reader knows."""
        return bool(self.readers) or (self.launcher and not self.unreadable)


class TestRun(NamedTuple):
    runner: Runner
    family: str  # the same for every spelling of one runner
    args: tuple[str, ...]  # as written, without the program and its verb
    runs_tests: bool  # False for `--version`, `--collect-only` and the like
    # These include what variables preset. A flag has its first listed name, as in `-k zero`.
    paths: tuple[str, ...]
    filters: tuple[str, ...]
    others: tuple[str, ...]
    neutral: tuple[str, ...] = ()


TestRun.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it wherever it is imported


def any_case(name: str) -> str:
    """For runners to which `--testNamePattern` and `--test-name-pattern` are one flag."""
    if not name.startswith("--"):
        return name
    return "--" + name.replace("-", "").replace("_", "").lower()
