import pytest

from firsthand import FileWrite, Shell, Stop
from firsthand.config import approve_checks
from tests.support import FILES, RUNNER, Agent

EDIT = "echo '# more' >> calc.py"


def stop(agent, **options):
    return agent.engine.handle(Stop(agent.caller, **options))


@pytest.fixture
def agent(agent):
    agent.declare()
    agent.hears_user()
    return agent


def test_on_a_tracked_route_the_agent_is_sent_back_once_and_then_the_user_is_told(agent):
    agent.shell(EDIT)
    refusal = stop(agent).refusal
    assert refusal.startswith("firsthand/stop: calc.py changed")
    assert f"`{RUNNER}`" in refusal
    second = stop(agent)
    assert (second.refusal, second.notice) == ("", "firsthand: not tested since calc.py changed")
    assert not any(stop(agent))


def test_it_is_sent_back_at_most_three_times_a_turn(agent):
    refused = []
    for _ in range(4):
        agent.shell(EDIT)
        refused.append(bool(stop(agent).refusal))
    assert refused == [True, True, True, False]


def test_inline_only_tells_the_user_unless_a_setting_says_more(agent, project):
    agent.declare(route="inline", slug="small")
    agent.shell(EDIT)
    assert "not tested" in stop(agent).notice
    project.write("firsthand.toml", FILES["firsthand.toml"] + "[stop]\ninline = true\n")
    agent.shell(EDIT)
    assert stop(agent).gate == "stop"


def test_changes_by_an_edit_tool_a_script_and_a_subagent_are_the_agents(agent, project):
    write = FileWrite(str(project.root / "a.py"))
    agent.before(write)
    project.write("a.py", "")
    agent.after(write)
    project.write("build/gen.sh", "touch b.py")
    agent.shell("sh build/gen.sh")
    Agent(project, agent="helper").shell("touch c.py")
    assert "a.py, b.py, c.py changed" in stop(agent).refusal


def test_a_run_before_the_last_change_or_a_red_one_is_not_enough(agent):
    agent.shell(f"{EDIT} && echo")
    agent.shell(RUNNER)
    agent.shell("echo 'raise ValueError' >> calc.py")
    assert "has not passed since" in stop(agent).refusal
    agent.shell(EDIT)
    agent.shell(f"{RUNNER} 2>&1 | tail -3")
    assert "failed on these files" in stop(agent).refusal


def teammate(agent):
    agent.project.run("git clone -q . ../team; cd ../team; touch theirs.py; git add .; git commit -qm theirs")


def other_agent(agent):
    other = Agent(agent.project, "s2")
    other.declare(slug="other", route="inline")
    other.shell("touch theirs.py")


def during_a_command(change):
    def step(agent):
        agent.before(Shell("./lint.sh"))
        change(agent)
        agent.after(Shell("./lint.sh"))

    return step


def in_the_background(agent):
    agent.before(Shell(RUNNER, background=True))
    agent.after(Shell(RUNNER, background=True), None, ended="backgrounded")


def unconfirmed_by_a_script(agent):
    agent.project.write("build/edit.sh", EDIT)
    agent.shell(f"sh build/edit.sh; {RUNNER} 2>&1 | tail -3")


TOLD = {
    "a passing run": ([EDIT, RUNNER], "1 passed"),
    "a piped run with a passing summary": ([EDIT, f"{RUNNER} 2>&1 | tail -3"], "1 passed"),
    "an edit and its run on one line": ([f"{EDIT} && {RUNNER}"], "1 passed"),
    "a script's edit and its run on one line": (
        [unconfirmed_by_a_script],
        "1 passed, unconfirmed: calc.py changed while it ran",
    ),
    "the user's change after the run": (
        [EDIT, RUNNER, lambda agent: agent.project.write("theirs.py", "")],
        "not tested since theirs.py changed",
    ),
    "another agent's change": ([EDIT, RUNNER, other_agent], "not tested since theirs.py changed"),
    "a run in the background": ([EDIT, in_the_background], "a run is still under way"),
}


@pytest.mark.parametrize(("steps", "text"), TOLD.values(), ids=TOLD)
def test_the_user_gets_the_line_and_the_agent_is_not_sent_back_for(agent, steps, text):
    for step in steps:
        agent.shell(step) if isinstance(step, str) else step(agent)
    decision = stop(agent)
    assert (decision.refusal, decision.notice) == ("", f"firsthand: {text}")


SILENT = {
    "a question": ["cat calc.py"],
    "docs": ["mkdir docs && echo x > docs/a.md"],
    "ignored files": ["mkdir build && touch build/x"],
    "a change taken back": [EDIT, "git checkout -- calc.py"],
    "the user's change": [lambda agent: agent.project.write("theirs.py", ""), "make --version"],
    "another agent's change during a command": [during_a_command(other_agent)],
    "a pull": [teammate, "git pull -q ../team main"],
    "an earlier turn's change": [EDIT, lambda agent: agent.hears_user()],
    "no check": [lambda agent: agent.project.write("firsthand.toml", ""), EDIT],
    "the gate off": [lambda agent: agent.project.cli("gates", "off", "stop"), EDIT],
}


@pytest.mark.parametrize("steps", SILENT.values(), ids=SILENT)
def test_it_is_silent_for(agent, steps):
    for step in steps:
        agent.shell(step) if isinstance(step, str) else step(agent)
    assert not any(stop(agent))


def test_it_is_silent_in_plan_mode_and_waits_for_no_check(agent, project):
    agent.shell(EDIT)
    assert not any(stop(agent, plan_mode=True))
    project.write("firsthand.toml", "[checks.test]\nrun = 'until [ -e build/go ]; do sleep 0.02; done'\n")
    approve_checks(str(project.root))
    agent.shell(EDIT)
    job = agent.tool("check", wait=0).data["id"]
    decision = stop(agent)
    project.write("build/go", "")
    agent.tool("check", id=job)
    assert (decision.refusal, decision.notice) == ("", "firsthand: a run is still under way")


def test_weakened_tests_are_only_mentioned(agent):
    agent.shell("sed 's/self.assertEqual.*/pass/' test_calc.py > new && mv new test_calc.py")
    agent.shell(RUNNER)
    decision = stop(agent)
    assert (decision.refusal, "weakened" in decision.notice) == ("", True)


def test_a_commit_without_a_run_is_warned_of_once_per_state_of_the_files(agent):
    commit = Shell("git commit -am x")
    agent.shell(EDIT)
    agent.hears_user()
    assert agent.before(commit).note.startswith("firsthand/commit: calc.py changed")
    assert not any(agent.before(commit))
    agent.shell(EDIT)
    assert not any(agent.before(Shell(f"{RUNNER} && git commit -am x")))
    assert agent.before(commit).note
    agent.shell(EDIT)
    agent.shell(RUNNER)
    assert not any(agent.before(commit))


def test_switched_on_the_commit_gate_refuses(agent, project):
    project.cli("gates", "on", "commit")
    agent.shell(EDIT)
    assert agent.asks("git commit -am x") == "commit"


def test_where_a_stop_cannot_be_refused_the_user_is_told_at_once(agent):
    agent.shell(EDIT)
    decision = stop(agent, refusable=False)
    assert (decision.refusal, "not tested" in decision.notice) == ("", True)
