"""From the folders of a project to its checks: each suite once, with a name and the paths that it depends on."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from firsthand.config import Check
from firsthand.detect import packages
from firsthand.detect.ecosystems import ECOSYSTEMS, Ecosystem
from firsthand.detect.folders import MAX_FOLDERS, Folder, list_folders
from firsthand.detect.linters import lint_scripts, lint_tools, missing_manager
from firsthand.detect.scripts import RECIPE_FILES, Step, is_safe, steps_of, targets
from firsthand.runners.table import started_by

MAX_CHECKS = 20  # of each kind
FIRST_STEPS = 20  # a script hands over to its workspace among these
MANIFESTS = tuple(pattern for ecosystem in ECOSYSTEMS for pattern in ecosystem.manifests)
# They start a runner that has a reader, or print what one does.
FRONT_ENDS = "react-scripts craco react-app-rewired tap tape bats tox nox nx artisan gotestsum"


class Proposal(NamedTuple):
    check: Check
    is_lint: bool = False
    held_back: str = ""  # why it is written as a comment


class Findings(NamedTuple):
    proposals: list[Proposal]
    notes: list[str]


class Found(NamedTuple):
    folder: Folder
    label: str  # a language or a tool
    command: str
    steps: list[Step]
    held_back: str = ""


def find_checks(root: str) -> Findings:
    folders, is_complete = list_folders(Path(root))
    folders = [folder for folder in folders if folder.path == "." or _is_project(folder)]
    suites = _suites(folders)
    lints = _lints(folders, suites)
    notes = list(_unusable_scripts(folders, suites))
    if not is_complete:
        notes.append(f"Only the first {MAX_FOLDERS} folders were searched. Add any other suite to firsthand.toml.")
    if len(suites) > MAX_CHECKS or len(lints) > MAX_CHECKS:
        notes.append(f"Only the first {MAX_CHECKS} suites and linters get a check. Add the others to firsthand.toml.")

    proposals: list[Proposal] = []
    for found in suites[:MAX_CHECKS]:
        check = _check(found, _suite_name(found, suites), proposals)
        if not _prints_results(found.folder, found.steps):
            check = check._replace(kind="exit-only")
        proposals.append(Proposal(check, held_back=found.held_back))
    for found in lints[:MAX_CHECKS]:
        check = _check(found, f"{_folder_name(found.folder)}-{found.label}", proposals)
        proposals.append(Proposal(check._replace(kind="exit-only"), is_lint=True, held_back=found.held_back))
    return Findings(proposals, notes)


def example_command(root: str) -> str:
    """A test command in the project's language, for advice."""
    folders, _ = list_folders(Path(root))
    for folder in folders:
        for ecosystem in ECOSYSTEMS:
            if folder.lists(*ecosystem.manifests):
                return next(iter(ecosystem.commands(folder)), ecosystem.example)
    if any(folder.lists("*.py") for folder in folders):
        return "python -m pytest -q"
    return "make test"


def is_readable(root: str, check: Check) -> bool:
    """Whether a check's command is expected to print results that firsthand can read."""
    folder = Folder(Path(root), check.cwd)
    return _prints_results(folder, steps_of(folder, check.run))


def _is_project(folder: Folder) -> bool:
    if folder.is_among_tests:
        return folder.lists("*.[cfv][sb]proj")  # in other languages, a project among the tests is a fixture
    if folder.lists(*MANIFESTS, *RECIPE_FILES["make"]):
        return True
    return folder.lists("tests") and folder.has("tests/test_*.py")


def _suites(folders: list[Folder]) -> list[Found]:
    suites: list[Found] = []
    for folder in folders:
        if len(suites) > MAX_CHECKS:
            break
        own = [
            (ecosystem, command) for ecosystem in _languages(folder, suites) for command in ecosystem.commands(folder)
        ]
        recipe = _recipe(folder, [ecosystem for ecosystem, _ in own])
        if recipe and not _is_started(recipe, suites) and not _is_part(recipe, suites):
            suites.append(recipe)
        # A package's script may start another language's runner, so it is looked at first.
        own.sort(key=lambda pair: pair[0].name != "js")
        for ecosystem, command in own:
            if not any(_covers(earlier, ecosystem, folder) for earlier in suites):
                reason = "it has no tests yet" if ecosystem.lacks_tests(folder) else ""
                suites.append(Found(folder, ecosystem.name, command, steps_of(folder, command), reason))
    if all(found.held_back for found in suites):
        return [found._replace(held_back="") for found in suites]
    return suites


