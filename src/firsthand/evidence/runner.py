"""The command of a check's job: fingerprint, run, fingerprint, read the report, experiment, write the receipt."""

import gc
import glob
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from firsthand.config import Check
from firsthand.errors import FirsthandError
from firsthand.evidence import checks, receipts, recording, work
from firsthand.evidence.change.copies.process import killed_with_us
from firsthand.evidence.change.copies.scratch import scratch_folder
from firsthand.evidence.change.experiments.conducting import Conductor
from firsthand.evidence.checks import Order
from firsthand.evidence.context import Context
from firsthand.evidence.matching import inherited_filter
from firsthand.evidence.resolving import resolve
from firsthand.evidence.verdicts import Run, receipt_of, report_files
from firsthand.evidence.weakening import Review
from firsthand.files import speak_utf8, which
from firsthand.git.finding import main_checkout
from firsthand.jobs import processes
from firsthand.jobs.folder import Folder
from firsthand.jobs.log import open_log
from firsthand.jobs.reading import onward
from firsthand.runners.counting import counting_tests
from firsthand.store.ledger import open_ledger
from firsthand.store.records.runs import Receipt

CHUNK = 1 << 20
PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
# With these, a test that makes a repository of its own would write into the commit that is being made.
OF_A_GIT_HOOK = ("GIT_INDEX_FILE", "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX")


def main() -> None:
    fields, *order = json.loads(os.environ.pop("FIRSTHAND_CHECK"))
    frozen: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()
    }
    root = os.getcwd()
    with open_ledger(root) as ledger, scratch_folder(root) as scratch:
        _run_and_record(Context(root, ledger), Check(**frozen), Order(*order), scratch)


def _run_and_record(context: Context, check: Check, order: Order, scratch: str) -> None:
    root, job_id = context.root, os.environ["FIRSTHAND_JOB_ID"]
    before, reports = context.tree.snapshot(), report_files(root, check)
    job = Folder(checks.jobs_root(context.state), job_id)
    job.write(checks.BEGAN, {"snapshot": before}, durable=False)
    for last in islice(receipts.history(context.ledger, check), 1):
        _drop_bytecode(root, context.tree.changed(last.snapshot, before) or ())
    folder = os.path.normpath(os.path.join(root, check.cwd))
    env = _counting(check, root, folder, environment(root, folder))
    conductor = Conductor(_review(context, check, order, before), check, scratch, order.mutate)
    code = _run(check, folder, conductor.watching(env), job)
    if job.read("stop"):
        signal.raise_signal(signal.SIGTERM)  # Ours is on its way. What the dying command printed is no result.
    receipt = _receipt(context, check, Run(check.run, code, _output(job), before, reports))
    # Before the receipt, which ends the wait for this job.
    if check.kind == "test" and receipt.verdict in ("green", "red") and not receipt.during:
        context.ledger.save(conductor.conduct(receipt, env), receipts.runner_key(check))
    recording.record_run(context, check, receipt._replace(session=order.session, job=job_id))


def _review(context: Context, check: Check, order: Order, snapshot: str) -> Review:
    if order.afresh:
        return Review.since(context, order.base, [check])
    return Review(context, work.current(context, order.slug, snapshot), snapshot, [check])


def _receipt(context: Context, check: Check, run: Run) -> Receipt:
    receipt = receipt_of(context, check, run)
    if check.kind == "test" and receipt.passed and (variable := inherited_filter(check, os.environ)):
        # Unfinished, so that its counts and failures are never taken for the whole suite's.
        receipt = receipt._replace(finished=False)
        if receipt.verdict == "green":
            why = f"was filtered by {variable}, which must be unset or be part of the check's command"
            receipt = receipt._replace(verdict="partial", why=why)
    return receipt


def environment(root: str, folder: str) -> dict[str, str]:
    """The caller's, with the project's virtual environment active unless the user chose another than ours."""
    env = {name: value for name, value in os.environ.items() if name not in OF_A_GIT_HOOK} | {"PWD": folder}
    if "PRE_COMMIT" in env and os.path.basename(sys.prefix).startswith("py_env-"):
        env = _before_pre_commit(env)
    active = env.get("VIRTUAL_ENV")
    if active and os.path.realpath(active) != os.path.realpath(sys.prefix):
        return env
    for place in (folder, root, main_checkout(root)):
        for venv in (os.path.join(place, name) for name in (".venv", "venv", "env")):
            if os.path.isfile(os.path.join(venv, "pyvenv.cfg")):
                path = os.pathsep.join([os.path.join(venv, PROGRAMS), *os.get_exec_path(env)])
                return env | {"VIRTUAL_ENV": venv, "PATH": path}
    return env


def _before_pre_commit(env: dict[str, str]) -> dict[str, str]:
    """pre-commit activates the environment that it made for firsthand, on top of the user's own."""
    ours = os.path.realpath(os.path.join(sys.prefix, PROGRAMS))
    path = [folder for folder in os.get_exec_path(env) if os.path.realpath(folder) != ours]
    env = {name: value for name, value in env.items() if name != "VIRTUAL_ENV"} | {"PATH": os.pathsep.join(path)}
    if "VIRTUAL_ENV_PROMPT" not in env:
        return env  # Nobody activated one. That of `uvx pre-commit` is on the path too, and is not the project's.
    for venv in map(os.path.dirname, path):
        if os.path.isfile(os.path.join(venv, "pyvenv.cfg")):
            return env | {"VIRTUAL_ENV": venv}
    return env


def _drop_bytecode(root: str, changed: Iterable[str]) -> None:
    """Python trusts its cache after an edit that keeps the file's size within one second, and tests the old code."""
    for path in changed:
        folder, name = os.path.split(os.path.join(root, path))
        if name.endswith(".py"):
            for cached in glob.glob(glob.escape(os.path.join(folder, "__pycache__", name[:-2])) + "*.pyc"):
                with suppress(OSError):
                    os.unlink(cached)


def _counting(check: Check, root: str, folder: str, env: dict[str, str]) -> dict[str, str]:
    if check.kind != "test":
        return env
    commands = [" ".join(each.call.argv) for step in resolve(check.run, folder, root) for each in (*step.via, step)]
    return env | counting_tests("\n".join(commands), folder, env)


def _run(check: Check, folder: str, env: dict[str, str], job: Folder) -> int:
    try:
        if sys.platform == "win32":
            from firsthand.jobs.windows.command import run_script

            return run_script(check.run, folder, env, job)
        # In a group of its own, so that a test which signals its group does not take the receipt with it.
        command = [which("bash") or "/bin/sh", "-c", "--", check.run]
        with subprocess.Popen(command, cwd=folder, env=env, process_group=0) as process:
            if processes.table().pids():
                return process.wait()
            with killed_with_us(process.pid):  # A cancel that cannot list processes reaches only our own group.
                return process.wait()
    except OSError as error:
        print(f"firsthand: cannot run the check in {folder}: {error.strerror}", flush=True)
        return 127
    except FirsthandError as error:
        print(f"firsthand: cannot run the check: {error}", flush=True)
        return 127


def _output(job: Folder) -> Iterator[str]:
    with open_log(job) as log:
        cursor, end = 0, log.size
        while cursor < end and (excerpt := onward(log, cursor, CHUNK, growing=False)).cursor > cursor:
            cursor = excerpt.cursor
            yield excerpt.text


if __name__ == "__main__":
    speak_utf8()
    gc.freeze()  # What is loaded is never garbage, and the caller waits for our exit.
    try:
        main()
    except FirsthandError as failure:
        sys.exit(f"firsthand: {failure}")
    gc.freeze()
