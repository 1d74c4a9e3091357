"""Holding what a command should have shown against the output that the model received."""

from collections.abc import Callable
from typing import NamedTuple

from firsthand.leases.text import Text

# From an absolute path to that file now; None if it is not a text file. Cached by the caller.
Loader = Callable[[str], Text | None]


class Row(NamedTuple):
    """One line of a file that the output shows whole."""

    path: str  # as it was given to the loader
    line: int
    at: int | None  # its index in `shown.split("\n")`; None where it has no line of its own, as in a hex dump


def of_command(command: str, cwd: str, shown: str, load: Loader) -> list[Row]:
    raise NotImplementedError


def of_excerpt(path: str, first: int, shown: str, load: Loader) -> list[Row]:
    raise NotImplementedError


def of_search(path: str, cwd: str, shown: str, load: Loader) -> list[Row]:
    raise NotImplementedError
