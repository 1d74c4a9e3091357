"""The lint and type checks that a folder has set up, each as a command that changes no file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from firsthand.detect import packages
from firsthand.detect.ecosystems import bundled, go_packages
from firsthand.detect.folders import Folder
from firsthand.detect.scripts import RECIPE_FILES, Step, is_safe, steps_of, targets
from firsthand.files import which
from firsthand.runners.project import PYTHON_SETTINGS

SCRIPTS = {
    "lint": ("lint", "lint:check", "check:lint", "lint:ci"),
    "types": (
        "typecheck", "type-check", "type:check", "check-types", "check:types", "types:check", "test:types",
        "lint:types", "tsc", "mypy",
    ),
}  # fmt: skip
PYTHON_MANAGERS = ("uv", "uvx", "poetry", "pdm", "hatch", "pipenv")
AUTOMATION = ("[Mm]akefile", "[Jj]ustfile", ".github/workflows/*.y*ml", ".gitlab-ci.yml", ".pre-commit-config.yaml")


class Linter(NamedTuple):
    name: str  # for a tool, the word by which a script starts it
    command: str
    is_installed: bool = True


def lint_scripts(folder: Folder) -> Iterator[Linter]:
    """The project's own, which know its arguments."""
    own = {name: packages.script_command(folder, name) for name in packages.scripts(folder)}
    recipes = {name: f"{program} {name}" for program in RECIPE_FILES for name in targets(folder, program)}
    for known in (recipes, own):
        for kind, names in SCRIPTS.items():
            commands = (known[name] for name in names if name in known)
            if command := next((each for each in commands if _only_reads(steps_of(folder, each))), None):
                yield Linter(kind, command)


def missing_manager(steps: list[Step]) -> str:
    """A script that goes through one cannot start without it, whatever the project's environment holds."""
    return next((step.words[0] for step in steps if step.words[0] in PYTHON_MANAGERS and not which(step.words[0])), "")


def lint_tools(folder: Folder) -> Iterator[Linter]:
    yield from _python(folder)
    if folder.lists("package.json"):
        yield from _javascript(folder)
    if folder.lists("Cargo.toml"):
        is_set_up = folder.has("clippy.toml", ".clippy.toml") or "lints.clippy" in folder.text("Cargo.toml")
        if is_set_up or _is_automated(folder, "cargo clippy"):
            yield Linter("clippy", "cargo clippy --workspace")
    if folder.lists("go.mod", "go.work"):
        if any(each.has(".golangci.*") for each in folder.upwards()):
            yield Linter("golangci-lint", f"golangci-lint run {go_packages(folder)}", bool(which("golangci-lint")))
        if _is_automated(folder, "go vet"):
            yield Linter("vet", f"go vet {go_packages(folder)}")
    if folder.lists(".rubocop.yml"):
        # Bundler starts only what is in the bundle.
        is_installed = "rubocop" in folder.text("Gemfile*", "*.gemspec") if folder.has("Gemfile") else which("rubocop")
        yield Linter("rubocop", bundled(folder, "rubocop"), bool(is_installed))
    if folder.lists("phpstan.neon*", "phpstan.dist.neon"):
        is_required = re.search("phpstan|larastan", folder.text("composer.json")) and not folder.has("vendor")
        is_there = is_required or folder.has("vendor/bin/phpstan")
        yield Linter("phpstan", "vendor/bin/phpstan analyse --no-progress", bool(is_there))


def _only_reads(steps: list[Step]) -> bool:
    for step in steps:
        compiles = step.words[0] in ("tsc", "vue-tsc") and "--noEmit" not in step.words
        if compiles and not _emits_nothing(step.folder):
            return False
    return is_safe(steps)


def _emits_nothing(folder: Folder) -> bool:
    return bool(re.search(r'^[^/\n]*"noEmit"\s*:\s*true', folder.text("tsconfig*.json"), re.MULTILINE))


def _is_automated(folder: Folder, command: str) -> bool:
    return any(command in each.text(*AUTOMATION) for each in folder.upwards())


def _python(folder: Folder) -> Iterator[Linter]:
    settings = folder.text("pyproject.toml", "setup.cfg", "tox.ini")
    ruff, mypy = folder.text("ruff.toml", ".ruff.toml"), folder.text("mypy.ini", ".mypy.ini")
    if folder.lists("ruff.toml", ".ruff.toml") or "[tool.ruff" in settings:
        if re.search(r"^fix *= *true", ruff + "\n" + settings, re.MULTILINE):
            yield _python_tool(folder, "ruff", "check --no-fix")
        else:
            yield _python_tool(folder, "ruff", "check")
    section = re.search(r"^\[(?:tool\.)?mypy\].*(?:\n(?!\[).*)*", mypy + "\n" + settings, re.MULTILINE)
    if section and re.search(r"^(?:files|packages|modules) *=", section[0], re.MULTILINE):
        yield _python_tool(folder, "mypy", "")
    elif section:
        yield _python_tool(folder, "mypy", "src" if folder.has("src") else ".")
    if folder.lists("pyrightconfig.json") or "[tool.pyright" in settings:
        yield _python_tool(folder, "pyright", "")
    if folder.lists(".flake8") or "[flake8]" in settings:
        yield _python_tool(folder, "flake8", "--extend-exclude .venv,venv")


def _python_tool(folder: Folder, program: str, arguments: str) -> Linter:
    """Many projects configure a tool that only pre-commit or an editor installs."""
    command = " ".join(filter(None, (folder.python_manager(program), program, arguments)))
    if which(program):
        return Linter(program, command)
    if venv := folder.virtual_environment():
        return Linter(program, command, (venv / "bin" / program).exists() or (venv / f"Scripts/{program}.exe").exists())
    # Nothing is installed yet, so the requirements decide.
    required = re.search(rf"(?:^|[\"']){program}\s*(?:[\"'<>=~\[]|$)", folder.text(*PYTHON_SETTINGS), re.MULTILINE)
    return Linter(program, command, bool(required))


def _javascript(folder: Folder) -> Iterator[Linter]:
    installed = packages.dependencies(folder)
    found = []
    if folder.lists("eslint.config.*", ".eslintrc*") or "eslintConfig" in packages.manifest(folder):
        found.append(("eslint", "eslint", "eslint ."))
    if folder.lists("biome.json*"):
        found.append(("biome", "@biomejs/biome", "biome check"))
    compiler, package = ("vue-tsc", "vue-tsc") if "vue-tsc" in installed else ("tsc", "typescript")
    if '"references"' in folder.text("tsconfig.json"):
        # Without -b, tsc does not look at the projects that a tsconfig.json refers to.
        if _emits_nothing(folder):
            found.append((compiler, package, f"{compiler} -b"))
    elif folder.lists("tsconfig.json") and not packages.members(folder):
        found.append((compiler, package, f"{compiler} --noEmit"))
    for name, needed, command in found:
        yield Linter(name, packages.program_command(folder, command), needed in installed or bool(which(name)))
