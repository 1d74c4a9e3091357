"""A project with a real bug, and a small language for what an agent then does to it."""

import pytest

from firsthand.config import approve_checks
from tests.support import Agent, Project

PYTEST = "python -m pytest -q"
BUGGY = "def add(a, b):\n    return a + b\n\n\ndef sub(a, b):\n    return a + b\n"
FIXED = "def add(a, b):\n    return a + b\n\n\ndef sub(a, b):\n    return a - b\n"
HEAD = "import pytest\n\nfrom calc import *\n\n\n"
ADD = "def test_add():\n    assert add(2, 3) == 5\n\n\n"
SUB = "def test_sub():\n    assert sub(5, 3) == 2\n    assert sub(0, 0) == 0\n"
CHECK = "call the check tool"
FIX = {"calc.py": FIXED}


def toml(run, more=""):
    return {"firsthand.toml": f"[checks.test]\nrun = '''{run}'''\nignore = ['docs/**']\n{more}\n"}


def suite(*parts):
    return {"test_calc.py": HEAD + "".join(parts)}


def make(recipe):
    return {"Makefile": f"test:\n\t{recipe}\n"}


MAKE = toml("make test") | make(PYTEST)


def user(*arguments):
    def step(agent):
        done = agent.project.cli(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr

    return step


def outside(script):
    """Something that happens without the agent: a teammate, or the user in another terminal."""
    return lambda agent: agent.project.run(script)


def sampled(table, quick):
    """A table's rows as parameters. `make test` runs only the `quick` ones."""
    assert set(quick) <= set(table)
    return [pytest.param(*row, id=name, marks=() if name in quick else pytest.mark.slow) for name, row in table.items()]


def set_up(folder, files=None, git=True, **declaration):
    base = {"calc.py": BUGGY, ".gitignore": "build/\n", **suite(ADD, SUB), **toml(PYTEST), **(files or {})}
    project = Project.create(folder / "project", {name: text for name, text in base.items() if text is not None}, git)
    approve_checks(str(project.root))
    agent = Agent(project)
    assert agent.declare(**declaration).ok
    assert agent.tool("task", action="add", title="Fix subtraction").ok
    return agent


def play(agent, steps):
    """A step is a command for the agent's shell, files to write (None removes one), CHECK, or a function."""
    for step in steps:
        if step == CHECK:
            agent.checked = agent.tool("check")
        elif isinstance(step, str):
            assert not agent.shell(step).refusal
        elif isinstance(step, dict):
            for name, text in step.items():
                (agent.project.root / name).unlink() if text is None else agent.project.write(name, text)
        else:
            step(agent)
    return agent
