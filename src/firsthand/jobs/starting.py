"""Admitting a request, and handing it to a supervisor. Killed at any line, this leaves a job that is `lost` or none."""

import json
import os
import shlex
import sys
import time
from contextlib import ExitStack

from firsthand.files import lock, scratch, which
from firsthand.jobs import catalogue, gpus, handover, processes, queue
from firsthand.jobs.folder import Folder, Record, read_record, write_record
from firsthand.jobs.handover import SUPERVISOR_VARIABLE, TOKEN_VARIABLE
from firsthand.jobs.request import JobError, Limits, Request, key_warning, no_such_dependency, validate
from firsthand.text import clip, mask, without_variables

if sys.platform == "win32":
    from firsthand.jobs.windows import command as windows_command
    from firsthand.jobs.windows import handover as windows_handover

SHOWN_COMMAND = 2000
OUR_VARIABLES = ("FIRSTHAND_JOB_ID", TOKEN_VARIABLE, SUPERVISOR_VARIABLE, "PWD")
GPU_VARIABLES = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")
SANDBOXED = "This is a sandbox's PID namespace: the job will die with it. Start the job outside the sandbox."


def start(root: str, limits: Limits, request: Request) -> tuple[Folder, list[str]]:
    """The job, new or found by its key, and what the caller should know."""
    validate(request, scheduled=False)
    count, pool = gpus.pool(request)
    argv = argv_of(request)
    with ExitStack() as stack:
        with queue.transaction(root) as waiting:
            if found := _by_key(root, request):
                return found, [key_warning(found.id)]
            job = Folder(root, _free_id(root))
            entry = queue.new_entry(job.id, count, pool, sorted(set(request.locks)), list(request.after))
            entry["after_any"] = request.after_any
            _admit(waiting, entry, request, limits)
            alive = _create(job, request, limits)
            stack.callback(os.close, alive)
        order: Record = {
            "root": root,
            "id": job.id,
            "argv": argv,
            "cwd": request.cwd,
            "env": {**default_variables(request), **os.environ, **request.env},
            "timeout": request.timeout,
            "grace": request.grace,
            "log_bytes": log_bytes(limits),
            "limits": limits,
        }
        order["env"].pop(SUPERVISOR_VARIABLE, None)
        confined = _hand_over(json.dumps(order).encode(), alive)
    ours = OUR_VARIABLES + (GPU_VARIABLES if count else ())
    warnings = [f"firsthand sets {name} itself; your value is not used." for name in request.env if name in ours]
    return job, warnings + confined


def default_variables(request: Request) -> dict[str, str]:
    """Python holds back what it prints to a file, and `wait --pattern` would not see it."""
    return {"PYTHONUNBUFFERED": "1"} if request.unbuffered else {}


def _hand_over(order: bytes, alive: int) -> list[str]:
    """Return a warning, if the supervisor could not leave what confines us."""
    if sys.platform == "win32":
        return windows_handover.give(order, alive)
    with scratch() as orders:
        orders.write(order)
        orders.seek(0)
        handover.next_supervisor().give(orders.fileno(), alive)
    return [SANDBOXED] if processes.in_sandbox() else []


def argv_of(request: Request) -> list[str]:
    """A script is the shell's one argument, with nothing of ours around it."""
    if sys.platform == "win32":
        return windows_command.argv_of(request)
    if len(request.command) > 1:
        return list(request.command)
    shell = which(request.shell) if request.shell else which("bash") or "/bin/sh"
    if shell is None:
        raise JobError("invalid_request", "that shell is not on PATH. Name one that is.")
    return [os.path.abspath(shell), "-c", "--", request.command[0]]


def _by_key(root: str, request: Request) -> Folder | None:
    """A job that provably never ran gives its key up, so that a retry after a killed start does run."""
    record = read_record(catalogue.key_path(root, request.project, request.key)) if request.key else None
    job = record and Folder(root, record["id"])
    return job if job and (job.is_supervised() or job.read("started") or job.read("result")) else None


def _free_id(root: str) -> str:
    number = (read_record(os.path.join(root, "counter.json")) or {"last": 0})["last"] + 1
    while os.path.exists(Folder(root, str(number)).base):
        number += 1
    return str(number)


def _admit(waiting: queue.Queue, entry: Record, request: Request, limits: Limits) -> None:
    for job_id in request.after:
        if ":" in job_id:
            raise JobError("invalid_request", "a job waits only for jobs on its own target. Use `wait` for others.")
        if not job_id.isdecimal() or Folder(waiting.root, job_id).read("spec") is None:
            raise no_such_dependency()
    waiting.add(entry, limits.max_running)
    if entry["doomed"]:
        raise JobError("invalid_request", f"it could never run: {entry['doomed']}.")
    obstacle = waiting.obstacles.get(entry["id"])
    if obstacle and not request.queue:
        raise JobError(obstacle.token, f"{obstacle.text}. Let it queue, or try again later.")
    if obstacle and sum(each["granted"] is None for each in waiting.entries) > limits.max_queued:
        raise JobError(
            "too_many_jobs", f"{limits.max_queued} jobs are queued, which is the limit. Wait for some to end."
        )


def _create(job: Folder, request: Request, limits: Limits) -> int:
    """Return the descriptor whose lock says that the job is looked after. The supervisor inherits it."""
    write_record(os.path.join(job.root, "counter.json"), {"last": int(job.id)})
    os.mkdir(job.base, 0o700)
    if sys.platform == "win32":
        os.close(os.open(job.path("turn"), os.O_WRONLY | os.O_CREAT))
    else:
        for name in ("control", "done"):
            os.mkfifo(job.path(name), 0o600)
    os.close(os.open(job.path("log"), os.O_WRONLY | os.O_CREAT, 0o600))
    job.reserve()
    alive = lock(job.path("alive"))
    try:
        job.write("spec", spec_of(request, limits))
        catalogue.enter(job.root, job.id, request.project, request.name)
        if request.announce:
            catalogue.mark_unseen(job.root, request.project, job.id)
        if request.key:
            write_record(catalogue.key_path(job.root, request.project, request.key), {"id": job.id}, durable=True)
    except BaseException:
        os.close(alive)
        raise
    return alive


def spec_of(request: Request, limits: Limits) -> Record:
    command = request.command[0] if len(request.command) == 1 else shlex.join(request.command)
    spec = {name: getattr(request, name) for name in ("name", "cwd", "project", "locks", "after", "key", "grace")}
    shown = mask(without_variables(command[: 2 * SHOWN_COMMAND]))
    spec |= {"command": clip(shown, SHOWN_COMMAND), "started_by": request.by}
    return {**spec, "hidden": request.hidden, "created_at": time.time(), "log_bytes": log_bytes(limits)}


def log_bytes(limits: Limits) -> int:
    return max(int(limits.log_mib * (1 << 20)), 64 << 10)
