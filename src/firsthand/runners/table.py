"""Every runner, as `file.NAME` in `known/`, with the programs that start it. A file is loaded when first needed."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from firsthand.runners.model import Runner

# Where two runners could claim a project or a line of output, the earlier one does.
PROGRAMS = {
    "pytest.PYTEST": "pytest py.test",
    "unittest.UNITTEST": "unittest",
    "django.DJANGO": "manage.py django-admin django",
    "django.RUNTESTS": "runtests.py",
    "cargo.TEST": "cargo",
    "cargo.NEXTEST": "cargo",
    "go.TEST": "go",
    "go.GOTESTSUM": "gotestsum",
    "node.TEST": "node nodejs tsx",
    "vitest.VITEST": "vitest",
    "jest.JEST": "jest",
    "bun.TEST": "bun",
    "mocha.MOCHA": "mocha _mocha",
    "ava.AVA": "ava",
    "playwright.TEST": "playwright",
    "gradle.GRADLE": "gradle gradlew",
    "maven.MAVEN": "mvn mvnw",
    "mix.TEST": "mix",
    "rspec.RSPEC": "rspec",
    "minitest.MINITEST": "minitest",
    "rails.TEST": "rails",
    "phpunit.PHPUNIT": "phpunit",
    "deno.TEST": "deno",
    "swift.TEST": "swift",
    "dotnet.TEST": "dotnet",
    "ctest.CTEST": "ctest",
    "bazel.TEST": "bazel bazelisk",
    "make.MAKE": "make gmake",
    "npm.NPM": "npm",
    "npm.PNPM": "pnpm",
    "npm.YARN": "yarn",
    "bun.RUN": "bun",
    "deno.TASK": "deno",
    "just.JUST": "just",
    "mise.MISE": "mise",
    "task.TASK": "task",
    "rake.RAKE": "rake",
    "tox.TOX": "tox",
    "nox.NOX": "nox",
}


def load(entry: str) -> "Runner":
    module, _, name = entry.partition(".")
    runner: Runner = getattr(import_module(f"firsthand.runners.known.{module}"), name)
    return runner


def started_by(program: str) -> "list[Runner]":
    return [load(entry) for entry, programs in PROGRAMS.items() if program in programs.split()]


@cache
def all_runners() -> "tuple[Runner, ...]":
    return tuple(map(load, PROGRAMS))
