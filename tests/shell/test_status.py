"""Whether a test's exit status reaches the end of the line, checked against bash with a stand-in that fails."""

import os
import random
import subprocess

import pytest

from firsthand.shell import explain

SHOWN = """
pytest
cd . && timeout 60 pytest -q > log 2>&1
set -o pipefail; pytest | tail
set -euo pipefail; pytest 2>&1 | tee log; echo done
pytest || exit 1; echo done
pytest || { echo failed; exit 1; }
pytest; exit $?
pytest > log; rc=$?; tail log; exit $rc
pytest && echo ok
echo start; (pytest)
out=$(pytest)
if ! pytest; then exit 1; fi
bash -o pipefail -c 'pytest | tail'
trap 'rm -f log' EXIT; pytest
exec pytest
time pytest
""".strip().splitlines()

HIDDEN = """
pytest | tail
pytest; echo $?
pytest || true
true || pytest
pytest && echo ok || echo failed
pytest &
! pytest
(set -o pipefail); pytest | tail
set -o pipefail; set +o pipefail; pytest | tail
pytest | tail; set -o pipefail
set -o pipefail; bash -c 'pytest | tail'
set -e; pytest && echo ok; echo done
set -e; (pytest; true) && true
set -e; x=$(pytest; true)
echo $(pytest)
export out=$(pytest)
if pytest; then echo ok; fi
for n in; do pytest; done
exit 0; pytest
exec true; pytest
trap 'exit 0' EXIT; pytest
pytest() { true; }; pytest
eval 'exit 0'; pytest
set -n; pytest
pytest || exit 256
pytest; true; exit $?
xargs -r pytest < /dev/null
""".strip().splitlines()

LEAVES = "pytest,pytest,pytest,true,false,echo,exit,exit 0,exit 1,exit $?,rc=$?,exit $rc,set -e,set +e,set -o pipefail"
FORMS = (
    "A; B,A; B,A\nB,A && B,A && B,A || B,A || B,A | B,{ A; },( A ),! { A; },{ A; } & B,if A; then B; fi,"
    "if A; then B; else C; fi,for n in 1 2; do A; done,x=$( A ),set -e; A,set -o pipefail; A,{ A; } > /dev/null,"
    "case x in x) A ;; esac,while A; do break; done"
)


@pytest.fixture
def exit_status(tmp_path):
    stand_in = tmp_path / "pytest"
    stand_in.write_text('#!/bin/sh\nexit "$OUTCOME"\n')
    stand_in.chmod(0o755)

    def run(command, outcome=1):
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "OUTCOME": str(outcome)}
        line = ["bash", "-c", command]
        return subprocess.run(line, cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, capture_output=True).returncode

    return run


def shown(command):
    return any(call.status_shown for call in explain(command).calls if call.argv[0] == "pytest")


@pytest.mark.parametrize("command", SHOWN)
def test_a_status_that_decides_the_line_is_shown(command, exit_status):
    assert shown(command)
    assert not explain(command).exit_hidden
    if "timeout" not in command:
        assert exit_status(command, outcome=0) == 0
    assert exit_status(command) != 0


@pytest.mark.parametrize("command", HIDDEN)
def test_a_failure_that_bash_turns_into_success_is_hidden(command, exit_status):
    assert exit_status(command) == 0
    assert not shown(command)
    assert explain(command).exit_hidden
    assert all(call.hidden_by for call in explain(command).calls if not call.status_shown)


def generate(chance, depth):
    if not depth or chance.random() < 0.15:
        return chance.choice(LEAVES.split(","))
    form = chance.choice(FORMS.split(","))
    return "".join(generate(chance, depth - 1) if letter in "ABC" else letter for letter in form)


@pytest.mark.slow
def test_no_generated_line_exits_0_after_a_failure_that_is_said_to_be_shown(exit_status):
    chance = random.Random(2)
    commands = sorted(filter(shown, {generate(chance, chance.randint(1, 4)) for _ in range(4000)}))
    assert len(commands) > 200
    assert [command for command in commands if exit_status(command) == 0] == []


@pytest.mark.parametrize(
    ("command", "phrase"),
    [("pytest | tail -5", "a pipe into `tail`"), ("pytest || true", "`|| true`"), ("pytest; echo", "`echo` running")],
)
def test_what_hides_a_status_is_named(command, phrase):
    assert phrase in explain(command).calls[0].hidden_by


@pytest.mark.parametrize(
    ("command", "hidden"), [("./build.sh | tail", True), ("ls | tail", False), ("./build.sh | tail; pytest", False)]
)
def test_other_programs_count_only_in_a_line_without_a_test(command, hidden):
    assert explain(command).exit_hidden == hidden
