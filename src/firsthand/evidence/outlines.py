"""The outlines of test files: as they are on disk, or as they were at an earlier moment."""

import os
from collections.abc import Container, Iterable, Mapping
from functools import partial

from firsthand import deadline
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import Outline, TestCase, may_hold_tests, outline, role
from firsthand.evidence.inventory.imports import heads_around_imports
from firsthand.git.history import MAX_BYTES, History
from firsthand.store.memo import open_memo
from firsthand.store.records.runs import TestsAtCommit

MAX_FILES = 2000
Outlines = dict[str, Outline]
ABSENT = Outline((), "")
UNREAD = Outline((), "", readable=False)


def tests_now(context: Context, snapshot: str) -> TestsAtCommit:
    """`snapshot` must be of the files as they are now."""
    paths = list(filter(may_hold_tests, uncommitted(context, snapshot)))
    beyond_limit = dict.fromkeys(paths[MAX_FILES:], UNREAD)
    return TestsAtCommit(context.tree.head(), on_disk(context, paths[:MAX_FILES]) | beyond_limit)


def uncommitted(context: Context, snapshot: str) -> list[str]:
    """Without a commit, that is every file."""
    paths = context.tree.uncommitted(snapshot)
    return context.tree.files(snapshot) if paths is None else paths


def why_unreadable(context: Context, path: str) -> str:
    """Empty for a file whose bytes can be had, and for one that is not there."""
    full = os.path.join(context.root, path)
    if not os.path.isfile(full):
        return ""
    if os.path.getsize(full) > MAX_BYTES:
        return f"it is over {MAX_BYTES >> 20} MiB"
    return "" if os.access(full, os.R_OK) else "it cannot be opened"


def contents(context: Context, path: str) -> bytes | None:
    full = os.path.join(context.root, path)
    try:
        if not os.path.isfile(full) or why_unreadable(context, path):
            return None
        with open(full, "rb") as file:
            return file.read()
    except OSError:
        return None


def read(context: Context, files: Mapping[str, bytes]) -> Outlines:
    """Each version of a file is parsed once, whichever process asks."""
    if not files:
        return {}
    with open_memo(context.state) as memo:
        return {path: memo.get(Outline, (path, data), partial(_parse, path, data)) for path, data in files.items()}


def _parse(path: str, data: bytes) -> Outline:
    deadline.check("the reading of the changed tests")
    return outline(path, data)


def on_disk(context: Context, paths: Iterable[str]) -> Outlines:
    files, without_contents = _from_disk(context, paths)
    return read(context, files) | without_contents


def _from_disk(context: Context, paths: Iterable[str]) -> tuple[dict[str, bytes], Outlines]:
    files, without_contents = {}, {}
    for path in filter(may_hold_tests, paths):
        data = contents(context, path)
        if data is not None:
            files[path] = data
        elif os.path.isfile(os.path.join(context.root, path)):
            without_contents[path] = UNREAD
        else:
            without_contents[path] = ABSENT
    return files, without_contents


def then_and_now(
    context: Context, commit: str | None, paths: Iterable[str], whole: Container[str] = ()
) -> tuple[Outlines, Outlines]:
    """In a commit and on disk, for comparing. Unless it is wanted `whole`, a file whose tests stayed may show none."""
    wanted = sorted(filter(may_hold_tests, paths))
    old = dict(History(context.root).contents(commit, wanted)) if commit else {}
    new, without_contents = _from_disk(context, wanted)
    for path, pair in heads(context, {path: (old[path], new[path]) for path in old if path in new}).items():
        if path not in whole:
            old[path], new[path] = pair
    return read(context, old), read(context, new) | without_contents


def heads(context: Context, versions: Mapping[str, tuple[bytes, bytes]]) -> dict[str, tuple[bytes, bytes]]:
    """Of the files in which only imports were pointed elsewhere, both versions up to there: all that needs reading."""
    found = {path: pair for path, (old, new) in versions.items() if (pair := heads_around_imports(path, old, new))}
    for side in (0, 1):
        parsed = read(context, {path: pair[side] for path, pair in found.items()})
        found = {path: pair for path, pair in found.items() if parsed[path].readable and not parsed[path].tests}
    return found


def as_of(context: Context, moment: TestsAtCommit | None, paths: Iterable[str]) -> Outlines:
    if moment is None:
        return {}
    wanted = set(filter(may_hold_tests, paths))
    found = {path: each for path, each in moment.files.items() if path in wanted}
    if moment.commit and wanted - set(found):
        found |= read(context, dict(History(context.root).contents(moment.commit, sorted(wanted - set(found)))))
    return found


def tests_of(outlines: Outlines) -> list[TestCase]:
    return [test for path in sorted(outlines) for test in outlines[path].tests]


def changed_source(paths: Iterable[str], then: Outlines, now: Outlines) -> list[str]:
    """The changed files that are neither tests nor harness. A file with tests inside counts by the rest of it."""
    only_tests = {path for path in then if path in now and then[path].rest and then[path].rest == now[path].rest}
    code = [path for path in paths if role(path) in ("source", "other") and not path.endswith((".md", ".rst"))]
    return [path for path in code if path not in only_tests]
