"""Answering one request on the far machine, with that machine's own back end."""

import os
import re
import sys
import time
from typing import Any

from firsthand.errors import FirsthandError
from firsthand.files import which
from firsthand.jobs import processes
from firsthand.jobs.backend import Backend
from firsthand.jobs.folder import Record
from firsthand.jobs.request import JobError, Limits, Request


def serve(request: Record, state: str) -> Record:
    # A job outlives this connection. With these set, its bash would also read ~/.bashrc again, into the log.
    for name in ("SSH_CLIENT", "SSH2_CLIENT", "SSH_CONNECTION"):
        os.environ.pop(name, None)
    try:
        return {"result": _call(_backend(request, state), request, state, **request["arguments"])}
    except JobError as error:
        return {"error": error.token, "problem": error.problem}
    except FirsthandError as error:
        return {"error": "io_error", "problem": str(error)}


def _backend(request: Record, state: str) -> Backend:
    limits = Limits(**request["limits"])
    if request["scheduler"]:
        from firsthand.jobs.slurm.client import SlurmJobs

        return SlurmJobs(os.path.join(state, "slurm"), limits, request["sbatch_options"])
    from firsthand.jobs.local import Jobs

    return Jobs(os.path.join(state, "jobs"), limits)


def _call(jobs: Backend, message: Record, state: str, /, **arguments: Any) -> object:
    verb = message["verb"]
    if verb == "setup":
        return _survey(state, message["scheduler"])
    if verb == "start":
        fields: Record = {name: tuple(each) if isinstance(each, list) else each for name, each in arguments.items()}
        request = Request(**fields)
        cwd = os.path.normpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(request.cwd)))
        return jobs.start(request._replace(cwd=cwd))
    if verb == "wait" and arguments["pattern"]:
        arguments["pattern"] = re.compile(*arguments["pattern"])
    if verb == "more":
        return _more(jobs, **arguments)
    return getattr(jobs, verb)(**arguments)


def _more(jobs: Backend, job_id: str, cursor: int, budget: int, seconds: float) -> Record:
    """The log's next piece, as soon as there is one."""
    deadline = time.monotonic() + seconds
    for excerpt in jobs.follow(job_id, cursor, budget):
        if excerpt.cursor != cursor or time.monotonic() > deadline:
            return {"excerpt": excerpt, "ended": False}
    return {"excerpt": excerpt, "ended": True}


def _survey(state: str, scheduler: str) -> Record:
    try:
        processes.table()
    except ImportError:
        raise JobError("invalid_request", "without /proc, its Python needs psutil. Install that there.") from None
    warnings = []
    if scheduler and not which("sbatch"):
        warnings.append("sbatch is not on the PATH of a non-interactive shell there.")
    return {"python": sys.version.split()[0], "folder": state, "warnings": warnings}
