"""From a request to a batch job."""

import json
import math
import os
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from firsthand.jobs import catalogue
from firsthand.jobs.folder import Folder, Record, read_record, write_record
from firsthand.jobs.handover import PACKAGES
from firsthand.jobs.records import UNENDED
from firsthand.jobs.request import JobError, Limits, Request, key_warning, no_such_dependency, validate
from firsthand.jobs.slurm import VARIABLE_PREFIX, SharedFolder, controller, owner, states
from firsthand.jobs.starting import GPU_VARIABLES, OUR_VARIABLES, argv_of, default_variables, log_bytes, spec_of

# Paths and `--env` come by variables, as Slurm keeps a script and shows it to its operators.
# The order is one line of JSON, which a quoted here-document passes on untouched.
SCRIPT = """#!/bin/sh
exec "$FIRSTHAND_PYTHON" -I -S -c 'import sys; sys.path.append(sys.argv[1])
from firsthand.jobs.slurm.batch import main; main()' "$FIRSTHAND_PACKAGES" <<'ORDER'
{}
ORDER
"""


def submit(root: str, limits: Limits, request: Request, options: Sequence[str]) -> tuple[Folder, list[str]]:
    """The job, new or found by its key, and what the caller should know."""
    _validate(request)
    ours = [name for name in request.env if name in OUR_VARIABLES + GPU_VARIABLES or name.startswith("SLURM_JOB")]
    order = {
        "root": root,
        "argv": argv_of(request),
        "cwd": request.cwd,
        "env": {name: value for name, value in default_variables(request).items() if name not in os.environ},
        "timeout": request.timeout,
        "grace": request.grace,
        "log_bytes": log_bytes(limits),
    }
    job, is_new = _folder_for(root, limits, request)
    # A start that was cut short may or may not have reached Slurm. Should both be queued, only the owner runs.
    repeated = [key_warning(job.id)]
    if not is_new and (owner.of(job) or controller.rows_of(job, time.time())):
        return job, repeated
    try:
        argv = ["sbatch", *options, *_flags(job, request), *_dependencies(root, request)]
        variables = {"FIRSTHAND_PYTHON": sys.executable, "FIRSTHAND_PACKAGES": PACKAGES}
        given = [f"{name}={value}" for name, value in request.env.items() if name not in ours]
        variables |= {f"{VARIABLE_PREFIX}{number}": pair for number, pair in enumerate(given)}
        answer = controller.run(argv, SCRIPT.format(json.dumps({**order, "id": job.id})), variables)
    except JobError as error:
        if error.token == "unreachable" and "Unable to contact" not in error.problem:
            advice = f"Slurm may still have taken it: look at job {job.id} before starting it again."
            raise JobError("unreachable", f"{error.problem} {advice}") from None
        if is_new and not owner.of(job):  # Else a start with the same key has it, or may be about to.
            forget(job)
        raise
    slurm_id = answer.strip().rpartition("\n")[2].partition(";")[0]
    job.write("submitted", {"at": time.time()})
    if owner.propose(job, slurm_id) != slurm_id:
        with suppress(JobError):  # It would only wait for its turn, and exit.
            controller.run(["scancel", slurm_id])
        return job, repeated
    return job, [f"Slurm or firsthand sets {name}; your value is not used." for name in ours]


def forget(job: Folder) -> None:
    spec = job.read("spec")
    if spec and spec["key"]:
        link = catalogue.key_path(job.root, spec["project"], spec["key"])
        with suppress(OSError):
            if os.readlink(link) == job.id:
                os.unlink(link)
    shutil.rmtree(job.base, ignore_errors=True)


def ids(root: str) -> list[str]:
    """Newest first."""
    with suppress(FileNotFoundError):
        return sorted(filter(str.isdecimal, os.listdir(os.path.join(root, "records"))), key=int, reverse=True)
    return []


def _validate(request: Request) -> None:
    validate(request)
    for asked, problem in (
        (request.gpu_indexes, "Slurm chooses the cards. Ask for a number of GPUs."),
        (request.locks, "Slurm has no named locks. Order the jobs with `after`."),
        (not request.queue, "Slurm always queues. Let it, and cancel the job if it waits too long."),
    ):
        if asked:
            raise JobError("invalid_request", problem)


def _folder_for(root: str, limits: Limits, request: Request) -> tuple[Folder, bool]:
    """A new job's folder, or that of the job which has the key."""
    counter = os.path.join(root, "counter.json")
    number = (read_record(counter) or {"last": 0})["last"]
    while True:
        number += 1
        job = SharedFolder(root, str(number))
        with suppress(FileExistsError):
            os.mkdir(job.base, 0o700)
            break
    write_record(counter, {"last": number})
    for name in ("log", "slurm.log"):
        os.close(os.open(job.path(name), os.O_WRONLY | os.O_CREAT, 0o600))
    job.reserve()
    job.write("spec", {**spec_of(request, limits), "cluster": controller.cluster()})
    link = catalogue.key_path(root, request.project, request.key)
    while request.key:
        try:
            os.symlink(job.id, link)
            break
        except FileExistsError:
            holder = SharedFolder(root, os.readlink(link))
            if holder.read("spec"):
                forget(job)
                return holder, False
            os.unlink(link)
    return job, True


def _flags(job: Folder, request: Request) -> list[str]:
    wanted: Record = {
        "job-name": request.name or f"firsthand-{job.id}",
        "chdir": job.base,
        # Slurm expands `%` in the folder too, once it has joined the two.
        "output": job.path("slurm.log").replace("%", "%%"),
        "gres": request.gpus and f"gpu:{request.gpus}",
        "cpus-per-task": request.cpus,
        "mem": request.memory,
        "partition": request.partition,
        "time": request.timeout and math.ceil(request.timeout / 60),
    }
    fixed = ["--parsable", "--nodes=1", "--ntasks=1", "--no-requeue", "--export=ALL", "--open-mode=append"]
    return fixed + [f"--{name}={value}" for name, value in wanted.items() if value]


def _dependencies(root: str, request: Request) -> list[str]:
    """Only those that have not ended: Slurm may have forgotten the others, and would then not wait at all."""
    pending = []
    for job_id in request.after:
        status = states.describe(SharedFolder(root, job_id)) if job_id.isdecimal() else None
        if status is None:
            raise no_such_dependency()
        if status["state"] in UNENDED and not status["slurm_id"]:
            raise JobError("dependency_pending", f"job {job_id}, which it waits for, has no Slurm id yet. Try again.")
        if status["state"] in UNENDED:
            pending.append(status["slurm_id"])
        elif status["state"] != "succeeded":
            problem = f"it could never run: job {job_id}, which it waits for, is {status['state']}."
            raise JobError("invalid_request", problem)
    return [f"--dependency=afterok:{':'.join(pending)}", "--kill-on-invalid-dep=yes"] if pending else []
