"""Rows of a search that say which file, and perhaps which line, they come from. Most need no pattern to be placed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from firsthand.leases.proof.files import Files, locate
from firsthand.leases.proof.patterns import Unpredictable
from firsthand.leases.proof.predict import Predictor
from firsthand.leases.proof.stream import Row, as_shown, of_file
from firsthand.leases.text import Text
from firsthand.shell.views.model import Cut, Plain, Search, Slice, Sort, Step

_NUMBER = re.compile(r"([1-9][0-9]{0,8})([:-])")
_NAMED_NUMBER = re.compile(r"(?=([:-])([1-9][0-9]{0,8})\1)")
_MARK = re.compile("[:-]")
_MAX_NAME, _MAX_SPLITS, _MAX_EDGES = 1024, 16, 8


class Scope(NamedTuple):
    """One search: where it looked, and how it prints a row."""

    folder: str  # what a row's name is relative to
    operands: tuple[str, ...]  # a row's name starts with one of these; any name, if there are none
    only: str | None  # the file of a row without a name
    named: bool
    search: Search
    filters: tuple[Step, ...] = ()
    padding: str = ""  # what stands between a row's number and its text

    def covers(self, name: str) -> bool:
        return not self.operands or any(
            name == each
            or name.startswith(each.rstrip("/") + "/")
            or (self.search.program == "git" and (each == "." or fnmatchcase(name, each)))
            for each in self.operands
        )


class _Hit(NamedTuple):
    scope: int
    line: int
    path: str


def numbered(scopes: list[Scope], shown: dict[int, str], files: Files) -> list[Row]:
    """`shown` has the lines that nothing else explains, by index."""
    hits: dict[int, list[_Hit]] = {}
    for index, scope in enumerate(scopes):
        only = scope.only
        for at, row in shown.items():
            if found := next(_readings(scope, only, row, files), None):
                hits.setdefault(at, []).append(_Hit(index, *found))
            elif scope.search.heading and scope.named and row not in ("", "--") and not _NUMBER.match(row):
                only = locate(scope.folder, row) if scope.covers(row) else None
    places = sorted(hits)
    if any(len({hit.path for hit in each}) > 1 for each in hits.values()):
        _settle(scopes, hits, places)
    rows = [Row(hits[at][0].path, hits[at][0].line, at) for at in places if len({h.path for h in hits[at]}) == 1]
    edges = (index for index, row in enumerate(rows) if not _follows_a_row(row.at or 0, hits, shown))
    cut = {i for i in islice(edges, _MAX_EDGES) if _may_be_cut(rows[i : i + 2], scopes, hits, shown, files)}
    return [row for index, row in enumerate(rows) if index not in cut]


def _readings(scope: Scope, only: str | None, row: str, files: Files) -> Iterator[tuple[int, str]]:
    """The lines that a row can be. A name may itself hold `:12:`, so each such place is tried."""
    splits: list[tuple[str, str, str, str]] = []
    if only and (found := _NUMBER.match(row)):
        splits.append((only, found[1], found[2], row[found.end() :]))
    if scope.named:
        for found in islice(_NAMED_NUMBER.finditer(row, 1, _MAX_NAME), _MAX_SPLITS):
            if scope.covers(name := row[: found.start()]):
                rest = row[found.end(2) + 1 :]
                splits.append((locate(scope.folder, name), found[2], found[1], rest))
    for path, digits, mark, rest in splits:
        if mark == "-" and not (scope.search.before or scope.search.after):
            continue
        if mark == ":" and scope.search.column:
            rest = rest.partition(":")[2]
        text, number = files.text(path), int(digits)
        if text and number <= len(text) and rest == scope.padding + as_shown(text.lines[number - 1]):
            yield number, path


def _settle(scopes: list[Scope], hits: dict[int, list[_Hit]], places: list[int]) -> None:
    """Where a row fits the files of several searches, keep those that the order of the rows allows."""
    if any(isinstance(step, Sort | Plain) for scope in scopes for step in scope.filters):
        return

    def follows(earlier: _Hit, later: _Hit) -> bool:
        return earlier[:2] < later[:2] or (earlier.scope == later.scope and earlier.path != later.path)

    narrowed = {at: list(hits[at]) for at in places}
    for order, forwards in ((places, True), (places[::-1], False)):
        for previous, at in pairwise(order):
            if not narrowed[previous]:
                return
            edge = narrowed[previous][0 if forwards else -1]
            narrowed[at] = [hit for hit in narrowed[at] if (follows(edge, hit) if forwards else follows(hit, edge))]
    if all(narrowed.values()):
        hits.update(narrowed)


def _follows_a_row(at: int, hits: dict[int, list[_Hit]], shown: dict[int, str]) -> bool:
    return at > 0 and (at - 1 in hits or shown.get(at - 1, "--") == "--")


def _may_be_cut(
    rows: list[Row], scopes: list[Scope], hits: dict[int, list[_Hit]], shown: dict[int, str], files: Files
) -> bool:
    """Whether the first row could be what a cut left of a twin's: `12:x` of `112:x`, or `a.py:1:x` of `b/a.py:1:x`."""
    row, following = rows[0], rows[-1]
    at = row.at or 0
    scope, text = scopes[hits[at][0].scope], files.texts[row.path]
    if not _NUMBER.match(shown[at]) or not scope.only:
        other = files.texts[following.path]
        name = shown[at].split(str(row.line))[0][:-1]
        longer = following.path != row.path and following.path.endswith(name) and following.line > row.line
        return longer and other.lines[row.line - 1] == text.lines[row.line - 1]
    step = 10 ** len(str(row.line))
    sorted_ = any(isinstance(each, Sort | Plain) for each in scope.filters)
    goes_on = following.path == row.path and following.line > row.line and not sorted_
    if _is_complete(scope, len(shown)):
        return False
    last = following.line - 1 if goes_on else len(text)
    content = text.content(row.line)
    return any(text.content(number) == content for number in range(row.line + step, last + 1, step))


