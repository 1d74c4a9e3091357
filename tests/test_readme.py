"""The README's commands, run as they are written."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.audit.records import ROOT as ELSEWHERE
from tests.audit.records import ran, said
from tests.support import FILES, Project
from tests.wheel import CHECKOUT, UNREACHABLE

README = (CHECKOUT / "README.md").read_text()
IN_A_CLONE, FOR_AN_AGENT = re.findall(r"```sh\n(.*?)```", README, re.DOTALL)


def test_ci_runs_the_two_commands():
    commands = [line.partition("#")[0].strip() for line in IN_A_CLONE.splitlines()]
    assert len(commands) == 2 and set(commands) <= set((CHECKOUT / ".ci/run").read_text().splitlines())


@pytest.mark.slow
def test_the_picture_is_what_the_short_demo_prints():
    drawn = runpy.run_path(str(CHECKOUT / "scripts/demo_picture.py"))["picture"]()
    assert drawn == (CHECKOUT / "docs/demo.svg").read_text(encoding="utf-8"), "Run `make docs`."
    for told in ("1 FAILED", "though the agent says", "tests weakened: price.py answers", "price.py:6 never ran"):
        assert told in drawn


@pytest.mark.slow
def test_the_demo_shows_an_unrun_line_a_vacuous_test_and_a_scripts_damage_undone(project):
    printed = " ".join(project.cli("demo").stdout.split())
    for told in (
        "Noted (unrun): price.py",
        "Noted (vacuous): test_price.py",
        "Ask Accounts about rounding",
        "T1 ticked",
    ):
        assert told in printed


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
    for text in ("1 of 1  test runs hid", "refused a test call", "checks pass now"):
        assert text in " ".join(done.stdout.split("\n")), done.stdout
    assert not Path(project.root, ".claude").exists()
