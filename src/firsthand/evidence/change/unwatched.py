"""What can be told of a run that was not traced, such as the agent's own, by reading how the project is installed."""

import os
from collections.abc import Sequence

from firsthand.config import Check
from firsthand.evidence.change.copies.model import Environment
from firsthand.evidence.change.copies.table import ecosystem_of
from firsthand.evidence.change.files import Change
from firsthand.evidence.resolving import Step, resolve
from firsthand.locating import locate
from firsthand.shell import explain

# Each starts the tests in an environment that it chooses itself.
_MANAGERS = {
    "uv",
    "uvx",
    "poetry",
    "pdm",
    "hatch",
    "pipenv",
    "pixi",
    "rye",
    "conda",
    "mamba",
    "micromamba",
    "tox",
    "nox",
}


def loaded_elsewhere(change: Change, check: Check, steps: Sequence[Step], env: Environment) -> dict[str, str]:
    """The changed or deleted source files that the steps load from another checkout, each with the place."""
    paths = [file.path for file in change.of_role("source") if check.covers(file.path)]
    found: dict[str, str] = {}
    for step in steps if paths else ():
        if not any(os.path.basename(each.call.argv[0]) in _MANAGERS for each in step.via):
            found |= ecosystem_of(step).found_elsewhere(change.root, step, env, paths)
    return found


def loaded_elsewhere_by_line(change: Change, check: Check, command: str, cwd: str) -> dict[str, str]:
    """For a line in the agent's shell, whose variables are those of the host."""
    env = dict(os.environ)
    for call in explain(command).calls:
        if os.path.basename(call.argv[0]) in _MANAGERS:
            return {}
        if call.argv[0] in ("source", ".") and call.argv[-1].endswith("/activate"):
            script = locate(call.argv[-1], locate(call.cwd, cwd) or cwd)
            if script is None:
                return {}
            env["PATH"] = os.pathsep.join([os.path.dirname(script), *os.get_exec_path(env)])
    steps = [step for step in resolve(command, cwd, change.root) if step.run and step.run.runs_tests]
    return loaded_elsewhere(change, check, steps, env)
