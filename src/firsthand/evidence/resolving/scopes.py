"""Whether a run's folder and paths take in every test that another's do. Each runner finds its tests in its own way."""

import glob
import os
import re
from collections.abc import Callable
from fnmatch import fnmatch
from functools import lru_cache
from typing import NamedTuple

from firsthand.evidence.resolving.files import Files, Unreadable, inside
from firsthand.evidence.resolving.flags import settings_text
from firsthand.files import is_within, relative
from firsthand.runners.calls import parse, split
from firsthand.runners.model import TestRun
from firsthand.runners.options import arguments

_NOT_ENTERED = ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}"]  # by pytest
_SCRIPT = r"\.[cm]?[jt]sx?$"
_SCRIPT_TEST = rf"(?:(?:^|[/._-])(?:test|spec)|(?:^|/)(?:__tests__/.*|test-[^/]*)){_SCRIPT}"
_PATH = r'\bpath *= *"([^"]*)(?<!\.rs)"'
_PYTEST_SECTIONS = {"pytest.ini": "pytest", ".pytest.ini": "pytest", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}


class Scope(NamedTuple):
    starts: list[str]  # files and folders
    is_test: Callable[[str], bool]  # true of each file that may be one
    enters: Callable[[str], bool]  # true of each folder that the runner may go into by itself
    finds: Callable[[str], bool]  # true of a file or folder that it is sure to take when it comes upon it
    settings: str = ""  # the file that has them
    shallow: frozenset[str] = frozenset()  # the starts whose subfolders are left out


def left_out(wanted: TestRun, home: str, got: TestRun, folder: str, files: Files) -> str:
    """A test file that `wanted` runs in `home`, and `got` may not in `folder`. Empty if there is none."""
    if wanted.family.startswith("cargo"):
        missing = _crates(wanted, home, files) - _crates(got, folder, files)
        return relative(os.path.join(min(missing), "Cargo.toml"), files.root) if missing else ""
    if wanted.family == "dotnet test" and _solution(wanted, home) == _solution(got, folder):
        return ""
    if wanted.family not in _SCOPES:
        raise Unreadable
    asked, given = _SCOPES[wanted.family](wanted, home, files), _SCOPES[wanted.family](got, folder, files)
    if not all(map(os.path.exists, asked.starts)) or not any(map(os.path.exists, given.starts)):
        raise Unreadable
    found_any = False
    for start in asked.starts:
        tests = [start]
        if os.path.isdir(start):
            enters = _never if start in asked.shallow else asked.enters
            tests = list(filter(asked.is_test, files.walk(start, enters)))
        for test in tests:
            found_any = True
            files.mind_the_time()
            if not any(_reaches(given, other, test, start, asked) for other in given.starts):
                return relative(test, files.root)
    # Where no test was found, the project names them in some other way.
    if not found_any or (asked.settings and asked.settings != given.settings):
        raise Unreadable
    return ""


def _reaches(given: Scope, start: str, test: str, asked_start: str, asked: Scope) -> bool:
    if not is_within(test, start):
        return False
    if start in given.shallow:
        return os.path.dirname(test) == start
    # Below the check's own start, both go the same way, unless they follow different settings.
    path = asked_start if asked.settings == given.settings else test
    while path != start and is_within(path, start):
        if not given.finds(path):
            return False
        path = os.path.dirname(path)
    return True


def _never(path: str) -> bool:
    return False


def _named(run: TestRun, folder: str, default: list[str]) -> list[str]:
    paths = []
    for word in run.paths or default:
        if "**" in word:
            raise Unreadable  # a shell and a runner read it differently
        paths += glob.glob(word, root_dir=folder) or [word]
    return [inside(folder, path) for path in paths]


def _is_named(path: str, patterns: list[str]) -> bool:
    return any(
        fnmatch(path, f"*/{each}") if "/" in each else fnmatch(os.path.basename(path), each) for each in patterns
    )


