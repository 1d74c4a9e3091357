"""For each language: the files that mark a project, what runs its tests, and which folders below that takes in."""

import re
import shlex
from collections.abc import Callable
from fnmatch import fnmatch
from itertools import islice
from typing import NamedTuple

from firsthand.detect import javascript
from firsthand.detect.folders import Folder
from firsthand.runners.project import PYTHON_SETTINGS, read
from firsthand.runners.table import load

MAX_SOURCES = 500
PYTHON_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile", "manage.py", "pytest.ini")


class Ecosystem(NamedTuple):
    name: str
    manifests: tuple[str, ...]
    example: str
    programs: str  # a script that holds one of these words runs this language's tests
    commands: Callable[[Folder], list[str]]
    # Whether a command in the first folder also runs the tests of the second, which lies below it.
    covers: Callable[[Folder, str, Folder], bool] = lambda top, command, inner: False
    lacks_tests: Callable[[Folder], bool] = lambda folder: False


def _first(*entries: str) -> Callable[[Folder], list[str]]:
    """The command of the first of these runners that finds its files in the folder."""

    def commands(folder: Folder) -> list[str]:
        for runner in map(load, entries):
            if command := folder.by_marker(runner.markers) or (runner.detect and runner.detect(folder)):
                return [command]
        return []

    return commands


def _named_in(*files: str) -> Callable[[Folder, str, Folder], bool]:
    """For builds that list their modules. A module may list further ones."""

    def covers(top: Folder, command: str, inner: Folder) -> bool:
        first = top.way_to(inner).split("/")[0]
        return bool(re.search(rf"(?<![\w.-]){re.escape(first)}(?![\w.-])", top.text(*files)))

    return covers


def _always(top: Folder, command: str, inner: Folder) -> bool:
    return True


def _python(folder: Folder) -> list[str]:
    if "pytest" in folder.text(*PYTHON_SETTINGS) or folder.has("pytest.ini", "conftest.py"):
        return _first("pytest.PYTEST")(folder)
    return _first("django.DJANGO", "pytest.PYTEST", "unittest.UNITTEST")(folder)


def _python_covers(top: Folder, command: str, inner: Folder) -> bool:
    if not inner.lists(*PYTHON_FILES):
        return True
    settings = top.text("pytest.ini", *PYTHON_SETTINGS)
    if "pytest" not in command or (inner.lists("manage.py") and "DJANGO_SETTINGS_MODULE" not in settings):
        return False
    listed = re.search(r"^testpaths *= *(\[[^\]]*|.*(?:\n[ \t]+.*)*)", settings, re.MULTILINE)
    if not listed:
        return True
    path = top.way_to(inner).split("/")
    places = re.findall(r"[\w.*/-]+", listed[1])
    return any(all(map(fnmatch, path, place.removeprefix("./").split("/"))) or place == "." for place in places)


def _go_modules(folder: Folder) -> list[str]:
    """Those that go.work uses."""
    text = re.sub(r"//.*", "", folder.text("go.work"))
    uses = re.findall(r"^\s*use\s*(\([^)]*|.*)", text, re.MULTILINE)
    modules = filter(None, (folder.at(path) for each in uses for path in re.findall(r'[^\s()"]+', each)))
    return [folder.way_to(module) for module in modules if folder.holds(module) and module.is_ours]


def go_packages(folder: Folder) -> str:
    """`./...` stops at the edge of a module."""
    return shlex.join(f"./{module}/...".replace("/./", "/") for module in _go_modules(folder) or ["."])


def _go(folder: Folder) -> list[str]:
    if _go_modules(folder):
        return [f"go test {go_packages(folder)}"]
    found = _first("go.TEST")(folder)
    if any(each.has("go.work") for each in folder.upwards()):
        return [f"GOWORK=off {command}" for command in found]  # Go refuses a module that the workspace does not use
    return found


def _go_covers(top: Folder, command: str, inner: Folder) -> bool:
    return top.way_to(inner) in _go_modules(top)


def _go_lacks_tests(folder: Folder) -> bool:
    return any(folder.files(".go")) and not any(folder.files("_test.go"))


