"""Which version of a host is on the PATH."""

import math
import os
import re
import subprocess
from functools import cache

from firsthand.files import scratch, which
from firsthand.text import decode

TIMEOUT = 20


def installed(program: str) -> str | None:
    """What `PROGRAM --version` says. None if it is missing, fails or names no version."""
    path = which(program)
    return _ask(path) if path else None


@cache
def _ask(path: str) -> str | None:
    # Outside the project, whose settings the host might load. A file, since a child of its could hold a pipe open.
    with scratch() as output:
        try:
            quiet = subprocess.DEVNULL
            command = [path, "--version"]
            subprocess.run(command, cwd=os.sep, stdin=quiet, stdout=output, stderr=quiet, timeout=TIMEOUT, check=True)
        except (OSError, subprocess.SubprocessError):
            return None
        output.seek(0)
        # A wrapper may print its own version first.
        found = re.findall(r"\d+\.\d+\.\d+(?:-[\w.]+)?", decode(output.read(4096)), re.ASCII)
    return found[-1] if found else None


def is_older(version: str, other: str) -> bool:
    return _order(version) < _order(other)


def _order(version: str) -> list[float]:
    """1.2.0-rc.8 comes before 1.2.0."""
    numbers = [float(number) for number in re.findall(r"\d+", version)]
    return numbers if "-" in version else [*numbers, math.inf]
