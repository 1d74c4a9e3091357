"""Finding predicted lines in an output that the host may have trimmed, clipped or added to.

A block of predicted lines can appear whole, or as its start, its end or both. Each such appearance is a run. A reading
of the output is a series of runs in the blocks' order, and the best readings explain the most lines. A run is proven if
it is in every best reading.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

MAX_WORK = 2_000_000  # blocks times lines
HOST_LINES = 12  # the most that a host adds of its own
# Beside the output of a command that is not understood, less than this may be there by chance.
TELLING_LINES, TELLING_LENGTH = 3, 40
# Lines are aligned by their start, without the whitespace around it: hosts trim the ends, and clip long lines.
_KEY_LENGTH = 200
_COMPLAINT = re.compile(r"(?:\S*/)?(?:cat|head|tail|sed|nl|[ef]?grep|rg|[gm]?awk): ")


class Block(NamedTuple):
    lines: list[str] | None  # None for output that is not predicted
    certain: bool = True


class _Run(NamedTuple):
    at: int  # in the output
    source: int  # in all the blocks' lines together
    length: int
    whole: bool


class _Claim(NamedTuple):
    """The lines of output that a run explains, which may include a piece of the line at its cut."""

    start: int
    stop: int
    run: _Run


def align(blocks: list[Block], shown: list[str]) -> list[tuple[int, int]]:
    """Pairs of an index in `shown` and one in all the blocks' lines together, where both hold the same text."""
    predicted = [line for block in blocks for line in block.lines or ()]
    foreign = any(block.lines is None for block in blocks)
    if predicted == shown and (not foreign or all(block.certain for block in blocks)):
        return [(index, index) for index in range(len(shown))]
    if not predicted or len(blocks) * len(shown) > MAX_WORK:
        return []
    expected = set(predicted)
    places = [at for at, line in enumerate(shown) if line in expected or not _COMPLAINT.match(line)]
    shown = [shown[at] for at in places]
    keys = _keys(shown)
    weights = list(accumulate(map(bool, keys), initial=0))
    runs, explained = _forced(list(_slots(blocks, keys, foreign)), weights)
    # With much left over, the output is of something else that happens to start or end alike.
    if not foreign and weights[-1] - explained > HOST_LINES:
        runs = [run for run in runs if run.whole]
    elif not foreign and weights[-1] > 2 * explained:
        runs = [run for run in runs if run.whole or _is_telling(keys, run)]
    pairs = [(run.at + index, run.source + index) for run in runs for index in range(run.length)]
    # Blank lines at a block's ends count only where nothing else can have put them there.
    bounds = [_Run(0, 0, 0, True), *runs, _Run(len(shown), len(predicted), 0, True)]
    for left, right in pairwise(bounds if runs else ()):
        at, source = left.at + left.length, left.source + left.length
        if shown[at : right.at] == predicted[source : right.source] and not any(keys[at : right.at]):
            pairs += zip(range(at, right.at), range(source, right.source), strict=True)
    return sorted((places[at], source) for at, source in pairs if shown[at] == predicted[source])


def _keys(lines: list[str]) -> list[str]:
    return [line.strip()[:_KEY_LENGTH] for line in lines]


def _is_telling(keys: list[str], run: _Run) -> bool:
    texts = set(keys[run.at : run.at + min(run.length, 200)]) - {""}
    length = sum(map(len, texts))
    return length >= TELLING_LENGTH or (len(texts) >= TELLING_LINES and 2 * length >= TELLING_LENGTH)


