"""`expectation`: an existing test's inputs, expected values, snapshot or golden file changed."""

import os
from collections.abc import Iterator

from firsthand import deadline
from firsthand.evidence.change.expectations import edits, goldens, loosening, mocks, pieces
from firsthand.evidence.change.expectations.failures import FailedBefore
from firsthand.evidence.change.expectations.pairing import Difference, Placed, difference, paired_tests
from firsthand.evidence.change.expectations.pieces import Piece, Suite
from firsthand.evidence.change.expectations.renames import Renames
from firsthand.evidence.change.files import Change
from firsthand.evidence.change.signals import Question
from firsthand.evidence.inventory import may_hold_tests, role
from firsthand.store.records.findings import Finding, Level
from firsthand.text import clip, mask, one_line, printable

CHANGED = "changed"
FAILED = "failed before the work, and was changed"
SERVES_A_FAILURE = "was changed under a test that failed before the work"
LOOSER = "got looser"
MOCKED = "has a mock in place of the code"
_SHOWN, _KEPT = 70, 400  # characters of each version: in the text, and in `before` and `after`


def findings(change: Change, question: Question) -> list[Finding]:
    before: dict[str, Suite] = {}
    after: dict[str, Suite] = {}
    data = []
    # Only the rest of a file shows whether a test that failed depends on one of its imports.
    for path, file in (change.files if question.failed_before else change.trimmed).items():
        deadline.check("the review of the changed tests")
        if file.role == "source" and not may_hold_tests(path) and not goldens.belongs_to_tests(path):
            continue
        old, new = pieces.read(path, file.old_text), pieces.read(path, file.new_text)
        if old and new:
            before[path], after[path] = old, new
        elif old and path.endswith(".rs"):
            before[path] = old  # its tests may have moved to another file
        elif new and path.endswith(".rs"):
            after[path] = new
        elif not (old or new or may_hold_tests(path)) and None not in (file.old, file.new):
            data.append(file)
    failed = FailedBefore(change, question.failed_before)
    review = _Review(failed, Renames(change.files.values()))
    found: list[Finding] = []
    for old_test, new_test in paired_tests(list(before.values()), list(after.values())):
        if old_test.suite.source(old_test.test) != new_test.suite.source(new_test.test):
            found += review.of_test(old_test, new_test)
    for path in before.keys() & after.keys():
        found += review.of_shared_code(before[path], after[path])
    for each in goldens.rewrites(change, data):
        what = SERVES_A_FAILURE if failed.reads(each) else CHANGED
        found.append(_finding(each.path, each.line, each.entry, what, each.before, each.after))
    return list(dict.fromkeys(found))


class _Review:
    def __init__(self, failed: FailedBefore, renames: Renames) -> None:
        self._failed, self._renames = failed, renames

    def of_test(self, old: Placed, new: Placed) -> Iterator[Finding]:
        path, name = new.suite.path, new.test.name
        before, after = old.pieces, new.pieces
        changes, failed = difference(before, after), self._failed.includes(old)
        for was, now in changes.pairs:
            if what := self._of_edit(was, now, changes, FAILED if failed else ""):
                yield _finding(path, now.line, name, what, was.text, now.text)
        for now in _new_pieces(changes):
            target = mocks.target_of(now)
            replaced = target or mocks.function_of(now)
            if replaced and _is_new_stand_in(replaced, before, old.suite) and mocks.is_exercised(replaced, before):
                yield _finding(path, now.line, name, MOCKED, "", now.text)
            elif now in changes.added and failed and (target or edits.overrides(now, before, after)):
                yield _finding(path, now.line, name, FAILED, "", now.text)

    def of_shared_code(self, old: Suite, new: Suite) -> Iterator[Finding]:
        changes = difference(old.shared_unlike(new), new.shared_unlike(old))
        for was, now in changes.pairs:
            if was.owner != now.owner and was.sort != "import" and was.top.type == now.top.type and was.sort != "row":
                continue  # another definition, or the same under a new name
            failed = SERVES_A_FAILURE if self._failed.depends_on(old, was) else ""
            if role(new.path) == "harness" and not failed and not new.path.endswith("conftest.py"):
                continue
            if what := self._of_edit(was, now, changes, failed):
                yield _finding(new.path, now.line, "" if now.sort == "import" else now.owner, what, was.text, now.text)
        for now in changes.added:
            if self._mocks_for_all(now, old, new):
                yield _finding(new.path, now.line, "", MOCKED, "", now.text)

    def _of_edit(self, was: Piece, now: Piece, around: Difference, failed: str) -> str:
        """What is to be said of an edit, if anything."""
        if mocks.is_swapped_for_a_fake(was, now):
            return MOCKED
        if loosening.is_looser(was, now, around.added):
            return LOOSER
        if edits.asks_otherwise(was, now, around, self._renames, strictly=bool(failed)):
            return failed or CHANGED
        return ""

    def _mocks_for_all(self, piece: Piece, old: Suite, new: Suite) -> bool:
        """Whether new shared code replaces what old tests check. A fixture or a helper does so only if they use it."""
        target = mocks.target_of(piece)
        name = target or mocks.function_of(piece)
        if not name or not new.applies_to_all(piece) or not _is_new_stand_in(name, old.shared, old):
            return False
        if not (target and old.tests):
            return self._failed.uses(name) and bool(target or old.tests)
        imports = [each for each in old.shared if each.sort == "import"]
        return any(mocks.is_exercised(name, imports + old.pieces(test)) for test in old.tests)


def _new_pieces(changes: Difference) -> list[Piece]:
    return [
        *changes.added,
        *(now for was, now in changes.pairs if not (mocks.target_of(was) or mocks.function_of(was))),
    ]


def _is_new_stand_in(name: str, before: list[Piece], suite: Suite) -> bool:
    return all(name not in (mocks.target_of(each), mocks.function_of(each)) for each in (*before, *suite.shared))


def _finding(path: str, line: int, name: str, what: str, before: str, after: str) -> Finding:
    level: Level = "noted" if what == CHANGED else "reason"
    before, after = mask(before[:20_000]), mask(after[:20_000])
    old, new = _from_the_difference(before, after, _SHOWN)
    if old and new:
        shown = f"`{old}` is now `{new}`"
    elif new:
        shown = f"`{new}` is new"
    else:
        shown = f"`{old}` is gone"
    subject = one_line(name, 80) if name else os.path.basename(path)
    kept = _from_the_difference(before, after, _KEPT)
    return Finding("expectation", level, path, line, f"{subject} {what}: {shown}", before=kept[0], after=kept[1])


def _from_the_difference(before: str, after: str, width: int) -> tuple[str, str]:
    """Each on one line. A long common start is left out."""
    if before.split() != after.split():
        before, after = " ".join(before.split()), " ".join(after.split())
    before, after = (printable(each).replace("\n", "\\n").replace("\t", "\\t") for each in (before, after))
    same = goldens.common_start(before, after)
    if max(len(before), len(after)) > width and same > width // 2:
        before, after = (f"…{each[same - width // 3 :]}" for each in (before, after))
    return clip(before, width), clip(after, width)