def _is_complete(scope: Scope, count: int) -> bool:
    """Whether the output starts with the search's first row: it has all that a lone `head` lets through."""
    return scope.filters == (Slice(0, count),) and count > 0


def unnumbered(scope: Scope, shown: dict[int, str], files: Files, predictor: Predictor) -> list[Row]:
    """Rows of `name:text`. Each is placed if, keeping the order of its file's rows, only one line can be it."""
    groups: dict[tuple[str, str], list[int]] = {}
    marks = ":-" if scope.search.before or scope.search.after else ":"
    for at, row in shown.items():
        if not scope.named and scope.only:
            groups.setdefault(("", scope.only), []).extend([at] * (row != "--" or marks == ":"))
            continue
        for found in islice(_MARK.finditer(row, 1, _MAX_NAME), _MAX_SPLITS):
            name = row[: found.start()]
            if found[0] in marks and scope.covers(name) and files.text(path := locate(scope.folder, name)):
                groups.setdefault((name, path), []).append(at)
                break
    known = {at for places in groups.values() for at in places}
    known |= {at for at, row in shown.items() if row == "--"}
    rows: list[Row] = []
    for (name, path), places in groups.items():
        if places and (text := files.text(path)):
            try:
                rows += _in_file(scope, name, path, text, places, shown, known, predictor)
            except Unpredictable:
                continue
    return rows


def _in_file(
    scope: Scope,
    name: str,
    path: str,
    text: Text,
    places: list[int],
    shown: dict[int, str],
    known: set[int],
    predictor: Predictor,
) -> list[Row]:
    # Filters that look only at a row's text treat one file's rows alone as they do among the others.
    local = list(takewhile(_is_local, scope.filters))
    rest = scope.filters[len(local) :]
    try:
        steps = [scope.search._replace(named=scope.named, heading=False), *local]
        lines = predictor.run(steps, [(name, of_file(path, text))])
        texts = [as_shown(data) for data, origins in lines if origins]
        numbers = [origins[0][1] for _, origins in lines if origins]
        wanted, exact = [shown[at] for at in places], True
    except Unpredictable:
        texts, numbers = list(map(as_shown, text.lines)), list(range(1, len(text) + 1))
        wanted, exact, rest = [shown[at][len(name) + scope.named :] for at in places], False, scope.filters
    twins: dict[str, list[int]] = {}
    for index, each in enumerate(texts):
        twins.setdefault(each, []).append(index)
    choices: list[Sequence[int]] = [twins.get(each, ()) for each in wanted]
    cuts = any(isinstance(step, Cut) for step in scope.filters)
    for index, at in enumerate(places):
        # Where the output breaks off, a row may be what is left of a longer one.
        if cuts or at + 1 not in known or (not scope.named and index in (0, len(places) - 1)):
            predictor.budget.spend(len(texts))
            fits = str.startswith if scope.named else str.__contains__
            choices[index] = [number for number, each in enumerate(texts) if fits(each, wanted[index])]
    kept = [index for index, each in enumerate(choices) if each]
    choices = [choices[index] for index in kept]
    if any(isinstance(step, Sort) or step == Plain("reverse") for step in rest):
        placed = [each[0] if len(each) == 1 else None for each in choices]
    else:
        earliest, latest = _earliest(choices), _latest(choices)
        placed = [low if low == high else None for low, high in zip(earliest, latest, strict=True)]
        from_start = all(isinstance(step, Slice) and step.start == 0 for step in rest)
        unbroken = all(at in known for at in range(places[0], places[-1])) and len(kept) == len(places)
        intact = places[0] - 1 in known or _is_complete(scope._replace(filters=rest), len(shown))
        if exact and scope.named and from_start and unbroken and intact:
            placed = earliest
    return [
        Row(path, numbers[source], places[index])
        for index, source in zip(kept, placed, strict=True)
        if source is not None and texts[source] == wanted[index]
    ]


def _is_local(step: Step) -> bool:
    if isinstance(step, Search):
        return not (step.before or step.after) and step.most is None
    return isinstance(step, Sort) or step == Plain("uniq")


def _earliest(choices: list[Sequence[int]]) -> list[int | None]:
    """The lowest rising series with one item from each list; nothing, if there is none."""
    series: list[int | None] = []
    last = -1
    for each in choices:
        if (index := bisect_right(each, last)) == len(each):
            return [None] * len(choices)
        series.append(last := each[index])
    return series


def _latest(choices: list[Sequence[int]]) -> list[int | None]:
    series: list[int | None] = []
    last = 1 << 62
    for each in reversed(choices):
        if (index := bisect_left(each, last)) == 0:
            return [None] * len(choices)
        series.append(last := each[index - 1])
    return series[::-1]
