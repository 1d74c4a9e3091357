"""The job contract on Windows: the tree, the supervisor's independence, the queue and the log."""

import json
import os
import re
import subprocess
import sys

import psutil
import pytest

from firsthand.jobs.request import JobError
from tests.jobs.conftest import is_alive, until
from tests.windows.box import HOLD, PYTHON

pytestmark = pytest.mark.host

# Each generation starts the next in a process group of its own, and the middle one ends, which orphans the last.
TREE = f"""
import os, subprocess, sys
depth = int(sys.argv[1])
print("generation", depth, flush=True)
if depth:
    command = [sys.executable, "-I", "-S", "tree.py", str(depth - 1)]
    subprocess.Popen(command, stdin=0, stdout=1, stderr=2, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP)
if depth != 1:
    with open("pids", "a") as file:
        print(os.getpid(), file=file)
    exec({HOLD!r})
"""


def start_tree(box, depth=2, **options):
    box.write("tree.py", TREE)
    return box.start(f"python -I -S tree.py {depth}", **options), box.pids(depth)


def test_cancel_kills_the_whole_tree_whose_output_reached_the_log(box):
    job, pids = start_tree(box)
    assert box.jobs.wait(job, 60, re.compile("generation 0"))["woke"] == "pattern"
    status = box.jobs.cancel(job, "me", "enough")
    assert (status["state"], status["stopped_by"], status["reason"]) == ("cancelled", "me", "enough")
    assert not any(map(is_alive, pids)) and status["leftovers"] == []
    assert box.log(job) == "generation 2\ngeneration 1\ngeneration 0\n"


def test_a_timeout_stops_it_and_no_process_can_break_away(box):
    escape = "import subprocess as s; s.Popen('cmd /c exit', creationflags=s.CREATE_BREAKAWAY_FROM_JOB)"
    assert "PermissionError" in box.log(box.run(*PYTHON, "-c", escape)["id"])
    assert box.end(box.hold(timeout=0.2))["state"] == "timed_out"


def test_leftovers_are_reported_and_keep_their_lock(box):
    job, pids = start_tree(box, 1, locks=("db",))
    status = box.end(job)
    assert status["state"] == "succeeded" and status["leftovers"] == [{"pid": pids[0], "name": "python.exe"}]
    with pytest.raises(JobError, match=f"lock_busy: lock db is taken by job {job}"):
        box.start("exit 0", locks=("db",), queue=False)
    assert box.jobs.cancel(job, "me")["state"] == "succeeded" and not is_alive(pids[0])
    assert box.run("exit 0", locks=("db",), queue=False)["state"] == "succeeded"


@pytest.mark.parametrize("may_leave", [True, False])
def test_a_job_outlives_its_agents_tree_and_job_object_or_warns(box, may_leave):
    import _winapi
    import ctypes

    from firsthand.jobs.windows import objects

    agent = (
        "import json, sys; sys.stdin.readline(); from firsthand.jobs.local import Jobs, Request;"
        f"print(json.dumps(Jobs({str(box.root)!r}).start(Request({(*PYTHON, '-c', HOLD)!r}, {str(box.cwd)!r}))),"
        "flush=True); sys.stdin.read()"
    )
    with subprocess.Popen([sys.executable, "-c", agent], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        cage, limits = objects.create_job(), objects._Limits(objects._BasicLimits(flags=0x800 * may_leave))
        objects._set_job(cage, 9, ctypes.byref(limits), ctypes.sizeof(limits))
        objects.assign(cage, _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, client.pid))
        os.write(client.stdin.fileno(), b"\n")
        status = json.loads(client.stdout.readline())
        assert status["supervisor_pid"] not in [each.pid for each in psutil.Process(client.pid).children(True)]
        objects.terminate(cage, 1)
    box.release()
    assert bool(status["warnings"]) != may_leave
    assert box.end(status["id"])["state"] == ("succeeded" if may_leave else "lost")


def test_without_its_supervisor_a_job_runs_on_holds_its_gpu_and_is_lost(box):
    box.one_gpu()
    first, second = box.hold(gpus=1), box.start("echo %CUDA_VISIBLE_DEVICES%", gpus=1)
    box.kill_supervisor(first)
    with pytest.raises(JobError, match=f"gpu_busy: GPU 0 is taken by job {first}"):
        box.start("exit 0", gpus=1, queue=False)
    assert (box.state(first), box.state(second)) == ("running", "queued")
    box.release()
    assert (box.end(first)["state"], box.end(second)["state"], box.log(second)) == ("lost", "succeeded", "0\n")


def test_without_its_supervisor_a_tree_can_still_be_cancelled(box):
    job, pids = start_tree(box)
    box.kill_supervisor(job)
    status = box.jobs.cancel(job, "me")
    assert (status["state"], status["exit_code"]) == ("cancelled", None) and not any(map(is_alive, pids))


def test_the_queue_advances_by_itself_and_a_key_starts_nothing_twice(box):
    box.limit(max_running=1)
    first = box.hold(key="k", project="p")
    second, dropped = box.start("echo second> second", after=(first,)), box.start("echo dropped> dropped")
    assert box.hold(key="k", project="p") == first and box.state(second) == "queued"
    assert box.jobs.cancel(dropped, "me")["state"] == "cancelled"
    box.release()
    until((box.cwd / "second").exists)
    assert [each["id"] for each in box.jobs.news("p")] == [first] and not (box.cwd / "dropped").exists()
    assert [each["id"] for each in box.jobs.list()] == [dropped, second, first]


def test_a_log_is_capped_and_an_old_job_is_removed(box):
    box.limit(log_mib=0.1)
    job = box.run(*PYTHON, "-c", "print('head'); print(('x' * 99 + '\\n') * 30000, '\\x1a tail')")["id"]
    path = box.jobs.status(job)["log"]
    assert box.log(job, cursor=0).startswith("head\n") and " tail\n" in box.log(job, tail=3)
    assert "dropped here" in box.log(job) and os.path.getsize(path) < 1 << 17
    box.limit(keep_days=0)
    until(lambda: box.jobs.collect()["removed"] == [job])
    assert box.jobs.list() == []


def test_processes_do_not_overwrite_each_other_where_the_log_is_not_opened_to_append(box):
    """Wine cannot punch holes, so its jobs always append. NTFS takes this path."""
    from firsthand import win32
    from firsthand.jobs.folder import Folder
    from firsthand.jobs.windows import command, launch, objects

    job = Folder(str(box.root), "1")
    os.makedirs(job.base)
    open(job.path("log"), "w").close()
    start = command.prepare(
        ["echo a& python -S -c print('b')& echo c>&2"],
        str(box.cwd),
        {**os.environ, "FIRSTHAND_JOB_TOKEN": os.urandom(8).hex()},
        job.path("command.cmd"),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(win32, "punch", lambda *_: True)
        process, _ = launch.launch(job, start, str(box.cwd), [])
    until(lambda: objects.has_ended(process) and not job.is_locked("log"))
    with open(job.path("log")) as log:
        assert log.read().split() == ["a", "b", "c"]


def test_the_command_line_runs_a_job_and_keeps_the_environment_off_the_disk(box):
    status = json.loads(box.cli("job", "start", "--json", "--env", "KEY=s3cr3t", "--wait", "60", "--", "echo é日本"))
    assert status["state"] == "succeeded" and box.cli("job", "logs", status["id"]).startswith("é日本\n")
    assert not any(b"s3cr3t" in path.read_bytes() for path in box.folder.rglob("*.json"))
