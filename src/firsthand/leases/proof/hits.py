"""Rows of a search that carry their line number. Each is held against that line, without the pattern."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice, pairwise
from typing import NamedTuple

from firsthand.leases.proof.files import Files, locate
from firsthand.leases.proof.stream import Row, as_shown
from firsthand.shell.views.model import Plain, Search, Slice, Sort, Step

_NUMBER = re.compile(r"([1-9][0-9]{0,8})([:-])")
_NAMED_NUMBER = re.compile(r"(?=([:-])([1-9][0-9]{0,8})\1)")
MAX_NAME, MAX_SPLITS, _MAX_EDGES = 1024, 16, 8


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
        for found in islice(_NAMED_NUMBER.finditer(row, 1, MAX_NAME), MAX_SPLITS):
            if scope.covers(name := row[: found.start()]):
                rest = row[found.end(2) + 1 :]
                splits.append((locate(scope.folder, name), found[2], found[1], rest))
    for path, digits, mark, rest in splits:
        if mark == "-" and not (scope.search.before or scope.search.after):
            continue
        if mark == ":" and scope.search.column:
            rest = rest.partition(":")[2]
        text, number = files.text(path), int(digits)
        if text and number <= len(text) and rest == scope.padding + as_shown(text.line(number)):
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
    content = text.content(row.line)
    twins = [
        path
        for path, other in files.texts.items()
        if path != row.path and row.line <= len(other) and other.content(row.line) == content
    ]
    if not _NUMBER.match(shown[at]) or not scope.only:
        name = shown[at].split(f":{row.line}:")[0].split(f"-{row.line}-")[0]
        return following.path in twins and following.path.endswith(name) and following.line > row.line
    # Another search's row may have lost its name.
    lone = row is following or not _NUMBER.match(shown[following.at or 0])
    if lone and (at or twins) and any(each.named for each in scopes):
        return True
    step = 10 ** len(str(row.line))
    sorted_ = any(isinstance(each, Sort | Plain) for each in scope.filters)
    goes_on = following.path == row.path and following.line > row.line and not sorted_
    if len(scopes) == 1 and is_complete(scope.filters, len(hits)):
        return False
    last = following.line - 1 if goes_on else len(text)
    return any(text.content(number) == content for number in range(row.line + step, last + 1, step))


def is_complete(filters: Sequence[Step], rows: int) -> bool:
    """Whether the host cut nothing: the output has all the rows that a lone `head` lets through."""
    return list(filters) == [Slice(0, rows)]
