"""The ecosystem's answers to `model.Ecosystem`."""

import os
import re
import sys
from collections.abc import Mapping, Sequence

from firsthand.evidence.change.copies.model import Ecosystem, Environment, Trace, Unproven, Watch
from firsthand.evidence.change.copies.python import foreseeing, installs, narrowing, notes
from firsthand.evidence.change.copies.python.environments import Interpreter, describe, make_venv
from firsthand.evidence.change.copies.python.redirects import Redirects, redirects, sort_loaded
from firsthand.evidence.resolving import Step
from firsthand.files import which

# For each project, the notes of the check's own run. They name the interpreter that a launcher such as Poetry chose.
_OWN_RUNS: dict[tuple[str, tuple[str, ...], str | None], str] = {}
# As the console script does, without the current folder on the path.
_PYTEST_SCRIPT = "import sys; del sys.path[0]; import pytest; sys.exit(pytest.console_main())"


class Python(Ecosystem):
    language = "python"
    suffixes = (".py",)

    def watch(self, watch: Watch, step: Step, env: Environment) -> Environment:
        # All steps of a check share one environment, so the first one's tracing serves them all.
        earlier = [folder for folder in _OWN_RUNS.values() if folder in env.get("PYTHONPATH", "")]
        _OWN_RUNS[watch.root, step.call.argv, step.folder] = earlier[0] if earlier else watch.notes
        if earlier:
            return env
        program = installs.program_of(step, env)
        found = redirects(watch, installs.site_folders(program), env)
        python = program and _interpreter_of(program, env)
        if found.moves and python and sys.platform != "win32":
            return _in_throwaway_venv(watch, describe(python, step.folder or watch.root), found, env)
        notes.write_plan(watch, found)
        return notes.with_tracing(watch, env)

    def prepare(self, watch: Watch, step: Step, env: Environment) -> Environment:
        if sys.platform == "win32":
            raise Unproven("Python is not run in a copy on Windows")
        interpreter = describe(_python(watch, step, env), step.folder or watch.root)
        env = _in_throwaway_venv(watch, interpreter, redirects(watch, interpreter.sites, env), env)
        venv = os.path.join(watch.notes, "venv")
        return env | {"VIRTUAL_ENV": venv, "UV_PROJECT_ENVIRONMENT": venv}

    def command(self, watch: Watch, step: Step, words: Sequence[str]) -> Sequence[str]:
        programs, name = os.path.join(watch.notes, "venv", "bin"), os.path.basename(words[0])
        if _is_python(name):
            return [os.path.join(programs, "python"), *words[1:]]
        if os.path.exists(os.path.join(programs, name)):
            return [os.path.join(programs, name), *words[1:]]
        if name in ("pytest", "py.test"):
            return [os.path.join(programs, "python"), "-c", _PYTEST_SCRIPT, *words[1:]]
        return [os.path.join(programs, "python"), *words]

    def trace(self, watch: Watch) -> Trace | None:
        log = notes.read_log(watch.notes)
        if "runner" not in log:
            return None
        loaded, elsewhere = sort_loaded(watch, set(log["loaded"]))
        if watch.tree != watch.root and "escaped" in log:
            raise Unproven(f"the tests start {log['escaped'][0]}, which cannot be made to load a copy's files")
        return Trace(loaded, elsewhere, notes.lines_run(watch, log))

    def narrowed(self, step: Step, test_files: Sequence[str]) -> Sequence[str]:
        return narrowing.narrowed(step, test_files)

    def found_elsewhere(self, root: str, step: Step, env: Environment, paths: Sequence[str]) -> Mapping[str, str]:
        return foreseeing.found_elsewhere(root, step, env, paths)


def _in_throwaway_venv(watch: Watch, interpreter: Interpreter, found: Redirects, env: Environment) -> Environment:
    venv = os.path.join(watch.notes, "venv")
    make_venv(interpreter, venv, notes.write_plan(watch, found, venv))
    path = os.pathsep.join([os.path.join(venv, "bin"), *os.get_exec_path(env)])
    return notes.with_tracing(watch, env | {"PATH": path})


def _is_python(name: str) -> bool:
    return bool(re.fullmatch(r"(?:python|pypy)[\d.]*t?", name))


def _python(watch: Watch, step: Step, env: Environment) -> str:
    """The interpreter that ran the step's tests."""
    own_run = _OWN_RUNS.get((watch.root, step.call.argv, step.folder))
    seen = notes.read_log(own_run).get("runner", []) if own_run else []
    seen = [python for python in seen if not python.startswith(own_run or "")]  # not a throwaway one
    program = installs.program_of(step, env)
    planned = program and _interpreter_of(program, env)
    if planned and any(os.path.dirname(each) == os.path.dirname(planned) for each in seen):
        return planned
    of_tox = os.path.join(watch.root, ".tox", step.environment, "bin", "python")
    for python in (of_tox, *seen[:1], planned):
        if python and os.path.exists(python):
            return python
    raise Unproven(f"the Python behind `{step.call.argv[0]}` could not be found")


def _interpreter_of(program: str, env: Environment) -> str | None:
    if _is_python(os.path.basename(program)):
        return program
    named = re.match(r"""#!(?:/bin/sh\n'''exec' ["']?)?(/.*/python[\d.]*)\b""", installs.text_of(program))
    return named[1] if named else which("python", env) or which("python3", env)
