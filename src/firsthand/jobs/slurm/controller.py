"""Talking to Slurm's controller, as seldom as will do."""

import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from firsthand.errors import StateError
from firsthand.jobs.folder import Folder, read_record, write_record
from firsthand.jobs.handover import TOKEN_VARIABLE
from firsthand.jobs.request import JobError
from firsthand.text import one_line

COMMAND_SECONDS = 60
CONFIGURATIONS = ("/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/run/slurm/conf/slurm.conf")
# An answer serves for a tenth of the time since the job was last acted on, within these bounds.
FRESHEST, STALEST = 2, 30
# These would hide our jobs from squeue, spare them from scancel, or change what sbatch does.
UNWANTED: tuple[str, ...] = ("SQUEUE_", "SCANCEL_", "SBATCH_WAIT", "SBATCH_ARRAY", "SBATCH_ERROR")
UNWANTED += ("SBATCH_CLUSTERS", "SLURM_CLUSTERS", TOKEN_VARIABLE)
NO_ANSWER = ("Unable to contact", "timed out", "Zero Bytes", "Communication connection", "Protocol authentication")


class Row(NamedTuple):
    id: str
    state: str
    reason: str
    folder: str


def run(argv: Sequence[str], script: str = "", variables: Mapping[str, str] = {}) -> str:
    env = {name: value for name, value in os.environ.items() if not name.startswith(UNWANTED)} | dict(variables)
    try:
        done = subprocess.run(
            argv, input=script.encode(), env=env, cwd="/", capture_output=True, timeout=COMMAND_SECONDS, check=False
        )
    except FileNotFoundError:
        raise JobError(
            "invalid_request", f"{argv[0]} is not on PATH. Over SSH, it must be on that of a non-interactive shell."
        ) from None
    except subprocess.TimeoutExpired:
        raise JobError("unreachable", f"{argv[0]} timed out. Try again when Slurm answers.") from None
    if done.returncode:
        said = one_line(done.stderr.decode(errors="replace").replace(f"{argv[0]}: error: ", ""), 300).rstrip(".")
        if argv[0] == "sbatch" and not any(sign in said for sign in NO_ANSWER):
            raise JobError("invalid_request", f"Slurm rejected it: {said}. Ask for what the cluster has.")
        raise JobError("unreachable", f"{argv[0]} failed: {said}. Try again when Slurm answers.")
    return os.fsdecode(done.stdout)


def cluster() -> str:
    """Its name, where this machine's slurm.conf says it. Clusters may share a home folder, and so our records."""
    for path in filter(None, (os.environ.get("SLURM_CONF"), *CONFIGURATIONS)):
        with suppress(OSError), open(path, encoding="ascii", errors="replace") as file:
            found = re.search(r"(?im)^\s*ClusterName\s*=\s*([\w.-]+)", file.read())
            return found[1].lower() if found else ""
    return ""


def rows_of(job: Folder, acted_at: float, fresh: bool = False) -> list[Row]:
    """What Slurm knows of this job. One squeue serves all jobs and all clients, through a file."""
    path, now = os.path.join(job.root, f"squeue-{cluster()}.json"), time.time()
    answer = read_record(path)
    lifetime = min(max((now - acted_at) / 10, FRESHEST), STALEST)
    if fresh or not answer or not max(acted_at, now - lifetime) <= answer["at"] <= now:
        answer = {"at": now, "rows": [], "error": ""}
        try:
            answer["rows"] = _ask(job.root)
        except JobError as error:
            if error.token != "unreachable":
                raise
            # A controller that is down is not asked any more often.
            answer.update(at=time.time(), error=error.problem)
        with suppress(StateError):
            write_record(path, answer)
    if answer["error"]:
        raise JobError("unreachable", answer["error"])
    return [row for row in map(Row._make, answer["rows"]) if row.folder == job.base]


def _ask(root: str) -> list[list[str]]:
    """A job is known by its working folder: Slurm reuses ids, and a killed start may not have recorded one."""
    text = run(["squeue", "--noheader", "--all", "--states=all", f"--user={os.getuid()}", "--format=%i|%T|%r|%Z"])
    rows = (line.split("|", 3) for line in text.split("\n"))
    return [row for row in rows if len(row) == 4 and row[3].startswith(root)]
