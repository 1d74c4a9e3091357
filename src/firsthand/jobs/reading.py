"""A log as text that is safe to show and fits a budget. The time taken does not depend on the log's size."""

import re
from typing import NamedTuple

from firsthand.jobs.log import SEAM_MARK, Log
from firsthand.text import plain

# Redraws can fold a long stretch into one line. This is how far back a tail looks beyond its budget.
MAX_LOOK_BACK = 4 << 20
_UNFINISHED = (
    rb"(?:\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*)?|[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z"
)


class Excerpt(NamedTuple):
    text: str
    cursor: int  # where to read on
    earlier: bool = False  # there is output before this text
    more: bool = False  # there is output after it


def tail(log: Log, lines: int | None, budget: int, growing: bool) -> Excerpt:
    """The end of the log: that many lines, and at most `budget` bytes of text."""
    size = log.size
    if log.gap.saved and log.read(size - len(SEAM_MARK), len(SEAM_MARK)) == SEAM_MARK:
        # The mark is none of the job's lines, and must not take their place.
        before = _tail(log, size - len(SEAM_MARK), lines, budget, growing=False)
        return Excerpt(before.text.removesuffix("\n") + SEAM_MARK.decode(), size, before.earlier)
    return _tail(log, size, lines, budget, growing)


def _tail(log: Log, size: int, lines: int | None, budget: int, growing: bool) -> Excerpt:
    window = 8192
    while True:
        start = max(log.gap.resume, size - window)
        data = _finished(log.read(start, size - start), growing)
        rows = re.findall(r".*\n|.+", plain(data))
        enough = (lines is not None and len(rows) > lines) or sum(map(len, rows[1:])) > budget
        if enough or start == log.gap.resume or window > budget + MAX_LOOK_BACK:
            break
        window *= 4
    if start and len(rows) > 1:
        del rows[0]  # It began in the middle.
    wanted = rows if lines is None else rows[max(0, len(rows) - lines) :]
    text = "".join(wanted).encode()
    if len(text) > budget:
        cut = text.find(b"\n", len(text) - budget - 1, -1)
        text = text[cut + 1 :] if cut >= 0 else text[-budget:]
    shown = text.decode(errors="ignore")
    earlier = bool(start) or len(shown) < sum(map(len, rows))
    if log.gap.resume and start == log.gap.resume and not enough:
        shown = _gap_line(log) + shown
    return Excerpt(shown, start + len(data), earlier)


def onward(log: Log, cursor: int, budget: int, growing: bool) -> Excerpt:
    """At most `budget` bytes of the log from the cursor, ending with a whole line where there is one."""
    gap, size, mark = log.gap, log.size, ""
    if cursor > size:
        cursor = 0  # The job truncated its output.
    if gap.head <= cursor < gap.resume:
        mark, cursor = "\n" + _gap_line(log), gap.resume
    data = log.read(cursor, budget)
    more = cursor + len(data) < size
    if len(data) == budget and more:
        data = data[: data.rfind(b"\n") + 1] or _finished(data, True) or data
    elif not more:
        data = _finished(data, growing)
    if cursor and not mark and _redraws(log.read(cursor - 1, 1) + data):
        mark = "\n"  # The reader already has an earlier frame, which this one must not be glued to.
    return Excerpt(mark + plain(data), cursor + len(data), more=more)


def _finished(data: bytes, growing: bool) -> bytes:
    """Half a character or escape sequence waits for its other half."""
    found = re.search(_UNFINISHED, data[-256:]) if growing else None
    return data[: -len(found[0])] if found else data


def _redraws(data: bytes) -> bool:
    """Whether the first line is drawn again from its start."""
    line = data.partition(b"\n")[0]
    return plain(b"." + line) == plain(line) != ""


def _gap_line(log: Log) -> str:
    return f"[firsthand: {log.gap.resume - log.gap.head:,} bytes were dropped here to keep the log under its cap]\n"
