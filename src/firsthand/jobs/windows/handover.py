"""Starting a supervisor outside the client's console, Job Object and process tree, and handing it a job.

The job's lock is copied into it, and its order comes through a pipe, which keeps the environment off the disk.
"""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"  # Elsewhere mypy stops here.

import _winapi
import os
import subprocess

from firsthand.jobs.handover import PACKAGES, TOKEN_VARIABLE

BOOTSTRAP = "import sys; sys.path.append(sys.argv[1]); from firsthand.jobs.windows.{} import main; main()"
CONFINED = (
    "This process is in a Job Object that lets nothing leave, as in a sandbox or another job: "
    "the job ends if that is ended. Start the job outside it."
)
_DUPLICATE_HANDLES = 0x40


def give(order: bytes, alive: int) -> list[str]:
    """Return once the job runs, waits in the queue or has ended; with a warning if it could not get away."""
    import msvcrt

    from firsthand.jobs.windows.objects import is_in_a_job

    try:
        relay = _start("handover", subprocess.DETACHED_PROCESS | subprocess.CREATE_BREAKAWAY_FROM_JOB, subprocess.PIPE)
    except PermissionError:
        relay = _start("handover", subprocess.DETACHED_PROCESS, subprocess.PIPE)
    assert relay.stdout
    confined = is_in_a_job(relay.pid)
    with relay:
        _send(relay, msvcrt.get_osfhandle(alive), order)
        relay.stdout.read(1)
    return [CONFINED] if confined else []


def main() -> None:
    """The client's child ends at once, so that nobody who kills the client's tree finds the supervisor.

    That gets a console without a window. The job shares it, so its programs open none of their own.
    """
    if given := receive():
        _send(_start("supervisor", subprocess.CREATE_NO_WINDOW, 1), *given)
    os._exit(0)


def receive() -> tuple[int, bytes] | None:
    """A handle to the job's lock, and the order. None if the sender was killed as it wrote."""
    fields = sys.stdin.buffer.read().split(b"\n")
    return (int(fields[0]), fields[1]) if len(fields) == 3 else None


def _start(module: str, flags: int, stdout: int) -> "subprocess.Popen[bytes]":
    # A virtual environment's python.exe is a launcher that would stay, and end the real one with itself.
    python = getattr(sys, "_base_executable", sys.executable)
    return subprocess.Popen(
        [python, "-I", "-S", "-c", BOOTSTRAP.format(module), PACKAGES],
        cwd=os.environ["SYSTEMROOT"],  # A folder that a process works in cannot be removed.
        env={name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE},
        creationflags=flags,
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
    )


def _send(child: "subprocess.Popen[bytes]", alive: int, order: bytes) -> None:
    """An inherited lock could also reach whatever else is started meanwhile, such as the console's host."""
    assert child.stdin
    process = _winapi.OpenProcess(_DUPLICATE_HANDLES, False, child.pid)
    try:
        copy = _winapi.DuplicateHandle(
            _winapi.GetCurrentProcess(), alive, process, 0, False, _winapi.DUPLICATE_SAME_ACCESS
        )
    finally:
        _winapi.CloseHandle(process)
    with child.stdin:
        child.stdin.write(b"%d\n%s\n" % (copy, order))
