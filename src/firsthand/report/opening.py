"""How the report and the job summary open: with what to look at."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from firsthand.pages import Block, Bullets, Heading, Line, Paragraph, Span, Table, Tone
from firsthand.report.points import Level, Point
from firsthand.text import clip, count, one_line, some

LABELS: dict[Level, Span] = {
    "failed": Span("not green", "bad"),
    "reason": Span("needs a reason", "bad"),
    "noted": Span("noted", "warn"),
    "settled": Span("settled", "dim"),
}
RESULT_TONES: dict[str, Tone] = {"green": "good", "succeeded": "good", "red": "bad", "failed": "bad"}
MOST_TESTS = 20


def blocks(points: Sequence[Point], data: Mapping[str, Any], most: int) -> Iterator[Block]:
    """`data` has the review's fields of `verify --json`."""
    failures = [each for each in points if each.kind == "failure"]
    unproven = [each for each in points if each.kind == "check"]
    expectations = [each for each in points if each.before or each.after]
    others = _unrun_joined([each for each in points if each not in (*failures, *unproven, *expectations)])
    yield from _section("Failures", ("Test", "Message"), list(map(_failure, failures)), most)
    if unproven:
        yield Heading("Checks without a pass")
        yield Bullets([with_code(each.text) for each in unproven[:most]])
    yield from _section("Findings", ("", "Where", "What"), list(map(_finding, others)), most)
    head = ("", "Where", "Before", "After")
    yield from _section("Changed expectations", head, list(map(_expectation, expectations)), most)
    if tests := data["fails_on_old"]:
        yield Heading("Tests that fail without the change")
        shown = tests[: min(most, MOST_TESTS)]
        items = [_test(name, name in data["missing_on_old"]) for name in shown]
        yield Bullets([*items, f"and {len(tests) - len(shown)} more"] if len(tests) > len(shown) else items)
    gaps: dict[str, list[str]] = {}
    for each in data["unchecked"]:
        gaps.setdefault(each["why"], []).append(each["signal"])
    for why, signals in list(gaps.items())[:5]:
        yield Paragraph(Span(f"Not checked ({', '.join(signals)}): {one_line(why, 300)}", "dim"))


def is_settled(check: Mapping[str, Any], points: Sequence[Point]) -> bool:
    """Whether it passed, and each of its findings has a reason."""
    settled = {each.text for each in points if each.level == "settled"}
    return bool(check["verdict"] == "weakened" and settled.issuperset(check["weakened"]))


def checks(rows: Sequence[Mapping[str, Any]], points: Sequence[Point]) -> Table:
    cells: list[list[Line]] = []
    for check in rows:
        counts = ", ".join(f"{check[name]} {name}" for name in ("passed", "failed", "skipped") if check[name])
        if counts and check.get("by_package"):
            counts += " (a package or environment may count as one)"
        command = Span(check["run"], code=True) if check["run"] else "any test command"
        verdict = Span("settled", "good") if is_settled(check, points) else result(check["verdict"])
        notes = [counts or check["why"] or "by its exit status alone"]
        notes += [f"not compared: {each['why']}" for each in check["unchecked"][:10] if each["signal"] == "weakened"]
        cells.append([command, verdict, with_code("; ".join(notes))])
    return Table(("Command", "Verdict", ""), cells)


def with_code(message: str) -> list[Span]:
    """firsthand's own messages put names in backticks."""
    return [Span(piece, code=index % 2 == 1) for index, piece in enumerate(re.split("`([^`]+)`", message))]


def result(word: str) -> Span:
    return Span(word, RESULT_TONES.get(word, "warn"))


def _section(title: str, head: Sequence[str], rows: list[list[Line]], most: int) -> Iterator[Block]:
    if rows:
        yield Heading(title)
        yield Table(head, rows[:most])
    if len(rows) > most:
        yield Paragraph(f"And {len(rows) - most:,} more: see --json.")


def _unrun_joined(points: list[Point]) -> list[Point]:
    """One row for each file."""
    joined = []
    for (kind, _), group in groupby(points, lambda each: (each.kind, each.path)):
        same = list(group)
        if kind == "unrun" and len(same) > 1:
            lines = some([str(each.line) for each in same], 10)
            same = [same[0]._replace(line=0, text=f"no test ran {count(len(same), 'statement')}, at lines {lines}")]
        joined += same
    return joined


def _where(point: Point) -> Span:
    return Span(f"{point.path}:{point.line}" if point.line else point.path, code=True)


def _reason(point: Point) -> Span:
    return Span(f" (reason: {clip(point.detail, 300)})" if point.detail else "", "dim")


def _failure(point: Point) -> list[Line]:
    return [with_code(point.text), Span(clip(point.detail, 300), code=True)]


def _finding(point: Point) -> list[Line]:
    return [LABELS[point.level], _where(point), [*with_code(point.text), _reason(point)]]


def _expectation(point: Point) -> list[Line]:
    what = point.text.partition(": `")[0]
    before, after = (Span(text, code=True) if text else Span("nothing", "dim") for text in (point.before, point.after))
    return [LABELS[point.level], [_where(point), " ", *with_code(what), _reason(point)], before, after]


def _test(name: str, lacks_a_name: bool) -> Line:
    if lacks_a_name:
        return [Span(name, code=True), Span(" only needs a name that the old code lacks", "dim")]
    return Span(name, code=True)
