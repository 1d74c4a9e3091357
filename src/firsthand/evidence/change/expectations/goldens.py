"""Expectations and inputs that tests keep in files of their own: snapshots, golden files and test data."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from firsthand.evidence.change.files import Change, ChangedFile
from firsthand.evidence.inventory import may_hold_tests, role

_KEPT_FOR_TESTS = (
    r"(?i)(?:^|[/._-])(?:goldens?|snapshots?|snap|ambr|expected|approved|verified|baselines?|fixtures?|testdata)"
    r"(?:$|[/._-])"
)
# The project's own papers and settings, which a test may well read.
_NO_DATA = (
    r"(?i)(?:^|/)(?:\.[^/]*(?:/.*)?|(?:readme|change|history|licen[cs]e|requirements|tsconfig|go\.(?:mod|sum))[^/]*)$"
    r"|[.-]lock(?:\.\w+)?$|\.(?:toml|ini|cfg)$|^docs?/"
)
_ENTRY = r"(?m)^(?:exports\[`(.*)`\] = |# name: (.*))"  # of Jest, Vitest and node:test; of syrupy
_INSTA_HEAD = r"(?s)\A---\n.*?\n---\n"
MOST_SEARCHED = 1000  # test files


class Rewrite(NamedTuple):
    path: str
    entry: str  # in a file of several snapshots
    line: int
    before: str
    after: str


def belongs_to_tests(path: str) -> bool:
    """By its path alone."""
    if role(path) == "source" or re.search(_NO_DATA, path):
        return bool(re.search(r"(?i)(?:^|/)(?:_*snapshots_*|goldens?|testdata)/.*(?<!\.py)(?<!\.go)$", path))
    return role(path) == "test" or bool(re.search(_KEPT_FOR_TESTS, path))


def rewrites(change: Change, files: list[ChangedFile]) -> Iterator[Rewrite]:
    """`files` were there before, still are, and are no test code."""
    others = [file for file in files if not belongs_to_tests(file.path)]
    named = _named_by_tests(change, [file.path for file in others if file.role == "other"])
    for file in files:
        if file.path in named or belongs_to_tests(file.path):
            yield from _of_file(file)


def common_start(before: Sequence[str], after: Sequence[str]) -> int:
    """How many lines, or characters, are the same before the first that differs."""
    differing = (at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    return next(differing, min(len(before), len(after)))


def _named_by_tests(change: Change, paths: list[str]) -> set[str]:
    names = {path: path.rpartition("/")[2].encode() for path in paths if not re.search(_NO_DATA, path)}
    if not names:
        return set()
    likely = (path for path in change.all_paths if "test" in path.lower() or "spec" in path)
    tests = [path for path in likely if may_hold_tests(path)][:MOST_SEARCHED]
    found = set()
    for test in tests:
        source = change.today(test) or b""
        for path, name in names.items():
            if name in source and re.search(rb"['\"`/]%b['\"`]" % re.escape(name), source):
                found.add(path)
    return found


def _of_file(file: ChangedFile) -> Iterator[Rewrite]:
    if b"\0" in (file.new or b"") and "\0" in file.new_text:
        yield Rewrite(file.path, "", 0, f"{len(file.old or b'')} bytes", f"{len(file.new or b'')} other bytes")
        return
    old, new = _entries(file.path, file.old_text), _entries(file.path, file.new_text)
    for entry, (line, after) in new.items():
        if entry not in old or old[entry][1] == after:
            continue
        before = old[entry][1]
        same = common_start(before, after)
        before, after = before[same:], after[same:]
        while before and after and before[-1] == after[-1]:
            before.pop()
            after.pop()
        yield Rewrite(file.path, entry, line + same, "\n".join(before), "\n".join(after))


def _entries(path: str, source: str) -> dict[str, tuple[int, list[str]]]:
    """Each snapshot with its first line's number and its lines. Any other file is one entry without a name."""
    starts = list(re.finditer(_ENTRY, source))
    if not starts:
        head = re.match(_INSTA_HEAD, source) if path.endswith(".snap") else None
        start = head.end() if head else 0
        return {"": (source.count("\n", 0, start) + 1, source[start:].split("\n"))}
    found, line, counted = {}, 1, 0
    for each, end in zip(starts, [*(each.start() for each in starts[1:]), len(source)], strict=True):
        line += source.count("\n", counted, each.start())
        counted = each.start()
        found[each[each.lastindex or 0]] = line, source[each.end() : end].rstrip().split("\n")
    return found
