"""Kill clients and supervisors at random moments: `python -m tests.jobs.faults --jobs 1000 --seed 1`.

What firsthand reports is compared with what the commands themselves wrote and locked. The seed fixes every job and
every fault; where a kill lands also depends on the scheduler.
"""

import argparse
import fcntl
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event

import psutil

import firsthand
from firsthand.jobs.local import Jobs
from tests.jobs.conftest import NVIDIA_SMI

PROGRAM = [sys.executable, "-I", "-S", str(Path(__file__).with_name("fault_processes.py"))]
SOURCE = str(Path(firsthand.__file__).parents[1])
LIMIT, CLIENTS, GPUS, LOCKS = 3, 8, 2, ("a", "b", "c")
PATIENCE = 60  # only keeps a stuck job from hanging the test
FOREVER = 3 * PATIENCE
ENDINGS = ("exit 0", "exit 0", "exit 0", "exit 3", "exit 137", "signal 9")
MOMENTS = ("start", "queued", "running", "cancel", None, None, None)
MARK = "FAULT_TEST_JOB"


class Story:
    """One job: what it does, what is done to it, and what firsthand said."""

    def __init__(self, seed, number, earlier):
        self.random = chance = random.Random(f"{seed}/{number}")
        self.name, self.admitted = f"job{number}", Event()
        self.kill_supervisor_at = chance.choice(MOMENTS)
        self.cancels = self.kill_supervisor_at == "cancel" or chance.random() < 0.15
        self.timeout = 0.15 if not self.cancels and chance.random() < 0.08 else None
        self.endless = bool(self.timeout) or (self.cancels and chance.random() < 0.6)
        self.after = chance.choice(earlier[-6:]) if earlier and chance.random() < 0.2 else None
        self.plan = {
            "name": self.name,
            "limit": LIMIT,
            "locks": chance.sample(LOCKS, chance.choice((0, 0, 1, 1, 2))),
            "gpus": chance.choice((0, 0, 0, 1, 1, 2)),
            "after": self.after and self.after.name,
            "nap": FOREVER if self.endless else chance.uniform(0, 0.15),
            "linger": chance.choice((0, 0, 0, 0.15)),
            "ending": chance.choice(ENDINGS),
            "on_term": chance.choice(("die", "ignore", "exit 0")),
        }
        self.id = self.status = self.refusal = None
        self.kills = Counter()

    @property
    def orphaned(self):
        return any(kind.startswith("supervisor") for kind in self.kills)


