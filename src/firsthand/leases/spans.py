"""Sets of line numbers, kept as sorted pairs of first and last."""

from bisect import bisect_right
from collections.abc import Iterable

Span = tuple[int, int]


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for first, last in sorted(spans):
        if result and first <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        elif first <= last:
            result.append((first, last))
    return result


def of_lines(numbers: Iterable[int]) -> list[Span]:
    return merged((number, number) for number in numbers)


def covers(spans: list[Span], first: int, last: int) -> bool:
    index = bisect_right(spans, first, key=lambda span: span[0])
    return index > 0 and spans[index - 1][1] >= last


def without(spans: Iterable[Span], removed: list[Span]) -> list[Span]:
    result = []
    for first, last in spans:
        index = bisect_right(removed, first - 1, key=lambda span: span[1])
        while index < len(removed) and removed[index][0] <= last:
            if removed[index][0] > first:
                result.append((first, removed[index][0] - 1))
            first = removed[index][1] + 1
            index += 1
        if first <= last:
            result.append((first, last))
    return result
