"""Hooks in large repositories, beside `git status`: `python -m bench.large`.

Times are CPU time, that of child processes included. They are read from /proc, so this needs Linux. Every gate is
at its default, and the tests' run is a recorded one: nothing but firsthand and git is timed.
"""

import argparse
import compileall
import json
import os
import resource
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import firsthand
from bench.hooks import report
from tests.rig.resident import Resident, claude_payload
from tests.support import FILES, RUNNER, Project

FILES_PER_FOLDER = 10
TESTS_PER_FILE = 20
ROUNDS = 3
FIRST, LATER = 5, 2  # times `git status`
REWRITE_SECONDS_PER_TEST = 4 / 20_000
DATA_FILES, DATA_FILE_BYTES = 1350, 40 * 10**6
TEST = """
    def test_{number}(self):
        found = add({number}, {file})
        self.assertEqual(found, {number} + {file})
        self.assertGreaterEqual(found, 0)
"""


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Session:
    """Claude Code's calls, each in a process of its own."""

    name = "a process a hook"

    def __init__(self, project):
        self.project, self.calls = project, 0

    def seconds(self):
        return children_seconds()

    def send(self, payload):
        return json.loads(self.project.cli("hook", "claude", stdin=json.dumps(payload)).stdout or "{}")

    def tick(self, task):
        done = self.project.cli("task", "check", "demo", task, "--session", "s1")
        assert not done.returncode, done

    def timed(self, action, *arguments, **more):
        start = self.seconds()
        action(*arguments, **more)
        return self.seconds() - start

    def hook(self, event, **more):
        """A refusal or a fault would time the wrong path."""
        reply = self.send(claude_payload(event, self.project.root, call=f"call{self.calls}", **more))
        said = json.dumps(reply)
        assert not any(word in said for word in ("unchecked", '"deny"', '"block"')), said
        return said

    def shell(self, command, effect=lambda: None, output=""):
        """The time of the hook before it."""
        self.calls += 1
        seconds = self.timed(self.hook, "PreToolUse", given={"command": command})
        effect()
        response = {"stdout": output, "stderr": "", "interrupted": False}
        self.hook("PostToolUse", given={"command": command}, tool_response=response)
        return seconds

    def write(self, path, text):
        """The time of both hooks around the host's own write tool."""
        self.calls += 1
        call = {"tool": "Write", "given": {"file_path": str(self.project.root / path), "content": text}}
        before = self.timed(self.hook, "PreToolUse", **call)
        self.project.write(path, text)
        return before + self.timed(self.hook, "PostToolUse", **call, tool_response={"type": "create"})

    def declare(self, tasks):
        from firsthand import Caller, Engine

        engine, caller = Engine(), Caller("s1", str(self.project.root), "claude")
        declared = {"intent": "change", "route": "tracked", "slug": "demo", "summary": "Do it"}
        assert engine.call_tool("declare", declared, caller).ok
        for number in range(tasks):
            assert engine.call_tool("task", {"action": "add", "title": f"Step {number}"}, caller).ok

    def turn(self, edit, tests):
        """Edit, pass the tests and stop. The time of the stop."""
        self.shell("./edit.sh", edit)
        self.shell(RUNNER, output=f"{'-' * 70}\nRan {tests} tests in 1.000s\n\nOK\n")
        start = self.seconds()
        said = self.hook("Stop", last_assistant_message="Done.")
        assert "passed" in said, said
        return self.seconds() - start


