"""What checks, after a change, the things that a test no longer does."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from firsthand.evidence.change.losses.reading import Files, Written
from firsthand.evidence.inventory import TestCase, may_hold_tests, outline, role
from firsthand.evidence.inventory.comparing import label, skips_more, title_words, weight
from firsthand.evidence.inventory.languages import language_of
from firsthand.evidence.inventory.sketches import share, unpack
from firsthand.evidence.work import identity

_FOR_TESTS = re.compile(r"(?i)test_?(?:util|help|support)|testing")
_ALIKE, _FEWEST_SHARED = 0.6, 5  # of a test's words, in those that replace it
_AKIN, _FEWEST_IF_AKIN = 0.4, 3  # in one that also has its place or most of its title


def guards_only_new(old: Written, new: Written) -> bool:
    """Whether its new ways out come after all the assertions that it had."""
    if skips_more(old.case, new.case) or not old.assertions or weight(new.case) < weight(old.case):
        return False
    now = [(new.tokens(node), _ways_out_before(new, node)) for node in new.assertions]
    return all(
        any(code == old.tokens(node) and ways <= _ways_out_before(old, node) for code, ways in now)
        for node in old.assertions
    )


def _ways_out_before(test: Written, assertion: Node) -> int:
    return sum(node.start_byte <= assertion.start_byte for node in test.ways_out)


def moved_to_helpers(files: Files, old: Written, new: Written) -> bool:
    gained = _in_other_files(files, new) - _in_other_files(files, old)
    return gained > 0 and (new.case.assertions + gained) * new.case.cases >= weight(old.case)


def _in_other_files(files: Files, test: Written) -> int:
    """The assertions that its calls make there, beyond those that were counted."""
    count = 0
    for call in test.calls:
        if not call.name or test.reader.helper(call):
            continue
        counts = []
        for path, data in files.mentioning(call.name, test.case.path, "test", "harness", "source"):
            if _may_help(files, path, test):
                reader = files.parsed(path, data)[0]
                if not reader.root.has_error and (body := reader.helper(call._replace(owner=""))):
                    counts.append(reader.read(body).assertions)
        if counts:
            count += min(counts) - test.reader.asserts(call)
    return count


def _may_help(files: Files, path: str, test: Written) -> bool:
    """The assertions of the code under test are no part of a test."""
    changed = files.change.files.get(path)
    is_new = changed is not None and changed.old is None
    return path != test.case.path and (is_new or role(path) != "source" or bool(_FOR_TESTS.search(path)))


def twin(files: Files, old: Written) -> str:
    """Names an untouched file that has the very same test."""
    for path, data in files.mentioning(old.case.name, old.case.path, "test"):
        if path in files.change.files or not may_hold_tests(path):
            continue
        if old.case._replace(path=path) in outline(path, data).tests:
            return f"{path} has the same test"
    return ""


class Successors:
    """Today's tests in the changed files. Each assertion that one gained makes up for one that was lost."""

    def __init__(self, files: Files, before: Sequence[TestCase], after: Sequence[TestCase]) -> None:
        self.files, self.before, self.after = files, before, after
        self.changes_source = any(language_of(file.path) for file in files.change.of_role("source"))
        digests = {test.digest for test in before}
        weights = {identity(test): weight(test) for test in before}
        self.running = {test: unpack(test.sketch).words for test in after if not test.skipped and not test.ways_out}
        fresh = [test for test in self.running if test.digest not in digests]
        self.spare = {test: weight(test) - weights.get(identity(test), 0) for test in fresh}

    def repeating(self, old: Written, new: Written | None) -> str:
        """Names a test that makes each lost assertion, word for word, after the same calls."""
        lost = old.assertions_not_in(new) if new else old.assertions
        if not lost or old.case.cases > 1 or old.case.open_ended or (new and not new.case.assertions):
            return ""
        calls = (new or old).steps & old.steps
        wanted = set(map(old.tokens, lost))
        words = unpack(old.case.sketch).words
        for test, theirs in self.running.items():
            if identity(test) == identity(old.case) or share(words, theirs) < _AKIN:
                continue
            if (test.path, test.group) != (old.case.path, old.case.group) and not _sets_itself_up(old):
                continue
            other = self.files.new_test(test)
            if other is None or not wanted <= other.asserted:
                continue
            # A test that always did more beforehand checks another situation.
            if calls == other.steps or (calls < other.steps and test in self.spare):
                return f"{label(test)} asserts the same"
        return ""

    def replacing(self, old: Written, new: Written | None) -> str:
        """Names a test that checks as much about the same code."""
        shortfall = weight(old.case) - (weight(new.case) if new else 0)
        in_place = self._in_place_of(old.case)
        heirs = [test for test, spare in self.spare.items() if spare > 0 and self._succeeds(old, test, in_place)]
        heirs.sort(key=lambda test: (not _titled_alike(old.case, test), test not in in_place))
        if not heirs or sum(self.spare[test] for test in heirs) < shortfall or (new and not new.case.assertions):
            return ""
        for test in heirs:
            taken = min(shortfall, self.spare[test])
            self.spare[test] -= taken
            shortfall -= taken
        return f"{label(heirs[0])} tests the same code"

    def _in_place_of(self, old: TestCase) -> set[TestCase]:
        """The new tests that stand where it stood, between the same two that stay."""
        before, after = ([test for test in tests if test.path == old.path] for tests in (self.before, self.after))
        places = {identity(test): at for at, test in enumerate(after)}
        if identity(old) in places:
            return set()
        stays = [places.get(identity(test)) for test in before]
        at = before.index(old)
        first = next((place for place in reversed(stays[:at]) if place is not None), -1)
        last = next((place for place in stays[at:] if place is not None), len(after))
        return set(after[first + 1 : last])

    def _succeeds(self, old: Written, test: TestCase, in_place: set[TestCase]) -> bool:
        words, theirs = unpack(old.case.sketch).words, self.running[test]
        shared, part = len(words & theirs), share(words, theirs)
        is_akin = shared >= _FEWEST_IF_AKIN and part >= _AKIN
        is_rewritten = is_akin and (test in in_place or _titled_alike(old.case, test))
        is_alike = shared >= _FEWEST_SHARED and part >= _ALIKE
        if (is_rewritten or is_alike) and self.changes_source:
            return language_of(test.path) == language_of(old.case.path)
        if test.path != old.case.path:
            return False
        if is_alike:
            return is_rewritten or test.cases > 1
        if test.cases < 2 or (table := self.files.new_test(test)) is None:
            return False
        called = {call.name for call in old.actions}
        return bool(called) and called <= {call.name for call in table.actions}


def _sets_itself_up(test: Written) -> bool:
    """Otherwise the same code may test something else in another group."""
    return bool(test.bound(test.body)) and not any(word in ("self", "this") for _, word in test.tokens(test.body))


def _titled_alike(old: TestCase, new: TestCase) -> bool:
    words, theirs = title_words(old), title_words(new)
    return len(words & theirs) > 1 and share(words, theirs) >= _ALIKE
