"""What `firsthand check` adds to a 5-second suite: `python -m bench.check`."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import firsthand
from bench.hooks import make_project, report, timed
from tests.support import RUNNER

SUITE = """import time
import unittest


class Slow(unittest.TestCase):
    pass


for n in range(100):
    setattr(Slow, f"test_{n}", lambda self: self.assertIsNone(time.sleep(0.049)))
"""


def main():
    compileall.compile_dir(Path(firsthand.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        (scratch / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n")
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(HOME=str(scratch), PATH=path, LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
        project = make_project(scratch / "project")
        project.write("test_slow.py", SUITE)
        commands = {"bare": RUNNER.split(), "check": ["firsthand", "check"]}
        times = {name: [] for name in commands}
        for _ in range(5):
            for name, command in commands.items():
                times[name].append(timed(subprocess.run, command, cwd=project.root, capture_output=True, check=True)[0])
    bare, ours = (median(times[name]) for name in commands)
    added = ours / bare - 1
    report(
        f"firsthand check on a suite of {bare / 1000:.1f} s",
        f"adds {ours - bare:.0f} ms, {added:.1%}",
        "10%",
        added <= 0.1,
    )


if __name__ == "__main__":
    main()
