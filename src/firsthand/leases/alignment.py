"""Which lines of an old text are, beyond doubt, which lines of a new one.

A diff picks one explanation among equals, so it may take a line's twin for the line. Here a line is matched only when
its position is forced: it is unique on both sides, or it sits between such lines where it can go nowhere else.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MAX_DEPTH = 6
Pairs = list[tuple[int, int]]


class Block(NamedTuple):
    """`size` lines from line `old` are the same as those from line `new`."""

    old: int
    new: int
    size: int


def align(old: Sequence[bytes], new: Sequence[bytes]) -> list[Block]:
    blocks: list[Block] = []
    for block in _forced(old, new, 1, 1, MAX_DEPTH):
        if blocks and (last := blocks[-1]).old + last.size == block.old and last.new + last.size == block.new:
            blocks[-1] = last._replace(size=last.size + block.size)
        else:
            blocks.append(block)
    # One line alone amid other text is more likely a twin, unless it has kept its distance from what is around it.
    shifts = [0, *(block.new - block.old for block in blocks), len(new) - len(old)]
    return [
        block
        for index, block in enumerate(blocks, 1)
        if block.size > 1 or shifts[index] in (shifts[index - 1], shifts[index + 1])
    ]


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
