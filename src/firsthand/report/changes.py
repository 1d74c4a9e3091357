"""The files that a piece of work changed, and which of the changed lines its agents had seen."""

import os
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from firsthand.config import OWN_FOLDER
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError
from firsthand.evidence import artefacts
from firsthand.evidence.history import History
from firsthand.evidence.work import Work
from firsthand.leases import spans
from firsthand.leases.alignment import Block, align
from firsthand.leases.book import Book, Snapshots
from firsthand.leases.spans import Span
from firsthand.leases.text import Text, load
from firsthand.report.timeline import Event

MOST_FILES, MOST_VERSIONS = 300, 30
MOST_COMPARED = 250_000  # pairs of lines, where no line is unique


class Change(NamedTuple):
    """`removed` is in the numbers of the `old` text, and `added` in those of the `new`."""

    path: str
    status: str  # added, modified, deleted, or not compared
    old: Text = Text(b"")
    new: Text = Text(b"")
    hunks: tuple[tuple[Span, Span], ...] = ()
    old_seen: tuple[Span, ...] = ()
    new_seen: tuple[Span, ...] = ()

    def data(self) -> dict[str, Any]:
        found: dict[str, Any] = {"path": self.path, "status": self.status}
        for name, side, seen in (("removed", 0, self.old_seen), ("added", 1, self.new_seen)):
            lines = spans.merged(hunk[side] for hunk in self.hunks)
            unseen = spans.without(lines, list(seen))
            found[name] = {"seen": spans.without(lines, unseen), "unseen": unseen}
        return found


def changed_paths(project: Project, work: Work, now: str) -> list[str]:
    """Against the work's base commit, less what was already different when it began and has not changed since."""
    since = project.tree.changed(work.snapshot, now)
    head = project.tree.head()
    paths = set(since or ())
    if work.commit and head:
        paths = {*History(project.root).between(work.commit, head), *(project.tree.uncommitted(now) or ())}
        paths &= paths if since is None else set(since)
    paths -= artefacts.left_by_runs(project, list(paths))
    return sorted(path for path in paths if not path.startswith(f"{OWN_FOLDER}/"))


def changes(project: Project, work: Work, paths: list[str], events: list[Event]) -> Iterator[Change]:
    snapshots = Snapshots(project.ledger)
    committed = dict(History(project.root).contents(work.commit, paths[:MOST_FILES])) if work.commit else {}
    sights = _sights(events)
    for index, path in enumerate(paths):
        full, versions = os.path.join(project.root, path), sights.get(path, {})
        # Without a commit, the earliest text that the agent met stands in for it.
        earliest = None if work.commit or not versions else snapshots.get(next(iter(versions)))
        old = Text(committed[path]) if path in committed else earliest or Text(b"")
        try:
            new = load(full, path) if os.path.lexists(full) else Text(b"")
        except FirsthandError:
            new = None
        if new is None or index >= MOST_FILES or b"\0" in old.data or os.path.islink(full):
            yield Change(path, "not compared")
        elif old.data != new.data or (path in committed) != os.path.lexists(full):
            status = (
                "deleted" if not os.path.lexists(full) else "modified" if path in committed or old.data else "added"
            )
            before, after = _seen_before(old, versions, snapshots), _seen_now(project, path, new, events)
            yield Change(path, status, old, new, tuple(_hunks(old, new)), tuple(before), tuple(after))


def _sights(events: list[Event]) -> dict[str, dict[str, list[Span]]]:
    """For each file and each version of it, the lines that had been seen."""
    found: dict[str, dict[str, list[Span]]] = {}
    for event in events:
        if event.kind in ("read", "edited") and isinstance(event.data["files"], dict):
            for path, (digest, lines) in event.data["files"].items():
                found.setdefault(path, {}).setdefault(digest, []).extend(map(tuple, lines))
    return found


def _seen_before(old: Text, versions: dict[str, list[Span]], snapshots: Snapshots) -> list[Span]:
    seen: list[Span] = []
    for digest, lines in list(versions.items())[:MOST_VERSIONS]:
        text = snapshots.get(digest)
        for block in _same(text, old) if text and lines else ():
            clipped = ((max(first, block.old), min(last, block.old + block.size - 1)) for first, last in lines)
            seen += [(first + block.new - block.old, last + block.new - block.old) for first, last in clipped]
    return spans.merged(seen)


def _seen_now(project: Project, path: str, text: Text, events: list[Event]) -> list[Span]:
    sessions = {event.session for event in events}
    owners = project.ledger.rows("SELECT session, agent FROM leases WHERE path = ?", path)
    books = [Book(project.ledger, session, agent) for session, agent in owners if session in sessions]
    return spans.merged(span for book in books for span in book.get(path, text).seen)


def _same(old: Text, new: Text) -> list[Block]:
    """Git may check a file out with other line endings than it keeps."""
    before, after = ([line.removesuffix(b"\r\n").removesuffix(b"\n") for line in text.lines] for text in (old, new))
    blocks, end = [], Block(1, 1, 0)
    for block in [*align(before, after), Block(len(old) + 1, len(new) + 1, 0)]:
        left, right = before[end.old - 1 : block.old - 1], after[end.new - 1 : block.new - 1]
        if 0 < len(left) * len(right) <= MOST_COMPARED:
            matches = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
            blocks += [Block(end.old + a, end.new + b, size) for a, b, size in matches if size]
        blocks.append(block)
        end = Block(block.old + block.size, block.new + block.size, 0)
    return blocks


def _hunks(old: Text, new: Text) -> Iterator[tuple[Span, Span]]:
    """A side with no lines has its last before its first."""
    old_end = new_end = 1
    for block in _same(old, new):
        if block.old > old_end or block.new > new_end:
            yield (old_end, block.old - 1), (new_end, block.new - 1)
        old_end, new_end = block.old + block.size, block.new + block.size
