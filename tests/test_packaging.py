"""firsthand does its main job when it is installed as users install it, away from this checkout."""

import json
import os
import subprocess

import pytest

from tests.support import FILES, Project
from tests.wheel import CHECKOUT, install, wheel


def git_url(tmp_path_factory):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("This copy of the source is not a git checkout.")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
@pytest.mark.slow
def test_an_installed_copy_runs_the_demo_and_guards_a_project(source, tmp_path, tmp_path_factory, home):
    venv = tmp_path / "the user's venv"
    install(source(tmp_path_factory), venv)
    assert list(venv.glob("lib/*/site-packages/firsthand/py.typed"))

    project = Project.create(tmp_path / "project", {k: v for k, v in FILES.items() if k != "firsthand.toml"})
    folders = [folder for folder in os.get_exec_path() if not os.path.exists(os.path.join(folder, "firsthand"))]
    environment = os.environ | {"PATH": os.pathsep.join(folders)}

    def run(*command, stdin=""):
        done = subprocess.run(command, cwd=project.root, env=environment, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    firsthand = venv / "bin/firsthand"
    assert "firsthand/evidence" in run(firsthand, "demo")
    run(firsthand, "install", "claude", "pi")
    assert "the user's venv" in project.read(".pi/extensions/firsthand.js")
    assert run(firsthand, "doctor").count("refused a test call") == 4

    hook = json.loads(project.read(".claude/settings.local.json"))["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    call = {"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": "echo x > calc.py"}}
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root), **call}
    reply = json.loads(run("/bin/sh", "-c", hook, stdin=json.dumps(payload)))["hookSpecificOutput"]
    assert reply["permissionDecision"] == "deny"
    assert reply["permissionDecisionReason"].startswith("firsthand/classify:")

    moved = venv.rename(tmp_path / "moved")
    assert run("/bin/sh", "-c", hook, stdin=json.dumps(payload)) == ""
    run(moved / "bin/python", "-m", "firsthand", "install", "claude", "pi")
    assert "the user" not in project.read(".claude/settings.local.json") + (home / ".claude.json").read_text()
    project.write("firsthand.py", "raise SystemExit('A hook must not import the project.')\n")
    assert run(moved / "bin/python", "-P", "-m", "firsthand", "doctor").count("refused a test call") == 4
