"""Anchored rows: `42kq|text` is line 42, and two letters that come from its content."""

import re
from collections.abc import Container
from typing import NamedTuple

from firsthand.errors import UsageError
from firsthand.leases import spans
from firsthand.leases.lease import Lease
from firsthand.leases.spans import Span
from firsthand.leases.text import Text
from firsthand.text import one_line

MAX_LINE, READ_BUDGET = 2000, 24_000
ROW = r"[1-9]\d*[a-z]{2}\|"


class Page(NamedTuple):
    text: str
    shown: list[Span]
    rest: list[Span]  # what did not fit


def row(text: Text, number: int) -> str:
    return f"{number}{text.letters(number)}|{text.shown(number)}"


def parse_anchor(anchor: str) -> tuple[int, str]:
    """A whole row is accepted too."""
    found = re.match(r"\s*([1-9]\d{0,9})([a-z]{2})(\||\s*$)", anchor)
    if found is None:
        raise UsageError(
            f"`{one_line(anchor, 30)}` is not an anchor. Copy one from a row, like 42kq, or quote `old` and `new`."
        )
    return int(found[1]), found[2]


def parse_windows(lines: str, total: int) -> list[Span]:
    """`10-20,35,90-`; empty for all."""
    windows = []
    for part in lines.split(",") if lines.strip() else ["1-"]:
        found = re.fullmatch(r"\s*([1-9]\d{0,9})(-(\d{0,10}))?\s*", part)
        if found is None or (found[3] and int(found[3]) < int(found[1])):
            raise UsageError(f"`{one_line(part, 30)}` is not a range of lines. Write them like 10-20,35,90-.")
        windows.append((int(found[1]), min(total, int(found[3] or (total if found[2] else found[1])))))
    return spans.merged(windows)


def around(places: list[Span], total: int, context: int) -> list[Span]:
    return spans.merged((max(1, min(first, total) - context), min(total, last + context)) for first, last in places)


def show(text: Text, lease: Lease, windows: list[Span], budget: int, wanted: Container[int] = ()) -> Page:
    """Render rows up to the budget, and lease exactly those that are shown whole.

    A long line is clipped, unless it is alone or `wanted`, and fits.
    """
    rows: list[str] = []
    whole: list[int] = []
    passed: list[int] = []
    alone = len(windows) == 1 and windows[0][0] == windows[0][1]
    for number in (number for first, last in windows for number in range(first, last + 1)):
        line = row(text, number)
        clipped = len(line) > (max(budget, MAX_LINE) if alone or number in wanted else MAX_LINE)
        if clipped:
            advice = "too long to lease" if len(line) > READ_BUDGET else "read it alone to lease it"
            line = f"{number}|{text.shown(number)[:200]}… [{len(text.content(number)):,} bytes: {advice}]"
        budget -= len(line) + 1
        if budget < 0 and rows:
            break
        if passed and passed[-1] != number - 1:
            rows.append("…")
        rows.append(line)
        passed.append(number)
        if not clipped:
            whole.append(number)
    shown = spans.of_lines(whole)
    lease.show(shown, len(text), anchored=True)
    lease.acknowledge(spans.of_lines(passed), len(text))
    return Page("\n".join(rows), shown, spans.without(windows, spans.of_lines(passed)))


def spelled(windows: list[Span]) -> str:
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in windows[:20])
