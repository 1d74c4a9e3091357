"""The files that a piece of work changed, and which of the changed lines its agents had seen."""

import os
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from firsthand.config import OWN_FOLDER
from firsthand.engine.project import Project
from firsthand.engine.typed_lines import checksum
from firsthand.errors import FirsthandError
from firsthand.evidence import artefacts
from firsthand.git.history import History
from firsthand.leases import spans
from firsthand.leases.alignment import Block, align
from firsthand.leases.spans import Span
from firsthand.leases.store import LeaseStore, Snapshots
from firsthand.leases.text import Text, load
from firsthand.report.lines_run import LinesRun
from firsthand.report.renames import renames
from firsthand.store.records.leases import FilesEdited, FilesRead, LinesTyped, holders
from firsthand.store.records.timeline import Logged
from firsthand.store.records.work import Work

MOST_FILES, MOST_VERSIONS = 300, 30
MOST_COMPARED = 250_000  # pairs of lines, where no line is unique

Sights = dict[str, dict[str, list[Span]]]  # for each file and each version of it, the lines that had been seen


class ChangedFile(NamedTuple):
    """`removed` is in the numbers of the `old` text, and `added` in those of the `new`."""

    path: str
    status: str  # added, modified, deleted, renamed, or not compared
    old: Text = Text(b"")
    new: Text = Text(b"")
    hunks: tuple[tuple[Span, Span], ...] = ()
    old_seen: tuple[Span, ...] = ()
    new_seen: tuple[Span, ...] = ()
    renamed_from: str = ""
    run: LinesRun | None = None  # None if its lines were not watched

    def data(self) -> dict[str, Any]:
        found: dict[str, Any] = {"path": self.path, "status": self.status}
        for name, side, seen in (("removed", 0, self.old_seen), ("added", 1, self.new_seen)):
            lines = spans.merged(hunk[side] for hunk in self.hunks)
            unseen = spans.without(lines, list(seen))
            found[name] = {"seen": spans.without(lines, unseen), "unseen": unseen}
        if self.renamed_from:
            found["from"] = self.renamed_from
        if self.run:
            added = spans.merged(new for _, new in self.hunks)
            for name, lines in self.run._asdict().items():
                found[name] = spans.without(lines, spans.without(lines, added))
        return found


def changed_paths(project: Project, work: Work, now: str) -> list[str]:
    """Against the work's base commit, less what was already different when it began and has not changed since."""
    since = project.tree.changed(work.snapshot, now)
    head = project.tree.head()
    paths = set(since or ())
    if work.commit and head:
        paths = {*History(project.root).between(work.commit, head), *(project.tree.uncommitted(now) or ())}
        if since is not None:
            paths &= set(since)
    paths -= artefacts.left_by_runs(project, list(paths))
    return sorted(path for path in paths if not path.startswith(f"{OWN_FOLDER}/"))


def changes(project: Project, work: Work, paths: list[str], events: list[Logged]) -> Iterator[ChangedFile]:
    snapshots, sights = Snapshots(project.ledger), _sights(events)
    for file in _with_renames(list(_versions(project, work, paths, sights))):
        names = [name for name in (file.renamed_from, file.path) if name]
        versions: dict[str, list[Span]] = {}
        for name in names:
            for digest, lines in sights.get(name, {}).items():
                versions.setdefault(digest, []).extend(lines)
        before = _seen_before(file.old, versions, snapshots)
        after = [span for name in names for span in _seen_now(project, name, file.new, events)]
        after = spans.merged([*after, *_typed(names, file.new, events)])
        yield file._replace(hunks=tuple(_hunks(file.old, file.new)), old_seen=tuple(before), new_seen=tuple(after))


def _versions(project: Project, work: Work, paths: list[str], sights: Sights) -> Iterator[ChangedFile]:
    """Each file that differs, with its two texts."""
    snapshots = Snapshots(project.ledger)
    committed = dict(History(project.root).contents(work.commit, paths[:MOST_FILES])) if work.commit else {}
    unavailable = History(project.root).unavailable(work.commit, paths[:MOST_FILES]) if work.commit else {}
    for index, path in enumerate(paths):
        full, versions = os.path.join(project.root, path), sights.get(path, {})
        # Without a commit, the earliest text that the agent met stands in for it.
        earliest = None if work.commit or not versions else snapshots.get(next(iter(versions)))
        old = Text(committed[path]) if path in committed else earliest or Text(b"")
        try:
            new = load(full, path) if os.path.lexists(full) else Text(b"")
        except FirsthandError:
            new = None
        if new is None or index >= MOST_FILES or path in unavailable or b"\0" in old.data or os.path.islink(full):
            yield ChangedFile(path, "not compared")
        elif old.data != new.data or (path in committed) != os.path.lexists(full):
            status = "added"
            if not os.path.lexists(full):
                status = "deleted"
            elif path in committed or old.data:
                status = "modified"
            yield ChangedFile(path, status, old, new)


def _with_renames(files: list[ChangedFile]) -> Iterator[ChangedFile]:
    deleted = {file.path: file.old for file in files if file.status == "deleted"}
    sources = renames(deleted, {file.path: file.new for file in files if file.status == "added"})
    for file in files:
        if source := sources.get(file.path):
            yield file._replace(status="renamed", old=deleted[source], renamed_from=source)
        elif file.path not in sources.values():
            yield file


def _typed(names: list[str], text: Text, events: list[Logged]) -> list[Span]:
    """A blank line is taken for typed in a file where others are."""
    typed = [event.what.files for event in events if isinstance(event.what, LinesTyped)]
    known = {each for files in typed for name in names for each in files.get(name, ())}
    if not known:
        return []
    known.add(checksum(""))
    return spans.of_lines(number for number in range(1, len(text) + 1) if checksum(text.shown(number)) in known)


def _sights(events: list[Logged]) -> Sights:
    found: Sights = {}
    for event in events:
        if isinstance(event.what, FilesRead | FilesEdited):
            for path, (digest, lines) in event.what.files.items():
                found.setdefault(path, {}).setdefault(digest, []).extend(lines)
    return found


def _seen_before(old: Text, versions: dict[str, list[Span]], snapshots: Snapshots) -> list[Span]:
    seen: list[Span] = []
    for digest, lines in list(versions.items())[:MOST_VERSIONS]:
        text = snapshots.get(digest)
        for block in _same(text, old) if text and lines else ():
            clipped = ((max(first, block.old), min(last, block.old + block.size - 1)) for first, last in lines)
            seen += [(first + block.new - block.old, last + block.new - block.old) for first, last in clipped]
    return spans.merged(seen)


def _seen_now(project: Project, path: str, text: Text, events: list[Logged]) -> list[Span]:
    sessions = {event.session for event in events}
    stores = [LeaseStore(project.ledger, *holder) for holder in holders(project.ledger, path) if holder[0] in sessions]
    return spans.merged(span for store in stores for span in store.get(path, text).seen)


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
