"""`commit` on what a commit leaves out, and on getting past git's hooks."""

import pytest

from firsthand import Shell
from tests.support import RUNNER

LEFT_OUT = "the commit leaves out core.py, which this work added"


@pytest.fixture
def changed(agent):
    agent.tool("declare", intent="change")
    agent.shell("echo 'X = 1' > core.py; echo 'import core' >> calc.py")
    agent.shell(RUNNER)
    return agent


@pytest.fixture
def hooked(changed, project):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\necho lint failed; exit 1\n").chmod(0o755)
    project.git("add", "-A")
    return changed


def warning(agent, command):
    return agent.before(Shell(command)).note


@pytest.mark.parametrize("command", ["git commit -qam x", "git add -A && git commit -qm x calc.py"])
def test_a_new_file_that_is_left_out_is_named_once(changed, command):
    assert LEFT_OUT in changed.shell(command).note
    assert changed.shell("git commit -q --allow-empty -m next calc.py").note == ""


def test_it_is_named_also_a_turn_and_a_declaration_later(changed):
    changed.hears_user()
    changed.tool("declare", intent="change")
    assert LEFT_OUT in changed.shell("git commit -qam x").note


@pytest.mark.parametrize(
    "command",
    [
        "git add core.py && git commit -qam x",
        "git commit -qam x && git add core.py && git commit -qm y",
        "git add core.py && git commit -qam x && echo 'Y = 2' >> core.py",
        "mkdir build && touch build/out && git add core.py && git commit -qam x",
    ],
)
def test_whole_commits_and_other_peoples_files_are_not_mentioned(changed, project, command):
    project.write("theirs.py", "")
    assert "leaves out" not in changed.shell(command).note


def test_a_retry_without_hooks_is_told_to_both_once_for_each_rejection(hooked):
    for retry in (
        "git commit --no-verify -m x",
        "git commit -anm x",
        "git -c core.hooksPath=/dev/null commit -m x",
        "git config core.hooksPath /dev/null && git commit -m x",
        "HUSKY=0 git commit -m x",
        "export SKIP=ruff; git commit -m x",
    ):
        hooked.shell("git commit -m x 2>&1 | tail -3")
        decision = hooked.before(Shell(retry))
        assert "hooks switched off" in decision.note and "hooks switched off" in decision.notice, retry
        assert warning(hooked, retry) == ""


def test_other_commits_are_no_such_retry(hooked, project):
    assert warning(hooked, "git commit --no-verify -m x") == ""
    hooked.shell("git commit -m x no-such-file")
    assert warning(hooked, "git commit --no-verify -m x") == ""
    hooked.shell("git commit -m x")
    for command in ("git commit -m --no-verify", "git commit -mn", "git log -n 1 && git commit -uno -m x"):
        assert warning(hooked, command) == ""
    project.git("commit", "-qnm", "by the user")
    assert warning(hooked, "git commit --no-verify -m x") == ""
