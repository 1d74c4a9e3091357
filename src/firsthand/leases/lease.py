"""What one agent knows of one file. Nothing here touches a file."""

from bisect import bisect_right
from collections.abc import Iterator

from firsthand.leases import spans
from firsthand.leases.alignment import Block
from firsthand.leases.spans import Span
from firsthand.leases.text import Text
from firsthand.store.records.leases import Gone, Run, StoredLease

MAX_RUNS = 4000
MAX_GONE_LETTERS = 40_000
MAX_FORMER = 3


class Lease:
    """A `StoredLease`, which explains the fields, while it is being changed."""

    def __init__(self, record: StoredLease) -> None:
        self.digest = record.digest
        self.runs, self.gone, self.former = list(record.runs), list(record.gone), list(record.former)
        self.changed, self.seams = list(record.changed), list(record.seams)

    def to_record(self) -> StoredLease:
        return StoredLease(self.digest, self.runs, self.gone, self.changed, self.seams, self.former)

    @property
    def seen(self) -> list[Span]:
        return spans.merged((run.line, run.line + run.size - 1) for run in self.runs)

    @property
    def news(self) -> list[Span]:
        """Where others have changed the file, unseen."""
        return [*self.changed, *((seam, seam + 1) for seam in self.seams)]

    def show(self, shown: list[Span], total: int, anchored: bool) -> None:
        """The agent has seen these lines under today's numbers."""
        same = [run for run in self.runs if run.label == run.line and run.anchored == anchored]
        joined = spans.merged([*shown, *((run.line, run.line + run.size - 1) for run in same)])
        others = [run for run in self.runs if run.label != run.line or run.anchored != anchored]
        self.runs = [*others, *(Run(first, first, last - first + 1, anchored) for first, last in joined)][-MAX_RUNS:]
        self.acknowledge(shown, total)

    def acknowledge(self, shown: list[Span], total: int) -> None:
        self.changed = spans.without(self.changed, shown)
        self.seams = [
            seam for seam in self.seams if total and not spans.covers(shown, max(seam, 1), min(seam + 1, total))
        ]

    def meanings(self, label: int, letters: str, text: Text) -> tuple[set[int], list[int]]:
        """The lines that an anchor may mean, and where those were that it may mean but that are gone.

        Letters come from anchored rows, so what was seen without them counts only if nothing else fits.
        """
        for anchored in (True, False):
            places = {
                run.line + label - run.label for run in self.runs if run.anchored == anchored and _holds(run, label)
            }
            lines = {line for line in places if text.letters(line) == letters}
            gone = [each.near for each in self.gone if each.anchored == anchored and _letters(each, label) == letters]
            if lines or gone:
                break
        return lines, gone

    def has_moved(self, label: int) -> bool:
        """Whether the line that it knows by this number is no longer there, and it has not seen what is."""
        runs = [run for run in self.runs if _holds(run, label)]
        known = bool(runs) or any(_letters(each, label) for each in self.gone)
        return known and all(run.label != run.line for run in runs)

    def retire(self, labels: list[Span]) -> None:
        """From now on these numbers mean only the lines that have them today. The lines themselves stay seen."""
        runs = []
        for run in self.runs:
            whole, shift = [(run.label, run.label + run.size - 1)], run.line - run.label
            kept = spans.without(whole, labels) if shift else whole
            runs += [Run(first, first + shift, last - first + 1, run.anchored) for first, last in kept]
            # No anchor has a negative number.
            runs += [
                Run(-last - 1, first + shift, last - first + 1, False) for first, last in spans.without(whole, kept)
            ]
        self.runs = runs
        self.gone = [
            each._replace(label=first, letters=each.letters[2 * (first - each.label) : 2 * (last - each.label + 1)])
            for each in self.gone
            for first, last in spans.without([(each.label, each.label + len(each.letters) // 2 - 1)], labels)
        ]

    def move(self, old: Text | None, new: Text, blocks: list[Block], own: bool) -> None:
        """Follow the file to new contents. `old` is None when that snapshot is no longer kept."""
        if not own and self.runs:
            self.former = [(self.digest, self.seen), *self.former][:MAX_FORMER]
        self.gone = [each._replace(near=_near(blocks, each.near)) for each in self.gone]
        runs = []
        for run in self.runs:
            whole, shift = [(run.line, run.line + run.size - 1)], run.label - run.line
            kept = list(_through(blocks, *whole[0]))
            runs += [Run(first + shift, to, last - first + 1, run.anchored) for first, last, to in kept]
            if old is None or run.label < 0:
                continue
            for first, last in spans.without(whole, [each[:2] for each in kept]):
                letters = "".join(map(old.letters, range(first, min(last, first + MAX_GONE_LETTERS // 2) + 1)))
                self.gone.append(Gone(first + shift, letters, _near(blocks, first), run.anchored))
        self.runs, self.digest = runs[-MAX_RUNS:], new.digest
        while len(self.gone) > MAX_RUNS or (
            len(self.gone) > 1 and sum(len(each.letters) for each in self.gone) > MAX_GONE_LETTERS
        ):
            del self.gone[: len(self.gone) // 2]
        self.changed = spans.merged(
            (to, to + last - first) for span in self.changed for first, last, to in _through(blocks, *span)
        )
        self.seams = sorted({seam and _near(blocks, seam) for seam in self.seams})
        if not own:
            self._note_changes(blocks, -1 if old is None else len(old), len(new))

    def _note_changes(self, blocks: list[Block], old_total: int, total: int) -> None:
        old_end = new_end = 1
        for block in [*blocks, Block(old_total + 1, total + 1, 0)]:
            if block.new > new_end:
                self.changed.append((new_end, block.new - 1))
            elif block.old > old_end:
                self.seams.append(new_end - 1)
            old_end, new_end = block.old + block.size, block.new + block.size
        self.changed = spans.merged(self.changed)


def _holds(run: Run, label: int) -> bool:
    return run.label <= label < run.label + run.size


def _letters(gone: Gone, label: int) -> str:
    return gone.letters[2 * (label - gone.label) : 2 * (label - gone.label + 1)] if label >= gone.label else ""


def _through(blocks: list[Block], first: int, last: int) -> Iterator[tuple[int, int, int]]:
    """The parts of a span that survive: their old first and last lines, and their new first."""
    index = max(0, bisect_right(blocks, first, key=lambda block: block.old) - 1)
    while index < len(blocks) and (block := blocks[index]).old <= last:
        start, end = max(first, block.old), min(last, block.old + block.size - 1)
        if start <= end:
            yield start, end, start + block.new - block.old
        index += 1


def _near(blocks: list[Block], line: int) -> int:
    """The line's new number, or about that if it is gone."""
    index = bisect_right(blocks, line, key=lambda block: block.old)
    guess = line + (blocks[index - 1].new - blocks[index - 1].old if index else 0)
    return min(guess, blocks[index].new) if index < len(blocks) else guess
