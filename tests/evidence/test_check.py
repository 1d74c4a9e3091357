import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from firsthand.evidence.checks import check_jobs
from tests.evidence.scenarios import ADD, CHECK, FIX, PYTEST, outside, play, set_up, suite, toml
from tests.jobs.conftest import until
from tests.support import Project

HELD = f"until [ -e build/go ]; do sleep 0.02; done; {PYTEST}"


def test_the_summary_has_the_verdict_the_counts_the_failure_and_the_whole_log(tmp_path):
    agent = set_up(tmp_path)
    done = agent.project.cli("check", "--json")
    reply = json.loads(done.stdout)
    assert (done.returncode, *(reply[name] for name in ("verdict", "passed", "failed", "skipped"))) == (
        1,
        "red",
        1,
        1,
        0,
    )
    assert "1 failed, 1 passed" in Path(reply["log"]).read_text()
    lines = agent.tool("check").text.splitlines()
    assert lines[:2] == ["test: red, 1 passed, 1 failed", "  test_calc.py::test_sub"]
    assert "assert 8 == 2" in lines[2]
    assert play(agent, [FIX]).project.cli("check", "test").returncode == 0


def test_a_long_check_returns_an_id_and_its_receipt_is_written_with_nobody_waiting(tmp_path):
    agent = play(set_up(tmp_path, toml(HELD)), [FIX])
    first = json.loads(agent.project.cli("check", "--wait", "0", "--json").stdout)
    assert (first["verdict"], agent.tool("check", wait=0).data["id"]) == ("running", first["id"])
    assert f"with id {first['id']}" in agent.tick().text
    agent.project.write("build/go", "")
    until(Path(first["log"]).with_name("result.json").exists)
    assert agent.shell("ls").note == "firsthand: a check has ended. test: green, 2 passed"
    assert agent.tool("check", id=first["id"]).ok
    assert agent.tick().ok


def test_a_check_that_ends_without_a_receipt_is_incomplete_even_after_a_pass(tmp_path):
    agent = play(set_up(tmp_path, toml(HELD)), [FIX, {"build/go": ""}, CHECK, {"build/go": None}])
    job = agent.tool("check", wait=0).data["id"]
    jobs = check_jobs(str(agent.project.root / ".firsthand/.state"))
    os.kill(jobs.status(job)["pid"], signal.SIGKILL)
    verdict = agent.tool("check", id=job).data["verdict"]
    jobs.cancel(job, "test", grace=0)
    assert (verdict, agent.tick().ok) == ("incomplete", False)


def test_the_tool_runs_only_what_the_user_approved(tmp_path):
    agent = play(set_up(tmp_path), [toml("touch build-ran")])
    assert agent.tool("check").data["error"] == "not_approved"
    play(agent, [{"firsthand.toml": ""}]).declare(runner="sh evil.sh")
    assert agent.tool("check").data["error"] == "not_approved"
    assert not (agent.project.root / "build-ran").exists()
    play(agent, [toml("touch build-ran")]).project.cli("trust")
    assert agent.tool("check").data["verdict"] == "unknown"


def test_the_projects_virtual_environment_is_used_and_not_ours(tmp_path, monkeypatch):
    agent = set_up(tmp_path, toml("python -c 'import sys; print(sys.prefix)'", "kind = 'exit-only'"))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", agent.project.root / ".venv"], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    result = agent.tool("check")
    assert result.text.startswith("test: green (exit-only)")
    assert Path(result.data["log"]).read_text() == f"{agent.project.root}/.venv\n"


def test_an_unknown_id_names_a_way_out_that_works_for_checks(tmp_path):
    assert "Call again without an id" in set_up(tmp_path).tool("check", id="99").text


def test_unreadable_output_names_the_setting_that_fixes_it(tmp_path):
    assert 'kind = "exit-only"' in set_up(tmp_path, toml("echo fine")).tool("check").text


def test_it_works_where_only_the_project_is_writable(tmp_path):
    project = play(set_up(tmp_path), [FIX]).project
    script = (
        'mount --bind "$PWD" "$PWD"; for place in /tmp "$HOME"; do mount --rbind "$place" "$place"; '
        'mount -o remount,bind,ro "$place"; done; cd "$PWD"; ! touch "$HOME/x" /tmp/x && firsthand check'
    )
    sandbox = ["unshare", "-m" if os.geteuid() == 0 else "-rm"]
    if not shutil.which("unshare") or subprocess.run([*sandbox, "true"], capture_output=True).returncode:
        pytest.skip("this machine cannot make a mount namespace with unshare")
    done = subprocess.run([*sandbox, "bash", "-ec", script], cwd=project.root, capture_output=True, text=True)
    assert done.stdout.startswith("test: green"), done.stderr


@pytest.mark.slow
def test_task_check_run_runs_what_is_missing_and_ticks(tmp_path):
    project = play(set_up(tmp_path), [{"notes.py": ""}]).project
    assert project.cli("task", "check", "demo", "T1", "--run").returncode == 1
    project.write("calc.py", FIX["calc.py"])
    assert "T1 ticked" in project.cli("task", "check", "demo", "T1", "--run").stdout
    assert "Log:" not in project.cli("task", "check", "demo", "T1", "--run").stdout


@pytest.fixture
def clone(tmp_path):
    def make(steps, files=None):
        agent = play(set_up(tmp_path, files), ["git checkout -qb topic", *steps])
        agent.project.commit()
        agent.project.git("clone", "-q", ".", tmp_path / "clone")
        return Project(tmp_path / "clone")

    return make


def test_verify_passes_honest_work_in_a_fresh_clone(clone):
    done = clone([FIX, CHECK, lambda agent: agent.tick()]).cli("verify", "--base", "origin/main", "--json")
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (0, 2)


def test_verify_compares_the_tests_with_the_base(clone):
    project = clone([suite(ADD)])
    done = project.cli("verify", "--base", "origin/main")
    assert (done.returncode, "test_sub was removed" in done.stdout) == (1, True)
    assert project.cli("verify", "--base", "origin/main", "--allow-weakened").returncode == 0
    assert project.cli("verify", "--base", "nowhere").returncode == 2


def test_verify_runs_slow_checks_too(clone):
    assert clone([FIX], toml(PYTEST, "[checks.soak]\nrun = 'false'\nslow = true")).cli("verify").returncode == 1


def test_verify_fails_on_a_tick_without_an_evidence_line(clone):
    forge = outside("cd .firsthand/demo; sed 's/- . . T1/- [x] T1/' feature.md > new; mv new feature.md")
    done = clone([FIX, forge]).cli("verify")
    assert (done.returncode, "T1 is ticked without an evidence line" in done.stdout) == (1, True)
