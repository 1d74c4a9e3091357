"""Tracked work in two calls, inline work in one or two, and nothing left behind."""

import json

import pytest

from firsthand import SessionStart
from firsthand.config import approve_checks
from firsthand.config.gates import GATE_DEFAULTS
from firsthand.engine import TOOLS
from tests.support import RUNNER, Agent

BROKEN = "def add(a, b):\n    return a - b\n"


@pytest.fixture
def working(agent, project):
    assert agent.tool("declare", intent="change", slug="demo", summary="Do it", tasks=["One", "Two"]).ok
    project.write("notes.md", "notes\n")
    return agent


def test_tracked_work_takes_two_commands(project):
    work = ("--intent", "change", "--slug", "demo", "--summary", "Do it")
    declared = project.cli("declare", *work, "--task", "One", "--task", "Two")
    assert "created with 2 tasks. Yours, in order: T1, T2" in declared.stdout
    project.write("notes.md", "notes\n")
    checked = project.cli("check", "--tick", "T1", "--tick", "T2", "--json")
    assert checked.returncode == 0
    assert [json.loads(checked.stdout)[name] for name in ("verdict", "ticked")] == ["green", ["T1", "T2"]]
    assert project.read(".firsthand/demo/feature.md").count("- [x]") == 2


def test_declaring_again_adds_only_new_tasks_and_keeps_the_route(working):
    assert working.declare(route="forge", tasks=["Three", "Two", " "]).data["ids"] == ["T3", "T2"]
    again = working.tool("declare", intent="change", slug="demo").data
    assert (again["route"], again["tasks"]) == ("forge", 3)


def test_inline_work_needs_only_the_intent_and_each_request_is_its_own_work(agent, project):
    def slug(who):
        return who.tool("declare", intent="change").data["slug"]

    first = slug(agent)
    assert agent.asks("echo x > calc.py") == ""
    assert slug(agent) == first != slug(Agent(project, "s2"))
    agent.hears_user()
    assert slug(agent) != first
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("arguments", "said"),
    [({"tasks": ["One"]}, "`slug` and `summary`"), ({"route": "inline", "tasks": ["One"]}, "keeps no `tasks`")],
)
def test_tasks_need_named_and_tracked_work(agent, arguments, said):
    assert said in agent.tool("declare", intent="change", **arguments).text


def test_a_red_run_ticks_nothing_even_where_the_gate_only_warns(working, project):
    project.write("firsthand.toml", project.read("firsthand.toml") + '[gates]\nevidence = "warn"\n')
    approve_checks(str(project.root))
    project.write("calc.py", BROKEN)
    result = working.tool("check", tick=["T1", "T2"])
    assert (result.ok, result.data["verdict"], result.data["ticked"]) == (False, "red", [])
    assert "Not ticked: T1" in result.text
    assert "- [x]" not in working.document


def test_a_wrong_id_is_named_before_anything_runs(working, project):
    approve_checks(str(project.root))
    assert "has no task T9" in working.tool("check", tick=["T1", "T9"]).text
    assert "no run of it was seen" in working.tick().text


def test_an_unapproved_check_is_not_run_but_a_run_in_the_shell_earns_the_tick(working):
    assert "has not approved" in working.tool("check", tick=["T1"]).text
    working.shell(RUNNER)
    assert working.tool("check", tick=["T1"]).data["ticked"] == ["T1"]


def test_a_green_run_ticks_unchanged_files_only_with_a_reason(working, project):
    approve_checks(str(project.root))
    (project.root / "notes.md").unlink()
    assert not working.tool("check", tick=["T1"]).ok
    assert working.tool("check", tick=["T1"], reason="It was right already").ok
    assert "Reason: It was right already" in working.document


def test_a_commit_leaves_the_tree_clean_until_the_document_is_written_anyway(working, project):
    working.shell(RUNNER)
    working.tick()
    working.shell("git add -A && git commit -qm work")
    working.hears_user()
    assert working.declare().ok
    assert project.git("status", "--porcelain") == ""
    working.tool("task", action="add", title="Three")
    assert f"Commit: {project.git('rev-parse', 'HEAD')[:12]}" in working.document


def test_the_schemas_stay_within_their_budget():
    schemas = [{"name": tool.name, "description": tool.description, "inputSchema": tool.schema} for tool in TOOLS]
    assert len(json.dumps(schemas)) <= 5000


def test_no_guidance_is_sent_with_the_gates_off_and_it_returns_with_them(agent, project):
    settings = project.read("firsthand.toml")
    agent.hears_user()
    project.write("firsthand.toml", settings + "[gates]\n" + "".join(f'{gate} = "off"\n' for gate in GATE_DEFAULTS))
    assert agent.engine.handle(SessionStart(agent.caller)).blocks == agent.hears_user(fresh=True).blocks == ""
    project.write("firsthand.toml", settings)
    assert "<firsthand-guidance>" in agent.hears_user().blocks


def test_read_only_does_not_ask_for_an_answer_that_the_user_has_given(agent):
    agent.tool("declare", intent="read-only")
    assert "Ask the user" in agent.shell("touch new.py").refusal
    assert "Once the user asks for a change" in agent.hears_user().blocks
    assert "Ask the user" not in agent.shell("touch new.py").refusal


@pytest.mark.parametrize(
    ("command", "gate"),
    [
        ("git fetch && git log ..origin/main", ""),
        ("git -C . fetch --all --prune", ""),
        ("git fetch --depth 1 git@example.org:a/b.git main", ""),
        ("git fetch origin +main:refs/remotes/origin/main", ""),
        ("git fetch origin +main:main", "authorize"),
        ("git fetch && git commit -m fetch", "authorize"),
        ("git fetch > fetched.txt", "authorize"),
        ("git pull", "authorize"),
    ],
)
def test_a_read_only_intent_may_fetch(agent, command, gate):
    agent.tool("declare", intent="read-only")
    assert agent.asks(command) == gate


def test_help_is_grouped_by_who_types_the_command(project):
    yours, agents, hosts = project.cli("--help").stdout.split("Commands for ")[1:]
    assert "\n  install " in yours and "\n  declare " in agents and "\n  serve " in hosts
