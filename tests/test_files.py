"""What a killed write leaves in a project, and who owns what root wrote there."""

import json
import os
import signal
import subprocess
import sys

import pytest

from firsthand.files import write_in_project
from tests.jobs.conftest import until
from tests.rig.resident import Resident, claude_payload

OWNER = 4321
KILLED_BEFORE_THE_RENAME = """
import os, signal, sys
from firsthand.cli.main import main
name, replace = sys.argv.pop(1), os.replace
os.replace = lambda old, new: os.kill(os.getpid(), signal.SIGKILL) if new.endswith(name) else replace(old, new)
main()
"""
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


def killed(project, name, *arguments, stdin=""):
    argv = [sys.executable, "-c", KILLED_BEFORE_THE_RENAME, name, *arguments]
    done = subprocess.run(argv, cwd=project.root, input=stdin, capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL, done.stdout + done.stderr
    return project.git("status", "--porcelain", "--untracked-files=all")


def test_a_killed_edit_leaves_nothing(project, agent):
    agent.declare(route="inline")
    agent.tool("read", path="calc.py")
    edits = json.dumps({"edits": [{"path": "calc.py", "old": "a + b", "new": "b + a"}]})
    assert killed(project, "calc.py", "edit", "--session=s1", stdin=edits) == ""


def test_a_killed_change_of_tasks_leaves_nothing(project, agent):
    agent.begin()
    project.commit()
    assert killed(project, "feature.md", "task", "add", "demo", "--title=Second", "--session=s1") == ""


def test_a_killed_install_leaves_nothing(project):
    assert ".tmp" not in killed(project, "settings.local.json", "install", "claude")


def test_a_killed_restore_leaves_nothing(project, agent):
    agent.declare(route="inline")
    project.write("notes.txt", "the user's")
    project.write("../remove.sh", "rm notes.txt")
    agent.shell("sh ../remove.sh")
    assert killed(project, "notes.txt", "restore", "notes.txt") == ""
    assert project.cli("restore", "notes.txt").returncode == 0
    assert project.read("notes.txt") == "the user's"


def test_old_leftovers_go_with_the_next_write(project, tmp_path):
    old, young = project.write(".git/.a.py.0123abcd.tmp", ""), project.write(".git/.b.py.0123abcd.tmp", "")
    os.utime(old, (0, 0))
    write_in_project(str(project.root / "calc.py"), b"new")
    assert (old.exists(), young.exists(), project.read("calc.py")) == (False, True, "new")
    (tmp_path / ".loose.0123abcd.tmp").touch()
    write_in_project(str(tmp_path / "loose"), b"")
    assert not list(tmp_path.glob(".*.tmp"))


@pytest.fixture
def anothers(project, tmp_path, monkeypatch):
    """A project and a home folder that are not root's. The result lists what in them is."""
    home = tmp_path / "their-home"
    home.mkdir()
    (home / ".gitconfig").write_text("[safe]\ndirectory = *\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("FIRSTHAND_HOME", str(home / ".local/state/firsthand"))
    monkeypatch.setenv("SUDO_UID", str(OWNER))
    subprocess.run(["chown", "-R", f"{OWNER}:{OWNER}", project.root, home], check=True)
    find = ["find", project.root, home, "-name", ".git", "-prune", "-o", "-user", "0", "-print"]
    return lambda: subprocess.run(find, capture_output=True, text=True).stdout.split()


@as_root
@pytest.mark.slow
def test_commands_as_root_leave_everything_to_the_owner(project, anothers, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for arguments in (
        ("declare", "--intent=change", "--route=tracked", "--slug=demo", "--summary=Do it"),
        ("check",),
        ("job", "start", "--", "sleep 0.3"),
        ("install", "claude"),
    ):
        done = project.cli(*arguments)
        assert (project.root / ".firsthand/demo/feature.md").exists(), done.stderr
    until(lambda: not anothers())


@as_root
def test_a_server_as_root_gives_the_state_back_at_once_but_follows_no_link(project, anothers, tmp_path):
    roots = tmp_path / "roots"
    roots.touch()
    payload = claude_payload("PreToolUse", project.root, given={"command": "touch x"})
    with Resident(project.root) as server:
        server.hook("claude", payload)
        assert anothers() == []
        os.link(roots, project.root / ".firsthand/.state/hard")
        os.symlink(roots, project.root / ".firsthand/.state/soft")
        server.hook("claude", payload)
    assert roots.stat().st_uid == 0
