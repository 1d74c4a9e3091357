"""Security software, played from outside Wine: the script really is removed, changed, refused or stalled.

While the job is queued, something is put where its script will be. A small pipe holds the write half way.
"""

import os
import select
from contextlib import contextmanager
from pathlib import Path

import pytest

from firsthand.jobs.request import JobError
from tests.jobs.conftest import until

pytestmark = pytest.mark.host
COMMAND = "echo s3cr3t> ran& rem " + "x" * 8000


def queue_up(box, commands=1):
    box.one_gpu()
    box.limit(max_running=commands)
    box.hold(gpus=1)
    first = box.start(COMMAND, gpus=1, key="k")
    return [first, *(box.start(COMMAND, after=("1",)) for _ in range(commands - 1))]


def ended(box, job):
    return box.end(job), box.log(job)


def others_are_served(box, job):
    return box.run("exit 0")["state"], box.state(job)


def afterwards(box):
    """The slot and the GPU are free, and neither we nor a second start with the key try again."""
    box.limit(max_running=1)
    assert box.run("exit 0", gpus=1, queue=False)["state"] == "succeeded"
    with pytest.raises(JobError, match=r"job 2 did not run: .*command\.cmd") as refusal:
        box.start(COMMAND, gpus=1, key="k")
    assert not (box.cwd / "ran").exists()
    return refusal.value.token


def script_of(folder, job):
    return next(folder.glob(f"*/jobs/records/{job}")) / "command.cmd"


@contextmanager
def pipe_at(script, room=4096):
    import fcntl

    os.mkfifo(script)
    with open(os.open(script, os.O_RDWR), "rb", buffering=0) as pipe:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, room)
        yield pipe


def drain(pipe):
    data = b""
    while not data.endswith(b"x\r\n"):
        assert select.select([pipe], [], [], 60)[0]
        data += pipe.read(1 << 16)
    return data


def expect(wine, folder, job, token, fate):
    status, log = wine.call(ended, folder, job=job)
    assert (status["state"], status["exit_code"], status["error"]) == ("failed", None, token)
    assert fate in status["reason"] and f"records\\{job}\\command.cmd" in status["reason"]
    assert ("security software" in status["reason"]) == (token == "job_script_removed")
    assert log == f"firsthand: {status['reason']}\n" and "s3cr3t" not in log


def change(script):
    script.unlink()
    script.write_text("@echo This file was cleaned.\r\n")


@pytest.mark.parametrize(("harm", "fate"), [(Path.unlink, "is gone"), (change, "was changed")])
def test_a_script_that_is_taken_before_it_is_read_back_fails_the_job(wine, tmp_path, harm, fate):
    (job,) = wine.call(queue_up, tmp_path)
    script = script_of(tmp_path, job)
    with pipe_at(script) as pipe:
        (tmp_path / "work/go").touch()
        assert select.select([pipe], [], [], 60)[0]
        harm(script)
        drain(pipe)
        expect(wine, tmp_path, job, "job_script_removed", fate)
    assert wine.call(afterwards, tmp_path) == "job_script_removed"


@pytest.mark.parametrize(
    ("block", "token", "fate"),
    [
        (Path.mkdir, "job_script_removed", "was refused"),
        (lambda script: script.symlink_to("/dev/full"), "io_error", "disk is full"),
    ],
    ids=["refused", "full"],
)
def test_a_refused_script_and_a_full_disk_are_different_errors(wine, tmp_path, block, token, fate):
    (job,) = wine.call(queue_up, tmp_path)
    block(script_of(tmp_path, job))
    (tmp_path / "work/go").touch()
    expect(wine, tmp_path, job, token, fate)
    assert wine.call(afterwards, tmp_path) == token


def test_a_stalled_write_or_read_is_given_up_and_a_late_write_cleans_up(wine, tmp_path):
    writing, reading = wine.call(queue_up, tmp_path, commands=2)
    late = script_of(tmp_path, writing)
    # The second pipe takes the whole script, but never ends while we hold it open.
    with pipe_at(late) as full, pipe_at(script_of(tmp_path, reading), room=1 << 16):
        (tmp_path / "work/go").touch()
        assert select.select([full], [], [], 60)[0]
        assert wine.call(others_are_served, tmp_path, job=writing)[0] == "succeeded"
        expect(wine, tmp_path, writing, "job_script_removed", "took over 8 s to write")
        expect(wine, tmp_path, reading, "job_script_removed", "took over 8 s to read back")
        assert wine.call(afterwards, tmp_path) == "job_script_removed"
        change(late)  # The file appears only now. Wine would not remove a pipe.
        drain(full)
        until(lambda: not late.exists())
