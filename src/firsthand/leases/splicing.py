"""Changing some bytes of a text, and knowing exactly which lines that leaves alone."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from firsthand.leases.alignment import Block
from firsthand.leases.spans import Span
from firsthand.leases.text import Text, ending


class Splice(NamedTuple):
    """Put `data` in place of the bytes from `start` up to `end`."""

    start: int
    end: int
    data: bytes


class Spliced(NamedTuple):
    text: Text
    blocks: list[Block]
    touched: list[tuple[Span, Span]]  # for each changed place, its old lines and its new ones; either may be empty


def replacing(text: Text, first: int, last: int, new: str) -> Splice:
    """The last new line ends as the last old one did, also if that is not at all."""
    old, lines = list(map(text.line, range(first, last + 1))), _lines(text, new)
    endings = [text.ending_near(first)] * len(lines)
    if len(lines) == len(old):
        endings = list(map(ending, old))
    elif lines:
        endings[-1] = ending(old[-1])
    if lines and not lines[-1]:
        endings[-1] = endings[-1] or text.ending_near(last)  # An empty line is nothing without one.
    return Splice(text.start(first), text.start(last + 1), b"".join(map(bytes.__add__, lines, endings)))


def inserting(text: Text, anchor: int, after: bool, new: str) -> Splice:
    at, end, lines = text.start(anchor + 1 if after else anchor), text.ending_near(anchor), _lines(text, new)
    if after and not ending(text.line(anchor)):
        added = b"".join(end + line for line in lines)
        if not lines[-1]:
            added += end
        return Splice(at, at, added)
    return Splice(at, at, b"".join(line + end for line in lines))


def quoting(text: Text, found: Span, new: str) -> Splice:
    """`found` is a pair of offsets."""
    end = text.ending_near(line_at(text, found[0]))
    return Splice(*found, text.encode(new).replace(b"\r\n", b"\n").replace(b"\n", end))


def occurrences(text: Text, old: str, within: list[Span]) -> Iterator[Span]:
    """The offsets at which these lines hold the text, overlapping ones too. A line break matches LF or CRLF."""
    wanted = text.encode(old).replace(b"\r\n", b"\n")
    pattern = (
        re.compile(rb"\r?\n".join(map(re.escape, wanted.split(b"\n"))))
        if b"\n" in wanted and b"\r" in text.data
        else None
    )
    for first, last in within:
        start, end = text.start(first), text.start(last + 1)
        while True:
            if pattern:
                found = pattern.search(text.data, start, end)
                at, stop = found.span() if found else (-1, 0)
            else:
                at = text.data.find(wanted, start, end)
                stop = at + len(wanted)
            if at < 0:
                break
            yield at, stop
            start = at + 2 if text.data.startswith(b"\r\n", at) else at + 1


def lookalikes(text: Text, old: str) -> Iterator[Span]:
    """The lines that hold the text if all whitespace is ignored. They are shown, never edited."""
    lines = ["".join(line.split()) for line in text.data.decode(text.encoding, errors="replace").split("\n")]
    starts = list(accumulate(map(len, lines), initial=0))
    whole, wanted, at = "".join(lines), "".join(old.split()), 0
    while wanted and (at := whole.find(wanted, at)) >= 0:
        yield bisect_right(starts, at), bisect_right(starts, at + len(wanted) - 1)
        at += len(wanted)


def line_at(text: Text, offset: int) -> int:
    return min(text.number_at(offset), len(text))


def lines_of(text: Text, found: Span) -> Span:
    return line_at(text, found[0]), line_at(text, found[1] - 1)


def apply(text: Text, splices: list[Splice]) -> Spliced:
    """The splices are in order and do not overlap."""
    pieces, position, splices = [], 0, list(splices)
    line_is_open = False
    for index, (start, end, data) in enumerate(splices):
        line_is_open = not _at_line_start(text, start) if start > position else line_is_open
        # Text after a last line without an ending brings one, needlessly if the batch has ended or removed that line.
        if start == len(text.data) and not _at_line_start(text, start) and not line_is_open:
            data = data.partition(b"\n")[2]
            splices[index] = Splice(start, end, data)
        line_is_open = not data.endswith(b"\n") if data else line_is_open
        pieces += [text.data[position:start], data]
        position = end
    new = Text(b"".join([*pieces, text.data[position:]]))
    blocks, touched = [], []
    old_line = new_line = 1
    for old_span, new_span in _places(text, new, splices):
        blocks.append(Block(old_line, new_line, old_span[0] - old_line))
        # A line that is written again as it was, where it was, is still that line.
        pairs = zip(range(old_span[0], old_span[1] + 1), range(new_span[0], new_span[1] + 1), strict=False)
        blocks += [Block(i, j, 1) for i, j in pairs if text.content(i) == new.content(j)]
        touched.append((old_span, new_span))
        old_line, new_line = old_span[1] + 1, new_span[1] + 1
    blocks.append(Block(old_line, new_line, len(text) + 1 - old_line))
    return Spliced(new, [block for block in blocks if block.size > 0], touched)


def _places(old: Text, new: Text, splices: list[Splice]) -> Iterator[tuple[Span, Span]]:
    """Each splice, widened to whole lines on both sides. Those that share a line are one."""
    shift, index = 0, 0
    while index < len(splices):
        start = max(old.data.rfind(b"\n", 0, splices[index].start) + 1, len(old.bom))
        new_start, end = start + shift, -1
        while index < len(splices) and (end < 0 or splices[index].start < end or not _at_line_start(new, end + shift)):
            splice = splices[index]
            shift += len(splice.data) - (splice.end - splice.start)
            end, index = splice.end, index + 1
            if not (_at_line_start(old, end) and _at_line_start(new, end + shift)):
                end = old.data.find(b"\n", end) + 1 or len(old.data)
        yield _span(old, start, end), _span(new, new_start, end + shift)


def _at_line_start(text: Text, offset: int) -> bool:
    return offset <= len(text.bom) or text.data[offset - 1] == 10


def _span(text: Text, start: int, end: int) -> Span:
    first = text.number_at(max(start, len(text.bom)))
    return first, text.number_at(end - 1) if end > start else first - 1


def _lines(text: Text, new: str) -> list[bytes]:
    """A final line break is optional, so "" is no line and "\\n" an empty one."""
    return text.encode(new).replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n") if new else []
