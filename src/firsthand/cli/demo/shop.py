"""The scratch project of the demos. Its one test fails."""

import os
import shlex
import sys
from pathlib import Path

from firsthand.config import approve_checks
from firsthand.git import launcher

PYTHON = shlex.quote(os.path.basename(sys.executable))
TESTS = f"{PYTHON} -m unittest"
FILES = {
    "firsthand.toml": f'version = 1\n\n[checks.test]\nrun = "{TESTS}"\n',
    "price.py": "def discounted(price, percent):\n    return price - percent\n",
    "test_price.py": (
        "import unittest\n\nfrom price import discounted\n\n\nclass Discount(unittest.TestCase):\n"
        "    def test_ten_percent_off(self):\n        self.assertEqual(discounted(200, 10), 180)\n"
    ),
    "clean.py": 'import glob, os\n\nfor name in glob.glob("*.txt"):\n    os.remove(name)\n',
    "tidy.py": 'with open("price.py", "a") as file:\n    file.write("# Tidied.\\n")\n',
}


def open_shop(root: str) -> None:
    for name, text in FILES.items():
        Path(root, name).write_text(text, encoding="utf-8")
    identity = (["config", "user.name", "demo"], ["config", "user.email", "demo@example.invalid"])
    for arguments in (["init", "-q"], *identity, ["add", "."], ["commit", "-qm", "Open the shop"]):
        launcher.ask(root, *arguments)
    approve_checks(root)
