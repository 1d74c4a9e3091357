"""The job tool in the real pi and the real Claude Code. Only the model is scripted."""

import json
import re

import pytest

from tests.hosts.test_live import INSTALLS, declare
from tests.jobs.conftest import until
from tests.rig import RIGS, obstacle

pytestmark = pytest.mark.host


@pytest.fixture
def rig(request, project, tmp_path):
    if reason := obstacle(request.param, INSTALLS):
        pytest.skip(reason)
    rig = RIGS[request.param](tmp_path / "rig", project.root, INSTALLS)
    rig.firsthand("install", rig.host)
    yield rig
    for status in listed(rig):
        rig.firsthand("job", "cancel", "--grace", "0", status["id"])


def listed(rig):
    return json.loads(rig.firsthand("job", "list", "--json"))["jobs"]


@pytest.mark.parametrize("rig", ["pi"], indirect=True)
def test_a_job_outlives_pi_and_is_announced_once_in_the_next_run(rig):
    command = 'until [ -e "$HOME/go" ]; do sleep 0.02; done; echo after pi; exit 4'
    first = rig.run([declare(rig), rig.tool("start", "job", action="start", command=command, name="slow", wait=0)])
    assert "job 1 (slow) running" in first.saw("start")
    (status,) = listed(rig)
    assert status["state"] == "running" and status["supervisor_pid"]
    (rig.home / "go").touch()
    # Asking firsthand would count as having seen the end.
    until(lambda: list(rig.home.rglob("records/1/result.json")))
    news = "job 1 (slow) failed (exit 4)"
    second = rig.run([rig.shell("first", "ls"), rig.shell("second", "ls")])
    assert second.context("second").count(news) == 1
    third = rig.run([rig.shell("look", "ls"), rig.tool("logs", "job", action="logs", id="1")])
    assert news not in third.context("look") and "after pi" in third.saw("logs")


@pytest.mark.parametrize("rig", ["claude"], indirect=True)
def test_in_claude_code_the_tool_gives_a_command_line_that_works(rig, project):
    command = 'echo "it\'s $((6 * 7))" | tee answer.txt'
    approved = ("--allowedTools", f"{rig.tool_prefix}job")  # Claude Code asks the user about this tool.
    ask = rig.tool("ask", "job", action="start", command=command, name="a b", wait=60)
    first = rig.run([declare(rig), ask], *approved)
    found = re.search(r"^firsthand job start .*", first.saw("ask"), re.MULTILINE)
    assert found, first.saw("ask")
    assert listed(rig) == [] and not (project.root / "answer.txt").exists()
    second = rig.run(
        [rig.shell("run", found[0]), rig.tool("logs", "job", action="logs", id="1")], "--continue", *approved
    )
    assert "job 1 (a b) succeeded" in second.saw("run") and "it's 42" in second.saw("logs")
    assert project.read("answer.txt") == "it's 42\n"
