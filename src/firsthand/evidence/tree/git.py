"""Asking git questions in a way that runs nothing that a repository configures, and writes nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from firsthand.errors import StateError
from firsthand.files import scratch, which

INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_FIXED = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    # A partial clone would fetch missing objects, through commands that its configuration names.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}


def program() -> str | None:
    return which("git")


@contextmanager
def output(top: bytes, *arguments: str | bytes, stdin: IO[bytes] | None = None) -> Iterator[IO[bytes]]:
    """What git prints in the folder `top`, to be read to its end. Status 1 is an answer: there is no such thing."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name in INHERITED}
    environment.update(_FIXED, GIT_CEILING_DIRECTORIES=os.fsdecode(os.path.dirname(top.rstrip(b"/"))))
    # A file, since git would stall on a pipe full of warnings while we wait for its answer.
    with scratch() as complaints:
        try:
            process = subprocess.Popen(
                [program() or "git", "-c", "core.fsmonitor=", *map(os.fsdecode, arguments)],
                cwd=os.fsdecode(top),
                env=environment,
                stdin=stdin or subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=complaints,
            )
        except OSError as error:
            raise StateError(f"Cannot start git: {error.strerror}. Repair git and try again.") from error
        with process:
            assert process.stdout
            yield process.stdout
        if process.returncode not in (0, 1):
            complaints.seek(0)
            said = " ".join(complaints.read(250).decode(errors="replace").split()) or f"status {process.returncode}"
            raise StateError(f"git cannot read {os.fsdecode(top)} ({said}). Get `git status` to work there first.")


def ask(top: bytes, *arguments: str | bytes) -> bytes:
    with output(top, *arguments) as stream:
        return stream.read()


def records(top: bytes, *arguments: str | bytes, stdin: IO[bytes] | None = None) -> Iterator[bytes]:
    """The NUL-terminated records of an answer that may be as large as the tree."""
    with output(top, *arguments, stdin=stdin) as stream:
        rest = b""
        while block := stream.read(1 << 16):
            *whole, rest = (rest + block).split(b"\0")
            yield from whole
        if rest:
            yield rest
