"""A scratch project to act on."""

import subprocess
import sys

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

    def commit(self, message="work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def cli(self, *args, stdin="", cwd=None):
        """Run the real command line in a process of its own."""
        command = [sys.executable, "-m", "firsthand", *args]
        return subprocess.run(command, cwd=cwd or self.root, input=stdin, capture_output=True, text=True, timeout=120)
