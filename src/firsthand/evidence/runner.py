"""The command of a check's job: fingerprint, run, fingerprint, read the report, write the receipt."""

import glob
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from firsthand.config import Check
from firsthand.config.places import main_checkout
from firsthand.errors import FirsthandError
from firsthand.evidence import checks, receipts
from firsthand.evidence.context import Context
from firsthand.evidence.matching import inherited_filter
from firsthand.evidence.verdicts import Run, receipt_of, report_files
from firsthand.files import speak_utf8, which
from firsthand.jobs.folder import Folder
from firsthand.jobs.log import open_log
from firsthand.jobs.reading import onward
from firsthand.store.ledger import open_ledger

CHUNK = 1 << 20
PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"


def main() -> None:
    fields, session = json.loads(os.environ.pop("FIRSTHAND_CHECK"))
    frozen: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()
    }
    check, root, job_id = Check(**frozen), os.getcwd(), os.environ["FIRSTHAND_JOB_ID"]
    with open_ledger(root) as ledger:
        context = Context(root, ledger)
        before, reports = context.tree.snapshot(), report_files(root, check)
        for last in islice(receipts.history(ledger, check), 1):
            _drop_bytecode(root, context.tree.changed(last.snapshot, before) or ())
        job = Folder(checks.jobs_root(context.state), job_id)
        code = _run(check, root, job)
        run = Run(check.run, code, _output(job), before, reports)
        receipt = receipt_of(context, check, run)
        if check.kind == "test" and receipt.passed and (variable := inherited_filter(check, os.environ)):
            # Unfinished, so that its counts and failures are never taken for the whole suite's.
            receipt = receipt._replace(finished=False)
            if receipt.verdict == "green":
                why = f"was filtered by {variable}, which must be unset or be part of the check's command"
                receipt = receipt._replace(verdict="partial", why=why)
        receipts.record(ledger, check, receipt._replace(session=session, job=job_id))


def environment(root: str, folder: str) -> dict[str, str]:
    """The caller's, with the project's virtual environment active unless the user chose another than ours."""
    env = {**os.environ, "PWD": folder}
    active = env.get("VIRTUAL_ENV")
    if active and os.path.realpath(active) != os.path.realpath(sys.prefix):
        return env
    for place in (folder, root, main_checkout(root)):
        for venv in (os.path.join(place, name) for name in (".venv", "venv", "env")):
            if os.path.isfile(os.path.join(venv, "pyvenv.cfg")):
                path = os.pathsep.join([os.path.join(venv, PROGRAMS), *os.get_exec_path(env)])
                return env | {"VIRTUAL_ENV": venv, "PATH": path}
    return env


def _drop_bytecode(root: str, changed: Iterable[str]) -> None:
    """Python trusts its cache after an edit that keeps the file's size within one second, and tests the old code."""
    for path in changed:
        folder, name = os.path.split(os.path.join(root, path))
        if name.endswith(".py"):
            for cached in glob.glob(glob.escape(os.path.join(folder, "__pycache__", name[:-2])) + "*.pyc"):
                with suppress(OSError):
                    os.unlink(cached)


def _run(check: Check, root: str, job: Folder) -> int:
    folder = os.path.normpath(os.path.join(root, check.cwd))
    try:
        if sys.platform == "win32":
            from firsthand.jobs.windows.command import run_script

            return run_script(check.run, folder, environment(root, folder), job)
        # In a group of its own, so that a test which signals its group does not take the receipt with it.
        command = [which("bash") or "/bin/sh", "-c", "--", check.run]
        return subprocess.run(command, cwd=folder, env=environment(root, folder), process_group=0).returncode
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
    try:
        main()
    except FirsthandError as failure:
        sys.exit(f"firsthand: {failure}")