def _cargo_covers(top: Folder, command: str, inner: Folder) -> bool:
    manifest = top.text("Cargo.toml")
    if "[workspace" not in manifest or "[workspace]" in inner.text("Cargo.toml"):
        return False
    excluded = re.search(r"^\[workspace\](?:\n(?!\[).*|\r)*?\nexclude *= *\[([^\]]*)", manifest, re.MULTILINE)
    paths = re.findall(r"[\w./-]+", excluded[1]) if excluded else []
    return not any(inner.root.is_relative_to(top.root / path) for path in paths)


def _rust_lacks_tests(folder: Folder) -> bool:
    sources = list(islice(folder.files(".rs"), MAX_SOURCES))
    if not 0 < len(sources) < MAX_SOURCES:
        return False
    return not any(re.search(r"#\[.*test|```", read(path)) for path in sources)


def bundled(folder: Folder, command: str) -> str:
    command = command.removeprefix("bundle exec ")
    if folder.has("Gemfile") and not command.startswith("bin/"):
        return f"bundle exec {command}"
    return command


def _ruby(folder: Folder) -> list[str]:
    found = _first("rspec.RSPEC")(folder)
    if "minitest" in folder.text("spec/spec_helper.rb"):
        found = []
    if not found or folder.has("test/*_test.rb", "test/*/*_test.rb", "test/test_*.rb"):
        found += _first("rails.TEST", "rake.RAKE")(folder)
    return [bundled(folder, command) for command in found]


def _php(folder: Folder) -> list[str]:
    if '"pestphp/pest"' in folder.text("composer.json"):
        return ["vendor/bin/pest"]
    found = _first("phpunit.PHPUNIT")(folder)
    if "phpunit" in folder.text("composer.json") or folder.has("vendor/bin/phpunit"):
        return found
    return [command.removeprefix("vendor/bin/") for command in found]


def _mix_covers(top: Folder, command: str, inner: Folder) -> bool:
    return "apps_path" in top.text("mix.exs")


def _dotnet_covers(top: Folder, command: str, inner: Folder) -> bool:
    solutions = top.text("*.sln", "*.slnx")
    return any(name in solutions for name in inner.names("*.[cfv][sb]proj"))


ECOSYSTEMS = (
    Ecosystem(
        "python",
        PYTHON_FILES,
        "python -m pytest -q",
        "pytest py.test unittest manage.py tox nox",
        _python,
        _python_covers,
    ),
    Ecosystem("rust", ("Cargo.toml",), "cargo test", "cargo", _first("cargo.TEST"), _cargo_covers, _rust_lacks_tests),
    Ecosystem("go", ("go.mod", "go.work"), "go test ./...", "go gotestsum", _go, _go_covers, _go_lacks_tests),
    Ecosystem(
        "java",
        ("pom.xml", "build.gradle*", "settings.gradle*", "gradlew"),
        "mvn test",
        "mvn mvnw gradle gradlew",
        _first("gradle.GRADLE", "maven.MAVEN"),
        _named_in("pom.xml", "settings.gradle*"),
    ),
    Ecosystem(
        "ruby",
        ("Gemfile", "*.gemspec", "Rakefile", ".rspec"),
        "bundle exec rake test",
        "rspec rails rake",
        _ruby,
    ),
    Ecosystem("php", ("composer.json", "phpunit.*"), "vendor/bin/phpunit", "phpunit pest artisan", _php),
    Ecosystem("elixir", ("mix.exs",), "mix test", "mix", _first("mix.TEST"), _mix_covers),
    Ecosystem(
        "dotnet",
        ("*.sln", "*.slnx", "*.[cfv][sb]proj"),
        "dotnet test",
        "dotnet",
        _first("dotnet.TEST"),
        _dotnet_covers,
    ),
    Ecosystem("swift", ("Package.swift",), "swift test", "swift", _first("swift.TEST")),
    Ecosystem("deno", ("deno.json*",), "deno test", "deno", _first("deno.TEST"), _always),
    Ecosystem(
        "js",
        ("package.json",),
        "npm test",
        "npm pnpm yarn bun vitest jest mocha ava node playwright",
        javascript.commands,
        javascript.covers,
    ),
    Ecosystem("cmake", ("CMakeLists.txt",), "ctest --test-dir build", "ctest", _first("ctest.CTEST"), _always),
)
