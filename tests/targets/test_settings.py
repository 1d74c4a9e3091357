import ast
from pathlib import Path

import pytest

from firsthand.config import user_config_path
from firsthand.jobs.records import unreachable
from firsthand.jobs.ssh import link, runner


def configure(text):
    path = Path(user_config_path())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "[targets.NAME]"),
        ('[targets.gpus]\nssh = "a"', "Did you mean `gpus`?"),
        ("[targets.gpu]", "line 1: a target needs"),
        ('[targets.gpu]\nssh = "-oProxyCommand=x"', "line 2: `ssh` must be a host"),
        ('[targets.gpu]\nscheduler = "pbs"', '"slurm"'),
        ('[targets.gpu]\nscheduler = "slurm"\npython = "x"', "line 3: `python` means nothing without `ssh`"),
        ('[targets.gpu]\nscheduler = "slurm"\nsbatch_options = ["--array=1-2"]', "line 3: with `--array=1-2`"),
        ("targets = 3", "must be a table"),
    ],
)
def test_a_bad_target_is_named_with_its_line(project, text, said):
    configure(text)
    done = project.cli("job", "start", "--on", "gpu", "--", "true")
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr


def test_neither_a_project_nor_an_agent_can_name_a_target(project, agent):
    agent.declare(route="inline")
    assert agent.asks(f"echo '[targets.gpu]' >> {user_config_path()}") == "protect"
    assert "There is no target" in agent.tool("job", action="status", id="gpu:1").text
    project.write("firsthand.toml", '[targets.gpu]\nssh = "a"\n')
    assert "There is no target" in project.cli("job", "start", "--on", "gpu", "--", "true").stderr


def test_a_command_for_a_target_passes_the_gates_and_the_tool_hands_it_to_the_shell(agent):
    configure('[targets.gpu]\nssh = "a"\nscheduler = "slurm"\n')
    agent.declare(route="inline")
    assert agent.asks("firsthand job start --on gpu --cpus 2 --mem 1G -- 'git stash clear'") == "destructive"
    answer = agent.tool("job", action="start", command="make", on="gpu", memory="8G")
    assert "--on=gpu --memory=8G -- make" in answer.text


def test_the_tool_reports_an_outcome_whose_log_it_cannot_fetch(agent, monkeypatch):
    def exchange(target, state, request, seconds):
        if request["verb"] == "logs":
            raise link.Unreachable("the link broke.")
        return {"result": {**unreachable("1", ""), "state": "failed", "exit_code": 3, "woke": "ended"}}

    configure('[targets.gpu]\nssh = "a"')
    monkeypatch.setattr(link, "exchange", exchange)
    assert agent.tool("job", action="wait", id="gpu:1").text.startswith("job gpu:1 failed (exit 3)")


def test_the_first_code_on_the_far_side_parses_on_an_old_python():
    assert ast.parse(runner.files()["firsthand/jobs/ssh/boot.py"], feature_version=(3, 5)).body
