"""A project's files, as a runner's detection sees them. Nothing is run."""

import glob
import shutil
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from firsthand.text import decode

PYTHON_LOCKS = (
    ("uv.lock", "uv run"),
    ("poetry.lock", "poetry run"),
    ("pdm.lock", "pdm run"),
    ("Pipfile.lock", "pipenv run"),
)
PYTHON_TESTS = ("test_*.py", "*_test.py", "test*/test_*.py", "test*/*_test.py", "test*/*/test_*.py")
PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt", "requirements/*.txt", "Pipfile")
MAX_BYTES = 1 << 20


def read(path: Path) -> str:
    """The start of a file; nothing for what is no file or cannot be read."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return decode(file.read(MAX_BYTES))
    except OSError:
        return ""


class Project:
    def __init__(self, root: str) -> None:
        self.root = Path(root)

    def has(self, *patterns: str) -> bool:
        return any(any(self.root.glob(pattern)) for pattern in patterns)

    def names(self, *patterns: str) -> list[str]:
        return sorted(path.name for pattern in patterns for path in self.root.glob(pattern))

    def text(self, *patterns: str) -> str:
        """Of the first few files that match each pattern."""
        paths = (path for pattern in patterns for path in islice(self.root.glob(pattern), 20))
        return "\n".join(read(path) for path in paths)

    def by_marker(self, markers: Iterable[tuple[str, str]]) -> str | None:
        return next((command for pattern, command in markers if self.has(pattern)), None)

    def python_tests(self) -> str:
        """Those beside the project's packages, or else those inside them."""
        markers = (path for pattern in ("*/__init__.py", "src/*/__init__.py") for path in self.root.glob(pattern))
        packages = [glob.escape(path.parent.relative_to(self.root).as_posix()) for path in islice(markers, 20)]
        inside = [f"{package}/{pattern}" for package in packages for pattern in PYTHON_TESTS]
        return self.text(*PYTHON_TESTS) or self.text(*inside)

    def python_manager(self, program: str = "python") -> str | None:
        """What starts the program in the project's environment."""
        return self.by_marker(PYTHON_LOCKS)

    def python(self) -> str:
        if manager := self.python_manager():
            return f"{manager} python"
        return "python" if shutil.which("python") else "python3"
