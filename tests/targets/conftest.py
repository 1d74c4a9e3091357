"""A user at the command line, beside a real sshd and a real Slurm that nothing outside can reach."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.jobs.conftest import until

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
PROGRAMS = ("sshd", "ssh", "slurmctld", "slurmd", "sbatch", "munged", "unshare", "nsenter", "ip")


class Servers:
    def __init__(self, folder, first_process):
        self.folder, self._pid = folder, first_process
        self.env = {"PATH": f"{folder}/bin:{SYSTEM_PATH}", "SLURM_CONF": f"{folder}/slurm.conf", "LANG": "C.UTF-8"}

    def inside(self, argv, cwd="/"):
        return ["nsenter", f"-t{self._pid}", "-n", "-u", "-p", "-m", "env", "-C", str(cwd), *map(str, argv)]

    def run(self, *argv):
        done = subprocess.run(self.inside(argv), env=self.env, input="", capture_output=True, text=True)
        return done.stdout.strip()

    def await_node(self):
        until(lambda: self.run("sinfo", "-h", "-p", "main", "-o", "%T") == "idle")

    @contextmanager
    def link_cut(self):
        (self.folder / "cut").touch()
        try:
            yield
        finally:
            (self.folder / "cut").unlink(missing_ok=True)


@pytest.fixture(scope="session")
def servers():
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=SYSTEM_PATH)]:
        pytest.skip(f"{', '.join(missing)} not installed: .ci/run names the Debian packages")
    unshare = ["unshare", "-n", "-u", "-p", "-f", "--kill-child", "--mount-proc"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("sshd and Slurm need root, to run in namespaces of their own")
    with tempfile.TemporaryDirectory(prefix="fh-", dir="/tmp") as folder:  # A socket's path must be short.
        env = {"PATH": SYSTEM_PATH, "SLURM_CONF": f"{folder}/slurm.conf", "HOME": folder}
        argv = [*unshare, sys.executable, "-I", Path(__file__).with_name("servers.py"), folder]
        with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
            assert holder.stdout.readline() == "ready\n"
            found = Servers(Path(folder), psutil.Process(holder.pid).children()[0].pid)
            found.await_node()
            yield found


class User:
    """`on` is the target that jobs start on, or None for this machine."""

    def __init__(self, servers, scratch, on):
        self.servers, self.on, self.cwd = servers, on, scratch / "wörk dir"
        self.state, self.far_state = scratch / "it's $HOME 100%j", scratch / "far's $HOME 100%j"
        for folder in (self.cwd, self.state):
            folder.mkdir()
        self.env = servers.env | {"HOME": os.environ["HOME"], "FIRSTHAND_HOME": str(self.state), "USER": "ada"}
        self.configure()
        if on in ("box", "hpc"):
            self.job("setup", on)

    def configure(self, *options, more=""):
        options = [*options, "-F", f"{self.servers.folder}/ssh_config", f'-oSetEnv=FIRSTHAND_HOME="{self.far_state}"']
        ssh = f'ssh = "box"\nssh_options = {json.dumps(options)}\n{more}\n'
        slurm = 'scheduler = "slurm"\n'
        (self.state / "config.toml").write_text(
            f"[targets.box]\n{ssh}[targets.here]\n{slurm}[targets.hpc]\n{ssh}{slurm}"
        )

    def begin(self, *arguments):
        argv = self.servers.inside([sys.executable, "-m", "firsthand", "job", *arguments], self.cwd)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(argv, env=self.env, text=True, **pipes)

    def text(self, *arguments):
        process = self.begin(*arguments)
        out, self.stderr = process.communicate(timeout=200)
        self.exit_status = process.returncode
        assert "Traceback" not in self.stderr and "Internal error" not in self.stderr, self.stderr
        return out

    def job(self, verb, *arguments):
        return json.loads(self.text(verb, "--json", *arguments))

    @property
    def target(self):
        return ["--on", self.on] if self.on else []

    def start(self, command, *options):
        words = [command] if isinstance(command, str) else command
        return self.job("start", *self.target, "--cwd", self.cwd, "--grace", "1", *options, "--", *words)

    def run(self, command, *options):
        return self.start(command, "--wait=90", *options)

    def hold(self, *options, name="go"):
        """The id of a running job that ends at `release`."""
        job_id = self.start(f"echo up; until [ -e {name} ]; do sleep 0.05; done", *options)["id"]
        assert self.job("wait", job_id, "--pattern", "^up$", "--timeout", "40")["woke"] == "pattern"
        return job_id

    def release(self, name="go"):
        (self.cwd / name).touch()

    def end(self, job_id):
        return self.job("wait", job_id, "--timeout", "120")


@pytest.fixture
def user_of(servers, tmp_path):
    users = []
    yield lambda on: users.append(User(servers, tmp_path, on)) or users[-1]
    for user in users:
        user.release()
    servers.run("scancel", "--user=root")
