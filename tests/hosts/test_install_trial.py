"""`install` tries the checks that it guessed: when asked to, or on a terminal."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from firsthand import config
from tests.support import Project

pytestmark = pytest.mark.slow
SUITE = "import time, unittest\n\nclass A(unittest.TestCase):\n    def test_a(self):\n        {}\n"
IMPATIENT = """
import runpy, firsthand.cli.first_checks as checks
checks.SLOW_SECONDS = {}
runpy.run_module("firsthand", run_name="__main__")
"""


def create(tmp_path, body):
    return Project.create(tmp_path / "p", {"test_a.py": SUITE.format(body), ".gitignore": "__pycache__\n"})


def on_a_terminal(project, typed, patience=60):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    command = [sys.executable, "-c", IMPATIENT.format(patience), "install", "pi"]
    subprocess.run(command, cwd=project.root, stdin=terminal, stdout=terminal, stderr=terminal, check=True, timeout=60)
    os.close(terminal)
    screen = b""
    with suppress(OSError):  # how Linux says that the other side is closed
        while block := os.read(keyboard, 4096):
            screen += block
    os.close(keyboard)
    return screen.decode()


def test_a_terminal_is_offered_a_run_and_shown_its_counts_and_time(tmp_path):
    screen = on_a_terminal(create(tmp_path, "pass"), b"\n\n\n")
    assert "Run the checks once now" in screen and "test: green, 1 passed (" in screen and " s)" in screen


@pytest.mark.parametrize(("typed", "agreed"), [(b"y", True), (b"", False)])
def test_a_terminal_is_asked_once_about_runs_at_a_stop_and_warned_of_the_sandbox(tmp_path, typed, agreed):
    project = create(tmp_path, "pass")
    assert "outside the host's sandbox" in on_a_terminal(project, b"\nn\n" + typed + b"\n")
    assert config.load(str(project.root)).stop_run == agreed
    assert "outside the host's sandbox" not in on_a_terminal(project, b"\n")


def test_a_new_check_ignores_docs_and_notes_but_no_code_in_a_folder_of_that_name(tmp_path):
    project = create(tmp_path, "pass")
    code = ["lib/docs/__init__.py", "web/src/app/docs/page.tsx"]
    prose = ["docs/conf.py", "lib/x/docs/a.png", "api/docs/conf.py", "web/a.mdx", "AGENTS.md", ".claude/notes.txt"]
    for name in (*code, *prose):
        project.write(name, "")
    project.cli("install", "pi")
    (check,) = config.load(str(project.root)).checks
    assert list(filter(check.covers, (*code, *prose))) == code


def test_a_slow_check_is_stopped_and_marked_and_uninstall_still_takes_the_file(tmp_path):
    project = create(tmp_path, "time.sleep(300)")
    assert "Marked as slow" in on_a_terminal(project, b"\ny\ny\n\n", patience=0.2)
    assert [check.slow for check in config.load(str(project.root)).checks] == [True]
    project.cli("uninstall")
    assert not (project.root / "firsthand.toml").exists()


def test_a_slow_check_that_the_user_keeps_runs_to_its_end(tmp_path):
    project = create(tmp_path, "time.sleep(1)")
    assert "green, 1 passed" in on_a_terminal(project, b"\ny\nn\n\n", patience=0.2)
    assert [check.slow for check in config.load(str(project.root)).checks] == [False]


def test_elsewhere_only_the_flag_runs_anything_and_an_existing_file_is_kept(tmp_path):
    project = create(tmp_path, "open('ran', 'w').close(); self.fail('wrong')")
    assert json.loads(project.cli("install", "pi", "--json").stdout)["tried"] == []
    assert project.cli("install", "pi", "--try", "--dry-run").returncode != 0
    assert not (project.root / "ran").exists()
    before = project.read("firsthand.toml")
    (row,) = json.loads(project.cli("install", "pi", "--try", "--json").stdout)["tried"]
    assert (row["verdict"], row["failed"]) == ("red", 1) and row["seconds"] > 0
    assert project.read("firsthand.toml") == before


def test_a_work_tree_gets_no_file_that_would_hide_the_main_checkouts(project, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "tree"))
    (tmp_path / "tree/firsthand.toml").unlink()
    assert "Check `test`" in project.cli("install", "pi", cwd=tmp_path / "tree").stdout
    assert not (tmp_path / "tree/firsthand.toml").exists()
