"""A program that was written against a release keeps working: what is offered only grows."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from tests.released import offers
from tests.support import RUNNER, Agent


def offered_by(release, part):
    return set(json.loads((release / "offers.json").read_text())[part])


def subject(line):
    return line.partition(": ")[0]


@pytest.mark.parametrize("part", ["commands", "tools", "api"])
def test_nothing_is_taken_away_and_nothing_more_is_required(release, part):
    then, now = offered_by(release, part), set(getattr(offers, part)())
    # What was required may have become optional.
    relaxed = {line for line in then if line.endswith(": required") and subject(line) in set(map(subject, now))}
    assert sorted(then - now - relaxed) == []

    old_names = tuple(set(map(subject, then)))
    for line in now - then:
        if line.endswith(": required"):
            assert owner(subject(line), part) not in old_names, line


def owner(name, part):
    """The command, tool or function that a parameter belongs to."""
    if part == "commands":
        return name.partition(" -")[0].partition(" argument ")[0]
    if part == "tools":
        return name.rpartition(".")[0]
    return name.partition("(")[0] + "()"


@pytest.mark.slow
def test_each_command_still_prints_its_json_fields(release, tmp_path, home):
    now = offers.json_fields(tmp_path / "project", home)
    assert sorted(offered_by(release, "json") - set(now)) == []


def test_the_fields_of_every_command_with_json_were_saved(release):
    with_json = [
        re.fullmatch("firsthand (.*) --json: takes no value", line) for line in offered_by(release, "commands")
    ]
    saved = {line.partition(",")[0] for line in offered_by(release, "json")}
    assert {found[1] for found in with_json if found} - saved == set()


def test_the_script_that_an_installer_wrote_still_starts():
    """An editable install keeps its script while the source moves on."""
    assert [each.value for each in entry_points(group="console_scripts", name="firsthand")] == [
        "firsthand.cli.main:main"
    ]


def test_what_a_running_supervisor_imports_late_is_still_there():
    script = "from firsthand.jobs.supervisor import main; from firsthand.jobs.retention import after_job"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_check_that_was_queued_before_the_upgrade_runs_and_counts(left):
    project = left("mid-call")
    check = {"name": "test", "run": RUNNER, "also": [], "cwd": ".", "paths": [], "ignore": ["docs/**"]}
    check |= {"timeout": 1800, "report": "", "kind": "test", "slow": False}
    log = project.write(".firsthand/.state/jobs/records/1/log", "")
    environment = os.environ | {"FIRSTHAND_CHECK": json.dumps([check, "s1"]), "FIRSTHAND_JOB_ID": "1"}
    with log.open("ab") as output:
        command = [sys.executable, "-P", "-m", "firsthand.evidence.runner"]
        subprocess.run(command, cwd=project.root, env=environment, stdout=output, stderr=output)
    assert Agent(project).tick().data.get("basis") == "observed", log.read_text()
