"""A runner's words for running only some test files."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch

from firsthand.evidence.resolving import Step
from firsthand.files import is_within
from firsthand.runners.options import arguments


def narrowed(step: Step, test_files: Sequence[str]) -> Sequence[str]:
    argv, run = step.call.argv, step.run
    files = [file for file in test_files if file.endswith(".py")]
    if run is None or not files:
        return argv
    program = argv[: len(argv) - len(run.args)]
    operands = {each.position: each.value for each in arguments(run.runner, run.args) if each.role == "operand"}
    if run.family == "pytest":
        return [*program, *_for_pytest(step.folder or "", run.args, operands, files)]
    if run.family == "unittest" and list(operands.values()) in ([], ["discover"]):
        return [*program, *_for_discovery(run.args, run.paths, files)]
    return argv


def _for_pytest(folder: str, args: Sequence[str], operands: dict[int, str], files: list[str]) -> Sequence[str]:
    """An operand that names no file is the value of a plugin's flag."""
    places = {
        position: os.path.normpath(os.path.join(folder, word))
        for position, word in operands.items()
        if os.path.exists(os.path.join(folder, word.partition("::")[0]))
    }
    if places:
        files = [file for file in files if any(is_within(os.path.join(folder, file), each) for each in places.values())]
    if not files or "--pyargs" in args or any("::" in place for place in places.values()):
        return args
    kept = [word for position, word in enumerate(args) if position not in places]
    # First, where no flag with an optional value takes one. One file that cannot be imported must not stop the rest.
    return [
        *(os.path.join(".", file) if file.startswith("-") else file for file in files),
        "--continue-on-collection-errors",
        *kept,
    ]


def _for_discovery(args: Sequence[str], paths: Sequence[str], files: list[str]) -> Sequence[str]:
    """Unlike a list of files, a pattern keeps the tests' names and the search path as they are in the whole run."""
    names = [os.path.basename(file) for file in files]
    usual = next((path.removeprefix("-p ") for path in paths if path.startswith("-p ")), "test*.py")
    if not all(fnmatch(name, usual) for name in names):
        return args
    pattern = names[0] if len(set(names)) == 1 else os.path.commonprefix(names) + "*.py"  # noqa: RUF071
    if not fnmatch(pattern.replace("*", ""), usual):
        return args
    return ["discover", *(word for word in args if word != "discover"), "-p", pattern]
