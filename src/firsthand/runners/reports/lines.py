"""Arbitrary pieces of terminal output, as plain lines of bounded length."""

from collections.abc import Iterable, Iterator

from firsthand.text import plain

LONGEST = 4000
_STEP = 1 << 16


def lines(chunks: Iterable[str]) -> Iterator[str]:
    """The last item is what followed the last newline, so it is empty unless the output stops within a line."""
    rest = ""
    for chunk in chunks:
        for start in range(0, len(chunk), _STEP):
            whole, newline, after = chunk[start : start + _STEP].rpartition("\n")
            if newline:
                yield from _cleaned(rest + whole)
                rest = ""
            rest += after
            if len(rest) > 2 * _STEP:
                rest = _shortened(rest)
    yield from _cleaned(rest)


def _cleaned(text: str) -> Iterator[str]:
    for line in plain(text.encode(errors="replace")).split("\n"):
        yield (line if len(line) <= LONGEST else _shortened(line)).rstrip()


def _shortened(line: str) -> str:
    # Runners put the outcome at one end of a line or the other.
    return line[: LONGEST // 2] + line[-LONGEST // 2 :]