def _languages(folder: Folder, earlier: list[Found]) -> Iterator[Ecosystem]:
    """Those worth a closer look, which is spared for the many packages of a large workspace."""
    for ecosystem in ECOSYSTEMS:
        if ecosystem.name == "js" and _is_run_by_its_workspace(folder, earlier):
            continue
        may_lack_manifest = folder.path == "." or (ecosystem.name == "python" and folder.lists("tests"))
        if may_lack_manifest or folder.lists(*ecosystem.manifests):
            yield ecosystem


def _is_run_by_its_workspace(folder: Folder, earlier: list[Found]) -> bool:
    for found in earlier:
        for step in found.steps[:FIRST_STEPS]:
            is_delegated = step.says("test") and step.runs_every_member()
            if is_delegated and packages.is_member(step.folder, folder) and "test" in packages.scripts(folder):
                return True
    return False


def _recipe(folder: Folder, ecosystems: list[Ecosystem]) -> Found | None:
    """The `test` target of a Makefile or justfile, unless the runner itself makes the better check."""
    for program in RECIPE_FILES:
        if "test" not in targets(folder, program):
            continue
        steps = steps_of(folder, f"{program} test")
        is_matrix = sum(step.says_any("--python") for step in steps) > 1 or _mentions(steps, "tox nox")
        passes_by_ctest = any(each.name == "cmake" for each in ecosystems) and not _mentions(steps, "ctest")
        if is_safe(steps) and not (ecosystems and is_matrix) and not passes_by_ctest:
            return Found(folder, program, f"{program} test", steps)
    return None


def _mentions(steps: list[Step], programs: str) -> bool:
    return any(step.says_any(programs) for step in steps)


def _is_started(found: Found, earlier: list[Found]) -> bool:
    """Whether another check's script ends in the same calls."""
    calls = {(step.folder.path, step.words) for step in _steps(earlier)}
    return all((step.folder.path, step.words) in calls for step in found.steps[1:] or found.steps)


def _is_part(recipe: Found, earlier: list[Found]) -> bool:
    """Whether a subfolder's target runs only tests that a suite above it takes in."""
    folder = recipe.folder
    languages = [each for each in ECOSYSTEMS if any(_runs_tests(step, each) for step in recipe.steps)]
    for ecosystem in languages:
        if folder.lists(*ecosystem.manifests):
            is_taken = any(_covers(each, ecosystem, folder) for each in earlier)
        else:
            is_taken = any(step.folder.holds(folder) and _runs_tests(step, ecosystem) for step in _steps(earlier))
        if not is_taken:
            return False
    return bool(languages)


def _steps(found: list[Found]) -> list[Step]:
    return [step for each in found for step in each.steps]


def _covers(earlier: Found, ecosystem: Ecosystem, folder: Folder) -> bool:
    if earlier.folder.path == folder.path and earlier.label == ecosystem.name:
        return False  # a second suite in one language
    is_opaque = not any(_runs_tests(step, each) for step in earlier.steps for each in ECOSYSTEMS)
    if is_opaque and earlier.label in RECIPE_FILES:
        return earlier.folder.path == folder.path
    for step in earlier.steps:
        if step.folder.path == folder.path and _runs_tests(step, ecosystem):
            return True
    places = {step.folder.path: step.folder for step in earlier.steps if _runs_tests(step, ecosystem)}
    if earlier.label == ecosystem.name:
        return earlier.folder.holds(folder) and ecosystem.covers(earlier.folder, earlier.command, folder)
    return any(
        place.holds(folder) and ecosystem.covers(place, command, folder)
        for place in places.values()
        for command in ecosystem.commands(place) or [ecosystem.example]
    )


def _runs_tests(step: Step, ecosystem: Ecosystem) -> bool:
    """`go build` and `npm ci` do not."""
    if not step.says_any(ecosystem.programs) or step.says_any("install"):
        return False
    return any(re.search(r"test|spec|jest|mocha|^(?:ava|tox|nox|verify|check)$", word) for word in step.words)


def _prints_results(folder: Folder, steps: list[Step]) -> bool:
    for step in steps:
        for word in step.words:
            for runner in started_by(word):
                is_asked = not runner.verb or any(re.fullmatch(runner.verb, each) for each in step.words)
                if is_asked and (runner.readers or runner.report_files):
                    return True
    if _mentions(steps, FRONT_ENDS) or _mentions(steps, "rake"):
        return True
    # What starts a script or program that cannot be followed probably ends in the project's runner.
    if _mentions(steps, "npm pnpm yarn bun"):
        return bool(packages.dependencies(folder) & {"vitest", "jest", "mocha", "ava", "tap", "tape"})
    if _mentions(steps, "make just sh bash") or any(step.words[0].endswith(".sh") for step in steps):
        return any(ecosystem.commands(folder) for ecosystem in ECOSYSTEMS)
    return False


