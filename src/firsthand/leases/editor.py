"""`read`, `edit` and `undo` for one agent in one project."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from firsthand.errors import FirsthandError, UsageError
from firsthand.files import locked
from firsthand.leases import edits, rows, slips, spans, splicing, writing
from firsthand.leases.alignment import Block, align_texts
from firsthand.leases.edits import Item, Unsure
from firsthand.leases.lease import Lease
from firsthand.leases.spans import Span
from firsthand.leases.splicing import Spliced
from firsthand.leases.store import LeaseStore
from firsthand.leases.text import MAX_BYTES, Text, load
from firsthand.names import real_path
from firsthand.store.records.leases import BatchRecovered, UndoSteps
from firsthand.text import one_line

READ_BUDGET, REFUSAL_BUDGET, RESULT_BUDGET = rows.READ_BUDGET, 6000, 4000
CONTEXT = 2
UNDO_DEPTH = 20


class Refusal(FirsthandError):
    """Nothing was changed. The rows are newly leased, so that one retry is enough."""

    token = "refused"

    def __init__(self, seen: str, shown: str) -> None:
        super().__init__(seen)
        self.shown = shown


class Edited(NamedTuple):
    path: str
    rows: str
    lines: list[Span]
    changed: bool
    warnings: list[str]


class Editor:
    def __init__(self, root: str, store: LeaseStore, ignored: Callable[[Iterable[str]], set[str]]) -> None:
        self.root, self.store, self._ignored = root, store, ignored
        self._state = os.path.dirname(store.ledger.path)

    def names_of(self, paths: Iterable[str]) -> dict[str, str]:
        """For those that may be leased, the path from the root, after resolving links."""
        real = {path: real_path(path) for path in paths if "\0" not in path}
        inside = {
            path: full[len(self.root) + 1 :].replace(os.sep, "/")
            for path, full in real.items()
            if full.startswith(self.root + os.sep)
        }
        # What is not a file is refused when it is loaded, with the reason.
        ignored = self._ignored(
            [name for path, name in inside.items() if os.path.isfile(path) or not os.path.exists(path)]
        )
        return {
            path: name for path, name in inside.items() if name not in ignored and ".git" not in name.lower().split("/")
        }

    def require(self, path: str) -> str:
        name = self.names_of([path]).get(path)
        if name is None:
            raise FirsthandError(
                f"{one_line(path, 200)} is outside the project, inside .git or .firsthand, or ignored. "
                "Use your own tools for it."
            )
        return name

    def load(self, name: str) -> Text:
        return load(os.path.join(self.root, name), one_line(name, 200))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keep other editors out, after taking back a batch that crashed."""
        with locked(os.path.join(self._state, "edit.lock"), timeout=30):
            if writing.is_interrupted(self._state):
                kept = writing.recover(self._state)
                self.store.ledger.log(BatchRecovered(kept))
            yield

    def read(self, name: str, lines: str, budget: int = READ_BUDGET) -> tuple[rows.Page, int]:
        """The rows, and how many lines the file has."""
        text = self.load(name)
        windows = rows.parse_windows(lines, len(text))
        page = self.store.update(name, text, lambda lease: rows.show(text, lease, windows, budget))
        self.store.note_read({name: (text, page.shown)})
        return page, len(text)

    def edit(self, batch: dict[str, list[Item]]) -> list[Edited]:
        """The caller has its `turn`."""
        texts = {name: self.load(name) for name in batch}
        if len({_inode(os.path.join(self.root, name)) for name in batch}) < len(batch):
            raise UsageError("Two of these paths are hard links to one file. Use one of them for all its edits.")
        leases = {name: self.store.get(name, texts[name]) for name in batch}
        results = self._resolve(batch, texts, leases)
        changed = [name for name in batch if results[name].text.data != texts[name].data]
        if any(len(results[name].text.data) > MAX_BYTES for name in changed):
            raise UsageError(f"That would take a file over the limit of {MAX_BYTES >> 20} MiB.")
        for name in changed:
            self.store.snapshots.keep(texts[name])
        if changed:
            rewrites = [
                writing.Rewrite(os.path.join(self.root, name), texts[name].data, results[name].text.data)
                for name in changed
            ]
            writing.write_all(self._state, rewrites)
        steps = {name: (*self._undo_steps(name), (texts[name].digest, results[name].text.digest)) for name in changed}
        with self.store.ledger.transaction():
            for name in changed:
                self.store.note_edit(name, leases[name])
                self.store.ledger.save(UndoSteps(steps[name][-UNDO_DEPTH:]), name)
        budget = max(500, RESULT_BUDGET // len(batch))
        return [self._answer(name, texts[name], results[name], budget) for name in batch]

    def undo(self, name: str) -> str:
        """Take back the file's last edit, whoever made it; return the restored rows. The caller has its `turn`."""
        steps, text = self._undo_steps(name), self.load(name)
        if not steps:
            raise FirsthandError(f"firsthand has no edit of {name} to undo.")
        if steps[-1][1] != text.digest:
            raise FirsthandError(
                f"{name} has changed since that edit, so nothing was undone. Edit it back, or use git."
            )
        before = self.store.snapshots.get(steps[-1][0])
        if before is None:
            raise FirsthandError(f"The earlier contents of {name} are no longer kept. Edit it back, or use git.")
        writing.write_all(self._state, [writing.Rewrite(os.path.join(self.root, name), text.data, before.data)])
        self.store.ledger.save(UndoSteps(steps[:-1]), name)
        lease = self.store.stored(name)
        if lease is None or lease.digest != text.digest:
            return ""
        blocks = align_texts(text, before)
        # Unless they are leased again, an `old` that is meant for these lines would land on a twin.
        back = spans.without(spans.merged([(1, len(before))]), [(new, new + size - 1) for _, new, size in blocks])
        change = partial(_show_again, before, [Unsure("", back)], RESULT_BUDGET)
        return self.store.update(name, before, change, partial(self._follow, text, before, blocks))

    def show_again(self, name: str, text: Text, unsure: list[Unsure], budget: int = REFUSAL_BUDGET) -> str:
        """Today's rows for what was refused, under the file's name."""
        shown = self.store.update(name, text, partial(_show_again, text, unsure, budget))
        return f"{name}\n{shown}" if shown else ""

    def _follow(self, old: Text, new: Text, blocks: list[Block], lease: Lease) -> None:
        self.store.catch_up(lease, old)
        lease.move(old, new, blocks, own=True)

    def _resolve(
        self, batch: dict[str, list[Item]], texts: dict[str, Text], leases: dict[str, Lease]
    ) -> dict[str, Spliced]:
        """All doubts are gathered before any is told, as one retry must be enough."""
        splices: dict[str, list[splicing.Splice]] = {name: [] for name in batch}
        doubts: dict[str, list[Unsure]] = {}
        for name, items in batch.items():
            for item in items:
                try:
                    splices[name].append(edits.resolve(item, texts[name], leases[name], self.store.snapshots))
                except Unsure as unsure:
                    doubts.setdefault(name, []).append(unsure)
        if doubts:
            budget = max(1000, REFUSAL_BUDGET // len(doubts))
            shown = [self.show_again(name, texts[name], doubts[name], budget) for name in doubts]
            seen = "; ".join(f"in {one_line(name, 80)}, {each}" for name in doubts for each in doubts[name][:2])
            raise Refusal(seen, "\n".join(filter(None, shown)))
        return {name: splicing.apply(texts[name], edits.in_order(splices[name])) for name in batch}

    def _answer(self, name: str, old: Text, result: Spliced, budget: int) -> Edited:
        new = result.text
        written = [span for _, span in result.touched]
        # The agent knows what it wrote. The ends of a long stretch are enough to go on from.
        ends = [
            part
            for first, last in written
            for part in ([(first, last)] if last - first < 12 else [(first, first + 2), (last - 2, last)])
        ]

        def show(lease: Lease) -> rows.Page:
            lease.show(spans.merged(written), len(new), anchored=False)
            return rows.show(new, lease, rows.around(ends, len(new), 1), budget)

        page = self.store.update(name, new, show, partial(self._follow, old, new, result.blocks))
        return Edited(name, page.text, spans.merged(written), new.data != old.data, slips.warnings(old, result))

    def _undo_steps(self, name: str) -> tuple[tuple[str, str], ...]:
        return (self.store.ledger.load(UndoSteps, name) or UndoSteps()).steps


def _show_again(text: Text, unsure: list[Unsure], budget: int, lease: Lease) -> str:
    """The numbers of the rows then mean only them, so that the retry is not ambiguous."""
    places = [place for each in unsure for place in each.places]
    ends = {line for place in places for line in place}
    page = rows.show(text, lease, rows.around(places, len(text), CONTEXT), budget, ends)
    lease.retire(spans.merged([*page.shown, *((label, label) for each in unsure for label in each.labels)]))
    if any(isinstance(each, edits.TwinLeft) for each in unsure):
        lease.former = []
    if page.rest:
        return f"{page.text}\n[read lines {rows.spelled(page.rest)} too]"
    return page.text


def _inode(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino
