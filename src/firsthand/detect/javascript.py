"""The command that runs a package's or a workspace's tests once."""

import re
from collections.abc import Iterator

from firsthand.detect import packages
from firsthand.detect.folders import Folder
from firsthand.detect.scripts import WATCH_FLAG, is_safe, steps_of

OTHER_SCRIPTS = ("test:ci", "test-ci", "test:run", "test:once", "test:unit", "tests", "unit")
RUNNERS = {
    "vitest": "vitest run",
    "jest": "jest",
    "mocha": "mocha",
    "ava": "ava",
    "@playwright/test": "playwright test",
}
CONFIGS = ("vitest.*", "jest.config.*", ".mocharc*", "ava.config.*", "playwright.config.*")
TESTS = ("test", "tests", "__tests__", "*.test.[cmjt]*", "src/*.test.*", "src/*.spec.*")


def commands(folder: Folder) -> list[str]:
    for command in _candidates(folder):
        if is_safe(steps_of(folder, command)):
            return [command]
    return []


def covers(top: Folder, command: str, inner: Folder) -> bool:
    """Jest and Vitest at the top of a workspace collect the tests of its packages; nx has its own list of them."""
    outer_steps = steps_of(top, command)
    if any(step.says("nx") for step in outer_steps):
        return True
    if not packages.is_member(top, inner):
        return False
    inner_steps = [step for each in commands(inner) for step in steps_of(inner, each)]
    for runner in ("jest", "vitest"):
        at_top = any(step.says(runner) and step.folder.path == top.path for step in outer_steps)
        if at_top and any(step.says(runner) for step in inner_steps):
            return True
    return False


def _candidates(folder: Folder) -> Iterator[str]:
    """The best first."""
    scripts = packages.scripts(folder)
    if "test" in scripts:
        yield from _ways_to_run_once(folder, "test")
    for name in OTHER_SCRIPTS:
        if name in scripts:
            yield from _ways_to_run_once(folder, name)
    if "test" in scripts:
        yield from _without_watch_flags(folder, scripts["test"])
    else:
        yield from _workspace_commands(folder)
    if packages.members(folder) and not folder.has(*CONFIGS):
        return  # its packages get a check each
    if "test" in scripts or folder.has(*CONFIGS, *TESTS):
        installed = packages.dependencies(folder)
        yield from (packages.program_command(folder, run) for name, run in RUNNERS.items() if name in installed)
        if packages.manager(folder) == "bun" and "bun:test" in folder.text(*TESTS, "test*/*.test.*"):
            yield "bun test"


def _ways_to_run_once(folder: Folder, name: str) -> Iterator[str]:
    command = packages.script_command(folder, name)
    yield command
    steps = steps_of(folder, command)
    if watcher := next(filter(None, (step.default_watcher() for step in steps)), None):
        # A flag reaches only the script's last command.
        last = re.split(r"&&|;|\|\|", packages.scripts(folder)[name])[-1]
        if watcher.command in last:
            yield packages.script_command(folder, name, watcher.once[0])
        yield f"CI=true {command}"


def _without_watch_flags(folder: Folder, script: str) -> Iterator[str]:
    words = [word for word in script.split(" ") if not WATCH_FLAG.fullmatch(word) and word != "-w"]
    if words == script.split(" ") or re.search(r"[;&|]", script):
        return
    variables = re.match(r"(?:\w+=[^\s'\"]* +)*", script)
    prefix = variables[0] if variables else ""
    command = " ".join(words).removeprefix(prefix)
    if not command.startswith(("node ", "bun ", "npx ")):
        command = packages.program_command(folder, command)
    yield prefix + command
    for step in steps_of(folder, command):
        if watcher := step.default_watcher():
            yield f"{prefix}{command} {watcher.once[0]}"


def _workspace_commands(folder: Folder) -> Iterator[str]:
    if folder.has("nx.json"):
        yield packages.program_command(folder, "nx run-many -t test")
    members = packages.members(folder)
    tested = [member for member in members if "test" in packages.scripts(member)]
    if not tested or not all(member.is_ours for member in tested):
        return
    if '"test"' in folder.text("turbo.json", "turbo.jsonc"):
        yield packages.program_command(folder, "turbo run test")
    # npm would run the failing placeholder of a package that has no tests.
    if any("no test specified" in member.text("package.json") for member in members):
        return
    if packages.manager(folder) == "pnpm":
        yield "pnpm -r test"
    if packages.manager(folder) == "npm" and len(tested) == len(members):
        yield "npm test --workspaces"
