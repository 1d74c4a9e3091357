"""What became of each test between two inventories."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from heapq import nsmallest
from itertools import islice

from firsthand.evidence.inventory.languages import language, renamed_out_of_sight
from firsthand.evidence.inventory.model import Comparison, Weakening
from firsthand.evidence.inventory.sketches import share, unpack
from firsthand.evidence.inventory.versions import may_be_recounted, same_version
from firsthand.store.records.inventory import TestCase

_ALIKE = 0.8  # the share of a test's words that must live on in its heirs
_ALIKE_IF_NAMED_SO = 0.6
# These bound the work for one lost test, which keeps the whole comparison linear.
_PER_WORD, _RAREST_WORDS, _CANDIDATES = 16, 8, 24

# Surest first. Each pairs the tests that the keys before it left over.
_KEYS: tuple[Callable[[TestCase], Hashable], ...] = (
    lambda test: (test.path, test.group, test.name, test.digest),
    lambda test: (test.name, test.digest),
    lambda test: (test.path, test.group, test.name),
    lambda test: (test.path, test.digest),
    lambda test: test.digest,
    lambda test: (test.path, test.name),
    lambda test: (test.group, test.name),
    lambda test: test.name,
)
# These stand in for the digest and the shape of a test that an earlier version stored.
_ACROSS_VERSIONS: tuple[Callable[[TestCase], Hashable], ...] = (
    lambda test: unpack(test.sketch).words,
    lambda test: (test.path, test.assertions, len(test.sketch)),
)


def compare(before: Sequence[TestCase], after: Sequence[TestCase]) -> Comparison:
    """Each language is compared alone: a namesake in another one tests other code."""
    languages = {path: language(path) for path in {test.path for test in (*before, *after)}}
    found = Comparison([], [])
    for name in sorted(set(languages.values())):
        olds, news = ([test for test in tests if languages[test.path] == name] for tests in (before, after))
        weakenings, added = _compare(olds, news)
        found.weakenings.extend(weakenings)
        found.added.extend(added)
    return found


def _compare(before: Sequence[TestCase], after: Sequence[TestCase]) -> Comparison:
    became = _pair(before, after)
    heirs = _Heirs(before, after, became)
    weakenings = []
    for index, old in enumerate(before):
        new = after[became[index]] if index in became else None
        if new is None:
            if not heirs.inherit(old, None):
                weakenings.append(Weakening("removed", old, f"{label(old)} was removed"))
        elif old.path != new.path and renamed_out_of_sight(old.path, new.path):
            text = f"{label(old)} moved to {new.path}, a name that test runners pass over by default"
            weakenings.append(Weakening("removed", old, text))
        elif skips_more(old, new):
            weakenings.append(Weakening("skipped", old, f"{label(old)} is now skipped"))
        elif has_new_way_out(old, new):
            weakenings.append(Weakening("skipped", old, f"{label(old)} can now pass without its assertions holding"))
        elif (lost := _loss(old, new)) and not heirs.inherit(old, new):
            weakenings.append(Weakening("stripped", old, f"{label(old)} lost {lost}"))
    taken = {*became.values(), *heirs.used}
    return Comparison(weakenings, [test for index, test in enumerate(after) if index not in taken])


def label(test: TestCase) -> str:
    return " ".join("::".join(part for part in (test.path, test.group, test.name) if part).split())


def skips_more(old: TestCase, new: TestCase) -> bool:
    """A test with a conditional skip may have been running all along."""
    return (new.skipped and not old.skipped) or (new.disabled and not old.disabled)


def has_new_way_out(old: TestCase, new: TestCase) -> bool:
    """A conditional skip may turn into a conditional return."""
    if old.ways_out is None or new.ways_out is None:
        return False
    return new.ways_out + new.skipped > old.ways_out + old.skipped


def weight(test: TestCase) -> int:
    return test.assertions * test.cases


def _loss(old: TestCase, new: TestCase) -> str:
    if weight(new) and may_be_recounted(old, new):
        return ""
    if new.cases == 0 < old.cases:
        return "cases"
    keeps_others = new.assertions - new.set_up_checks >= max(old.assertions - old.set_up_checks, 1)
    if old.set_up_checks and keeps_others and new.cases >= old.cases:
        return ""
    if new.open_ended:
        # Assertions may have become rows of the table, unless there was a table already.
        needed = old.assertions if old.cases > 1 or old.open_ended else min(old.assertions, 1)
        return "assertions" if new.assertions < needed else ""
    if old.assertions and weight(new) >= weight(old):
        return ""
    if new.assertions < old.assertions:
        return "assertions"
    return "cases" if new.cases < old.cases else ""


def _pair(before: Sequence[TestCase], after: Sequence[TestCase]) -> dict[int, int]:
    became: dict[int, int] = {}
    olds, news = list(range(len(before))), list(range(len(after)))
    for key in (*_KEYS, lambda test: (test.path, _shape(test)), _shape, *_ACROSS_VERSIONS):
        if not (olds and news):
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index in news:
            waiting[key(after[index])].append(index)
        for index in olds:
            queue = waiting.get(key(before[index]))
            if not queue or (key in _ACROSS_VERSIONS and same_version(before[index], after[queue[0]])):
                continue
            if key in _KEYS or _related(before[index], after[queue[0]]):
                became[index] = queue.popleft()
        taken = set(became.values())
        olds, news = [at for at in olds if at not in became], [at for at in news if at not in taken]
    return became


def _shape(test: TestCase) -> str:
    return test.sketch.partition(":")[0]


def _related(old: TestCase, new: TestCase) -> bool:
    """Whether two tests of one shape have enough else in common for one to be the other, renamed."""
    words, theirs = unpack(old.sketch).words, unpack(new.sketch).words
    if words == theirs:
        return bool(old.sketch) and (bool(words) or _named_alike(old, new))
    return share(words, theirs) >= 0.5


def _named_alike(old: TestCase, new: TestCase) -> bool:
    """Whether one name only adds words to the other."""
    first, second = title_words(old), title_words(new)
    return bool(first and second) and (first <= second or second <= first)


def title_words(test: TestCase) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", test.name)) - {"test"}


class _Heirs:
    """The tests that are new or have grown, and so may carry on what another test lost."""

    def __init__(self, before: Sequence[TestCase], after: Sequence[TestCase], became: dict[int, int]) -> None:
        self.tests = after
        self.used: set[int] = set()
        self.spare: dict[int, int] = {}
        self.words: dict[int, frozenset[str]] = {}
        self.holders: dict[tuple[str, str], list[int]] = defaultdict(list)
        was = {new: before[old] for old, new in became.items()}
        for index, test in enumerate(after):
            spare = weight(test) - (weight(was[index]) if index in was else 0)
            if spare > 0 or index not in was:
                self.spare[index], self.words[index] = spare, unpack(test.sketch).words
                for word in self.words[index]:
                    self.holders[test.path, word].append(index)
                    self.holders["", word].append(index)

    def inherit(self, old: TestCase, survivor: TestCase | None) -> bool:
        """Whether what `old` lost lives on: renamed and edited, merged into another test, or split."""
        words = unpack(old.sketch).words
        covered = unpack(survivor.sketch).words if survivor else frozenset()
        shortfall = weight(old) - (weight(survivor) if survivor else 0)
        claims: dict[int, int] = {}
        for index in self._candidates(old, words - covered or words):
            heir, theirs = self.tests[index], self.words[index]
            needed = _ALIKE_IF_NAMED_SO if not survivor and _named_alike(old, heir) else _ALIKE
            if skips_more(old, heir) or has_new_way_out(old, heir) or (shortfall > 0 and not self.spare[index]):
                continue
            if share(words, theirs) < needed and share(theirs, words) < _ALIKE_IF_NAMED_SO:
                continue
            claims[index] = min(max(shortfall, 0), self.spare[index])
            shortfall -= claims[index]
            covered |= theirs
            if (shortfall <= 0 or heir.open_ended) and share(words, covered) >= needed:
                for claimed, amount in claims.items():
                    self.spare[claimed] -= 0 if self.tests[claimed].open_ended else amount
                self.used.update(claims)
                return True
        return False

    def _candidates(self, old: TestCase, words: frozenset[str]) -> list[int]:
        votes: Counter[int] = Counter()
        for place in (old.path, ""):
            lists = [found for word in sorted(words) if (found := self.holders.get((place, word)))]
            for holders in nsmallest(_RAREST_WORDS, lists, key=len):
                votes.update(islice(holders, _PER_WORD))
        return [index for index, _ in votes.most_common(_CANDIDATES)]
