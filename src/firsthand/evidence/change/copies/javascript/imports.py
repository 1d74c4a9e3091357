"""What a step's tests import, by reading them. It serves the runs that are not traced."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from firsthand.evidence.change.copies.javascript.commands import is_among
from firsthand.evidence.change.copies.javascript.packages import MODULES, SUFFIXES
from firsthand.evidence.inventory import role
from firsthand.evidence.resolving import Step
from firsthand.files import is_within, relative

MOST_FILES = 3000
_IMPORT = r"""(?m)^(?!\s*(?://|/?\*|(?:im|ex)port type\b))[^\n]{0,300}?\b(?:from|import|require)[\s(]*['"]([^'"\n]+)"""
_MOCK = r"""\bmock\(\s*['"]([^'"\n]+)['"]\s*,"""


def reached(root: str, step: Step) -> dict[Path, set[str]]:
    """The tests and the files that they import by path, each with the packages that it imports by name."""
    found: dict[Path, set[str]] = {}
    pending = _tests(root, step)
    while pending and len(found) < MOST_FILES:
        file = pending.pop()
        if file in found:
            continue
        found[file], source = set(), text_of(file)
        for target in set(re.findall(_IMPORT, source)) - set(re.findall(_MOCK, source)):
            if not target.startswith("."):
                found[file].add("/".join(target.split("/")[: 2 if target.startswith("@") else 1]))
            elif (module := _module_at(os.path.normpath(file.parent / target))) and is_within(module, root):
                pending.append(Path(module))
    return found


def files_under(top: str) -> Iterator[Path]:
    for folder, inside, names in os.walk(top):
        inside[:] = [name for name in inside if name != MODULES and not name.startswith(".")]
        yield from (Path(folder, name) for name in names)


def text_of(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(encoding="utf-8", errors="replace")
    return ""


def _tests(root: str, step: Step) -> list[Path]:
    if step.run is None or step.folder is None or not is_within(step.folder, root):
        return []
    tests = []
    for file in files_under(step.folder):
        path = relative(str(file), root)
        if not path.endswith(SUFFIXES) or role(path) != "test" or re.search(r"fixtures_*/", path):
            continue
        if is_among(relative(str(file), step.folder), step.run.paths, step.run.runner.operands == "patterns"):
            tests.append(file)
    return tests


def _module_at(path: str) -> str:
    stem = re.sub(r"\.[cm]?jsx?$", "", path)  # TypeScript is imported by the name of its output
    candidates = [path, *(f"{start}{suffix}" for start in (stem, f"{path}/index") for suffix in SUFFIXES)]
    return next((each for each in candidates if each.endswith(SUFFIXES) and os.path.isfile(each)), "")
