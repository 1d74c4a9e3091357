"""Rows of a search without line numbers. One is placed if, keeping the rows' order, only one line can be it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, takewhile

from firsthand.leases.proof.files import Files, locate
from firsthand.leases.proof.hits import MAX_NAME, MAX_SPLITS, Scope, is_complete
from firsthand.leases.proof.patterns import Unpredictable
from firsthand.leases.proof.predict import Predictor
from firsthand.leases.proof.stream import Row, as_lines, as_shown, of_file
from firsthand.shell.views.model import Cut, Plain, Search, Slice, Sort, Step

_MARK = re.compile("[:-]")


def unnumbered(scopes: list[Scope], shown: dict[int, str], files: Files, predictor: Predictor) -> list[Row]:
    """`shown` has the lines that nothing else explains, by index. Searches that could print a row must agree on it."""
    placed: dict[int, set[Row | None]] = {}
    for scope in scopes:
        for at, row in _Reader(scope, len(scopes) == 1, shown, files, predictor).rows():
            placed.setdefault(at, set()).add(row)
    return [row for each in placed.values() if len(each) == 1 for row in each if row]


class _Reader:
    def __init__(self, scope: Scope, alone: bool, shown: dict[int, str], files: Files, predictor: Predictor) -> None:
        self.scope, self.alone, self.shown, self.files, self.predictor = scope, alone, shown, files, predictor
        self.marks = ":-" if scope.search.before or scope.search.after else ":"
        self.contents: dict[str, set[str]] = {}
        self.names = {at: name for at, row in shown.items() if (name := self._name(row)) is not None}
        self.known = self.names.keys() | {at for at, row in shown.items() if row == "--"}

    def _name(self, row: str) -> str | None:
        if not self.scope.named:
            return None if row == "--" and "-" in self.marks else ""
        for found in islice(_MARK.finditer(row, 1, MAX_NAME), MAX_SPLITS):
            name = row[: found.start()]
            if found[0] in self.marks and self.scope.covers(name) and row[found.end() :] in self._lines(name):
                return name
        return None

    def _lines(self, name: str) -> set[str]:
        if name not in self.contents:
            text = self.files.text(self._path(name))
            self.contents[name] = set(as_lines(text.data.decode(errors="replace"))) if text else set()
        return self.contents[name]

    def _path(self, name: str) -> str:
        return locate(self.scope.folder, name) if name else self.scope.only or ""

    def rows(self) -> Iterator[tuple[int, Row | None]]:
        """None for a row that this search could print, from more than one line."""
        previous: tuple[str, int] | None = None
        others = {*self.scope.operands, *self.names.values()}
        for name, group in groupby(self.names, self.names.__getitem__):
            places = list(group)
            # A cut can leave `a.py:x` of `b/a.py:x`.
            stray = name and len(places) == 1 and places[0] - 1 not in self.known
            doubted = stray and any(other != name and other.endswith(name) for other in others)
            intact = bool(previous and not name.endswith(previous[0]) and self._is_unbroken(previous[1], places[0]))
            previous = name, places[-1]
            if not doubted:
                try:
                    yield from self._place(name, places, intact)
                except Unpredictable:
                    yield from ((at, None) for at in places)

    def _is_unbroken(self, first: int, last: int) -> bool:
        return all(at in self.known for at in range(first, last))

    def _place(self, name: str, places: list[int], intact: bool) -> list[tuple[int, Row | None]]:
        """`intact` says that the host cut nothing from the start of this file's rows."""
        scope, path = self.scope, self._path(name)
        if not (text := self.files.text(path)):
            return []
        # Filters that look only at a row's text treat one file's rows alone as they do among the others.
        local = list(takewhile(_is_local, scope.filters))
        try:
            steps = [scope.search._replace(named=scope.named, heading=False), *local]
            lines = [line for line in self.predictor.run(steps, [(name, of_file(path, text))]) if line[1]]
            texts, numbers = [as_shown(data) for data, _ in lines], [origins[0][1] for _, origins in lines]
            rest, skip = scope.filters[len(local) :], 0
            intact = intact or is_complete(rest, len(self.known))
        except Unpredictable:
            self.predictor.budget.spend(len(text))
            texts, numbers = list(map(as_shown, text.lines)), list(range(1, len(text) + 1))
            rest, skip, intact = scope.filters, len(name) + 1 if scope.named else 0, False
        wanted = [self.shown[at][skip:] for at in places]
        choices = self._choices(places, wanted, texts)
        kept = [index for index, each in enumerate(choices) if each]
        if len(kept) < len(places) and not self.alone:
            return []
        choices = [choices[index] for index in kept]
        if any(isinstance(step, Sort) or step == Plain("reverse") for step in rest):
            placed = [each[0] if len(each) == 1 else None for each in choices]
        elif not (earliest := _earliest(choices)):
            return []
        elif (
            intact
            and self.alone
            and len(kept) == len(places)
            and all(isinstance(step, Slice) and step.start == 0 for step in rest)
            and self._is_unbroken(places[0], places[-1])
        ):
            placed = list(earliest)
        else:
            placed = [low if low == high else None for low, high in zip(earliest, _latest(choices), strict=True)]
        return [
            (places[index], Row(path, numbers[source], places[index]))
            if source is not None and texts[source] == wanted[index]
            else (places[index], None)
            for index, source in zip(kept, placed, strict=True)
        ]

    def _choices(self, places: list[int], wanted: list[str], texts: list[str]) -> list[Sequence[int]]:
        """For each row, the indices of the texts that it can be."""
        twins: dict[str, list[int]] = {}
        for index, text in enumerate(texts):
            twins.setdefault(text, []).append(index)
        choices: list[Sequence[int]] = [twins.get(text, ()) for text in wanted]
        cuts = any(isinstance(step, Cut) for step in self.scope.filters)
        fits = str.startswith if self.scope.named else str.__contains__
        for index, at in enumerate(places):
            # Where the output breaks off, a row may be what is left of a longer one.
            if cuts or at + 1 not in self.known or (not self.scope.named and index == 0):
                self.predictor.budget.spend(len(texts))
                choices[index] = [number for number, text in enumerate(texts) if fits(text, wanted[index])]
        return choices


def _is_local(step: Step) -> bool:
    if isinstance(step, Search):
        return not (step.before or step.after) and step.most is None
    return isinstance(step, Sort) or step == Plain("uniq")


def _earliest(choices: list[Sequence[int]]) -> list[int]:
    """The lowest rising series with one item from each list; nothing, if there is none."""
    series: list[int] = []
    last = -1
    for each in choices:
        if (index := bisect_right(each, last)) == len(each):
            return []
        series.append(last := each[index])
    return series


def _latest(choices: list[Sequence[int]]) -> list[int]:
    """The highest such series. There is one, since `_earliest` found one."""
    series = [1 << 62]
    for each in reversed(choices):
        series.append(each[bisect_left(each, series[-1]) - 1])
    return series[:0:-1]
