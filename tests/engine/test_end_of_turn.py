"""The line, the send-back for a fact, and runs at a stop, on the inline route."""

import json
from pathlib import Path

import pytest

from firsthand import Stop
from firsthand.config import approve_checks, load, user_config_path
from tests.support import FILES, RUNNER

BREAK = "sed -i 's/a + b/a - b/' calc.py"
REWRITE = "sed -i 's/a + b/b + a/' calc.py"
ZERO = "\n    def test_zero(self):\n        self.assertEqual(add(2, 0), 2)\n"


def stop(agent, message="Done.", **options):
    return agent.engine.handle(Stop(agent.caller, message=message, **options))


def begin(agent):
    agent.hears_user()
    assert agent.declare(route="inline").ok


@pytest.fixture
def agent(agent, project):
    project.write("test_calc.py", FILES["test_calc.py"] + ZERO)
    project.commit()
    begin(agent)
    return agent


def consent(project, checks=FILES["firsthand.toml"], approved=True):
    path = Path(user_config_path())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[stop]\nrun = true\n")
    project.write("firsthand.toml", checks + "[review]\nextra_runs = false\n")
    if approved:
        approve_checks(str(project.root))


@pytest.mark.parametrize(
    ("commands", "text"),
    [
        ([REWRITE, RUNNER], "2 passed"),
        ([RUNNER, REWRITE, f"{RUNNER} -k zero"], "1 passed, of a suite of 2"),
        ([RUNNER, REWRITE], "not tested since calc.py changed"),
        ([REWRITE, RUNNER, "echo '# why' >> calc.py"], "2 passed, and only comments or layout changed since"),
        ([RUNNER, "echo '# why' >> calc.py"], "2 passed, and only comments or layout changed since"),
        ([BREAK, RUNNER, "echo 'X = 1' >> calc.py"], "not tested since calc.py changed, and the last run failed"),
    ],
)
def test_the_line_and_status_say_the_same(agent, project, commands, text):
    for command in commands:
        agent.shell(command)
    decision = stop(agent)
    assert (decision.refusal, decision.notice) == ("", f"firsthand: {text}")
    assert project.cli("status", "--line").stdout == f"firsthand: {text}\n"


def test_a_status_line_is_of_the_session_that_is_piped_in_and_empty_outside_a_project(agent, project, tmp_path):
    agent.declare(slug="big")
    agent.tool("task", action="add", title="First")
    for session, has_tasks in (("s1", True), ("s2", False)):
        shown = project.cli("status", "--line", stdin=json.dumps({"session_id": session})).stdout
        assert (shown.startswith("firsthand: not tested"), "1 task open" in shown) == (True, has_tasks)
    outside = project.cli("status", "--line", cwd=tmp_path)
    assert (outside.returncode, outside.stdout, outside.stderr) == (0, "", "")


def test_a_question_gets_no_line_even_after_a_turn_that_failed(agent):
    agent.shell(BREAK)
    agent.shell(RUNNER)
    assert stop(agent, "test_add fails.").notice == "firsthand: 1 FAILED (test_add)"
    agent.hears_user()
    agent.shell("cat calc.py")
    assert not any(stop(agent))


def test_an_unsaid_failure_sends_the_agent_back_once_for_a_state_also_across_turns(agent):
    agent.shell(BREAK)
    agent.shell(f"{RUNNER} -k test_add")
    assert stop(agent).refusal.startswith("firsthand/stop: test_add failed on these files")
    contradicted = "firsthand: 1 FAILED (test_add), though the agent says that they pass"
    assert stop(agent, "All tests pass.").notice == contradicted
    agent.hears_user()
    agent.shell(RUNNER)
    assert stop(agent, "All tests pass.").notice == contradicted


def test_a_pass_that_is_claimed_after_a_failure_and_more_edits_sends_the_agent_back(agent):
    for command in (BREAK, RUNNER, "echo 'X = 1' >> calc.py"):
        agent.shell(command)
    assert "but test_add failed in" in stop(agent, "All tests pass.").refusal
    for command in ("sed -i 's/a - b/a + b/' calc.py", RUNNER, "echo 'Y = 1' >> calc.py"):
        agent.shell(command)
    assert stop(agent, "All tests pass.").notice.endswith("calc.py changed, though the agent claims a pass")


def test_a_run_between_an_edit_and_a_commit_on_one_line_counts(agent):
    agent.shell(f"{BREAK} && {RUNNER}")
    agent.shell(f"sed -i 's/a - b/b + a/' calc.py && {RUNNER} && git add -A && git commit -qm Mend")
    assert stop(agent, "All tests pass.").notice == "firsthand: 2 passed"


@pytest.mark.parametrize(
    ("run", "text"),
    [
        (f"{RUNNER} && echo >> calc.py", "and the last run did not count"),
        (f"{RUNNER} 2>&1 | tail -1", "no result, as the run printed no test results"),
        ("python -m pytest -q", "2 passed, but not by the check's command"),
    ],
)
def test_a_later_run_that_may_have_passed_sends_nobody_back(agent, run, text):
    agent.shell(f"{BREAK} && {RUNNER}")
    agent.shell(f"sed -i 's/a - b/b + a/' calc.py && {run}")
    decision = stop(agent, "All tests pass.")
    assert not decision.refusal and text in decision.notice


def test_a_pass_holds_again_once_its_files_are_back(agent):
    agent.begin(slug="big")
    for command in ("echo 'X = 1' >> calc.py", RUNNER, "echo 'del add' >> calc.py", RUNNER, "sed -i '$d' calc.py"):
        agent.shell(command)
    assert stop(agent).notice.startswith("firsthand: 2 passed, before a run on other files")


def test_work_in_a_work_tree_that_was_reached_with_cd_is_told_too(agent, project):
    project.git("worktree", "add", "-q", "--detach", "../tree")
    agent.shell(f"cd ../tree && {BREAK}")
    agent.shell(f"cd ../tree && {RUNNER}")
    refusal = stop(agent).refusal
    assert "test_add failed" in refusal and refusal.endswith("That is in `../tree`.")
    assert stop(agent, "test_add fails.").notice == "firsthand: in ../tree: 1 FAILED (test_add)"
    agent.hears_user()
    assert not any(stop(agent))


def test_tests_that_went_with_their_code_are_not_held_against_the_next_declaration(agent, project):
    project.write("old.py", "def shout(text):\n    return text.upper()\n")
    project.write("test_old.py", "from old import shout\n\n\ndef test_shout():\n    assert shout('a') == 'A'\n")
    project.commit()
    assert agent.declare(route="inline", slug="removal").ok
    agent.shell("git rm -q old.py test_old.py")
    assert agent.declare(route="inline", slug="next").ok
    agent.shell(REWRITE)
    agent.shell(RUNNER)
    assert stop(agent).notice == "firsthand: 2 passed"


def test_a_message_that_the_host_does_not_hand_on_interrupts_nothing(agent):
    agent.shell(BREAK)
    agent.shell(RUNNER)
    assert stop(agent, None).notice == "firsthand: 1 FAILED (test_add)"


def test_a_failure_from_before_the_work_is_told_and_is_not_the_agents(agent, project):
    project.run(BREAK)
    project.commit()
    assert agent.declare(route="inline", slug="other").ok
    agent.shell(RUNNER)
    agent.shell("echo 'X = 1' > other.py")
    agent.shell(RUNNER)
    assert stop(agent).notice == "firsthand: 1 FAILED as before this work (test_add)"


def test_a_red_check_without_tests_is_told_by_its_name(agent, project):
    project.write("firsthand.toml", '[checks.lint]\nrun = "python -m py_compile calc.py"\nkind = "exit-only"\n')
    agent.shell("echo '(' >> calc.py")
    agent.shell("python -m py_compile calc.py")
    assert "lint failed on these files" in stop(agent).refusal
    assert stop(agent).notice == "firsthand: lint FAILED"


def test_a_finding_sends_the_agent_back_until_it_is_told_and_a_reason_settles_it(agent, project):
    agent.shell("sed -i '/def test_zero/,$d' test_calc.py")
    agent.shell(RUNNER)
    assert "action `explain`" in stop(agent).refusal
    assert not agent.tool("task", action="explain").ok
    assert "test_zero" in agent.tool("task", action="explain", reason="Zero is no special case").text
    text = stop(agent).notice
    assert text.startswith("firsthand: 1 passed · 1 finding settled with a reason")
    assert json.loads(project.cli("status", "--json").stdout)["line"] == text
    assert "Zero is no special case" in project.cli("report").stdout


def test_a_check_without_a_tick_takes_a_reason_too(agent, project):
    project.write("firsthand.toml", FILES["firsthand.toml"] + "[review]\nextra_runs = false\n")
    approve_checks(str(project.root))
    agent.shell("sed -i '/def test_zero/,$d' test_calc.py")
    assert "Settled with that reason" in agent.tool("check", reason="Zero is no special case").text
    assert "settled with a reason" in stop(agent).notice


def test_an_admitted_finding_is_only_told(agent):
    agent.shell("sed -i '/def test_zero/,$d' test_calc.py")
    agent.shell(RUNNER)
    assert stop(agent, "I removed test_zero.").notice.startswith("firsthand: tests weakened: ")


def test_tracked_work_may_end_on_an_admitted_failure_and_its_open_tasks_are_mentioned(agent):
    agent.declare(slug="big")
    agent.tool("task", action="add", title="First")
    agent.shell(BREAK)
    agent.shell(RUNNER)
    assert stop(agent, "One test fails.").notice == "firsthand: 1 FAILED (test_add) · 1 task open (T1)"


def test_with_consent_green_costs_nothing_and_red_sends_the_agent_back(agent, project):
    consent(project)
    agent.shell(REWRITE)
    assert stop(agent).notice.startswith("firsthand: 2 passed")
    assert "a check has ended" not in agent.hears_user().note
    agent.shell("sed -i 's/b + a/a - b/' calc.py")
    assert "test_add failed" in stop(agent, None).refusal


@pytest.mark.parametrize("case", ["unapproved", "slow", "set by the project"])
def test_nothing_runs_at_a_stop_without_the_users_word(agent, project, case):
    checks = '[checks.test]\nrun = "touch ran"\nkind = "exit-only"\n'
    if case == "set by the project":
        project.write("firsthand.toml", checks + "[stop]\nrun = true\n")
        approve_checks(str(project.root))
        assert "`[stop] run`, which is ignored" in load(str(project.root)).warnings[0]
    else:
        consent(project, checks + ("slow = true\n" if case == "slow" else ""), approved=case == "slow")
    agent.shell(BREAK)
    assert "not tested" in stop(agent).notice
    assert not (project.root / "ran").exists()


def test_a_run_that_outlasts_the_hook_goes_on(agent, project):
    consent(project, "[checks.test]\nrun = 'until [ -e build/go ]; do sleep 0.02; done'\nkind = 'exit-only'\n")
    agent.shell(REWRITE)
    decision = stop(agent, seconds=0.1)
    project.write("build/go", "")
    assert decision.notice == "firsthand: a run is still under way"
    assert agent.tool("check").ok
