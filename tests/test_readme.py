"""The README's commands, run as they are written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.audit.records import ROOT as ELSEWHERE
from tests.audit.records import ran, said
from tests.support import FILES, Project
from tests.test_packaging import CHECKOUT, UNREACHABLE

README = (CHECKOUT / "README.md").read_text()
IN_A_CLONE, FOR_AN_AGENT = re.findall(r"```sh\n(.*?)```", README, re.DOTALL)


def test_ci_runs_the_two_commands():
    commands = [line.partition("#")[0].strip() for line in IN_A_CLONE.splitlines()]
    assert len(commands) == 2 and set(commands) <= set((CHECKOUT / ".ci/run").read_text().splitlines())


def test_the_excerpt_is_what_the_demo_prints(project):
    printed = " ".join(project.cli("demo").stdout.split())
    for part in re.search(r"```text\n(.*?)```", README, re.DOTALL)[1].split("\n...\n"):
        assert " ".join(part.split()) in printed


@pytest.mark.slow
def test_a_newcomer_gets_from_the_clone_to_a_guarded_project_and_back(tmp_path, home, outer_environment):
    project = Project.create(
        tmp_path / "shop", {name: text for name, text in FILES.items() if name != "firsthand.toml"}
    )
    session = home / ".claude/projects/shop/s.jsonl"
    session.parent.mkdir(parents=True)
    records = "\n".join(map(json.dumps, said("go") + ran("pytest | tail")))
    session.write_text(records.replace(ELSEWHERE, str(project.root)))
    install, *rest = FOR_AN_AGENT.replace("your-project", str(project.root)).splitlines()

    # Only pipx gets the developer's package settings, and it installs into the scratch home.
    places = {name: str(home / name) for name in ("PIPX_HOME", "PIPX_BIN_DIR", "PIPX_MAN_DIR", "PIPX_COMPLETION_DIR")}
    env = outer_environment | places | {"PATH": os.environ["PATH"], "PIPX_DEFAULT_PYTHON": sys.executable}
    done = subprocess.run(["sh", "-c", install], cwd=CHECKOUT, env=env, input="", capture_output=True, text=True)
    if done.returncode and re.search(UNREACHABLE, done.stdout + done.stderr):
        pytest.skip("The package index cannot be reached.")
    assert done.returncode == 0, done.stdout + done.stderr

    script = [*rest, "firsthand declare --intent change --route tracked --slug tea --summary 'Sell tea'"]
    script += re.findall(r"`(firsthand \w+)`", README)
    env = os.environ | {"PATH": f"{places['PIPX_BIN_DIR']}:/usr/bin:/bin"}
    done = subprocess.run(["sh", "-ec", "\n".join(script)], env=env, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for text in ("1 of 1  test runs hid", "refused a test call", "checks green now"):
        assert text in " ".join(done.stdout.split("\n")), done.stdout
    assert not Path(project.root, ".claude").exists()
