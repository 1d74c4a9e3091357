"""A wait ends in a true answer: with buffered output, another's port, a hidden status or a full disk."""

import errno
import json
import os
import re
import socket
import subprocess
import sys

import pytest

from firsthand.errors import StateError
from firsthand.jobs import ports, processes
from firsthand.jobs.summary import after_waiting
from tests.jobs.conftest import until

HOLD = "until [ -e go ]; do sleep 0.02; done"


def test_python_prints_at_once_unless_the_user_says_otherwise(bench):
    job_id = bench.start(sys.executable, "-c", "import time; print('epoch 3'); time.sleep(100)")
    assert bench.jobs.wait(job_id, 60, re.compile("epoch 3"))["woke"] == "pattern"
    show = "echo ${PYTHONUNBUFFERED-unset}"
    assert bench.log(bench.run(show, env={"PYTHONUNBUFFERED": ""})["id"]) == "\n"
    assert bench.log(bench.run(show, unbuffered=False)["id"]) == "unset\n"


def test_a_port_that_another_process_holds_is_not_the_job_being_ready(bench):
    with socket.create_server(("127.0.0.1", 0)) as other:
        status = bench.jobs.wait(bench.hold(), 0.2, port=other.getsockname()[1])
    text, success = after_waiting(status, awaited=True)
    assert (status["woke"], success) == ("timeout", False) and "outside the job" in text


def test_a_server_that_the_job_left_in_the_background_holds_its_port(bench):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = f"import socket, time; s = socket.create_server(('127.0.0.1', {port})); time.sleep(100)"
    assert bench.jobs.wait(bench.start(f'setsid {sys.executable} -c "{server}" &'), 60, port=port)["woke"] == "port"


def test_without_proc_the_holder_of_a_port_is_asked_of_psutil(monkeypatch):
    me, parent = map(processes.table().get, (os.getpid(), os.getppid()))
    monkeypatch.setattr(processes, "has_proc", lambda: False)
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert [ports.is_held_by([each], server.getsockname()[1]) for each in (me, parent)] == [True, False]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("./fails 2>&1 | tail -1", "`fails` is hidden by a pipe into `tail`"),
        ("./fails; echo done", "`fails` is hidden by"),
        ("./fails || true", "`fails` is hidden by `|| true`"),
        ("set -o pipefail; ./passes | tail -1", ""),
        ("./passes && echo done", ""),
        ("echo a | cat", ""),
        ("./passes | tail -1; exit ${PIPESTATUS[0]}", ""),
        ("export A=1; source /dev/null; conda activate x; ./passes", ""),
        ("./fails; mkdir -p out; ./passes", "`fails` is hidden by"),
    ],
)
def test_a_result_says_what_hid_the_status(agent, project, command, said):
    for name, code in (("fails", 1), ("passes", 0)):
        project.write(name, f"#!/bin/sh\nexit {code}\n").chmod(0o755)
    agent.caller = agent.caller._replace(has_shell_rules=False)
    agent.declare(route="inline")
    result = agent.tool("job", action="start", command=command, wait=60)
    assert result.data["state"] == "succeeded"
    assert said in result.text and ("hidden" in result.text) == bool(result.data["hidden"]) == bool(said)


@pytest.mark.slow
def test_a_person_who_looks_leaves_the_agent_its_notice(agent, project):
    first = json.loads(project.cli("job", "start", "--json", "--session=s2", "--", "sleep 0.5").stdout)["id"]
    for arguments in (("wait", first), ("list",), ("status", first)):
        assert "succeeded" in project.cli("job", *arguments).stdout
    project.cli("job", "start", "--wait", "--", "true")
    assert [line.split()[2] for line in agent.hears_user().note.splitlines() if "job" in line] == [first]


@pytest.fixture
def fill(bench):
    """The jobs are on a small file system of their own, and the result fills it."""
    bench.root.mkdir(parents=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", bench.root], capture_output=True).returncode:
        pytest.skip("a file system of its own needs root")

    def fill():
        with open(bench.root / "filler", "ab", buffering=0) as file, pytest.raises(OSError) as full:
            while True:
                file.write(b"x" * 4096)
        assert full.value.errno == errno.ENOSPC

    yield fill
    (bench.root / "filler").unlink(missing_ok=True)
    for status in bench.jobs.list(limit=0):
        bench.jobs.cancel(status["id"], "test", grace=0)
    subprocess.run(["umount", "-l", bench.root], check=True)


def test_on_a_full_disk_an_outcome_is_recorded_and_a_job_can_be_cancelled(bench, fill):
    ending, endless = bench.start(f"{HOLD}; exit 3", locks=("one",)), bench.hold("never")
    queued = bench.start("true", locks=("one",))
    fill()
    assert bench.jobs.cancel(endless, "test")["state"] == "cancelled"
    fill()
    bench.release()
    assert bench.end(ending)["exit_code"] == 3
    try:
        assert bench.jobs.wait(queued, 60)["woke"] == "ended"  # A reserve that was dropped may have made room.
    except StateError as error:
        assert "No space left" in str(error)


def test_an_outcome_that_cannot_be_written_is_said_and_is_kept_for_later(bench):
    job_id = bench.start(f"{HOLD}; exit 3")
    obstacle = bench.root / "records" / job_id / "result.json"
    obstacle.symlink_to("/dev/null/nowhere")
    reserve = obstacle.with_suffix(".reserve")
    reserve.unlink()
    reserve.mkdir()
    bench.release()
    status = bench.end(job_id)
    assert status["state"] == "lost" and "Make room" in status["reason"]
    obstacle.unlink()
    assert until(lambda: bench.jobs.status(job_id)["exit_code"]) == 3


def test_a_record_keeps_a_programs_settings_but_no_variables_value(agent):
    agent.caller = agent.caller._replace(has_shell_rules=False)
    agent.declare(route="inline")
    result = agent.tool("job", action="start", command="DB=made-up; echo lr=0.1 $DB", wait=60)
    assert result.data["command"] == "DB=***; echo lr=0.1 $DB" and "lr=0.1 made-up" in result.text
