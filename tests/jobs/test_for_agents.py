import json
import shlex
import subprocess
from pathlib import Path

import pytest

from firsthand import OtherTool
from firsthand.config import user_config_path, user_folder
from firsthand.engine.jobs import users_jobs
from firsthand.engine.tools import job as job_tool
from tests.jobs.conftest import until
from tests.support import Agent, Project

HOLD = "until [ -e build/go ]; do sleep 0.02; done"


def job(project, *arguments):
    done = project.cli("job", arguments[0], "--json", *arguments[1:])
    return done.returncode, json.loads(done.stdout)


def configure(text):
    Path(user_folder()).mkdir(parents=True, exist_ok=True)
    Path(user_config_path()).write_text(text)


@pytest.fixture
def agent(agent):
    agent.caller = agent.caller._replace(has_shell_rules=False)
    return agent


@pytest.mark.slow
def test_the_command_line_follows_a_job_from_start_to_result(project):
    code, started = job(project, "start", "--name", "build", "--", f"echo up; {HOLD}; exit 3")
    assert (code, started["state"]) == (0, "running")
    assert job(project, "wait", started["id"], "--pattern", "^up$")[0] == 0
    assert job(project, "wait", started["id"], "--timeout", "0.05")[0] == 1
    project.write("build/go", "")
    code, ended = job(project, "wait", started["id"])
    assert (code, ended["state"], ended["exit_code"], ended["signal"]) == (1, "failed", 3, None)
    assert project.cli("job", "logs", started["id"], "-f").stdout == "up\n"
    assert project.cli("job", "list").stdout.splitlines()[1].startswith("1   failed (exit 3)")
    assert job(project, "start", "--wait", "--", "echo", "hi")[1]["output"] == "hi\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("status", "7"), (1, "not_found")),
        (("start", "--env", "secret", "--", "true"), (2, "invalid_request")),
        (("start", "--timeout", "inf", "--", "true"), (2, "invalid_request")),
        (("start", "--timeout", "soon", "--", "true"), (2, "invalid_request")),
    ],
)
def test_errors_carry_a_stable_token(project, arguments, expected):
    code, reply = job(project, *arguments)
    assert (code, reply["error"]) == expected


def test_limits_come_from_the_users_own_settings(project):
    configure("[jobs]\nmax_running = 1\n")
    job(project, "start", "--", HOLD)
    reply = job(project, "start", "--no-queue", "--", "true")[1]
    assert (reply["error"], job(project, "cancel", "1")[1]["state"]) == ("too_many_jobs", "cancelled")
    configure("[jobs]\nmax_runing = 1\n")
    assert "line 2: unknown key `max_runing`" in project.cli("job", "list").stderr


def test_the_tool_returns_a_quick_result_and_otherwise_an_id(agent, project):
    assert agent.tool("job", action="start", command="echo hi; exit 2", wait=60).text.endswith("\nhi")
    slow = agent.tool("job", action="start", command=f"echo 'a (b'; {HOLD}", name="slow", wait=0).data["id"]
    assert "the pattern appeared" in agent.tool("job", action="wait", id=slow, pattern="a (b").text
    assert agent.tool("job", action="logs", id=slow).text.endswith("cursor 5 reads on]")
    assert agent.tool("job", action="list", name="slow").text.startswith(f"job {slow} (slow) running")
    assert "stopped by agent s1: enough" in agent.tool("job", action="cancel", id=slow, reason="enough").text


def test_a_job_that_ended_unseen_is_announced_once_in_its_project(agent, project, tmp_path):
    started = agent.tool("job", action="start", command=f"{HOLD}; exit 4", wait=0).data
    assert not agent.shell("ls").note
    project.write("build/go", "")
    until(Path(started["log"]).with_name("result.json").exists)
    assert not Agent(Project.create(tmp_path / "other")).shell("ls").note
    assert agent.shell("ls").note.startswith("firsthand: job 1 failed (exit 4)")
    agent.tool("job", action="start", command="true", wait=60)
    assert not agent.before(OtherTool("Read", may_write=False)).note


def test_a_jobs_command_passes_the_gates_by_every_route(agent, project):
    assert agent.tool("job", action="start", command="touch new.py").data["gate"] == "classify"
    assert agent.tool("job", action="start", command="touch x", cwd=".firsthand").data["gate"] == "protect"
    assert agent.asks("firsthand job start --name x -- 'touch new.py'") == "classify"
    assert agent.asks("firsthand job start --cwd .firsthand -- touch x") == "protect"
    assert agent.asks("firsthand job start -- firsthand pause") == "protect"
    assert job(project, "start", "--session", "s2", "--", "touch new.py")[1]["gate"] == "classify"
    assert users_jobs().list() == []


def test_one_allowance_is_enough_for_a_job_started_in_the_shell(agent, project):
    project.cli("allow", "classify")
    agent.shell("firsthand job start --wait -- touch new.py", env={"PI_SESSION_ID": "s1"})
    assert (project.root / "new.py").exists()


def test_where_the_host_has_shell_rules_the_tool_gives_the_command_line_until_enabled(project):
    agent = Agent(project)
    refused = agent.tool("job", action="start", command="echo 'it ran'", name="a b", wait=60)
    assert (refused.ok, users_jobs().list()) == (False, [])
    agent.shell(refused.text.splitlines()[-1])
    assert agent.output.endswith("it ran\n")
    assert "--name=a b" in shlex.split(refused.text.splitlines()[-1])
    configure("[jobs]\nagent_start = true\n")
    assert agent.tool("job", action="start", command="true", wait=60).data["state"] == "succeeded"


def test_a_project_cannot_enable_the_tool(project):
    project.write("firsthand.toml", "[jobs]\nagent_start = true\n")
    assert Agent(project).tool("job", action="start", command="true").data["error"] == "not_enabled"


def test_output_that_was_cut_says_how_to_get_the_rest(project):
    assert "`firsthand job logs 1` has more" in project.cli("job", "start", "--wait", "--", "seq 100").stderr
    assert "--cursor 0" in project.cli("job", "logs", "1", "--tail", "50", "--max-bytes", "16").stderr
    assert project.cli("job", "logs", "1", "--tail", "50").stderr == ""


def test_following_as_json_ends_with_the_outcome(project):
    job(project, "start", "--", f"{HOLD}; exit 3")
    with subprocess.Popen(["firsthand", "job", "logs", "1", "-f", "--json"], stdout=subprocess.PIPE) as follower:
        follower.stdout.readline()
        project.write("build/go", "")
        rest = follower.stdout.read()
    assert b'"state": "failed"' in rest


def test_a_removed_current_folder_is_named_as_the_problem(tmp_path):
    script = "mkdir gone; cd gone; rmdir ../gone; firsthand job start -- true; firsthand job list --all"
    done = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert ("current folder has been removed" in done.stderr, done.stdout) == (True, "No jobs.\n")


def test_the_tools_list_says_when_it_leaves_jobs_out(agent, monkeypatch):
    monkeypatch.setattr(job_tool, "MAX_LISTED", 1)
    for _ in range(2):
        agent.tool("job", action="start", command="true", wait=60)
    assert agent.tool("job", action="list").text.endswith("[and 1 older; `name` narrows the list]")
