"""Lines on their way through a pipeline, each with the lines of files that it shows."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import NamedTuple, TypeAlias

from firsthand.leases.text import Text

# From an absolute path to that file now; None if it is not a text file. Cached by the caller.
Loader = Callable[[str], Text | None]
# A path, a line number, and 0 or, for a line that a dump spreads out, how many rows it takes.
Origin: TypeAlias = tuple[str, int, int]
Line: TypeAlias = tuple[bytes, tuple[Origin, ...]]  # the bytes include the ending, if there is one


class Row(NamedTuple):
    """One line of a file that the output shows whole."""

    path: str  # as it was given to the loader
    line: int
    at: int | None  # its index in `shown.split("\n")`; None where it has no line of its own, as in a hex dump


class Lazy:
    """Lines that are made only when they are sliced out, so that a window costs the same in a file of any size."""

    def __init__(self, count: int, make: Callable[[int, int], list[Line]]) -> None:
        self.count, self.make = count, make

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, window: slice) -> list[Line]:
        return self.make(*window.indices(self.count)[:2])

    def __iter__(self) -> Iterator[Line]:
        return iter(self[:])


Stream: TypeAlias = list[Line] | Lazy


def of_file(path: str, text: Text) -> Lazy:
    def make(start: int, stop: int) -> list[Line]:
        lines = text.window(start, stop)
        if lines and not start:
            lines[0] = text.bom + lines[0]
        return [(line, ((path, number, 0),)) for number, line in enumerate(lines, start + 1)]

    return Lazy(len(text), make)


def of_text(text: str) -> list[Line]:
    return [(line, ()) for line in BytesIO(text.encode(errors="replace"))]


def joined(streams: Iterable[Stream]) -> list[Line]:
    """One after another, as bytes: a line without an ending runs into the next."""
    lines: list[Line] = []
    for stream in streams:
        more = stream[:]
        if lines and more and not lines[-1][0].endswith(b"\n"):
            (data, origins), (rest, others) = lines.pop(), more[0]
            if rest != b"\n" or others:
                origins = tuple((path, number, rows or 1) for path, number, rows in origins + others)
            more[0] = data + rest, origins
        lines += more
    return lines


def ended(lines: list[Line]) -> list[Line]:
    return [line if line[0].endswith(b"\n") else (line[0] + b"\n", line[1]) for line in lines]


def as_lines(text: str) -> list[str]:
    """The form in which lines are compared: hosts differ on whether they keep a CR or a BOM."""
    lines = text.replace("\r\n", "\n").split("\n")
    lines[-1] = lines[-1].removesuffix("\r")
    if not lines[-1]:
        lines.pop()
    return [line.replace("\ufeff", "") for line in lines] if "\ufeff" in text else lines


def as_shown(data: bytes) -> str:
    return data.decode(errors="replace").removesuffix("\n").removesuffix("\r").replace("\ufeff", "")
