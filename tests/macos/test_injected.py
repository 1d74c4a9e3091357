"""The code paths of macOS, on Linux."""

import fcntl
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from firsthand.jobs import log, reading
from firsthand.jobs.folder import Folder
from firsthand.names import is_same, real_path
from tests.jobs.conftest import is_alive, until
from tests.support import Project

CHECKOUT = Path(__file__).parents[2]
SLEEPER = "sleep 600 & echo $! > build/pid"


@pytest.fixture
def mac(mac_python, project):
    (project.root / "build").mkdir()

    def call(*arguments, **options):
        command = [mac_python, "-m", "firsthand", *arguments[:2], "--json", *arguments[2:]]
        done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, timeout=120, **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return call


def sleeper(project: Project):
    path = project.root / "build/pid"
    return int(until(lambda: path.exists() and path.read_text()))


@pytest.mark.slow
def test_jobs_checks_edits_and_installs_work(mac_python):
    command = [mac_python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "@tests/macos/quick.txt"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_injection_takes(mac_python):
    code = "from firsthand.jobs import parent, processes; print(processes.has_proc(), parent.adopt_orphans())"
    assert subprocess.check_output([mac_python, "-I", "-c", code], text=True) == "False False\n"


@pytest.mark.parametrize("processes", ["listed", "hidden", "fatal"])
def test_an_outcome_is_recorded_whatever_becomes_of_the_look_at_processes(mac, monkeypatch, processes):
    monkeypatch.setenv("PYTEST_PROCESSES", processes)
    job = mac("job", "start", "--wait", "60", "--", "echo hi; exit 3")
    assert (job["state"], job["exit_code"], job["leftovers"]) == ("failed", 3, [])


@pytest.mark.parametrize("processes", ["listed", "hidden"])
def test_leftovers_are_found_and_stopped(mac, project, monkeypatch, processes):
    monkeypatch.setenv("PYTEST_PROCESSES", processes)
    job = mac("job", "start", "--wait", "60", "--", SLEEPER)
    assert (job["state"], len(job["leftovers"])) == ("succeeded", 1)
    assert (mac("job", "cancel", job["id"])["leftovers"], is_alive(sleeper(project))) == ([], False)


@pytest.mark.slow
def test_where_processes_are_hidden_a_check_passes_and_a_timeout_ends_its_tests(mac, project, monkeypatch):
    monkeypatch.setenv("PYTEST_PROCESSES", "hidden")
    assert mac("check")["verdict"] == "green"
    project.write("firsthand.toml", f"[checks.test]\nrun = '{SLEEPER}; wait'\ntimeout = 5\n")
    assert mac("check")["verdict"] != "green"
    until(lambda: not is_alive(sleeper(project)))


def test_a_job_inherits_no_descriptor_however_high(mac, project):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with open(os.devnull) as null, open(fcntl.fcntl(null, fcntl.F_DUPFD, 2000)) as high:
        script = f"test ! -e /dev/fd/{null.fileno()} -a ! -e /dev/fd/{high.fileno()}"
        job = mac("job", "start", "--wait", "60", "--", script, pass_fds=(null.fileno(), high.fileno()))
    assert job["state"] == "succeeded"


def test_an_edit_keeps_extended_attributes_that_python_cannot_list(agent, project, monkeypatch):
    os.setxattr(project.root / "calc.py", "user.tag", b"red")
    monkeypatch.delattr(os, "listxattr")
    agent.declare(route="inline")
    agent.tool("read", path="calc.py")
    assert agent.tool("edit", edits=[{"path": "calc.py", "old": "a + b", "new": "b + a"}]).ok
    assert ("b + a" in project.read("calc.py"), os.getxattr(project.root / "calc.py", "user.tag")) == (True, b"red")


@pytest.fixture
def cut(tmp_path, monkeypatch):
    """Caps a log without holes, while the job adds `meanwhile` during each pass of the copy. Returns the tail."""

    def call(before, meanwhile, lines):
        job = Folder(str(tmp_path), "1")
        os.makedirs(job.base)
        Path(job.path("log")).write_bytes(before)
        read = log.Log.read

        def read_and_grow(*arguments):
            data = read(*arguments)
            with open(job.path("log"), "ab") as file:
                file.write(meanwhile.pop(0) if meanwhile else b"")
            return data

        with monkeypatch.context() as patch:
            patch.setattr(log, "punch", lambda *_: False)
            patch.setattr(log.Log, "read", read_and_grow)
            log.cap_log(job, 1 << 16)
        with log.open_log(job) as opened:
            return reading.tail(opened, lines, 100, growing=True).text.removesuffix(log.SEAM_MARK.decode())

    return call


def test_the_seam_does_not_take_the_place_of_the_last_lines(cut):
    assert cut(b"y\n" * 100_000 + b"last\n", [], 2) == "y\nlast"


def test_nor_of_one_long_line(cut):
    assert cut(b"y" * 200_000, [], None).splitlines()[-1] == "y" * 100


def test_what_a_job_writes_last_during_the_cut_is_kept(cut):
    assert cut(b"y\n" * 100_000, [b"y\n", b"y\n" * 500_000 + b"last\n"], 1) == "last"


def test_macos_is_asked_for_a_hole_in_its_own_way(monkeypatch):
    asked = []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(log.fcntl, "fcntl", lambda *arguments: asked.append(arguments))
        assert log.punch(5, 4096, 8192)
    # fpunchhole_t: two unused 32-bit fields, then the offset and the length.
    assert asked == [(5, 99, bytes(8) + (4096).to_bytes(8, sys.byteorder) + (8192).to_bytes(8, sys.byteorder))]


def test_where_case_counts_names_stay_apart(tmp_path):
    (tmp_path / "a").touch()
    assert (real_path(f"{tmp_path}/A"), is_same(f"{tmp_path}/b", f"{tmp_path}/B")) == (f"{tmp_path}/A", False)
    os.link(tmp_path / "a", tmp_path / "A")
    assert [real_path(f"{tmp_path}/{name}")[-1] for name in "aA"] == ["a", "A"]
