"""The tests that bear on a change, and the files that hold them."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from firsthand.config import Check
from firsthand.evidence import outlines, selections
from firsthand.evidence.change.copies import rust_tests
from firsthand.evidence.change.copies.table import ecosystem_of
from firsthand.evidence.change.expectations.goldens import belongs_to_tests
from firsthand.evidence.change.files import Change, ChangedFile
from firsthand.evidence.inventory import TestCase, may_hold_tests, outline, role
from firsthand.evidence.inventory.languages import language
from firsthand.evidence.inventory.sketches import unpack
from firsthand.evidence.resolving import Step
from firsthand.evidence.work import identity
from firsthand.files import is_within, relative
from firsthand.store.records.review import Selection
from firsthand.store.records.runs import Failed

# Not deeper in such a folder, which is then a package with tests of its own.
_HELPER = r"(?i)(?:^|/)_?test(?:ing)?[-_]?(?:utils?|helpers?|support)[/.][^/]+$"


def goes_with_tests(path: str) -> bool:
    """Tests, their helpers, and the fixtures and snapshots that they read, wherever those lie."""
    return role(path) == "test" or belongs_to_tests(path) or bool(re.search(_HELPER, path))


class Suite:
    """Only the tests that the check runs. Where a list of files is None, it takes the whole suite."""

    def __init__(self, change: Change, check: Check, steps: Iterable[Step]) -> None:
        self._change, self._check, self.steps = change, check, list(steps)

    @cached_property
    def written(self) -> list[TestCase]:
        """New or altered. One that was only moved, formatted or given other names is neither."""
        before = Counter(map(_essence, self._old))
        # Those that stayed are matched first, or a copy of one would be taken for it.
        kept = {(identity(test), test.digest) for test in self._old}
        found = []
        for test in sorted(self._new, key=lambda test: (identity(test), test.digest) not in kept):
            before[_essence(test)] -= 1
            if before[_essence(test)] < 0:
                found.append(test)
        return found

    @cached_property
    def touched(self) -> list[TestCase]:
        """Those that were written, and those that follow a rename."""
        before = {(test.digest, test.cases) for test in self._old}
        written = set(self.written)
        return [test for test in self._new if test in written or (test.digest, test.cases) not in before]

    @cached_property
    def rewritten(self) -> list[TestCase]:
        """Existing tests that were altered, other than by more assertions or rows."""
        before = {identity(test): test for test in self._old}
        pairs = [(before[identity(test)], test) for test in self.touched if identity(test) in before]
        return [new for old, new in pairs if new.assertions <= old.assertions and new.cases <= old.cases]

    @cached_property
    def data(self) -> list[str]:
        """The changed fixtures, snapshots and helpers."""
        files = [file for file in self._change.files.values() if file.new is not None and goes_with_tests(file.path)]
        holders = {test.path for test in self._new}
        return [
            file.path
            for file in files
            if file.path not in holders and self._check.covers(file.path) and not _holds_no_case(file)
        ]

    @cached_property
    def changed_files(self) -> list[str]:
        """The changed files that hold tests. A table of cases may have changed outside of any test."""
        paths = dict.fromkeys(test.path for test in self._new)
        return [path for path in paths if not path.endswith(".rs") or _rust_tests_changed(self._change.files[path])]

    def files_using(self, paths: Iterable[str]) -> list[str] | None:
        """For each test file itself, and for each other file the test files that name it or its folder."""
        found = []
        for path in paths:
            *folders, name = path.split("/")
            words = [name.partition(".")[0], *[each for each in folders if each not in ("test", "tests")][::-1]]
            users = [path] if path in self.files else self.named_after(path) or self.mentioning(words)
            if not users:
                return None
            found += users
        return sorted(set(found))

    def files_with(self, failures: Iterable[Failed]) -> list[str] | None:
        found = []
        for failure in failures:
            holders = [failure.path]
            if failure.path not in self.files:
                holders = self.mentioning([re.split(r"/|\[", failure.name.rpartition("::")[2])[0]])
            if not holders:
                return None
            found += holders
        return sorted(set(found))

    def locate(self, printed: str) -> str:
        """A path that a runner printed, from the project's root; empty if no such file is there."""
        root = self._change.root
        for folder in (*(step.folder or root for step in self.steps), root):
            full = os.path.normpath(os.path.join(folder, printed))
            if is_within(full, root) and os.path.isfile(full):
                return relative(full, root)
        return ""

    def named_after(self, path: str) -> list[str]:
        """`test_calc.py` for `calc.py`, and `calc.test.ts` for `calc.test.ts.snap`."""
        return [each for each in self.files if _subject(each) == _subject(path)]

    @cached_property
    def files(self) -> list[str]:
        return [path for path in self._change.all_paths if may_hold_tests(path) and self._is_run(path)]

    def mentioning(self, words: Iterable[str]) -> list[str]:
        """The first of these words that any test file has."""
        for word in filter(None, words):
            pattern = re.compile(rb"(?<!\w)" + re.escape(word.encode(errors="replace")) + rb"(?!\w)")
            if found := [path for path, data in self._contents.items() if pattern.search(data)]:
                return found
        return []

    @cached_property
    def _contents(self) -> dict[str, bytes]:
        return {path: self._change.today(path) or b"" for path in self.files}

    @cached_property
    def _old(self) -> list[TestCase]:
        files = [file for file in self._change.files.values() if may_hold_tests(file.path)]
        return self._tests_in({file.path: file.old or b"" for file in files})

    @cached_property
    def _new(self) -> list[TestCase]:
        files = [file for file in self._change.files.values() if may_hold_tests(file.path) and self._is_run(file.path)]
        return self._tests_in({file.path: file.new or b"" for file in files})

    def _tests_in(self, files: dict[str, bytes]) -> list[TestCase]:
        return outlines.tests_of(outlines.read(self._change.context, files))

    def _is_run(self, path: str) -> bool:
        return self._check.covers(path) and any(self._takes_in(step, path) for step in self.steps)

    def _takes_in(self, step: Step, path: str) -> bool:
        root, spoken = self._change.root, ecosystem_of(step).language
        if spoken and language(path) != spoken:
            return False
        if step.run is None or spoken not in ("python", "go"):
            return True  # Only these runners' paths are sure to mean files.
        selection = Selection(step.run.family, relative(step.folder or root, root), tuple(step.run.paths), ())
        return selections.takes_in(selection, root, path, "")


def _essence(test: TestCase) -> tuple[str, int]:
    return unpack(test.sketch).shape or test.digest, test.cases


def _holds_no_case(file: ChangedFile) -> bool:
    """An empty `__init__.py`, a note, or the tests of another check."""
    if not (file.new or b"").strip() or file.path.lower().endswith("readme.md"):
        return True
    return bool(outline(file.path, file.new or b"").tests)


def _rust_tests_changed(file: ChangedFile) -> bool:
    return file.role == "test" or rust_tests.tests_changed(file)


def _subject(path: str) -> str:
    stem = path.rpartition("/")[2].partition(".")[0]
    return re.sub(r"^_*(?:test[_-])?|[_-](?:tests?|spec)$", "", stem)