def _lints(folders: list[Folder], suites: list[Found]) -> list[Found]:
    lints: list[Found] = []
    for folder in folders:
        if len(lints) > MAX_CHECKS:
            break
        for script in lint_scripts(folder):
            found = Found(folder, script.name, script.command, steps_of(folder, script.command))
            if manager := missing_manager(found.steps):
                found = found._replace(held_back=f"{manager} is not installed")
            if not _is_started(found, suites + lints):
                lints.append(found)
        for tool in lint_tools(folder):
            if not any(_starts_tool(earlier, tool.name, folder) for earlier in suites + lints):
                reason = "" if tool.is_installed else f"{tool.name} is not installed"
                lints.append(Found(folder, tool.name, tool.command, steps_of(folder, tool.command), reason))
    return lints


def _starts_tool(earlier: Found, tool: str, folder: Folder) -> bool:
    for step in earlier.steps:
        if not (step.says(tool) or (tool == "eslint" and step.says("lint") and step.says_any("next ng expo"))):
            continue
        if step.folder.path == folder.path:
            return True
        if tool in ("vet", "golangci-lint"):
            # They stay inside the modules that they are given.
            if step.folder.holds(folder) and f"./{step.folder.way_to(folder)}/..." in earlier.command:
                return True
        elif step.folder.holds(folder) and tool not in ("tsc", "vue-tsc", "phpstan"):
            return True
    return False


def _unusable_scripts(folders: list[Folder], suites: list[Found]) -> Iterator[str]:
    reached = {step.folder.path for step in _steps(suites)}
    for folder in folders:
        if folder.path in reached or _is_run_by_its_workspace(folder, suites):
            continue
        if "test" not in packages.scripts(folder) or packages.members(folder):
            continue
        if not is_safe(steps_of(folder, "npm test")):
            file = Path(folder.path, "package.json").as_posix()
            yield f"The test script of {file} watches or changes files, so it gets no check. Add one that runs once."


def _suite_name(found: Found, suites: list[Found]) -> str:
    if len(suites) == 1:
        return "test"
    if found.folder.path != "." and sum(each.folder.path == found.folder.path for each in suites) == 1:
        return _folder_name(found.folder)
    return f"{_folder_name(found.folder)}-{found.label}"


def _folder_name(folder: Folder) -> str:
    return re.sub(r"\W+", "-", folder.path)[-22:].strip("-")


def _check(found: Found, name: str, earlier: list[Proposal]) -> Check:
    base = name = name.strip("-") or "test"
    taken = {proposal.check.name for proposal in earlier}
    number = 1
    while name in taken:
        number += 1
        name = f"{base}-{number}"
    return Check(name, found.command, cwd=found.folder.path, paths=_paths(found))


def _paths(found: Found) -> tuple[str, ...]:
    """Its folder, its workspace, and whatever their manifests refer to with `../`. Nothing stands for every file."""
    places = {step.folder.path: step.folder for step in found.steps} | {found.folder.path: found.folder}
    for above in found.folder.upwards()[1:]:
        is_member = packages.is_member(above, found.folder)
        if is_member or (found.folder.lists("pyproject.toml") and "uv.workspace" in above.text("pyproject.toml")):
            places[above.path] = above
    files = set()
    waiting = list(places.values())
    while waiting and "." not in places:
        folder = waiting.pop()
        text = folder.text(*MANIFESTS, "tsconfig*.json").replace("\\", "/")
        for reference in re.findall(r"(?<![\w./])\.\.(?:/[\w.@-]+)*(?=[/\s\"'<)]|$)", text):
            target = folder.at(reference)
            if target is None and (folder.root / reference).is_file():
                target = folder.at(reference.rpartition("/")[0])
                if target and target.holds(folder):  # a shared file, such as a base tsconfig.json
                    files.add("/" + _escaped(Path(target.path, Path(reference).name).as_posix()))
                    continue
            if target and target.path not in places:
                places[target.path] = target
                waiting.append(target)
    if "." in places:
        return ()
    outermost = [path for path, each in places.items() if sum(other.holds(each) for other in places.values()) == 1]
    return (*(f"{_escaped(path)}/**" for path in sorted(outermost)), *sorted(files))


def _escaped(path: str) -> str:
    return re.sub(r"[\\*?\[]|^[!#]", r"\\\g<0>", path)
