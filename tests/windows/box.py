"""What a test has to work with on Windows: a scratch home, jobs, and the command line."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

from firsthand import Caller, Engine
from firsthand.jobs.local import Jobs
from firsthand.jobs.request import Limits, Request
from tests.jobs.conftest import Bench, until

PYTHON = (sys.executable, "-I", "-S")
# For a line of cmd: a program that prints its arguments as JSON.
SHOW = f'{" ".join(PYTHON)} -c "import json, sys; print(json.dumps(sys.argv[1:]))"'
HOLD = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)"


class Box(Bench):
    def __init__(self, folder):
        self.folder = Path(folder)
        self.root, self.cwd = self.folder / "it's é & 100%s ^" / "jobs", self.folder / "work"
        for name in ("work", "home", "temp", "bin"):
            (self.folder / name).mkdir(exist_ok=True)
        os.environ.update(
            USERPROFILE=str(self.folder / "home"),
            FIRSTHAND_HOME=str(self.folder / "home/state"),
            TEMP=str(self.folder / "temp"),
            TMP=str(self.folder / "temp"),
            PATH=os.pathsep.join([str(self.folder / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]]),
        )
        self.limit()

    def limit(self, **limits):
        self.jobs = Jobs(str(self.root), Limits(**limits))

    def request(self, *command, **options):
        return Request(command, **{"cwd": str(self.cwd), **options})

    def hold(self, **options):
        return self.start(*PYTHON, "-c", HOLD, **options)

    def shown(self, arguments, **options):
        """The arguments that a program gets from this text on cmd's line."""
        status = self.run(f"{SHOW} {arguments}", **options)
        assert status["state"] == "succeeded", self.log(status["id"])
        return json.loads(self.log(status["id"]))

    def one_gpu(self):
        (self.folder / "bin/nvidia-smi.cmd").write_text("@echo 0, GPU-aaaa-1\n")

    def kill_supervisor(self, job_id):
        psutil.Process(self.jobs.status(job_id)["supervisor_pid"]).kill()
        until(lambda: self.jobs.status(job_id)["supervisor_pid"] is None)

    def project(self, check="python -m unittest"):
        """Make the working folder a project, with a module in a subfolder and a passing test."""
        self.cwd = self.folder / "my projéct"
        files = {
            "firsthand.toml": f"[checks.test]\nrun = '{check}'\nignore = ['docs/**']\n",
            ".gitignore": "build/\n",
            "lib/calc.py": "# Größe 日本\r\ndef add(a, b):\r\n    return a + b\r\n",
            "test_calc.py": "import unittest\nfrom lib.calc import add\n\nclass Add(unittest.TestCase):\n"
            "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n",
        }
        for name, text in files.items():
            self.write(name, text)

    def write(self, name, text):
        (self.cwd / name).parent.mkdir(parents=True, exist_ok=True)
        (self.cwd / name).write_bytes(text.encode())

    def tool(self, name, **arguments):
        """As `cli`, without the second that Python takes to start under Wine."""
        return Engine().call_tool(name, arguments, Caller("cli", str(self.cwd), "cli"))

    def cli(self, *arguments, stdin="", status=0):
        command = [sys.executable, "-m", "firsthand", *arguments]
        done = subprocess.run(command, cwd=self.cwd, input=stdin.encode(), capture_output=True, timeout=120)
        assert done.returncode == status, done
        return (done.stdout or done.stderr).decode()
