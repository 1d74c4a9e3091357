"""From a request to the program, command line and variables that Windows is given."""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"  # Elsewhere mypy stops here.

import os
import subprocess
from typing import Any, NamedTuple

from firsthand.files import which
from firsthand.jobs.folder import Folder
from firsthand.jobs.request import JobError, Request
from firsthand.jobs.windows import batch, script


class Start(NamedTuple):
    program: str
    line: str
    env: dict[str, str]


def argv_of(request: Request) -> list[str]:
    """A single item is a line for cmd.exe. What cmd could not run is refused here, before there is a job."""
    if len(request.command) > 1:
        return list(request.command)
    name = os.path.splitext(os.path.basename(request.shell))[0].lower()
    if name in ("", "cmd"):
        batch.compose(request.command[0])
        _refuse_share(request.cwd)
        return [request.command[0]]
    shell = find_bash() if request.shell == "bash" else which(request.shell)
    if shell is None:
        raise JobError("invalid_request", "that shell is not on PATH. Name one that is.")
    flags = ["-NoProfile", "-NonInteractive", "-Command"] if name in ("powershell", "pwsh") else ["-c", "--"]
    return [shell, *flags, request.command[0]]


def find_bash() -> str | None:
    """Git's, which is seldom on PATH. The one that Windows brings would run the command in a Linux machine."""
    git = which("git")
    beside_git = git and os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe")
    for path in (beside_git, which("bash")):
        folder = os.path.basename(os.path.dirname(path or "")).lower()
        if path and os.path.isfile(path) and folder not in ("system32", "windowsapps"):
            return path
    return None


def prepare(argv: list[str], cwd: str, env: dict[str, str], script_path: str) -> Start:
    """Write the script, if one is needed. Names of variables ignore case, and the later of two wins."""
    env = {name.upper(): value for name, value in env.items()}
    line = argv[0]
    if len(argv) > 1:
        program = which(os.path.abspath(os.path.join(cwd, argv[0])) if os.path.dirname(argv[0]) else argv[0], env)
        if program is None:
            raise FileNotFoundError(2, "No such file or directory")
        if not program.lower().endswith((".bat", ".cmd")):
            return Start(program, subprocess.list2cmdline([program, *argv[1:]]), env)
        line = batch.quoted([program, *argv[1:]])
    _refuse_share(cwd)
    text, variables = batch.compose(line)
    script.place(script_path, text)
    cmd = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    return Start(cmd, batch.COMMAND_LINE, env | variables | {batch.SCRIPT_VARIABLE: script_path})


def run_script(text: str, cwd: str, env: dict[str, str], job: Folder) -> int:
    """From inside a job. A script that is shared with other systems means the same to bash, so cmd comes second."""
    bash, path = find_bash(), job.path(script.NAME)
    try:
        start = prepare([bash, "-c", "--", text] if bash else [text], cwd, env, path)
        streams: dict[str, Any] = {"stdin": 0, "stdout": 1, "stderr": 2}
        return subprocess.run(start.line, executable=start.program, cwd=cwd, env=start.env, **streams).returncode
    finally:
        script.remove(path)


def _refuse_share(cwd: str) -> None:
    """cmd would run the command in the Windows folder instead."""
    if cwd.replace("/", "\\").startswith("\\\\"):
        raise JobError("invalid_request", "cmd.exe cannot work in a UNC folder. Map it to a drive letter.")
