"""Which lines of an old text are, beyond doubt, which lines of a new one.

A diff picks one explanation among equals, so it may take a line's twin for the line. Here a line is matched only when
its position is forced: it is unique on both sides, or it sits between such lines where it can go nowhere else.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from firsthand.leases.text import Text

MAX_DEPTH = 6
# Aligning takes time and memory for each line. Of a long text, only the stretch that differs is aligned.
LONG_TEXT = 20_000
MAX_LINES = 500_000
PIN_TRIES = 20
Pairs = list[tuple[int, int]]


class Block(NamedTuple):
    """`size` lines from line `old` are the same as those from line `new`."""

    old: int
    new: int
    size: int


def align_texts(old: Text | None, new: Text) -> list[Block]:
    """`old` is None when that snapshot is no longer kept."""
    if old is None:
        return []
    if max(len(old), len(new)) <= LONG_TEXT:
        return align(old.lines, new.lines)
    head, tail = _settled_ends(old, new)
    old_end, new_end = len(old) - tail, len(new) - tail
    blocks = [Block(1, 1, head)]
    if max(old_end, new_end) - head <= MAX_LINES:
        middle = align(old.window(head, old_end), new.window(head, new_end))
        blocks += [Block(block.old + head, block.new + head, block.size) for block in middle]
    blocks.append(Block(old_end + 1, new_end + 1, tail))
    return _joined(block for block in blocks if block.size)


def _settled_ends(old: Text, new: Text) -> tuple[int, int]:
    """How many lines at the start and at the end are the same, up to a line that is unique on both sides."""

    def heads_differ(count: int) -> bool:
        return old.part(0, count) != new.part(0, count)

    def tails_differ(count: int) -> bool:
        return old.part(len(old) - count, len(old)) != new.part(len(new) - count, len(new))

    def is_unique(number: int) -> bool:
        line = b"\n" + old.line(number)
        return all(data.find(line) == data.rfind(line) for data in wholes)

    wholes = [b"\n" + text.part(0, len(text)) for text in (old, new)]
    shorter = min(len(old), len(new))
    same = bisect_left(range(1, shorter + 1), True, key=heads_differ)
    head = next((count for count in range(same, 0, -1)[:PIN_TRIES] if is_unique(count)), 0)
    same = bisect_left(range(1, shorter - head + 1), True, key=tails_differ)
    tail = next((count for count in range(same, 0, -1)[:PIN_TRIES] if is_unique(len(old) - count + 1)), 0)
    return head, tail


def align(old: Sequence[bytes], new: Sequence[bytes]) -> list[Block]:
    blocks = _joined(_forced(old, new, 1, 1, MAX_DEPTH))
    # One line alone amid other text is more likely a twin, unless it has kept its distance from what is around it.
    shifts = [0, *(block.new - block.old for block in blocks), len(new) - len(old)]
    return [
        block
        for index, block in enumerate(blocks, 1)
        if block.size > 1 or shifts[index] in (shifts[index - 1], shifts[index + 1])
    ]


def _joined(pieces: Iterable[Block]) -> list[Block]:
    blocks: list[Block] = []
    for block in pieces:
        if blocks and (last := blocks[-1]).old + last.size == block.old and last.new + last.size == block.new:
            blocks[-1] = last._replace(size=last.size + block.size)
        else:
            blocks.append(block)
    return blocks


def _forced(old: Sequence[bytes], new: Sequence[bytes], old_at: int, new_at: int, depth: int) -> Iterator[Block]:
    if not old or not new:
        return
    if old == new:
        yield Block(old_at, new_at, len(old))
        return
    pins = _in_order(_unique_pairs(old, new)) if depth else []
    if not pins:
        yield from (Block(old_at + i, new_at + j, 1) for i, j in _embedded(old, new))
        return
    start_i = start_j = end_i = end_j = 0
    for i, j in [*pins, (len(old), len(new))]:
        if old[end_i:i] != new[end_j:j]:
            if end_i > start_i:
                yield Block(old_at + start_i, new_at + start_j, end_i - start_i)
            yield from _forced(old[end_i:i], new[end_j:j], old_at + end_i, new_at + end_j, depth - 1)
            start_i, start_j = i, j
        end_i, end_j = i + 1, j + 1
    if start_i < len(old):
        yield Block(old_at + start_i, new_at + start_j, len(old) - start_i)


def _unique_pairs(old: Sequence[bytes], new: Sequence[bytes]) -> Pairs:
    in_old, in_new = Counter(old), Counter(new)
    places = dict(zip(new, range(len(new)), strict=True))
    return [(i, places[line]) for i, line in enumerate(old) if in_old[line] == 1 and in_new.get(line) == 1]


def _in_order(pairs: Pairs) -> Pairs:
    """The longest run of pairs that rises on both sides. The rest have moved."""
    rights = [j for _, j in pairs]
    if rights == sorted(rights):
        return pairs
    tails: list[int] = []
    lengths = []
    for j in rights:
        length = bisect_left(tails, j)
        tails[length : length + 1] = [j]
        lengths.append(length)
    chosen, wanted = [], len(tails) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            chosen.append(pair)
            wanted -= 1
    return chosen[::-1]


def _embedded(old: Sequence[bytes], new: Sequence[bytes]) -> Pairs:
    """Where lines were only added or only removed, one is forced if matching from either end puts it in one place."""
    shared = set(old).intersection(new)
    left, right = ([index for index, line in enumerate(side) if line in shared] for side in (old, new))
    if len(left) > len(right):
        return [(i, j) for j, i in _embedded(new, old)]
    earliest = _greedy(old, left, new, right)
    latest = _greedy(old, left[::-1], new, right[::-1])[::-1]
    if len(earliest) < len(left):
        return []
    return [(i, j) for i, j, k in zip(left, earliest, latest, strict=True) if j == k]


def _greedy(few: Sequence[bytes], order: list[int], many: Sequence[bytes], places: list[int]) -> list[int]:
    found: list[int] = []
    for place in places:
        if len(found) < len(order) and many[place] == few[order[len(found)]]:
            found.append(place)
    return found
