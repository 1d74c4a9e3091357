import json

import pytest

from tests.support import RUNNER, Agent


def test_gates_shows_each_mode_and_where_it_was_set(project):
    project.cli("gates", "off", "track", "--user")
    project.cli("gates", "warn", "classify")
    gates = json.loads(project.cli("gates", "--json").stdout)["gates"]
    assert (gates["evidence"]["mode"], gates["evidence"]["source"]) == ("on", "default")
    assert (gates["classify"]["mode"], gates["classify"]["source"]) == ("warn", "firsthand.toml:6")
    assert gates["track"]["source"].endswith("config.toml:2")


def test_a_warning_lets_the_call_run_and_is_said_once(agent, project):
    project.cli("gates", "warn", "classify")
    assert agent.shell("touch a").note.startswith("firsthand/classify:")
    assert not any(agent.shell("touch b"))
    assert (project.root / "b").exists()


def test_the_user_can_turn_every_gate_off_and_on(agent, project):
    project.cli("gates", "off", "all")
    assert agent.asks("rm firsthand.toml") == ""
    project.cli("gates", "on", "all")
    assert agent.asks("rm firsthand.toml") == "protect"


def test_pause_holds_for_one_session(agent, project):
    assert agent.asks("touch a") == "classify"
    assert "session s1" in project.cli("pause").stdout
    assert (agent.asks("touch a"), Agent(project, "s2").asks("touch a")) == ("", "classify")
    project.cli("resume", "--session", "s1")
    assert agent.asks("touch a") == "classify"


def test_an_allowance_works_once_and_later_gates_still_apply(agent, project):
    project.cli("allow", "protect")
    assert agent.asks("touch firsthand.toml") == "classify"
    agent.declare()
    assert [agent.asks("touch firsthand.toml") for _ in range(2)] == ["", "protect"]


def test_a_tick_won_by_an_allowance_says_so(agent, project):
    agent.begin()
    project.cli("allow", "evidence")
    assert "overridden" in agent.tick().text
    assert "(1 overridden)" in agent.document
    assert "success" not in agent.document
    assert "verified" not in agent.document
    assert "(overridden, pending-commit)" in project.cli("status").stdout


def test_the_command_line_does_the_agents_work_with_the_contracts_exit_statuses(agent, project):
    declare = ("declare", "--intent", "change", "--route", "tracked", "--summary", "x", "--session", "s1", "--slug")
    assert project.cli(*declare, "a/b").returncode == 2
    assert project.cli(*declare, "demo").stdout == ".firsthand/demo/feature.md created with 0 tasks\n"
    assert project.cli("task", "add", "demo", "T1", "--title", "[red]\x1b[2J").returncode == 0
    refused = project.cli("task", "check", "demo", "T1", "--json")
    assert (refused.returncode, json.loads(refused.stdout)["gate"]) == (1, "evidence")
    agent.shell("touch new.py")
    agent.shell(RUNNER)
    assert project.cli("task", "check", "demo", "T1").returncode == 0
    status = project.cli("status").stdout
    assert "[x] T1: [red]\\x1b[2J (observed" in status
    assert f"{RUNNER}: green" in status
    assert project.cli("task", "reopen", "demo", "T1").returncode == 1


def test_outside_a_project_commands_say_what_to_do(project, tmp_path):
    result = project.cli("status", cwd=tmp_path)
    assert (result.returncode, "firsthand install" in result.stderr) == (2, True)


@pytest.mark.slow
def test_the_demo_meets_each_refusal_and_ends_with_a_tick(project, tmp_path, home):
    result = project.cli("demo", "--json", cwd=tmp_path)
    answers = [step["answer"] for step in json.loads(result.stdout)["steps"]]
    gates = [answer.split("/")[1].split(":")[0] for answer in answers if answer.startswith("refused")]
    assert gates == ["classify", "evidence", "evidence", "evidence", "protect", "lease"]
    assert any(answer.startswith("T1 ticked") for answer in answers)
    assert any(answer.startswith("job 2 (server) cancelled") for answer in answers)
    assert any("notes.txt. `firsthand restore --call" in answer for answer in answers)
    assert all(step["ok"] for step in json.loads(result.stdout)["steps"] if "firsthand restore" in step["call"])
    assert result.returncode == 0
    assert [path.name for path in home.iterdir()] == [".gitconfig"]
