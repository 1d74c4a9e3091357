"""`firsthand doctor` fires what is installed, so it fails when that does."""

import json
import os
import sys

import pytest

from firsthand import store
from firsthand.cli.app import run
from firsthand.hosts.adapter import adapter_for
from firsthand.hosts.setup import health, registry

LOCAL = ".claude/settings.local.json"
BIN = os.path.dirname(sys.executable)


@pytest.fixture
def doctor(project, capsys, monkeypatch, on_path):
    """Installs into the named hosts. The function that it returns gives doctor's findings of one status."""
    monkeypatch.chdir(project.root)
    on_path("claude", "2.1.358 (Claude Code)")

    def examine(status="problem"):
        capsys.readouterr()
        exit_status = run(["doctor", "--json"])
        report = json.loads(capsys.readouterr().out)
        assert exit_status == (0 if report["ok"] else 1)
        assert report["ok"] == all(finding["status"] != "problem" for finding in report["findings"])
        return "\n".join(finding["text"] for finding in report["findings"] if finding["status"] == status)

    def install(*hosts):
        assert not hosts or run(["install", *hosts]) == 0
        return examine

    return install


def repoint(project, home, folder):
    for path in (project.root / LOCAL, home / ".claude.json"):
        path.write_text(path.read_text().replace(BIN, str(folder)))


def test_a_healthy_install_refuses_each_test_call_and_the_calls_leave_no_record(project, doctor):
    doctor("claude", "pi")
    done = project.cli("doctor")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("refused a test call") == 4 and done.stdout.count("No real event") == 2
    assert not store.last_events(str(project.root))


def test_doctor_says_when_a_real_event_last_arrived(project, doctor):
    examine = doctor("claude")
    start = {"hook_event_name": "SessionStart", "session_id": "s-42", "cwd": str(project.root), "source": "startup"}
    project.cli("hook", "claude", stdin=json.dumps(start))
    assert "ago, in session s-42" in examine("ok")


def test_a_hook_that_refuses_nothing_is_a_problem(project, home, tmp_path, doctor):
    examine = doctor("claude")
    repoint(project, home, tmp_path)
    assert f"{tmp_path}/firsthand, which is gone" in examine()
    (tmp_path / "firsthand").write_text("#!/bin/sh\necho 'No module named firsthand' >&2\n")
    (tmp_path / "firsthand").chmod(0o755)
    problems = examine()
    assert "resident server" in problems and "hook command" in problems and "No module named firsthand" in problems


def test_a_command_that_install_did_not_write_is_reported_and_not_run(project, doctor):
    examine = doctor("claude")
    project.write(LOCAL, project.read(LOCAL).replace("test -x", "touch ran; test -x"))
    assert "altered" in examine()
    assert not (project.root / "ran").exists()


def test_a_missing_server_a_switch_and_broken_settings_are_each_named(project, home, doctor):
    examine = doctor("claude")
    (home / ".claude.json").write_text("{}")
    project.write(".claude/settings.json", '{"disableAllHooks": true}')
    problems = examine()
    assert "MCP server missing" in problems and ".claude/settings.json sets disableAllHooks" in problems
    project.write(LOCAL, project.read(LOCAL) + "}")
    assert "settings.local.json, line" in examine()


def test_a_project_with_no_guarded_agent_or_a_bad_config_is_a_problem(project, doctor):
    project.write("firsthand.toml", "[gates]\nclasify = 'on'\n")
    problems = doctor()()
    assert "No agent is guarded" in problems and "clasify" in problems


def test_outside_a_project_doctor_points_to_install(project, home):
    done = project.cli("doctor", cwd=home)
    assert done.returncode == 1 and "firsthand install" in done.stderr


@pytest.mark.slow
def test_install_and_doctor_name_the_host_and_the_file_that_they_mean(project):
    said = project.cli("install", "codex", "gemini", "opencode").stdout
    assert "for Codex, Gemini CLI and opencode, but not working yet on Codex:" in said
    assert "The MCP server (.codex/config.toml)" in project.cli("doctor").stdout


@pytest.mark.parametrize("host", ["pi", "claude", "codex", "gemini", "opencode", "dsh", "copilot"])
def test_each_hosts_version_is_compared(host, on_path):
    (installer,) = registry.hosts([host])
    on_path(host, "", status=1)
    assert "version is unknown" in health.version_of(installer).text
    on_path(host, "0.0.9")
    assert "0.0.9 is older than" in health.version_of(installer).text
    on_path(host, f"{host}-cli {adapter_for(host).CAPABILITIES.version}")
    assert health.version_of(installer).status == "ok"


def test_mcp_hooks_are_a_problem_once_a_reader_rejects_them_and_the_way_out_works(home, doctor, on_path):
    examine = doctor("claude")
    on_path("claude", "", status=1)
    assert not examine() and "version is unknown" in examine("note")
    on_path("claude", "2.1.112 (Claude Code)")
    (home / ".copilot").mkdir()
    assert "ignored by Claude Code 2.1.112 and Copilot CLI. Run `firsthand install claude`" in examine()
    assert not doctor("claude")()


def test_command_hooks_stay_healthy_after_an_update_of_claude_code(doctor, on_path):
    on_path("claude", "2.1.112 (Claude Code)")
    examine = doctor("claude")
    on_path("claude", "2.1.358 (Claude Code)")
    assert not examine() and "The resident server" in examine("ok")


def test_two_types_of_hook_that_would_both_run_are_a_problem(home, doctor, on_path, monkeypatch, project):
    on_path("claude", "2.1.112 (Claude Code)")
    examine = doctor("claude")
    on_path("claude", "2.1.358 (Claude Code)")
    monkeypatch.chdir(home)
    doctor("claude", "--user")
    monkeypatch.chdir(project.root)
    assert "both run" in examine()
    assert not doctor("claude")()


def test_a_claude_code_that_lacks_our_events_gets_no_hooks_and_can_be_rid_of_them(project, doctor, on_path, capsys):
    examine = doctor("claude")
    on_path("claude", "2.0.30 (Claude Code)")
    assert f"Claude Code 2.0.30 ignores {LOCAL}" in examine()
    assert run(["uninstall", "claude"]) == 0 and run(["install", "claude"]) == 2
    assert "Update it" in capsys.readouterr().err and not (project.root / LOCAL).exists()
