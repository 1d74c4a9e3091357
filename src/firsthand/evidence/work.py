"""Where a piece of work began. Tests are compared with that, and it follows what others did in between."""

import os
import time
from collections.abc import Iterable

from firsthand.evidence import lineage, outlines
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import TestCase, compare, may_hold_tests, role
from firsthand.git.graph import Graph
from firsthand.git.history import History
from firsthand.store.contents import Contents
from firsthand.store.records.runs import TestsAtCommit
from firsthand.store.records.work import ABSENT, NOT_KEPT, Work, latest

MOST_KEPT_FILES, MOST_KEPT_BYTES = 5000, 64 << 20

Identity = tuple[str, str, str]


def begin(context: Context, slug: str, session: str, snapshot: str) -> Work:
    """Work that is declared starts from the files as they are, so those that git lacks are kept."""
    return with_old_files(context, _from_last_commit(context, slug, session, snapshot))


def _from_last_commit(context: Context, slug: str, session: str, snapshot: str) -> Work:
    commit = context.tree.head()
    paths = list(filter(may_hold_tests, outlines.uncommitted(context, snapshot)))
    then, now = outlines.then_and_now(context, commit, paths[: outlines.MAX_FILES])
    added = compare(outlines.tests_of(then), outlines.tests_of(now)).added
    unread = (*(path for path, found in now.items() if not found.readable), *paths[outlines.MAX_FILES :])
    work = Work(slug, session, time.time(), snapshot, commit, [], extra=tuple(added), unread=unread)
    if not commit:
        return work
    graph = Graph(context.root)
    # A commit's time is in whole seconds, so it cannot show that the newest ones came first.
    return work._replace(branch=graph.branch(), theirs=tuple(graph.made_since(work.at)))


def with_old_files(context: Context, work: Work) -> Work:
    """Keep the files that git could not give back as they were. Code comes first."""
    contents, kept, room = Contents(context.state), {}, MOST_KEPT_BYTES
    paths = outlines.uncommitted(context, work.snapshot)
    for number, path in enumerate(sorted(paths, key=lambda path: role(path) == "other")):
        data = outlines.contents(context, path) if room > 0 and number < MOST_KEPT_FILES else None
        if data is not None:
            kept[path] = contents.keep(data)
            room -= len(data)
        elif os.path.lexists(os.path.join(context.root, path)):
            kept[path] = NOT_KEPT
        else:
            kept[path] = ABSENT
    return work._replace(kept=kept)


def save(context: Context, work: Work) -> None:
    """Of work that has begun, keep what was learnt about its commits, but not the baseline: a merge can be aborted."""
    first = stored(context, work.slug)
    if first and first.at == work.at:
        work = work._replace(commit=first.commit, extra=first.extra, own=first.own, read_from=None)
    elif not work.commit and work.kept is None:
        work = with_old_files(context, work)  # It has no commit to start from.
    context.ledger.update(work, work.slug)


def stored(context: Context, slug: str | None) -> Work | None:
    """Without a slug, the work that began last."""
    if slug is None:
        return latest(context.ledger)
    return context.ledger.load(Work, slug)


def current(context: Context, slug: str | None, snapshot: str) -> Work:
    """The work's baseline as of now. One that was never begun, as in a fresh clone, would begin here."""
    found = stored(context, slug)
    if found is None:
        return _from_last_commit(context, slug or "", "", snapshot)
    work, arrived = lineage.trace(context, found)
    if arrived.heads == [work.commit] and not arrived.patches:
        return work
    baseline = _Baseline(context, work)
    for number, head in enumerate(arrived.heads[1:], 1):
        fork = Graph(context.root).merge_base(head, *arrived.heads[:number])
        if fork:
            paths = baseline.apply(fork, head)
            baseline.apply(
                fork, arrived.heads[0], only=paths
            )  # Where both changed a test, the newer has the last word.
    for commit in arrived.patches:
        if commit.id not in arrived.unproven or lineage.shows(context, commit):
            baseline.apply(commit.parents[0], commit.id)
    return work._replace(
        commit=next(iter(arrived.heads), None),
        extra=tuple(baseline.extra.values()),
        own=tuple(baseline.dropped.values()),
        read_from=baseline.read_from,
    )


def contents_before(context: Context, work: Work, paths: Iterable[str]) -> tuple[dict[str, bytes], dict[str, str]]:
    """The files as they were when the work began; and for those that cannot be had, why. The others did not exist."""
    found: dict[str, bytes] = {}
    unknown: dict[str, str] = {}
    by_commit: dict[str, list[str]] = {}
    for path in paths:
        digest = (work.kept or {}).get(path)
        if digest is None and work.commit:
            by_commit.setdefault((work.read_from or {}).get(path, work.commit), []).append(path)
        elif work.kept is None and work.harness is not None and role(path) == "harness":
            found |= {path: work.harness[path].encode("latin-1")} if path in work.harness else {}
        elif digest and (data := Contents(context.state).get(digest)) is not None:
            found[path] = data
        elif digest or work.kept is None:
            unknown[path] = "its earlier version was not kept"
    history = History(context.root)
    for commit, some in by_commit.items():
        found |= history.contents(commit, some)
        if missing := [path for path in some if path not in found]:
            unknown |= history.unavailable(commit, missing)
    return found, unknown


class _Baseline:
    """How the tests to be kept differ from those in the baseline's commit."""

    def __init__(self, context: Context, work: Work) -> None:
        self._context = context
        self.extra = _by_identity(work.extra)
        self.dropped = _by_identity(work.own)
        self.read_from: dict[str, str] = {}

    def apply(self, old: str, new: str, only: set[str] | None = None) -> set[str]:
        """Do what was done between two commits, and return the files that it touched."""
        paths = set(History(self._context.root).between(old, new))
        if only is not None:
            paths &= only
        before = _by_identity(_tests_in(self._context, old, paths))
        after = _by_identity(_tests_in(self._context, new, paths))
        for key, test in before.items():
            if key not in after:
                self.extra.pop(key, None)
                self.dropped[key] = test
        for key, test in after.items():
            if test != before.get(key):
                self.dropped.pop(key, None)
                self.extra[key] = test
        self.read_from |= dict.fromkeys(paths, new)
        return paths


def _tests_in(context: Context, commit: str | None, paths: Iterable[str]) -> list[TestCase]:
    return outlines.tests_of(outlines.as_of(context, TestsAtCommit(commit, {}), paths))


def _by_identity(tests: Iterable[TestCase]) -> dict[Identity, TestCase]:
    return {identity(test): test for test in tests}


def identity(test: TestCase) -> Identity:
    return test.path, test.group, test.name
