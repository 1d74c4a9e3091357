"""What became of each test, and of each of its pieces."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple, TypeVar

from firsthand.evidence.change.expectations.pieces import Piece, Suite
from firsthand.evidence.inventory.reader import Test

_ALIKE_PIECES, _ALIKE_TESTS = 0.5, 0.7
_MOST_COMPARISONS = 10_000  # beyond it, pieces are paired in their order, and renamed tests not at all

Item = TypeVar("Item")


class Placed(NamedTuple):
    suite: Suite
    test: Test

    @property
    def pieces(self) -> list[Piece]:
        return self.suite.pieces(self.test)


class Difference(NamedTuple):
    pairs: list[tuple[Piece, Piece]]
    removed: list[Piece]
    added: list[Piece]


# Surest first. Each pairs the tests that the keys before it left over.
_KEYS: tuple[Callable[[Suite, Test], Hashable], ...] = (
    lambda suite, test: (suite.path, test.group, test.name, suite.source(test)),
    lambda suite, test: (test.name, suite.source(test)),
    lambda suite, test: (suite.path, test.group, test.name),
    lambda suite, test: suite.source(test),
    lambda suite, test: (suite.path, test.name),
    lambda suite, test: (suite.language, test.group, test.name),
)


def paired_tests(before: Sequence[Suite], after: Sequence[Suite]) -> list[tuple[Placed, Placed]]:
    olds, news = ([Placed(suite, test) for suite in suites for test in suite.tests] for suites in (before, after))
    pairs = []
    for key in _KEYS:
        waiting: dict[Hashable, list[Placed]] = {}
        for new in news:
            waiting.setdefault(key(*new), []).append(new)
        left = []
        for old in olds:
            if heirs := waiting.get(key(*old)):
                pairs.append((old, heirs.pop(0)))
            else:
                left.append(old)
        olds, news = left, [new for heirs in waiting.values() for new in heirs]
    # A test that became a table is still that test, however many rows it was given.
    for with_rows in (True, False):
        group = [old for old in olds if with_rows == any(piece.sort == "row" for piece in old.pieces)]
        found = _most_alike(group, news, partial(_words_of_test, with_rows=with_rows), _ALIKE_TESTS)
        news = [new for new in news if all(new is not heir for _, heir in found)]
        pairs += found
    return pairs


def difference(before: Sequence[Piece], after: Sequence[Piece]) -> Difference:
    """A piece that only moved is in none of the lists."""
    found = Difference([], [], [])
    for olds, news in _stretches(before, after):
        pairs = _most_alike(olds, news, _words_of_piece, _ALIKE_PIECES)
        taken = {id(piece) for pair in pairs for piece in pair}
        olds, news = ([piece for piece in pieces if id(piece) not in taken] for pieces in (olds, news))
        for old in olds:
            if heir := next((new for new in news if _may_replace(old, new)), None):
                pairs.append((old, heir))
                news.remove(heir)
            else:
                found.removed.append(old)
        found.pairs.extend(pairs)
        found.added.extend(news)
    # Among pieces that repeat, the two halves of one edit may lie in different stretches.
    for old, new in _most_alike(found.removed, found.added, _words_of_piece, _ALIKE_TESTS):
        found.pairs.append((old, new))
        found.removed.remove(old)
        found.added.remove(new)
    return found


def _may_replace(old: Piece, new: Piece) -> bool:
    if old.sort != new.sort:
        return False
    return old.sort in ("assertion", "guard", "row") or old.code[0] == new.code[0]


def _stretches(before: Sequence[Piece], after: Sequence[Piece]) -> Iterator[tuple[list[Piece], list[Piece]]]:
    old_code, new_code = ([piece.code for piece in pieces] for pieces in (before, after))
    gone, come = Counter(old_code) - Counter(new_code), Counter(new_code) - Counter(old_code)
    for step, old_start, old_end, start, end in SequenceMatcher(None, old_code, new_code).get_opcodes():
        if step != "equal":
            olds = [piece for piece in before[old_start:old_end] if piece.code in gone]
            yield olds, [piece for piece in after[start:end] if piece.code in come]


def _words_of_piece(piece: Piece) -> Counter[str]:
    words = Counter(word for kind, word in piece.code if kind != "syntax")
    words[piece.sort] = 3 if piece.asserts else 1  # an assertion is sooner another assertion than its own set-up
    return words


def _words_of_test(placed: Placed, with_rows: bool) -> Counter[str]:
    pieces = [piece for piece in placed.pieces if with_rows or piece.sort != "row"]
    return Counter(word for piece in pieces for _, word in piece.code)


def _most_alike(
    olds: Sequence[Item], news: Sequence[Item], words: Callable[[Item], Counter[str]], least: float
) -> list[tuple[Item, Item]]:
    if not 0 < len(olds) * len(news) <= _MOST_COMPARISONS:
        return []
    new_words = list(map(words, news))
    scores = []
    for old, ours in enumerate(map(words, olds)):
        for new, theirs in enumerate(new_words):
            shared = 2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1)
            if shared >= least:
                scores.append((-shared, abs(old - new), old, new))
    became: dict[int, int] = {}
    for _, _, old, new in sorted(scores):
        if old not in became and new not in became.values():
            became[old] = new
    return [(olds[old], news[new]) for old, new in sorted(became.items())]
