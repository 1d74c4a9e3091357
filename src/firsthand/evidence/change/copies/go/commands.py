"""The words of `go test`, taken apart and put together again."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from firsthand.evidence.resolving import Step
from firsthand.files import is_within, relative
from firsthand.runners import options
from firsthand.runners.known.go import TEST, one_dash

_BUILD_FLAGS = ("-tags", "-mod", "-modfile", "-overlay", "-race", "-msan", "-asan", "-trimpath", "-gcflags")
# These write files, cost time or hide failures, and say nothing about whether a test passes.
_NOT_IN_A_COPY = re.compile(r"-(?:cover\w*|\w+profile|trace|o|outputdir|failfast|bench\w*|fuzz\w*|vet|C)")
_TEST = re.compile(r"(?m)^func\s+(\([^)]*\)\s*)?((?:Test|Example|Fuzz)\w*)\s*\(")


class Command(NamedTuple):
    flags: list[tuple[str, str]]  # each name, with its value if it has one
    packages: list[str]
    for_the_binary: list[str]  # from the first flag that go does not know

    @classmethod
    def read(cls, words: Sequence[str]) -> "Command":
        """Of `go test`, or of what gotestsum passes to it."""
        start = next((index + 1 for index, word in enumerate(words) if word in ("test", "--")), len(words))
        args = list(words[start:])
        end = next((index for index, word in enumerate(args) if one_dash(word) in ("-args", "-")), len(args))
        command = cls([], [], args[end:])
        if "-C" in words[:start]:
            command.flags.append(("-C", words[words.index("-C") + 1]))
        for each in options.arguments(TEST, args[:end]):
            if each.role != "operand":
                command.flags.append((each.name, each.value))
            elif command.packages and command.flags and _follows_a_flag(args, each.position):
                command.flags[-1] = (command.flags[-1][0], each.value)  # of a flag that the tests define
            else:
                command.packages.append(each.value)
        if not command.packages and "gotestsum" in words[0]:
            command.packages.append("./...")
        return command

    def has(self, name: str) -> bool:
        return any(flag == name for flag, _ in self.flags)

    def folder(self, start: str) -> str:
        return os.path.normpath(os.path.join(start, dict(self.flags).get("-C", "")))

    def for_listing(self) -> list[str]:
        """What makes `go list` see the same packages and files."""
        patterns = ["./..." if "$" in each or "`" in each else each for each in self.packages]
        return [*_written([flag for flag in self.flags if flag[0] in _BUILD_FLAGS]), *patterns]

    def words(self, program: str) -> list[str]:
        """Packages come first, as go takes none after a flag that it does not know."""
        folder = [flag for flag in self.flags if flag[0] == "-C"]
        others = [flag for flag in self.flags if flag[0] != "-C"]
        return [program, "test", *_written(folder), *self.packages, *_written(others), *self.for_the_binary]

    def for_a_copy(self) -> "Command":
        """A result from the test cache would leave no marks."""
        flags = [flag for flag in self.flags if flag[0] == "-C" or not _NOT_IN_A_COPY.fullmatch(flag[0])]
        return self._replace(flags=[*flags, ("-count", "1"), ("-vet", "off")])


def program_of(step: Step) -> str:
    if "gotestsum" in step.call.argv[0]:
        return "go"
    return step.call.argv[0]


def narrowed(step: Step, test_files: Sequence[str]) -> Sequence[str]:
    command = Command.read(step.call.argv)
    start = step.folder or "."
    folder = command.folder(start)
    files = [os.path.normpath(os.path.join(start, file)) for file in test_files if file.endswith("_test.go")]
    if all(re.match(r"\.|.*[$`]", pattern) for pattern in command.packages):
        files = [file for file in files if _is_tested(os.path.dirname(file), folder, command.packages)]
        folders = {relative(os.path.dirname(file), folder) for file in files}
        command = command._replace(packages=sorted(f"./{each}" for each in folders) or command.packages)
    names = [_tests_in(file) for file in files]
    if names and all(names) and not command.has("-run"):
        command.flags.append(("-run", f"^({'|'.join(sorted(set().union(*names)))})$"))
    return command.words(program_of(step))


def _written(flags: Sequence[tuple[str, str]]) -> list[str]:
    valued = {flag.name for flag in options.flags(TEST).values() if flag.takes}
    return [f"{name}={value}" if value or name in valued else name for name, value in flags]


def _follows_a_flag(args: Sequence[str], position: int) -> bool:
    return args[position - 1].startswith("-") and "=" not in args[position - 1]


def _is_tested(package: str, folder: str, patterns: Sequence[str]) -> bool:
    """`...` stops at another module, at `testdata`, and at folders that begin with `_` or a dot."""
    for pattern in patterns or ["."]:
        if not pattern.startswith("."):
            pattern = "./..."  # as in `$(go list ./...)`
        top = os.path.normpath(os.path.join(folder, pattern.removesuffix("...")))
        if package == top:
            return True
        if pattern.endswith("...") and is_within(package, top):
            between = [each for each in (Path(package), *Path(package).parents) if Path(top) in each.parents]
            if not any(re.match(r"[._]|testdata$", each.name) or (each / "go.mod").exists() for each in between):
                return True
    return False


def _tests_in(file: str) -> set[str]:
    """Empty if tests of other files may be what runs it: it has none, or TestMain, or the methods of a suite."""
    found = _TEST.findall(Path(file).read_text(encoding="utf-8", errors="replace"))
    if any(receiver or name == "TestMain" for receiver, name in found):
        return set()
    return {name for _, name in found}
