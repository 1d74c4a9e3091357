"""A scratch project, and an agent to act on it."""

import os
import shutil
import subprocess
import sys
import uuid

import pytest

from firsthand import AfterTool, BeforeTool, Caller, Engine, Prompt, Shell

RUNNER = "python -m unittest"
FILES = {
    "firsthand.toml": f'[checks.test]\nrun = "{RUNNER}"\nignore = ["docs/**"]\n',
    ".gitignore": "build/\n",
    "calc.py": "def add(a, b):\n    return a + b\n",
    "test_calc.py": (
        "import unittest\n\nfrom calc import add\n\n\n"
        "class Add(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
    ),
}


class Project:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root, files=FILES, git=True):
        root.mkdir(parents=True)
        project = cls(root.resolve())
        for name, text in files.items():
            project.write(name, text)
        if git:
            project.git("init", "-q")
            project.commit()
        return project

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def read(self, name):
        return (self.root / name).read_text()

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def run(self, script):
        subprocess.run(["bash", "-ec", script], cwd=self.root, check=True, capture_output=True)

    def commit(self, message="work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def cli(self, *args, stdin="", cwd=None):
        """Run the real command line in a process of its own."""
        command = [sys.executable, "-m", "firsthand", *args]
        return subprocess.run(command, cwd=cwd or self.root, input=stdin, capture_output=True, text=True, timeout=120)


class Agent:
    """An agent loop around the real engine and a real shell."""

    def __init__(self, project, session="s1", agent="", cwd=None, guard=None):
        self.project = project
        self.engine = Engine(guard)
        self.caller = Caller(session, str(cwd or project.root), "test", agent)
        self.exit_code = None

    def before(self, action, **options):
        """Only ask. Nothing runs."""
        self.call_id = uuid.uuid4().hex
        return self.engine.handle(BeforeTool(self.caller, self.call_id, action, **options))

    def after(self, action, exit_code=0, **options):
        return self.engine.handle(AfterTool(self.caller, self.call_id, action, exit_code, **options))

    def asks(self, command):
        """The gate that would refuse this command, or ""."""
        decision = self.before(Shell(command))
        assert not decision.notice
        return decision.gate

    def shell(self, command, env=None):
        """Run a command unless it is refused; return the refusal, or the decision after it."""
        action = Shell(command)
        decision = self.before(action)
        assert not decision.notice
        if decision.refusal:
            return decision
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **(env or {})}
        done = subprocess.run(["bash", "-c", command], cwd=self.caller.cwd, env=environment, **pipes)
        self.exit_code, self.output = done.returncode, done.stdout.decode(errors="replace")
        after = self.after(action, done.returncode, output=self.output)
        assert "unchecked" not in after.notice
        return after._replace(note="\n".join(filter(None, (decision.note, after.note))))

    def tool(self, tool, **arguments):
        return self.engine.call_tool(tool, arguments, self.caller)

    def declare(self, intent="change", route="tracked", slug="demo", summary="Do it", **more):
        return self.tool("declare", intent=intent, route=route, slug=slug, summary=summary, **more)

    def begin(self, **declaration):
        """Declare tracked work with one task, and do some of it."""
        assert self.declare(**declaration).ok
        assert self.tool("task", action="add", title="First").ok
        self.project.write("notes.py", "STARTED = True\n")
        return self

    def tick(self, id="T1", **more):
        return self.tool("task", action="check", id=id, **more)

    def hears_user(self, **options):
        return self.engine.handle(Prompt(self.caller, **options))

    @property
    def document(self):
        return self.project.read(".firsthand/demo/feature.md")


def need(*programs):
    """Skip unless these are installed. `.ci/run` installs them all."""
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"{', '.join(missing)} not installed")
