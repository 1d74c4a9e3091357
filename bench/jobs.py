"""What jobs cost, beside task-spooler and pueue: `python -m bench.jobs --peers DIR`.

task-spooler is the system's `tsp`. For pueue: `micromamba create -y -p DIR/pueue -c conda-forge pueue=4`.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import firsthand
from bench.hooks import FLAT, report, resident_kilobytes, spread, timed
from firsthand.jobs import catalogue
from firsthand.jobs.folder import Folder, write_record
from firsthand.jobs.local import Jobs

FEW, MANY = 100, 10_000
RUNNING = 8
ROUNDS = 15
PUEUE_TICK = 0.3  # pueue acts on a timer, so starts are spread over its period
LINE = "a line of a long build's output"


class Program:
    """A command line with a home of its own."""

    def __init__(self, path, home, **variables):
        home.mkdir(mode=0o700)
        self.path, self.home = path, home
        self.env = {"HOME": str(home), "TMPDIR": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **variables}

    def __call__(self, *arguments):
        streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "text": True}
        return subprocess.check_output([self.path, *arguments], cwd=self.home, env=self.env, **streams)


class Ours(Program):
    def __init__(self, home):
        super().__init__(Path(sys.executable).with_name("firsthand"), home, FIRSTHAND_HOME=str(home))
        self.root = str(home / "jobs")

    def job(self, verb, *arguments):
        return json.loads(self("job", verb, "--json", *arguments))

    def run(self, command="true"):
        status = self.job("start", "--wait", "--", command)
        assert status["state"] == "succeeded", status
        return status["id"]

    def fill(self, count):
        """Copies of one real ended job: running 10,000 would take a quarter of an hour."""
        first = Folder(self.root, self.run())
        project = first.read("spec")["project"]
        for number in range(2, count + 1):
            shutil.copytree(first.base, Folder(self.root, str(number)).base, copy_function=os.link)
            catalogue.enter(self.root, str(number), project, "")
        write_record(os.path.join(self.root, "counter.json"), {"last": count})
        assert len(self.job("list", "--limit", str(count))["jobs"]) == count


@contextmanager
def task_spooler(home):
    tsp = Program(shutil.which("tsp"), home, TS_SOCKET=str(home / "socket"))
    tsp()
    try:
        yield partial(tsp, "-f", "true")
    finally:
        tsp("-K")


@contextmanager
def pueue(home, folder):
    config = home / "pueue.yml"
    client = Program(folder / "pueue", home, PUEUE_CONFIG_PATH=str(config), XDG_RUNTIME_DIR=str(home))
    places = {"pueue_directory": home, "runtime_directory": home, "unix_socket_path": home / "socket"}
    config.write_text(json.dumps({"shared": places}, default=str))

    def run():
        """Polled every 5 ms, so that pueue's time is not that of a slow `pueue wait`."""
        task = client("add", "--print-task-id", "true").strip()
        while "Done" not in (status := json.loads(client("status", "--json"))["tasks"][task]["status"]):
            time.sleep(0.005)
        assert status["Done"]["result"] == "Success"

    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen([folder / "pueued"], cwd=home, env=client.env, **quiet) as daemon:
        try:
            while not (home / "socket").exists():
                assert daemon.poll() is None, "pueued did not start"
                time.sleep(0.01)
            yield run
        finally:
            daemon.terminate()


def in_turns(actions, stagger=0):
    """So that a busy moment costs all alike. The first round warms up."""
    rounds = []
    for number in range(ROUNDS + 1):
        time.sleep(stagger * number / ROUNDS)
        rounds.append([timed(action)[0] for action in actions])
    return list(zip(*rounds[1:], strict=True))


def latency_figures(scratch, peers):
    runs = {"firsthand": Ours(scratch / "latency").run}
    with ExitStack() as stack:
        if shutil.which("tsp"):
            runs["task-spooler"] = stack.enter_context(task_spooler(scratch / "tsp"))
        else:
            report("start to result, task-spooler", "not measured: install the task-spooler package")
        if (peers / "pueue/bin/pueued").exists():
            runs["pueue"] = stack.enter_context(pueue(scratch / "pueue", peers / "pueue/bin"))
        else:
            report("start to result, pueue", "not measured: see --help")
        times = dict(zip(runs, in_turns(runs.values(), PUEUE_TICK), strict=True))
    for name, each in times.items():
        report(f"start to result, {name}", spread(each))
    if "pueue" in times:
        share = median(times["firsthand"]) / median(times["pueue"])
        report("firsthand as a share of pueue", f"{share:.0%}", "25%", share <= 0.25)


def memory_figures(scratch):
    ours = Ours(scratch / "memory")
    with ExitStack() as stack:
        running = []
        for _ in range(RUNNING):
            running.append(ours.job("start", "--", "sleep", "600"))
            stack.callback(ours.job, "cancel", running[-1]["id"])
        time.sleep(1)
        megabytes = max(resident_kilobytes(status["supervisor_pid"]) for status in running) * 1024 / 1e6
    report(f"resident memory, largest of {RUNNING} supervisors", f"{megabytes:.1f} MB", "15 MB", megabytes <= 15)


def compare(name, small, large, most):
    base, loaded = map(median, in_turns([small, large]))
    report(name, f"{loaded:.2f} ms, {loaded / base:.2f}x {base:.2f} ms", f"{most:g}x", loaded <= base * most)


def history_figures(scratch):
    both = few, many = Ours(scratch / "few"), Ours(scratch / "many")
    few.fill(FEW)
    many.fill(MANY)
    sizes = f"{MANY:,} ended jobs against {FEW}"
    compare(f"list, {sizes}", *(partial(ours.job, "list") for ours in both), 2)
    # Python's start would hide a slow list.
    compare("the same in process", *(partial(Jobs(ours.root).list, limit=50) for ours in both), 2)
    compare(f"start, {sizes}", *(partial(ours.job, "start", "--", "true") for ours in both), 2)


def log_figures(scratch):
    ours = Ours(scratch / "logs")
    (ours.home / "config.toml").write_text("[jobs]\nlog_mib = 4096\nkeep_mib = 4096\n")
    ids = [ours.run(f'yes "{LINE}" | head -c {size}; echo; echo end') for size in (10**4, 10**9)]
    assert os.stat(Folder(ours.root, ids[1]).path("log")).st_size > 10**9
    os.sync()  # Or writing the gigabyte back would be timed too.

    def tail(job_id):
        lines = ours("job", "logs", "--tail", "20", job_id).splitlines()
        assert (len(lines), lines[0], lines[-1]) == (20, LINE, "end")

    compare("tail of a 1 GB log against one of 10 kB", *(partial(tail, each) for each in ids), FLAT)
    compare("the same in process", *(partial(Jobs(ours.root).logs, each, 64 << 10, 20) for each in ids), FLAT)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=".peers")
    options = parser.parse_args()
    # An installed package has its bytecode; a checkout may not.
    compileall.compile_dir(Path(firsthand.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        print(f"Medians. Python {sys.version.split()[0]}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
        latency_figures(scratch, options.peers.resolve())
        memory_figures(scratch)
        history_figures(scratch)
        log_figures(scratch)


if __name__ == "__main__":
    main()
