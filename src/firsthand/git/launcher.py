"""Asking git questions in a way that runs nothing that a repository configures, and writes nothing.

`top` is always the top of a work tree: git is not let look above it. Pathspecs are literal.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from firsthand.errors import StateError
from firsthand.files import scratch, which
from firsthand.text import decode

# These carry the user's own settings, `safe.directory` among them. Other GIT_ variables could name another repository.
_INHERITED = "GIT_CONFIG_"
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
def output(top: str | bytes, *arguments: str | bytes, stdin: bytes = b"") -> Iterator[IO[bytes]]:
    """What git prints, to be read to its end. Status 1 is an answer: there is no such thing."""
    import subprocess

    folder = os.path.normpath(os.fsdecode(top))
    # Files, since git would stall on a full pipe while we wait on another.
    with scratch() as question, scratch() as complaints:
        question.write(stdin)
        question.seek(0)
        try:
            process = subprocess.Popen(
                [program() or "git", "-c", "core.fsmonitor=", *map(os.fsdecode, arguments)],
                cwd=folder,
                env=_environment(folder),
                stdin=question,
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
            said = " ".join(decode(complaints.read(250)).split()) or f"status {process.returncode}"
            raise StateError(f"git cannot read {folder} ({said}). Get `git status` to work there first.")


def ask(top: str | bytes, *arguments: str | bytes, stdin: bytes = b"") -> bytes:
    with output(top, *arguments, stdin=stdin) as stream:
        return stream.read()


def try_ask(top: str | bytes, *arguments: str | bytes, stdin: bytes = b"") -> bytes:
    """Nothing, where git is missing or fails."""
    try:
        return ask(top, *arguments, stdin=stdin)
    except StateError:
        return b""


def records(top: str | bytes, *arguments: str | bytes, stdin: bytes = b"") -> Iterator[bytes]:
    """The NUL-terminated records of an answer that may be as large as the tree."""
    with output(top, *arguments, stdin=stdin) as stream:
        rest = b""
        while block := stream.read(1 << 16):
            *whole, rest = (rest + block).split(b"\0")
            yield from whole
        if rest:
            yield rest


def user_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}


def _environment(top: str) -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return {**others, **user_settings(), **_FIXED, "GIT_CEILING_DIRECTORIES": os.path.dirname(top)}
