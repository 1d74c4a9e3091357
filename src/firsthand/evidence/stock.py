"""The project's tests at one moment: a commit, and the outlines of the files that differed from it."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from firsthand.evidence.context import Context
from firsthand.evidence.history import MAX_BYTES, History
from firsthand.evidence.inventory import Outline, TestCase, may_hold_tests, outline, role

MAX_FILES = 2000
Outlines = dict[str, Outline]
NOTHING = Outline((), "")


class Stock(NamedTuple):
    commit: str | None
    files: Outlines


def take(context: Context, snapshot: str) -> Stock:
    """`snapshot` must be of the files as they are now."""
    paths = list(filter(may_hold_tests, uncommitted(context, snapshot)))[:MAX_FILES]
    return Stock(context.tree.head(), on_disk(context, paths))


def restored(data: Any) -> Stock:
    commit, files = data
    return Stock(commit, {path: Outline(cases(tests), *rest) for path, (tests, *rest) in files.items()})


def cases(data: Iterable[Any]) -> tuple[TestCase, ...]:
    return tuple(TestCase(*each) for each in data)


def uncommitted(context: Context, snapshot: str) -> list[str]:
    """Without a commit, that is every file."""
    paths = context.tree.uncommitted(snapshot)
    return context.tree.files(snapshot) if paths is None else paths


def contents(context: Context, path: str) -> bytes | None:
    full = os.path.join(context.root, path)
    try:
        if not os.path.isfile(full) or os.path.getsize(full) > MAX_BYTES:
            return None
        with open(full, "rb") as file:
            return file.read()
    except OSError:
        return None


def on_disk(context: Context, paths: Iterable[str]) -> Outlines:
    found = ((path, contents(context, path)) for path in filter(may_hold_tests, paths))
    return {path: NOTHING if data is None else outline(path, data) for path, data in found}


def in_stock(context: Context, stock: Stock, paths: Iterable[str]) -> Outlines:
    wanted = set(filter(may_hold_tests, paths))
    committed = History(context.root).contents(stock.commit, sorted(wanted - set(stock.files))) if stock.commit else ()
    return {path: outline(path, data) for path, data in committed} | {
        path: found for path, found in stock.files.items() if path in wanted
    }


def tests_of(outlines: Outlines) -> list[TestCase]:
    return [test for path in sorted(outlines) for test in outlines[path].tests]


def changed_source(paths: Iterable[str], then: Outlines, now: Outlines) -> list[str]:
    """The changed files that are neither tests nor harness. A file with tests inside counts by the rest of it."""
    return [
        path
        for path in paths
        if role(path) in ("source", "other")
        and not path.endswith((".md", ".rst"))
        and not (path in then and path in now and then[path].rest == now[path].rest)
    ]