def _pytest(run: TestRun, folder: str, files: Files) -> Scope:
    starts = _named(run, folder, ["."])
    file, settings = _pytest_settings(os.path.commonpath(starts), files)
    preset = parse(run.runner, settings.get("addopts", []))
    if any(flag.startswith(("-c ", "-o ", "--rootdir", "--pyargs")) for flag in (*run.others, *preset.others)):
        raise Unreadable
    if not run.paths and not preset.paths and os.path.dirname(file) == folder:
        listed = _named(run, folder, settings.get("testpaths", []))
        starts = list(filter(os.path.exists, listed)) or starts
    if preset.paths:
        starts = _named(run._replace(paths=(*run.paths, *preset.paths)), folder, [])
    flags = (*run.others, *preset.others)
    names = settings.get("python_files", ["test_*.py", "*_test.py"])
    patterns = [*names, "test*.txt", *(flag[15:] for flag in flags if flag.startswith("--doctest-glob "))]
    if "--doctest-modules" in flags:
        patterns.append("*.py")
    plugins = re.search(
        r"--(?:nb|mypy|ruff|flake8|pylint|black|x?doctest-?(?:plus|rst)|xdoc|markdown)", " ".join(flags)
    )
    if plugins or re.search("pytest_collect_file|[sS]ybil", files.text(folder, "conftest.py")):
        patterns = ["*"]
    skipped = settings.get("norecursedirs", _NOT_ENTERED)
    ignored = [inside(folder, flag.partition(" ")[2]) for flag in preset.filters if flag.startswith("--ignore")]

    def enters(path: str) -> bool:
        is_environment = os.path.exists(os.path.join(path, "pyvenv.cfg"))
        return not (_is_named(path, [*skipped, "__pycache__"]) or is_environment or path in ignored)

    def finds(path: str) -> bool:
        hooks = "".join(files.text(each, "conftest.py") for each in files.upwards(os.path.dirname(path)))
        if re.search("collect_ignore|ignore_collect", hooks) or any(fnmatch(path, each) for each in ignored):
            return False
        return enters(path) if os.path.isdir(path) else _is_named(path, names)

    return Scope(starts, lambda path: _is_named(path, patterns), enters, finds, file)


def _pytest_settings(start: str, files: Files) -> tuple[str, dict[str, list[str]]]:
    for folder in files.upwards(start):
        for name in ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"):
            if name.endswith(".toml"):
                table = files.data(folder, name, *(("tool", "pytest") if name == "pyproject.toml" else ("pytest",)))
                table = table.get("ini_options", table)
            else:
                table = _ini_section(files.text(folder, name), _PYTEST_SECTIONS[name])
            path = os.path.join(folder, name)
            if table or (name.startswith("pytest.") and os.path.isfile(path)):
                return path, {key: split(value) if isinstance(value, str) else value for key, value in table.items()}
    return "", {}


@lru_cache(maxsize=16)
def _ini_section(text: str, section: str) -> dict[str, str]:
    from configparser import ConfigParser, Error

    parser = ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except Error as error:
        raise Unreadable from error
    return dict(parser[section]) if section in parser else {}


def _unittest(run: TestRun, folder: str, files: Files) -> Scope:
    # Without `discover`, a folder's name is one module.
    discovers = "discover" in run.args or not run.paths
    starts = _named(run, folder, ["."])
    if not discovers:
        modules = [inside(folder, path.replace(".", "/") + ".py") for path in run.paths]
        starts = list(filter(os.path.isfile, starts + modules)) or [os.path.join(folder, "__init__.py")]
    elif len(run.paths) > 1 or any("*" in path or path.endswith(".py") for path in run.paths):
        raise Unreadable
    return _discovered(starts)


def _django(run: TestRun, folder: str, files: Files) -> Scope:
    """A label is a folder, or the dotted name of a package or module."""
    if any(each.role == "paths" for each in arguments(run.runner, run.args)):
        raise Unreadable
    starts = []
    for label in run.paths or (".",):
        path = inside(folder, label if "/" in label or label == "." else label.replace(".", "/"))
        starts.append(path if os.path.isdir(path) else f"{path}.py")
    return _discovered(starts)._replace(settings=folder)


def _discovered(starts: list[str]) -> Scope:
    """By unittest's rules."""

    def is_test(path: str) -> bool:
        return _is_named(path, ["test*.py"])

    def is_package(path: str) -> bool:
        return os.path.isfile(os.path.join(path, "__init__.py"))

    return Scope(starts, is_test, is_package, lambda path: is_package(path) or is_test(path))


def _go(run: TestRun, folder: str, files: Files) -> Scope:
    """Every package counts: one without tests must still build."""

    def enters(path: str) -> bool:
        is_module = os.path.exists(os.path.join(path, "go.mod"))
        return not is_module and not _is_named(path, [".*", "_*", "testdata", "vendor"])

    paths = run.paths or (".",)
    if any(not path.startswith(".") or path.endswith(".go") for path in paths):
        raise Unreadable
    deep = {inside(folder, path[:-3]) for path in paths if path.endswith("/...")}
    shallow = {inside(folder, path) for path in paths if not path.endswith("/...")} - deep
    return Scope(sorted(deep | shallow), lambda path: path.endswith(".go"), enters, enters, "", frozenset(shallow))


