"""One request and its reply, through the system's ssh."""

import json
import os
import shlex
import stat
import subprocess
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256

from firsthand.config.targets import Target
from firsthand.files import scratch, which
from firsthand.jobs.folder import Record
from firsthand.jobs.request import JobError
from firsthand.jobs.ssh import runner
from firsthand.text import one_line

# All that the far shell sees. It means the same in sh, csh and fish.
PROGRAM = "-I -c \"import sys,json;r=json.loads(sys.stdin.readline());exec(r['boot']);main(r)\""
# ssh takes the first value of an option, so the user's own come between these two sets.
FIRM = ("BatchMode=yes", "RemoteCommand=none", "ClearAllForwardings=yes")
DEFAULTS = ("ConnectTimeout=10", "ServerAliveInterval=5", "ServerAliveCountMax=3")
ANSWER_SECONDS, CONFIG_SECONDS = 180, 10
NEEDS_THE_USER = {
    "Host key verification failed": "Connect once with ssh yourself, and check its host key.",
    "Permission denied": "firsthand cannot type a password: use a key, or your ssh agent.",
    "onfiguration option": "Correct `ssh_options`, or your ssh config.",
    "open user config file": "Correct `ssh_options`.",
    "Bad owner or permissions": "ssh reads that file only if nobody else can write to it.",
}


class Unreachable(JobError):
    def __init__(self, problem: str, lasting: bool = False) -> None:
        """A `lasting` fault needs the user, and came before anything was sent."""
        super().__init__("unreachable", problem)
        self.lasting = lasting


def exchange(target: Target, state: str, request: Record, seconds: float = 0) -> Record:
    """`seconds` is how long the far side may block on purpose."""
    mark = f"firsthand-{os.urandom(8).hex()}:"
    message = {**request, "mark": mark, "boot": runner.files()["firsthand/jobs/ssh/boot.py"]}
    # Files, not pipes: a master or a jump host's ssh stays behind, and may hold them open.
    with scratch() as stdin, scratch() as stdout, scratch() as stderr:
        stdin.write(json.dumps(message).encode() + b"\n")
        stdin.seek(0)
        try:
            streams: Record = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
            status = subprocess.call(_command(target, state), timeout=seconds + ANSWER_SECONDS, **streams)
        except subprocess.TimeoutExpired:
            raise Unreachable(f"{target.name} did not answer in time. Try again.") from None
        stdout.seek(0)
        stderr.seek(0)
        output, said = stdout.read(), stderr.read().decode(errors="replace")
    with suppress(ValueError):
        return dict(json.loads(output.partition(mark.encode())[2].partition(b"\n")[0]))
    raise _failure(target, status, said)


def _failure(target: Target, status: int, said: str) -> JobError:
    last = one_line(said.strip().rpartition("\n")[2], 200).rstrip(".")
    if status == 255 and "usage: ssh" in said:
        return Unreachable(f"ssh does not take the `ssh_options` of {target.name}. Correct them.", lasting=True)
    if 0 < status < 128:
        advice = "Set `python` for this target to a Python 3.11 or later."
        if "Traceback" in said:
            advice = f"Run `firsthand job setup {target.name}`."
        return JobError("runner_missing", f"the runner did not start on {target.name}: {last or status}. {advice}")
    advice = next((advice for sign, advice in NEEDS_THE_USER.items() if sign in last), "")
    problem = f"no answer from {target.name}: {last or 'the link broke'}. {advice or 'Try again when it is back.'}"
    return Unreachable(problem, lasting=bool(advice))


def _command(target: Target, state: str) -> list[str]:
    ssh = which("ssh")
    if ssh is None:
        raise JobError("invalid_request", "ssh is not on PATH. Install OpenSSH's client.")
    sharing = [] if _has_control_path(ssh, tuple(target.ssh_options), target.ssh) else _multiplexing(target, state)
    firm, defaults = ([f"-o{each}" for each in group] for group in (FIRM, (*DEFAULTS, *sharing)))
    python = shlex.quote(target.python.replace("~/", "./", 1) if target.python.startswith("~/") else target.python)
    return [ssh, *firm, *target.ssh_options, *defaults, "-T", "--", target.ssh, f"{python} {PROGRAM}"]


@cache
def _has_control_path(ssh: str, options: tuple[str, ...], host: str) -> bool:
    """Ours would overrule the user's config, and their open connection may be the only way past a second factor."""
    with suppress(subprocess.TimeoutExpired):
        argv = [ssh, "-G", *options, "--", host]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=CONFIG_SECONDS, check=False)
        return any(line.startswith(b"controlpath ") for line in done.stdout.splitlines())
    return False


def _multiplexing(target: Target, state: str) -> list[str]:
    """A socket's path must be short, so it is not in the state folder. Windows' ssh cannot multiplex."""
    if sys.platform == "win32":
        return []
    folder = f"/tmp/firsthand-{os.getuid()}"
    with suppress(OSError):
        with suppress(FileExistsError):
            os.mkdir(folder, 0o700)
        status = os.lstat(folder)
        if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077:
            name = sha256(repr((state, target.ssh_options)).encode()).hexdigest()[:8]
            return ["ControlMaster=auto", f"ControlPath={folder}/{name}%C", "ControlPersist=60"]
    return []
