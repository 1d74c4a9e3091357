import resource
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from firsthand import Shell
from firsthand.store import ledger as ledger_module
from firsthand.store.ledger import open_ledger
from firsthand.store.records.hooks import Refused
from firsthand.store.schema import ROW_LIMITS
from tests.support import RUNNER, Agent, Project

LEDGER = ".firsthand/.state/ledger.sqlite"


def declare_by_cli(project):
    return project.cli("declare", "--intent", "change", "--route", "tracked", "--slug", "demo", "--summary", "x")


def test_a_broken_config_lets_the_call_run_and_tells_the_user_once(agent, project):
    project.write("firsthand.toml", '[gates]\nclasify = "on"\n')
    first = agent.before(Shell("touch a"))
    assert not first.refusal
    assert "line 2" in first.notice
    assert not any(Agent(project).before(Shell("touch a")))
    assert "clasify" in project.read(".firsthand/.state/log")


def test_a_corrupt_ledger_is_named_kept_and_recoverable(project):
    declare_by_cli(project)
    project.cli("task", "add", "demo", "--title", "First")
    path = project.write(LEDGER, b"not a database" * 100)
    assert "is damaged" in Agent(project).before(Shell("touch a")).notice
    result = declare_by_cli(project)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert path.read_bytes() == b"not a database" * 100
    path.rename(path.with_name("aside"))
    assert "with 1 task" in declare_by_cli(project).stdout


def test_a_ledger_from_a_newer_release_is_left_untouched(project):
    declare_by_cli(project)
    database = sqlite3.connect(project.root / LEDGER)
    database.execute("PRAGMA user_version = 999")
    database.close()
    before = (project.root / LEDGER).read_bytes()
    assert "newer firsthand" in declare_by_cli(project).stderr
    assert (project.root / LEDGER).read_bytes() == before


def test_a_locked_ledger_is_reported_and_nothing_is_lost(agent, project, monkeypatch):
    monkeypatch.setattr(ledger_module, "BUSY_SECONDS", 0.05)
    document = agent.begin().document
    holder = sqlite3.connect(project.root / LEDGER, isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")
    assert "is locked" in agent.tool("task", action="add", title="x").text
    assert agent.document == document
    holder.close()
    assert agent.tool("task", action="add", title="x").data["id"] == "T2"


def test_a_disk_that_takes_no_more_is_reported_and_nothing_is_lost(agent, project):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    document = agent.begin().document
    command = [sys.executable, "-B", "-m", "firsthand", "task", "add", "demo", "--title", "x"]
    result = subprocess.run(command, cwd=project.root, preexec_fn=no_room, capture_output=True, text=True)
    assert (result.returncode, result.stderr[:12]) == (1, "Cannot write")
    assert agent.document == document
    assert agent.tool("task", action="add", title="x").data["id"] == "T2"


def test_eight_agents_writing_at_once_lose_no_record(project):
    script = (
        "import os, sys; from firsthand import *\n"
        "engine, me = Engine(), Caller(sys.argv[1], os.getcwd())\n"
        "assert engine.handle(BeforeTool(me, '1', Shell('touch a'))).refusal\n"
        "work = dict(intent='change', route='tracked', slug='demo', summary='x')\n"
        "assert engine.call_tool('declare', work, me).ok\n"
        "for n in range(10): assert engine.call_tool('task', dict(action='add', title=f'{me.session}-{n}'), me).ok\n"
    )
    agents = [subprocess.Popen([sys.executable, "-c", script, f"s{n}"], cwd=project.root) for n in range(8)]
    assert [each.wait() for each in agents] == [0] * 8
    tasks = [line for line in project.read(".firsthand/demo/feature.md").splitlines() if line.startswith("- [ ]")]
    assert {line.split()[-1] for line in tasks} == {f"s{n}-{m}" for n in range(8) for m in range(10)}
    with open_ledger(str(project.root)) as ledger:
        counts = dict(ledger.query("SELECT kind, count(*) FROM events GROUP BY kind"))
    assert counts == {"refused": 8, "declared": 8, "task-added": 80}


def test_one_allowance_lets_one_of_many_threads_through(agent, project):
    project.cli("allow", "classify")
    with ThreadPoolExecutor(8) as pool:
        gates = list(pool.map(agent.asks, ["touch a"] * 8))
    assert sorted(gates) == [""] + ["classify"] * 7


def test_a_ledger_shipped_in_a_clone_is_not_believed(agent, project, tmp_path):
    agent.begin().shell(RUNNER)
    project.git("add", "-f", ".firsthand")
    project.commit()
    subprocess.run(["git", "clone", "-q", project.root, tmp_path / "clone"], check=True, umask=0o077)
    visitor = Agent(Project(tmp_path / "clone"))
    assert visitor.asks("touch a") == "classify"
    assert "no run of it was seen" in visitor.tick(slug="demo").text


def test_a_project_that_the_user_copied_keeps_its_ledger(agent, project, tmp_path):
    agent.begin()
    subprocess.run(["cp", "-a", project.root, tmp_path / "copy"], check=True)
    assert Agent(Project(tmp_path / "copy")).asks("touch a") == ""


@pytest.mark.parametrize("link", [".firsthand", ".firsthand/.state", ".firsthand/demo"])
def test_our_folders_cannot_be_pointed_elsewhere(agent, project, tmp_path, link):
    (tmp_path / "elsewhere").mkdir()
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(tmp_path / "elsewhere")
    assert "is a link" in agent.declare().text
    assert not list((tmp_path / "elsewhere").iterdir())


def test_the_state_is_private_and_bounded(project, monkeypatch):
    monkeypatch.setitem(ROW_LIMITS, "events", 100)
    with open_ledger(str(project.root)) as ledger, ledger.transaction():
        for _ in range(2000):
            ledger.log(Refused("classify", ""), "s1")
        assert ledger.query("SELECT count(*), max(id) FROM events") == [(100, 2000)]
    assert (project.root / ".firsthand/.state").stat().st_mode & 0o777 == 0o700
