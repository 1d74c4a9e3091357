"""The rows that a shell command's output proves."""

import os
from collections import Counter

from firsthand.leases.proof import hits
from firsthand.leases.proof.align import Block, align
from firsthand.leases.proof.files import Files, locate
from firsthand.leases.proof.hits import Scope
from firsthand.leases.proof.patterns import Unpredictable
from firsthand.leases.proof.predict import Input, Predictor
from firsthand.leases.proof.stream import Line, Origin, Row, as_lines, joined, of_file, of_text
from firsthand.leases.proof.unnumbered import unnumbered
from firsthand.shell.views import Output, View
from firsthand.shell.views.model import JOIN, Dump, Number, Reveal, Script, Search, Slice, Step


def prove(outputs: tuple[Output, ...], shown: list[str], files: Files) -> list[Row]:
    predictor = Predictor(shown)
    parts: list[tuple[list[Line] | None, bool]] = []
    scopes: list[Scope] = []
    for what, certain in outputs:
        if not isinstance(what, View):
            parts.append((None if what is None else of_text(what), certain))
            continue
        try:
            names = files.names(what)
            for group in [[name] for name in names] if what.each else [names]:
                lines, scope = _expect(what, group, files, predictor, len(outputs) == 1)
                parts.append((lines, certain))
                scopes += [scope] if scope else []
        except Unpredictable:
            parts.append((None, certain))
    rows, explained = _aligned(parts, shown)
    if scopes:
        rest = {at: line for at, line in enumerate(shown) if at not in explained}
        rows += hits.numbered([scope for scope in scopes if scope.search.numbered], rest, files)
        for row in rows:
            rest.pop(-1 if row.at is None else row.at, None)
        rows += unnumbered([scope for scope in scopes if not scope.search.numbered], rest, files, predictor)
        rows.sort(key=lambda row: row.at or 0)
    return rows


def _expect(
    view: View, names: list[str], files: Files, predictor: Predictor, alone: bool
) -> tuple[list[Line] | None, Scope | None]:
    """The lines that a view prints or, for a search whose rows say where they are from, how to read those."""
    folder = files.folder(view)
    search, filters = view.steps[0], view.steps[1:]
    if search == JOIN and len(names) == 1 and filters and isinstance(filters[0], Search) and not filters[0].named:
        search, filters = filters[0], filters[1:]
    scope = None
    if isinstance(search, Search):
        paths = [locate(folder, name) for name in names]
        tree = search.recursive and (not names or any(map(os.path.isdir, paths)) or search.program == "git")
        named = tree or len(names) > 1 if search.named is None else search.named
        only = paths[0] if len(paths) == 1 and not tree and (not named or search.heading) else None
        if all(map(_keeps_rows, filters)) and (named or only):
            scope = Scope(folder, tuple(names), only, named, search, filters)
        # rg searches several files at once, so their order is not known. Nor is that of a folder's files.
        if tree or (len(names) > 1 and (search.program == "rg" or search.selective)) or (scope and search.numbered):
            return None, scope
    try:
        return predictor.run(view.steps, [_input(folder, name, files) for name in names]), None
    except Unpredictable:
        return None, scope if scope and (scope.named or alone) else None


def _keeps_rows(step: Step) -> bool:
    """Whether what it prints are rows of its input as they were, or their starts."""
    if isinstance(step, Search):
        return not step.numbered and not step.named
    if isinstance(step, Script):
        return not step.label
    return not isinstance(step, Number | Reveal | Dump) and not (isinstance(step, Slice) and step.titles)


def _input(folder: str, name: str, files: Files) -> Input:
    path = locate(folder, name)
    text = files.text(path)
    if text is None and os.path.exists(path) and not os.path.isdir(path):
        raise Unpredictable
    return name, None if text is None else of_file(path, text)


def _aligned(parts: list[tuple[list[Line] | None, bool]], shown: list[str]) -> tuple[list[Row], set[int]]:
    merged: list[tuple[list[Line] | None, bool]] = []
    for lines, certain in parts:
        previous = merged[-1][0] if merged else None
        if lines and previous and not previous[-1][0].endswith(b"\n"):
            merged[-1] = joined([previous, lines]), merged[-1][1]
        elif lines != []:
            merged.append((lines, certain))
    blocks = [Block(None if lines is None else _texts(lines), certain) for lines, certain in merged]
    origins = [origins for lines, _ in merged for _, origins in lines or ()]
    pairs = align(blocks, shown)
    rows: list[Row] = []
    spread: Counter[Origin] = Counter()
    for at, source in pairs:
        for origin in origins[source]:
            if origin[2]:
                spread[origin] += 1
            else:
                rows.append(Row(origin[0], origin[1], at))
    if spread:
        # A line that is dumped twice must not be pieced together from two clipped halves.
        total = Counter(origin for each in origins for origin in each if origin[2])
        whole = (origin for origin, count in spread.items() if count >= max(origin[2], total[origin]))
        rows += [Row(path, number, None) for path, number, _ in whole]
    return rows, {at for at, _ in pairs}


def _texts(lines: list[Line]) -> list[str]:
    return as_lines(b"".join([data for data, _ in lines]).decode(errors="replace").removesuffix("\n") + "\n")
