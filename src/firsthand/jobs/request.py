"""What a job is asked to be, and why a request is refused."""

import os
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from firsthand.errors import FirsthandError

MAX_COMMAND_BYTES = 64 << 10
MAX_VARIABLE_BYTES = 100 << 10
MAX_SECONDS = 10 * 365 * 86400
MAX_GRACE = 3600

Token = Literal[
    "invalid_request",
    "not_found",
    "too_many_jobs",
    "gpu_busy",
    "lock_busy",
    "dependency_pending",
    "io_error",
    "job_script_removed",
    "unreachable",
    "runner_missing",
    "version_mismatch",
]


class JobError(FirsthandError):
    """Its token is stable, and its message never quotes the command."""

    def __init__(self, token: Token, message: str) -> None:
        super().__init__(f"{token}: {message}")
        self.token: Token = token
        self.problem = message
        self.exit_status = 2 if token == "invalid_request" else 1


class Limits(NamedTuple):
    max_running: int = 32
    max_queued: int = 512  # each waits in a process of its own, which keeps its environment off the disk
    log_mib: float = 256
    keep_days: float = 7
    keep_mib: float = 2048


class Request(NamedTuple):
    command: tuple[str, ...]  # one item is a shell script; several are an argument list
    cwd: str
    name: str = ""
    project: str = ""
    by: str = ""
    env: Mapping[str, str] = {}
    shell: str = ""
    timeout: float | None = None
    grace: float = 10
    gpus: int = 0
    gpu_indexes: tuple[int, ...] = ()
    locks: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    queue: bool = True
    key: str = ""
    announce: bool = True  # tell the project if it ends unseen
    hidden: str = ""  # why the exit status may not be that of the program that matters
    unbuffered: bool = True  # Python's output, unless the environment says otherwise
    after_any: bool = False  # the jobs in `after` need only end, in whatever way; on this machine only
    # Only a scheduler can honour these.
    cpus: int = 0
    memory: str = ""
    partition: str = ""


def no_such_dependency() -> JobError:
    return JobError("not_found", "there is no such job to wait for. `firsthand job list` shows the ids.")


def key_warning(job_id: str) -> str:
    """By this the SSH client knows that a start began nothing."""
    return f"Its key already names job {job_id}, so nothing new was started."


def validate(request: Request, scheduled: bool = True) -> None:
    """Without `scheduled`, what only a scheduler can honour is refused."""
    texts = (*request.command, request.cwd, request.shell, *request.env.values())
    labels = (request.name, request.key, *request.locks)
    problems = (
        (not request.command or not request.command[0].strip(), "the command is empty. Give it after `--`."),
        (any("\0" in text for text in texts), "a NUL character cannot be passed to a program. Remove it."),
        (sum(map(_size, request.command)) > MAX_COMMAND_BYTES, "the command is over 64 KiB. Put it in a script file."),
        (not all(re.fullmatch(r"[^=\0\s]+", name) for name in request.env), "a variable is given as NAME=VALUE."),
        (any(_size(value) > MAX_VARIABLE_BYTES for value in request.env.values()), "a variable is over 100 KiB."),
        (
            any(len(text) > 200 or not text.isprintable() for text in labels),
            "a name, key or lock is one line of up to 200 characters.",
        ),
        ("" in request.locks, "a lock needs a name."),
        (
            request.timeout is not None and not 0 < request.timeout < MAX_SECONDS,
            "the timeout must be above 0 seconds and below 10 years. Leave it out for none.",
        ),
        (request.gpus < 0, "the number of GPUs cannot be negative."),
        (request.gpus and request.gpu_indexes, "ask for a number of GPUs or for certain ones, not both."),
        (request.cpus < 0, "the number of CPUs cannot be negative."),
        (not re.fullmatch(r"([0-9]{1,9}[KMGT]?)?", request.memory), "give memory in MiB, or as in 512M or 16G."),
        (not re.fullmatch(r"[\w.,-]{0,200}", request.partition), "that is not the name of a partition."),
        (
            not scheduled and (request.cpus or request.memory or request.partition),
            "only a Slurm target hands out CPUs, memory and partitions. Leave them out, or name such a target.",
        ),
    )
    for found, problem in problems:
        if found:
            raise JobError("invalid_request", problem)
    validate_grace(request.grace)


def validate_grace(seconds: float) -> None:
    if not 0 <= seconds <= MAX_GRACE:
        raise JobError("invalid_request", f"the grace period must be from 0 to {MAX_GRACE:,} seconds.")


def _size(text: str) -> int:
    try:
        return len(os.fsencode(text))
    except UnicodeEncodeError:
        raise JobError("invalid_request", "some text cannot be encoded in this locale. Use a UTF-8 one.") from None
