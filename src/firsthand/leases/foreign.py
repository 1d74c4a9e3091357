"""Edits by the hosts' own tools and by `sed -i`: what is provably wrong with one, and what the agent knows after it."""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from firsthand.events import FileWrite, Replacement
from firsthand.leases import spans, splicing
from firsthand.leases.alignment import align_texts
from firsthand.leases.edits import Unsure
from firsthand.leases.lease import Lease
from firsthand.leases.spans import Span
from firsthand.leases.store import Snapshots
from firsthand.leases.text import Text

MOST_MATCHES = 10_000


class Look(NamedTuple):
    wrong: Unsure | None = None
    unseen: Sequence[Span] = ()  # lines that it changes and that the agent has not seen


def at_overwrite(text: Text, lease: Lease) -> Look:
    if news := lease.news:
        return Look(Unsure("lines changed since you saw the file, and overwriting it would lose that", news))
    return Look(unseen=spans.without(spans.merged([(1, len(text))]), lease.seen))


def at_replacements(text: Text, lease: Lease, replacements: Sequence[Replacement], snapshots: Snapshots) -> Look:
    unseen: list[Span] = []
    for old, _, everywhere in replacements:
        places = [splicing.lines_of(text, found) for found in _matches(text, old)]
        hidden = spans.without(spans.merged(places), lease.seen)
        if hidden and len(places) == 1 and not everywhere and _had_twin(old, lease, snapshots):
            return Look(
                Unsure("the lines that you saw are gone, and this would land on a twin that you have not seen", places)
            )
        unseen += hidden
    return Look(unseen=spans.merged(unseen))


def at_line_numbers(text: Text, lease: Lease, numbers: Sequence[Span]) -> Look:
    """A range's inside goes with its ends, unless somebody changed it."""
    moved = [end for span in numbers for end in span if lease.has_moved(end)]
    if moved:
        now = [run.line + moved[0] - run.label for run in lease.runs if run.label <= moved[0] < run.label + run.size]
        seen = f"line {moved[0]} {f'is now line {now[-1]}' if now else 'has changed'} since you saw it"
        return Look(Unsure(seen, [*numbers, *((line, line) for line in now[-1:])], tuple(moved)))
    inside = spans.merged((first, min(last, len(text))) for first, last in numbers)
    if spans.without(inside, lease.changed) != inside:
        return Look(Unsure("those lines have changed since you saw the file", inside))
    return Look(unseen=spans.without(inside, lease.seen))


def follow(old: Text, new: Text, lease: Lease, write: FileWrite) -> bool:
    """Move the lease across a host's edit, if the file is just what that edit makes of `old`."""
    splices = sorted(
        splicing.quoting(old, found, text)
        for quoted, text, everywhere in write.replacements
        for found in _matches(old, quoted)[: None if everywhere else 1]
    )
    if not splices or any(later.start < earlier.end for earlier, later in pairwise(splices)):
        return False
    result = splicing.apply(old, splices)
    if result.text.data != new.data:
        return False
    seen, quoted_lines = (
        lease.seen,
        {line for each in write.replacements for line in each.new.replace("\r\n", "\n").split("\n")},
    )
    lease.move(old, new, result.blocks, own=True)
    # A line that it changed only in part is known if it was before.
    known = [
        number
        for before, after in result.touched
        for number in range(after[0], after[1] + 1)
        if spans.covers(seen, *before) or new.shown(number) in quoted_lines
    ]
    lease.show(spans.of_lines(known), len(new), anchored=False)
    return True


def follow_unknown(old: Text | None, new: Text, lease: Lease) -> None:
    """Move the lease across a change that the agent made by other means, such as `sed -i`."""
    blocks = align_texts(old, new)
    in_place = spans.merged((run.line, run.line + run.size - 1) for run in lease.runs if run.label == run.line)
    lease.move(old, new, blocks, own=True)
    # It still knows the numbers of lines that it rewrote where they stood.
    if old is not None and len(old) == len(new) and all(block.old == block.new for block in blocks):
        lease.retire(spans.without(in_place, lease.seen))


def _matches(text: Text, old: str) -> list[Span]:
    return list(islice(splicing.occurrences(text, old, [(1, len(text))]), MOST_MATCHES)) if old and len(text) else []


def _had_twin(old: str, lease: Lease, snapshots: Snapshots) -> bool:
    for digest, seen in lease.former:
        former = snapshots.get(digest)
        if former and len(_matches(former, old)) > 1 and any(splicing.occurrences(former, old, seen)):
            return True
    return False
