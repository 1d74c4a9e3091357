"""Refusals that need no record hold whatever has become of the records. The commands are only classified."""

import json
import resource
import signal
import sqlite3
import subprocess
import sys

import pytest

from firsthand import FileWrite, Shell
from firsthand.store import ledger as ledger_module
from tests.support import FILES

LEDGER = ".firsthand/.state/ledger.sqlite"
REFUSED = {
    "git push --force": "destructive",
    "cd docs && git push -f origin main": "destructive",
    "rm -rf ~": "destructive",
    "firsthand pause": "protect",
    "rm firsthand.toml": "protect",
}
CONFLICT = f"<<<<<<< HEAD\n{FILES['firsthand.toml']}=======\n[gates]\n>>>>>>> side\n"


def damaged(project):
    project.write(LEDGER, b"junk" * 3000)


def locked(project):
    holder = sqlite3.connect(project.root / LEDGER, isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")
    return holder.close


def too_new(project):
    database = sqlite3.connect(project.root / LEDGER)
    database.execute("PRAGMA user_version = 999")
    database.close()


def read_only(project):
    """By a pragma, as file modes do not bind root."""

    def connect(path):
        ledger = ledger_module.Ledger(path)
        ledger.query("PRAGMA query_only = 1")
        return ledger

    patch = pytest.MonkeyPatch()
    patch.setattr(ledger_module, "_connect", connect)
    return patch.undo


def garbled_records(project):
    with ledger_module.open_ledger(str(project.root)) as ledger:
        ledger.query("INSERT INTO memory VALUES (NULL, 0, 's1', '', 'paused', '{')")


def conflicted(project):
    project.write("firsthand.toml", CONFLICT)


def broken_personal_settings(project):
    (project.root.home() / ".local/state/firsthand").mkdir(parents=True, exist_ok=True)
    (project.root.home() / ".local/state/firsthand/config.toml").write_text("[gates")


@pytest.mark.parametrize(
    "fault", [damaged, locked, too_new, read_only, garbled_records, conflicted, broken_personal_settings]
)
def test_the_guard_holds_and_other_calls_run(agent, project, monkeypatch, request, fault):
    monkeypatch.setattr(ledger_module, "BUSY_SECONDS", 0.05)
    assert project.cli("status").returncode == 0
    request.addfinalizer(fault(project) or (lambda: None))
    assert {command: agent.before(Shell(command)).gate for command in REFUSED} == REFUSED
    assert not agent.before(Shell("git push && touch a")).refusal


def test_the_guard_holds_on_a_full_disk(project):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    payload = {"session_id": "s1", "cwd": str(project.root), "hook_event_name": "PreToolUse", "tool_use_id": "1"}
    payload |= {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}
    command = [sys.executable, "-B", "-m", "firsthand", "hook", "claude"]
    done = subprocess.run(command, input=json.dumps(payload), preexec_fn=no_room, capture_output=True, text=True)
    assert "firsthand/destructive" in json.loads(done.stdout)["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_refusal_that_cannot_be_recorded_still_defends_uncommitted_work(agent, project, monkeypatch):
    monkeypatch.setattr(ledger_module, "BUSY_SECONDS", 0.05)
    agent.declare()
    project.write("calc.py", "THEIRS = 1\n")
    unlock = locked(project)
    assert agent.before(Shell("git reset --hard")).gate == "destructive"
    unlock()


def test_a_gate_that_the_user_turned_off_stays_off(agent, project):
    project.cli("gates", "off", "destructive")
    damaged(project)
    assert not agent.before(Shell("git push --force")).refusal


def test_a_conflict_in_the_settings_can_be_resolved(agent, project):
    conflicted(project)
    decision = agent.before(FileWrite("firsthand.toml", FILES["firsthand.toml"]))
    assert (decision.refusal, "not valid TOML" in decision.notice) == ("", True)


@pytest.mark.parametrize(
    "command", ["echo " + "x" * 300_000, "echo " + "$(" * 400 + "true" + ")" * 400], ids=["long", "deep"]
)
def test_a_command_that_cannot_be_analysed_is_mentioned_to_both(agent, command):
    decision = agent.before(Shell(command))
    assert (decision.refusal, "not analysed" in decision.note, "not analysed" in decision.notice) == ("", True, True)
