"""Which changed files a run that nobody watches loads from another checkout. In doubt, none."""

import glob
import os
import re
from collections.abc import Iterator, Sequence

from firsthand.evidence.change.copies.model import Environment
from firsthand.evidence.change.copies.python import installs
from firsthand.evidence.resolving import Step
from firsthand.files import is_within

_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "setup.cfg")
_START_UP = ("conftest.py", "test*/conftest.py", "test*/*/conftest.py", "test*/__init__.py", "test*/context.py")


def found_elsewhere(root: str, step: Step, env: Environment, paths: Sequence[str]) -> dict[str, str]:
    env = env | dict(step.call.env)
    program = installs.program_of(step, env)
    if program is None or (step.via and _has_another_venv(root, program)):
        return {}
    places = installs.editable_places(installs.site_folders(program))
    checkouts = {place: checkout for place in places if (checkout := installs.other_checkout(root, place))}
    if not checkouts or _sets_its_own_path(root, step, env):
        return {}
    found, first = {}, _first_on_path(root, step)
    for path in paths:
        own = os.path.normpath(os.path.join(root, path))
        top = own.removesuffix(os.sep + installs.import_path(root, path))
        if not path.endswith(".py") or top in first or any(is_within(own, p) for p in places):
            continue
        for place, checkout in checkouts.items():
            twin = os.path.normpath(os.path.join(checkout, path))
            # An install of the whole checkout covers its scripts too, which tests start by their paths.
            is_importable = place != checkout or top == root
            if is_within(twin, place) and is_importable and os.path.isfile(twin):
                found[path] = twin
    return found


def _has_another_venv(root: str, program: str) -> bool:
    """A recipe may choose it with `uv run`, which a step does not show."""
    venv = os.path.join(root, ".venv")
    return os.path.isdir(venv) and not is_within(os.path.realpath(os.path.dirname(program)), os.path.realpath(venv))


def _sets_its_own_path(root: str, step: Step, env: Environment) -> bool:
    entries = env.get("PYTHONPATH", "").split(os.pathsep)
    if any(entry and (not os.path.isabs(entry) or is_within(os.path.realpath(entry), root)) for entry in entries):
        return True
    if "pythonpath" in " ".join([*step.call.argv, env.get("PYTEST_ADDOPTS", "")]):
        return True
    files = [file for folder in {root, step.folder or root} for file in _matching(folder, (*_SETTINGS, *_START_UP))]
    files += list(_matching(step.folder or root, ["test*/test*.py"]))[:50]
    return any(re.search(r"\bpython_?paths?\b|\bsys\.path\b|addsitedir", installs.text_of(file)) for file in files)


def _first_on_path(root: str, step: Step) -> set[str]:
    """The folders that Python and the runner put ahead of what is installed."""
    folder = step.folder or root
    first = {folder} if "-m" in step.call.argv[:4] or step.call.argv[0].endswith(".py") else set()
    if step.run and step.run.family != "pytest":
        starts = [os.path.normpath(os.path.join(folder, path.removeprefix("-s "))) for path in step.run.paths]
        return {folder, *starts}
    # pytest adds the folder above the outermost package of each test file and conftest.
    names = ("conftest.py", "test_*.py", "*_test.py")
    for file in _matching(folder, [f"{'*/' * depth}{name}" for depth in range(4) for name in names]):
        above = os.path.dirname(file)
        while os.path.isfile(os.path.join(above, "__init__.py")):
            above = os.path.dirname(above)
        first.add(above)
    return first


def _matching(folder: str, patterns: Sequence[str]) -> Iterator[str]:
    for pattern in patterns:
        yield from glob.iglob(os.path.join(glob.escape(folder), pattern))