def _slots(blocks: list[Block], keys: list[str], foreign: bool) -> Iterator[list[_Claim]]:
    """For each block, the claims of its start or its whole, and then those of its end."""
    offsets = list(accumulate((len(block.lines or ()) for block in blocks), initial=0))
    gaps = [index for index, block in enumerate(blocks) if block.lines is None]
    backwards = keys[::-1]
    for index, block in enumerate(blocks):
        core = _keys(block.lines or [])
        filled = [at for at, key in enumerate(core) if key]
        if not filled:
            continue
        core, source = core[filled[0] : filled[-1] + 1], offsets[index] + filled[0]
        starts = [
            _Claim(at, at + length + piece, _Run(at, source, length, length == len(core)))
            for at, length, piece in _beginnings(core, keys, False)
        ]
        ends = [
            _Claim(stop - length - piece, stop, _Run(stop - length, source + len(core) - length, length, False))
            for at, length, piece in _beginnings(core[::-1], backwards, True)
            if length < len(core) and (stop := len(keys) - at)
        ]
        if foreign:
            earliest = len(keys) - (offsets[-1] - offsets[index]) - HOST_LINES if index > gaps[-1] else 0
            latest = offsets[index + 1] + HOST_LINES if index < gaps[0] else len(keys)
            telling: dict[tuple[int, int], bool] = {}
            for claims in (starts, ends):
                kept = []
                for claim in claims:
                    run = claim.run
                    if (key := (run.source, min(run.length, 200))) not in telling:
                        telling[key] = _is_telling(keys, run)
                    expected = run.whole and (block.certain or run.length > 1) and earliest <= run.at <= latest
                    if expected or telling[key]:
                        kept.append(claim)
                claims[:] = kept
        yield starts
        yield ends


def _beginnings(core: list[str], keys: list[str], backwards: bool) -> Iterator[tuple[int, int, int]]:
    """Where the start of `core` appears: the index, how many lines, and how many more a cut line after them takes."""
    solid = list(accumulate((at if key else 0 for at, key in enumerate(core, 1)), max, initial=0))
    is_piece = str.endswith if backwards else str.startswith
    for at, length in enumerate(_common_lengths(core, keys)):
        # A blank line at a cut may be the host's.
        kept = solid[length]
        if kept:
            yield at, kept, 0
        end = at + length
        if length < len(core) and end < len(keys) and keys[end] and is_piece(core[length], keys[end]):
            yield at, kept, length - kept + 1


def _common_lengths(pattern: Sequence[str], text: Sequence[str]) -> list[int]:
    """For each index of `text`, how many items from there equal the first of `pattern`. The Z algorithm."""
    items = [*pattern, None, *text]
    count = len(items)
    lengths = [0] * count
    left = right = 0
    for at in range(1, count):
        length = min(right - at, lengths[at - left]) if at < right else 0
        while at + length < count and items[length] == items[at + length]:
            length += 1
        if at + length > right:
            left, right = at, at + length
        lengths[at] = length
    return lengths[len(pattern) + 1 :]


def _forced(slots: list[list[_Claim]], weights: list[int]) -> tuple[list[_Run], int]:
    """The runs that are in every best reading, and how many lines such a reading explains."""
    size = len(weights) - 1
    spans = [[(start, stop, weights[stop] - weights[start]) for start, stop, _ in slot] for slot in slots]
    before, (best, readings) = _best_before(spans, size)
    mirrored = [[(size - stop, size - start, score) for start, stop, score in slot] for slot in reversed(spans)]
    after = _best_before(mirrored, size)[0][::-1]
    through: Counter[_Run] = Counter()
    for slot, lefts, rights in zip(slots, before, after, strict=True):
        for (start, stop, run), left, right in zip(slot, lefts, rights, strict=True):
            if left[0] + weights[stop] - weights[start] + right[0] == best:
                through[run] += left[1] * right[1]
    return sorted(run for run, count in through.items() if count == readings and run.length), best


def _best_before(
    slots: list[list[tuple[int, int, int]]], size: int
) -> tuple[list[list[tuple[int, int]]], tuple[int, int]]:
    """The best score of what can precede each claim and the number of readings that reach it; then the same overall."""
    ending = {0: (0, 1)}  # by where a reading's last run stops
    found: list[list[tuple[int, int]]] = []
    for slot in slots:
        running = (-1, 0)
        upto = [running := _better(running, ending[at]) if at in ending else running for at in range(size + 1) if slot]
        found.append([upto[start] for start, _, _ in slot])
        for (_, stop, score), (earlier, count) in zip(slot, found[-1], strict=True):
            ending[stop] = _better(ending.get(stop, (-1, 0)), (earlier + score, count))
    total = (-1, 0)
    for each in ending.values():
        total = _better(total, each)
    return found, total


def _better(one: tuple[int, int], other: tuple[int, int]) -> tuple[int, int]:
    return (one[0], one[1] + other[1]) if one[0] == other[0] else max(one, other)