def _script(run: TestRun, folder: str, files: Files) -> Scope:
    """Jest, Vitest, Bun and Node. Their settings are programs, so whatever may be a test is taken for one."""
    if any(each.role == "paths" for each in arguments(run.runner, run.args)):
        raise Unreadable
    lists = re.findall(r"(?:testMatch|testRegex|include\w*)\W?: *(\[[^\]]*\]|\S+)", settings_text(folder, files))
    pattern = _SCRIPT_TEST
    if run.family == "node --test":
        pattern += rf"|(?:^|/)test/.*{_SCRIPT}"
    elif not all(re.search(r"\.\W*(?:test|spec)\b", each) for text in lists for each in re.split(", +", text)):
        pattern = rf"(?<!\.config){_SCRIPT}"

    def is_test(path: str) -> bool:
        return bool(re.search(pattern, relative(path, folder)))

    def enters(path: str) -> bool:
        is_checkout = os.path.exists(os.path.join(path, ".git"))
        return not is_checkout and not _is_named(path, [".git", ".next", ".venv", ".yarn", "node_modules"])

    def finds(path: str) -> bool:
        if os.path.isdir(path):
            return enters(path) and run.family != "node --test"
        return bool(re.search(rf"\.test{_SCRIPT}", path))

    starts = _named(run, folder, ["."])
    if run.runner.operands == "patterns" and run.paths and "." not in run.paths:
        # A path also picks every test whose own path holds it.
        starts += [path for path in files.walk(folder, enters) if is_test(path) and _holds(path, folder, run.paths)]
    return Scope(starts, is_test, enters, finds, folder)


def _holds(path: str, folder: str, parts: tuple[str, ...]) -> bool:
    return any(part in relative(path, folder) for part in parts)


def _rspec(run: TestRun, folder: str, files: Files) -> Scope:
    def is_test(path: str) -> bool:
        return path.endswith("_spec.rb")

    if re.search("pattern|default-path|-P", files.text(folder, ".rspec") + " ".join(run.args)):
        raise Unreadable
    starts = _named(run, folder, ["spec"])
    return Scope(starts, is_test, os.path.isdir, lambda path: os.path.isdir(path) or is_test(path), folder)


def _solution(run: TestRun, folder: str) -> str:
    """The solution or project file that it is given, or the only one in a folder."""
    (path,) = _named(run, folder, ["."])
    if os.path.isdir(path):
        (name,) = (name for name in os.listdir(path) if re.search(r"\.(?:slnx?|\w*proj)$", name))
        return os.path.join(path, name)
    return path


def _crates(run: TestRun, folder: str, files: Files) -> set[str]:
    """The folders of the packages that it tests."""
    own = files.nearest(folder, "Cargo.toml")[0]
    tops = [each for each in files.upwards(own) if "workspace" in files.data(each, "Cargo.toml")]
    top = tops[0] if tops else own
    settings = files.data(top, "Cargo.toml", "workspace")

    def folders(key: str) -> set[str]:
        return {inside(top, path) for each in settings.get(key, ()) for path in glob.glob(each, root_dir=top)}

    candidates = (folders("members") - folders("exclude")) | {top}
    names = {each: files.data(each, "Cargo.toml", "package").get("name") for each in candidates}
    members = {each for each, name in names.items() if name}
    if own not in candidates or not set(run.paths) <= set(names.values()):
        raise Unreadable
    if "--workspace" in run.others:
        # A dependency that lies inside the workspace is a member too, though it is not listed.
        manifests = "".join(files.text(each, "Cargo.toml") for each in candidates)
        if any(not any(inside(each, path) in members for each in candidates) for path in re.findall(_PATH, manifests)):
            return members | {os.path.join(top, "*")}
        return members
    if run.paths:
        return {each for each in members if names[each] in run.paths}
    if own == top and "default-members" in settings:
        return folders("default-members")
    return {own} if own in members else members


_SCOPES = {
    "pytest": _pytest,
    "unittest": _unittest,
    "django test": _django,
    "go test": _go,
    "gotestsum": _go,
    "jest": _script,
    "vitest": _script,
    "bun test": _script,
    "node --test": _script,
    "rspec": _rspec,
}