class ResidentSession(Session):
    name = "resident"

    def __init__(self, project, server):
        super().__init__(project)
        self.server = server

    def seconds(self):
        fields = Path(f"/proc/{self.server.process.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def send(self, payload):
        return self.server.hook("claude", payload)

    def tick(self, task):
        self.calls += 1
        call = {"tool": "mcp__firsthand__task", "given": {"action": "check", "id": task, "slug": "demo"}}
        self.hook("PreToolUse", **call)
        result = self.server.call("task", call["given"], {"claudecode/toolUseId": f"call{self.calls}"})
        assert not result.get("isError"), result
        self.hook("PostToolUse", **call, tool_response=result["content"])


def sessions(project):
    """Each begins at the first commit, with nothing recorded."""
    for is_resident in (True, False):
        shutil.rmtree(project.root / ".firsthand", ignore_errors=True)
        project.git("reset", "-q", "--hard", "first")
        with ExitStack() as stack:
            if is_resident:
                yield ResidentSession(project, stack.enter_context(Resident(project.root)))
            else:
                yield Session(project)


def project_at(root, files):
    if root.exists():
        return Project(root)
    project = Project.create(root, FILES | files, git=False)
    # Until a file is a second older than the index, git reads it on every status.
    time.sleep(1.1)
    project.run("git init -q && git add -A && git commit -qm files && git tag first")
    return project


def git_status(project):
    start = children_seconds()
    project.git("status", "--porcelain")
    return children_seconds() - start


def many_files(scratch, size):
    names = (f"package{n // 500}/module{n // FILES_PER_FOLDER % 50}/file{n}.py" for n in range(size))
    project = project_at(scratch / f"files{size}", dict.fromkeys(names, "value = 1\n" * 100))
    for session in sessions(project):
        status = [git_status(project)]
        times = {"first command": [session.shell("./build.sh")], "stop": [], "tick": [], "before a commit": []}
        session.declare(ROUNDS)
        for number in range(1, ROUNDS + 1):
            code = f"{FILES['calc.py']}\n\nLIMIT = {number}\n"
            times["stop"].append(session.turn(lambda code=code: project.write("calc.py", code), 1))
            times["tick"].append(session.timed(session.tick, f"T{number}"))
            commit = session.shell("git commit -qm work calc.py", lambda: project.git("commit", "-qm", "w", "calc.py"))
            times["before a commit"].append(commit)
            status.append(git_status(project))
        times["around a write"] = [session.write(f"package0/module0/new{n}.py", "new = 1\n") for n in range(ROUNDS)]
        for name, seconds in times.items():
            ratio, target = median(seconds) / median(status), FIRST if name == "first command" else LATER
            figure = f"{median(seconds):.2f} s, {ratio:.1f}x git status ({median(status):.2f} s)"
            report(f"{size:,} files, {session.name}, {name}", figure, f"{target}x", ratio <= target)


def suite(tests, module):
    def text(file):
        body = "".join(TEST.format(number=number, file=file) for number in range(TESTS_PER_FILE))
        return f"import unittest\n\nfrom {module} import add\n\n\nclass Add{file}(unittest.TestCase):{body}"

    return {f"tests/test_part{file}.py": text(file) for file in range(tests // TESTS_PER_FILE)}


def rewritten_import(scratch, tests):
    project = project_at(scratch / f"tests{tests}", suite(tests, "calc") | {"sums.py": "from calc import add\n"})

    def rewrite():
        for name, text in suite(tests, "sums").items():
            project.write(name, text)

    for session in sessions(project):
        session.declare(1)
        start = session.seconds()
        stop = session.turn(rewrite, tests)
        tick = session.timed(session.tick, "T1")
        total, target = session.seconds() - start, tests * REWRITE_SECONDS_PER_TEST
        figure = f"{total:.2f} s (stop {stop:.2f}, tick {tick:.2f})"
        report(f"{tests:,} tests, {session.name}, an import rewritten", figure, f"{target:.1f} s", total <= target)


def much_data(scratch):
    project = project_at(scratch / "data", {})
    for number in range(DATA_FILES):
        os.truncate(project.write(f"data/shard{number}.bin", ""), DATA_FILE_BYTES)
    for session in sessions(project):
        first, second = session.shell("./build.sh"), session.shell("./build.sh")
        name = f"{DATA_FILES * DATA_FILE_BYTES / 1e9:.0f} GB untracked, {session.name}"
        report(name, f"first command {first:.2f} s, next {second:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--tests", type=int, nargs="*", default=[2_000, 20_000])
    parser.add_argument("--data", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--keep", type=Path, help="a folder in which to build the repositories once")
    options = parser.parse_args()
    compileall.compile_dir(Path(firsthand.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        home, scratch = Path(folder), (options.keep or Path(folder)).resolve()
        (home / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n")
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=path, LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
        for size in options.files:
            many_files(scratch, size)
        for tests in options.tests:
            rewritten_import(scratch, tests)
        if options.data:
            much_data(scratch)


if __name__ == "__main__":
    main()
