import os
import signal
import time

import psutil
import pytest

from firsthand.jobs.local import Jobs
from firsthand.jobs.request import Limits, Request

NVIDIA_SMI = "#!/bin/sh\nprintf '0, GPU-aaaa-1\\n1, GPU-bbbb-2\\n'\n"


def until(condition):
    """Wait for something that must happen. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Bench:
    """Jobs in a scratch state folder with an awkward name, run in a scratch working folder."""

    def __init__(self, tmp_path):
        self.root, self.cwd = tmp_path / 'it\'s "$HOME" 100%s' / "jobs", tmp_path / "work"
        self.cwd.mkdir()
        self.limit()

    def limit(self, **limits):
        self.jobs = Jobs(str(self.root), Limits(**limits))

    def start(self, *command, **options):
        return self.jobs.start(Request(command, **{"cwd": str(self.cwd), "grace": 0.2, **options}))["id"]

    def run(self, *command, **options):
        return self.end(self.start(*command, **options))

    def end(self, job_id):
        status = self.jobs.wait(job_id, 60)
        assert status["woke"] == "ended"
        return status

    def state(self, job_id):
        return self.jobs.status(job_id)["state"]

    def log(self, job_id, budget=1 << 20, **options):
        return self.jobs.logs(job_id, budget, **options).text

    def hold(self, name="go", **options):
        """A job that runs until `release`."""
        return self.start(f"until [ -e {name} ]; do sleep 0.02; done", **options)

    def release(self, name="go"):
        (self.cwd / name).touch()

    def pids(self, count):
        path = self.cwd / "pids"
        until(lambda: path.exists() and len(path.read_text().split()) >= count)
        return list(map(int, path.read_text().split()))

    def kill_supervisor(self, job_id):
        pid = self.jobs.status(job_id)["supervisor_pid"]
        os.kill(pid, signal.SIGKILL)
        until(lambda: not is_alive(pid))


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    yield bench
    for status in bench.jobs.list(limit=0):
        bench.jobs.cancel(status["id"], "test", grace=0)


@pytest.fixture
def two_gpus(tmp_path, monkeypatch):
    """A stand-in for nvidia-smi."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/nvidia-smi").write_text(NVIDIA_SMI)
    (tmp_path / "bin/nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
