"""The terms in which commands are compared, and what a launcher is given and answers."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from firsthand.shell import Call

if TYPE_CHECKING:
    from firsthand.evidence.resolving.files import Files
    from firsthand.runners.model import TestRun

Variables = tuple[tuple[str, str], ...]


class Step(NamedTuple):
    call: Call  # its variables and its status are those of the whole chain
    folder: str | None  # absolute
    run: "TestRun | None"
    unresolved: bool  # a launcher that could not be opened
    via: "tuple[Step, ...]" = ()  # the launchers that led to it, outermost first
    environment: str = ""  # the interpreter, or the environment of tox and its like, that was asked for


class Launch(NamedTuple):
    program: str
    args: tuple[str, ...]
    folder: str
    env: dict[str, str]
    files: "Files"


class Script(NamedTuple):
    """A command line that a launcher starts. It may name a launcher again, even the same one."""

    command: str
    folder: str
    env: Variables = ()
    environment: str = ""


def with_arguments(command: str, args: Sequence[str]) -> str:
    return f"{command.rstrip()} {shlex.join(args)}".rstrip()
