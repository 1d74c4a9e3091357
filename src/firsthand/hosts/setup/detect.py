"""Finding a project's test command by reading its files. Nothing is run."""

import json
import re
import shutil
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from firsthand.hosts.setup.jsonedit import lookup

BY_FILE = (
    ("Cargo.toml", "cargo test"),
    ("go.mod", "go test ./..."),
    ("gradlew", "./gradlew test"),
    ("build.gradle*", "gradle test"),
    ("mvnw", "./mvnw test"),
    ("pom.xml", "mvn test"),
    ("mix.exs", "mix test"),
    (".rspec", "bundle exec rspec"),
    ("phpunit.xml*", "vendor/bin/phpunit"),
    ("deno.json*", "deno test"),
    ("Package.swift", "swift test"),
    ("*.sln", "dotnet test"),
)
NODE_LOCKS = (("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("bun.lock*", "bun run test"))
PYTHON_LOCKS = (("uv.lock", "uv run"), ("poetry.lock", "poetry run"), ("pdm.lock", "pdm run"))
PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt")
PYTHON_TESTS = ("test_*.py", "*_test.py", "test*/test_*.py", "test*/*_test.py", "test*/*/test_*.py")


def find_test_command(root: str) -> str | None:
    finders: tuple[Callable[[Path], str | None], ...] = (
        _make,
        _node,
        lambda folder: _by_file(folder, BY_FILE),
        _python,
    )
    return next(filter(None, (find(Path(root)) for find in finders)), None)


def _make(root: Path) -> str | None:
    has_target = re.search(r"^test *:(?!=)", _text(root, "GNUmakefile", "[Mm]akefile"), re.MULTILINE)
    return "make test" if has_target else None


def _node(root: Path) -> str | None:
    try:
        script = lookup(json.loads(_text(root, "package.json")), "scripts", "test")
    except (ValueError, RecursionError):
        return None
    if not isinstance(script, str) or not script.strip() or "no test specified" in script:
        return None
    return _by_file(root, NODE_LOCKS) or "npm test"


def _python(root: Path) -> str | None:
    tests = _text(root, *PYTHON_TESTS)
    has_pytest_file = any((root / name).exists() for name in ("pytest.ini", "conftest.py", "tests/conftest.py"))
    uses_pytest = has_pytest_file or "pytest" in tests + _text(root, *PYTHON_SETTINGS)
    if not (tests or uses_pytest):
        return None
    manager = _by_file(root, PYTHON_LOCKS)
    python = f"{manager} python" if manager else "python" if shutil.which("python") else "python3"
    if uses_pytest or "unittest" not in tests or re.search(r"^def test", tests, re.MULTILINE):
        return f"{manager} pytest -q" if manager else f"{python} -m pytest -q"
    for folder in ("tests", "test"):
        # Discovery does not enter a folder that is not a package.
        if any(root.glob(f"{folder}/test*.py")) and not (root / folder / "__init__.py").exists():
            return f"{python} -m unittest discover -s {folder}"
    return f"{python} -m unittest"


def _by_file(root: Path, table: tuple[tuple[str, str], ...]) -> str | None:
    return next((command for pattern, command in table if any(root.glob(pattern))), None)


def _text(root: Path, *patterns: str) -> str:
    paths = (path for pattern in patterns for path in islice(root.glob(pattern), 20) if path.is_file())
    return "\n".join(path.read_text(encoding="utf-8-sig", errors="replace") for path in paths)
