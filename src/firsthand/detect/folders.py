"""The folders that may hold a suite of the project's own, within a fixed budget."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cached_property
from itertools import islice
from pathlib import Path

from firsthand.config import CONFIG_NAME
from firsthand.detect import uv
from firsthand.files import which
from firsthand.git import finding, launcher
from firsthand.runners.project import Project

MAX_DEPTH, MAX_FOLDERS, MAX_ENTRIES = 4, 2000, 5000
NOT_OURS = re.compile(
    r"\..*|node_modules|bower_components|site-packages|_?vendor(?:ed)?|third[_-]?party|3rdparty|extern(?:al)?|_?deps"
    r"|pods|_?build|cmake-build-.*|dist|target|obj|out|te?mp|coverage|__pycache__"
    r"|_?(?:.*[_-])?(?:examples?|samples?|fixtures?)|demos?|playgrounds?|templates?|.*\{\{.*|__.*__"
    r"|test[_-]?data|docs?|bench(?:es|marks?)?|fuzz",
    re.IGNORECASE,
)
TEST_FOLDERS = {"test", "tests", "spec"}
# A virtual environment, another repository, another project, or a build's output.
FOREIGN = {"pyvenv.cfg", ".git", CONFIG_NAME, "CMakeCache.txt"}


class Folder(Project):
    def __init__(self, top: Path, path: str = ".") -> None:
        super().__init__(str(top / path))
        self.top = top
        self.path = path  # from the top, with forward slashes

    @cached_property
    def entries(self) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self.root) as found:
                return sorted(islice(found, MAX_ENTRIES), key=lambda entry: entry.name)
        except OSError:
            return []

    def lists(self, *patterns: str) -> bool:
        """Like `has` for plain names, without asking the disk again."""
        return any(fnmatch(entry.name, pattern) for pattern in patterns for entry in self.entries)

    def at(self, path: str) -> "Folder | None":
        """The folder that a relative path leads to, if it is in the project."""
        target = Path(os.path.normpath(self.root / path))
        if not target.is_relative_to(self.top) or not os.path.isdir(target):
            return None
        return Folder(self.top, target.relative_to(self.top).as_posix())

    def upwards(self) -> list["Folder"]:
        """This folder, then each one above it in the project."""
        return [self, *(Folder(self.top, parent.as_posix()) for parent in Path(self.path).parents)]

    def holds(self, other: "Folder") -> bool:
        return other.root.is_relative_to(self.root)

    def way_to(self, other: "Folder") -> str:
        return other.root.relative_to(self.root).as_posix()

    def python_manager(self, program: str = "python") -> str | None:
        """A workspace has one lock file, at its top."""
        in_workspace = any("[tool.uv.workspace]" in folder.text("pyproject.toml") for folder in self.upwards())
        manager = super().python_manager(program)
        if in_workspace or self.has("uv.lock"):
            manager = uv.run_command(self.text("pyproject.toml"), program)
        if manager and not which(manager.split()[0]) and self.virtual_environment():
            return None  # a check runs with that environment active
        return manager

    def virtual_environment(self) -> Path | None:
        places = (folder.root / name for folder in self.upwards() for name in (".venv", "venv", "env"))
        return next((place for place in places if (place / "pyvenv.cfg").is_file()), None)

    @property
    def is_among_tests(self) -> bool:
        return not TEST_FOLDERS.isdisjoint(self.path.lower().split("/"))

    @property
    def is_ours(self) -> bool:
        return self.path == "." or not any(map(NOT_OURS.fullmatch, self.path.split("/")))

    def files(self, suffix: str) -> Iterator[Path]:
        """Of the first folders in and below this one."""
        for place, folders, names in islice(os.walk(self.root), MAX_FOLDERS):
            folders[:] = sorted(name for name in folders if not NOT_OURS.fullmatch(name))
            yield from (Path(place, name) for name in names if name.endswith(suffix))


def list_folders(top: Path) -> tuple[list[Folder], bool]:
    """Level by level, and whether the budget was enough."""
    level = [Folder(top)]
    found = list(level)
    for _ in range(MAX_DEPTH):
        below = [child for folder in level for child in _children(folder)]
        ignored = _ignored(top, below)
        below = [folder for folder in below if folder.path not in ignored]
        room = MAX_FOLDERS - len(found)
        level = [folder for folder in below[:room] if not folder.lists(*FOREIGN)]
        found += level
        if len(below) > room:
            return found, False
    return found, True


def _children(folder: Folder) -> Iterator[Folder]:
    for entry in folder.entries:
        if not entry.is_dir(follow_symlinks=False) or NOT_OURS.fullmatch(entry.name) or not entry.name.isprintable():
            continue
        if entry.name in ("android", "ios") and folder.lists("package.json", "pubspec.yaml"):
            continue  # the generated shells of a mobile app
        yield Folder(folder.top, Path(folder.path, entry.name).as_posix())


def _ignored(top: Path, folders: list[Folder]) -> set[str]:
    repository = finding.top(str(top))
    if repository is None or not folders:
        return set()
    paths = {str(folder.root): folder.path for folder in folders}
    question = os.fsencode("\0".join(paths))
    answer = launcher.try_ask(repository, "--no-literal-pathspecs", "check-ignore", "-z", "--stdin", stdin=question)
    return {paths[name] for name in os.fsdecode(answer).split("\0") if name in paths}