class Trial:
    def __init__(self, scratch):
        self.scratch, self.work, self.root = scratch, scratch / "work", str(scratch / "jobs")
        self.work.mkdir()
        (scratch / "nvidia-smi").write_text(NVIDIA_SMI)
        (scratch / "nvidia-smi").chmod(0o755)
        self.problems, self.stuck = [], False
        self.usual = {"start": 0.05, "cancel": 0.05}  # so that kills fall inside a call on any machine

    def fail(self, name, problem):
        self.problems.append(f"{name}: {problem}")

    def processes(self, name=None):
        """Only this trial's: each inherited a mark that holds its scratch folder."""
        found = {}
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                variables = process.environ()
                folder, _, job = variables.get(MARK, "").rpartition("/")
                if folder == str(self.scratch) and name in (None, job):
                    found[process] = variables
        return found

    def kill_supervisor(self, story, moment):
        found = [each for each, names in self.processes(story.name).items() if "FIRSTHAND_JOB_SUPERVISOR" in names]
        for process in found:
            with suppress(psutil.Error):
                if process.parent() not in found:  # Until its exec, the command looks like its supervisor.
                    process.kill()
                    story.kills[f"supervisor, {moment}"] += 1

    def call(self, name, verb, arguments, meanwhile=None):
        """A client's reply, or None if it was killed."""
        order = {"source": SOURCE, "root": self.root, "limit": LIMIT, "verb": verb, "arguments": arguments}
        env = {"PATH": f"{self.scratch}:{os.defpath}", "HOME": str(self.scratch), MARK: f"{self.scratch}/{name}"}
        client = subprocess.Popen([*PROGRAM, "client", json.dumps(order)], env=env, stdout=subprocess.PIPE, bufsize=0)
        client.stdout.read(1)
        began = time.monotonic()
        if meanwhile:
            meanwhile(client)
        output = client.communicate()[0]
        if not meanwhile:
            self.usual[verb] += (time.monotonic() - began - self.usual[verb]) / 5
        if client.returncode not in (0, -9):
            self.fail(name, f"a client of {verb} crashed")
        return json.loads(output) if client.returncode == 0 else None

    def call_under_fire(self, story, verb, arguments):
        """Retry, as an agent would, until a client lives to answer."""

        def pause():
            time.sleep(story.random.random() ** 2 * self.usual[verb])  # The records are written early.

        def kill_client(client):
            pause()
            client.kill()

        def kill_supervisor(_):
            pause()
            self.kill_supervisor(story, verb)

        while story.random.random() < 0.35:
            if self.call(story.name, verb, arguments, kill_client) is None:
                story.kills[f"client, {verb}"] += 1
        if story.kill_supervisor_at == verb:
            self.call(story.name, verb, arguments, kill_supervisor)
        return self.call(story.name, verb, arguments)

    def is_held(self, name):
        with open(self.work / name, "a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def trace(self, story):
        path = self.work / f"{story.name}.trace"
        return path.read_text().splitlines() if path.exists() else []

    def play(self, story):
        try:
            if story.after:
                story.after.admitted.wait()
            if not self.stuck and (story.after is None or story.after.id):
                self.start(story)
        finally:
            story.admitted.set()
        if story.id:
            self.finish(story)

    def start(self, story):
        story.request = {
            "command": [*PROGRAM, "command", json.dumps(story.plan)],
            "cwd": str(self.work),
            "key": story.name,
            "grace": 0.05,
            "timeout": story.timeout,
            "gpus": story.plan["gpus"],
            "locks": story.plan["locks"],
            "after": [story.after.id] if story.after else [],
        }
        reply = self.call_under_fire(story, "start", story.request) or {}
        story.id, story.refusal = reply.get("id"), reply.get("error")

    def await_running(self, story, jobs):
        deadline = time.monotonic() + PATIENCE
        while jobs.status(story.id)["state"] == "queued" and time.monotonic() < deadline:
            time.sleep(0.02)
        time.sleep(story.random.uniform(0, 0.06))

    def finish(self, story):
        jobs = Jobs(self.root)
        if story.kill_supervisor_at == "running" or (story.cancels and story.random.random() < 0.6):
            self.await_running(story, jobs)
        if story.kill_supervisor_at in ("queued", "running"):
            self.kill_supervisor(story, "running" if self.trace(story) else "queued")
        story.cancels |= story.endless and story.orphaned  # A timeout dies with its supervisor.
        if story.cancels:
            self.call_under_fire(story, "cancel", {"job_id": story.id, "by": "test"})
            if self.is_held(f"{story.name}.tree"):
                self.fail(story.name, "a process outlived the cancel")
        story.status = jobs.wait(story.id, PATIENCE)
        if story.status["woke"] != "ended":
            self.stuck = True
            self.fail(story.name, f"stuck as {story.status['state']}: {story.status['reason']}")
        elif self.is_held(f"{story.name}.command"):
            self.fail(story.name, f"reported as {story.status['state']} while it ran")
        elif self.trace(story) and story.random.random() < 0.15:
            again = self.call(story.name, "start", story.request) or {}
            if again.get("id") != story.id:
                self.fail(story.name, "its key was forgotten")

    def judge(self, story):
        trace = self.trace(story)
        for line in trace:
            if line.startswith("! "):
                self.fail(story.name, line[2:])
        if trace.count("ran") > 1:
            self.fail(story.name, "ran twice")
        doomed = story.after and story.after.status and story.after.status["state"] != "succeeded"
        if story.refusal and (trace or not doomed):
            self.fail(story.name, f"wrongly refused: {story.refusal}")
        if story.status is None or story.status["woke"] != "ended":
            return
        status = Jobs(self.root).status(story.id)
        state, code = status["state"], status["exit_code"]
        if state != story.status["state"]:
            self.fail(story.name, f"was {story.status['state']} and became {state}")
        true = {
            "succeeded": code == 0 and "exit 0" in trace,
            "failed": code != 0 and f"exit {code}" in trace,
            "signalled": f"signal {status['signal']}" in trace,
            "cancelled": story.cancels or (doomed and not trace),
            "timed_out": story.timeout,
            "lost": story.orphaned,
        }
        if not true.get(state):
            said = {key: status[key] for key in ("state", "exit_code", "signal", "reason")}
            self.fail(story.name, f"wrong outcome {said}: it wrote {trace}, and the kills were {dict(story.kills)}")

    def check_nothing_is_left(self):
        """With every process gone, all the GPUs, locks and slots must be free at once."""
        deadline = time.monotonic() + PATIENCE
        while left := self.processes():
            if time.monotonic() > deadline:
                self.fail("the end", f"{len(left)} processes never ended")
                return
            time.sleep(0.05)
        for wants in [{"gpus": GPUS, "locks": LOCKS}, *[{}] * (LIMIT - 1)]:
            probe = {"command": ["sleep", str(FOREVER)], "cwd": str(self.work), "queue": False, **wants}
            reply = self.call("probe", "start", probe) or {}
            if reply.get("state") != "running":
                self.fail("the end", f"something leaked: {reply}")

    def clean_up(self):
        while left := self.processes():
            for process in left:
                with suppress(psutil.Error):
                    process.kill()


def run(scratch, count, seed):
    """Return the problems, the outcomes and the kills."""
    trial, stories = Trial(scratch), []
    for number in range(count):
        stories.append(Story(seed, number, stories))
    try:
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(trial.play, stories))
        if not trial.stuck:
            trial.check_nothing_is_left()
        for story in stories:
            trial.judge(story)
    finally:
        trial.clean_up()
    outcomes = Counter(story.status["state"] if story.status else "not admitted" for story in stories)
    return trial.problems, outcomes, sum((story.kills for story in stories), Counter())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        problems, outcomes, kills = run(Path(folder).resolve(), options.jobs, options.seed)
    for title, counts in (("outcomes", outcomes), ("kills", kills)):
        print(f"{counts.total()} {title}:", "; ".join(f"{name} {number}" for name, number in sorted(counts.items())))
    print(*problems, f"{len(problems)} problems with seed {options.seed}", sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
