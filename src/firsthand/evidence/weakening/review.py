"""Today's tests beside the work's baseline: what was lost, and what could not be compared."""

import os
from collections.abc import Sequence
from functools import cached_property

from firsthand.config import Check
from firsthand.evidence import artefacts, outlines
from firsthand.evidence.change.files import Change
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import Comparison, TestCase, Weakening, compare, find, may_hold_tests, role
from firsthand.evidence.outlines import Outlines
from firsthand.evidence.work import contents_before, identity
from firsthand.git.history import History
from firsthand.runners import test_run
from firsthand.shell import explain
from firsthand.store.records.review import AcceptedAt, AcceptedFindings, WeakenedTests
from firsthand.store.records.runs import Failed, Receipt
from firsthand.store.records.work import Work


class Review:
    def __init__(
        self, context: Context, work: Work, snapshot: str, checks: Sequence[Check] = (), afresh: bool = False
    ) -> None:
        """`checks` are those judged together. `afresh` compares only with the work's commit, not with earlier runs."""
        self.context, self.work, self.snapshot = context, work, snapshot
        self.checks, self.afresh = checks, afresh

    @classmethod
    def since(cls, context: Context, commit: str | None, checks: Sequence[Check]) -> "Review":
        """Of all that differs from a commit, whatever was recorded."""
        now = context.tree.snapshot()
        return cls(context, Work("", "", float("inf"), now, commit, []), now, checks, afresh=True)

    @cached_property
    def paths(self) -> list[str]:
        """The files that differ from the baseline's commit."""
        paths = set(outlines.uncommitted(self.context, self.snapshot))
        head = self.context.tree.head()
        if head and not self.work.commit:
            paths.update(self.context.tree.files(self.snapshot))
        elif head and self.work.commit and head != self.work.commit:
            paths.update(History(self.context.root).between(self.work.commit, head))
        return sorted(paths)

    @cached_property
    def change(self) -> Change:
        paths = {*self.paths, *(self.work.kept or ())}
        # Work that nobody declared has no moment when it began, so all that differs from its commit is its own.
        undeclared = self.afresh or not self.work.slug
        since = None if undeclared else self.context.tree.changed(self.work.snapshot, self.snapshot)
        if since is not None:
            paths &= set(since)
        return Change(self.context, self.work, self.snapshot, paths)

    @cached_property
    def accepted(self) -> frozenset[str]:
        """The texts of the findings that are never raised again."""
        return frozenset((self.context.ledger.load(AcceptedFindings) or AcceptedFindings()).texts)

    @cached_property
    def remembered(self) -> tuple[TestCase, ...]:
        """The tests that an earlier run or commit found weakened, as they were before that."""
        stored = self.context.ledger.load(WeakenedTests)
        return stored.tests if stored and not self.afresh else ()

    @cached_property
    def _compared_paths(self) -> set[str]:
        return {*self.paths, *(test.path for test in (*self.work.extra, *self.remembered))}

    @cached_property
    def _outlines(self) -> tuple[Outlines, Outlines]:
        whole = {test.path for test in (*self.work.extra, *self.work.own, *self.remembered)}
        return outlines.then_and_now(self.context, self.work.commit, self._compared_paths, whole)

    @property
    def _committed(self) -> Outlines:
        return self._outlines[0]

    @property
    def _today(self) -> Outlines:
        return self._outlines[1]

    @cached_property
    def unreadable(self) -> set[str]:
        """A test that seems to be gone from one of these files may only have been overlooked."""
        return {path for path, found in self._today.items() if not found.readable}

    @cached_property
    def _compared(self) -> Comparison:
        kept = {identity(test): test for test in (*self.work.extra, *self.remembered)}
        replaced = {*kept, *map(identity, self.work.own)}
        before = [test for test in outlines.tests_of(self._committed) if identity(test) not in replaced]
        before += kept.values()
        found = compare(before, outlines.tests_of(self._today))
        certain = [each for each in found.weakenings if each.test and each.test.path not in self.unreadable]
        return Comparison(certain, found.added)

    @cached_property
    def explained(self) -> list[Weakening]:
        """The losses that the rest of the change accounts for."""
        if not self._compared.weakenings:
            return []
        from firsthand.evidence.change.losses import explain_losses

        texts = {each.loss.text for each in explain_losses(self.change)}
        if self.work.commit and self.work.kept and any(each.text not in texts for each in self._compared.weakenings):
            # Tests are compared with the commit, so code that went before this work was declared explains them too.
            since_commit = Change(self.context, self.work._replace(kept={}), self.snapshot, self.paths)
            texts |= {each.loss.text for each in explain_losses(since_commit)}
        return [each for each in self._compared.weakenings if each.text in texts]

    @cached_property
    def comparison(self) -> Comparison:
        explained = set(self.explained)
        return Comparison([each for each in self._compared.weakenings if each not in explained], self._compared.added)

    @cached_property
    def uncompared(self) -> dict[str, str]:
        """The changed test and harness files that could not be read, at the baseline or now, each with why."""
        changed = set(artefacts.changes(self.context, self.work.snapshot, self.snapshot))
        found = self._unread_at_baseline(changed)
        # A file that the user left uncommitted and unreadable is nothing to the work, until it changes.
        at_stake = self.paths if self.afresh else {*changed, *self._committed, *(test.path for test in self.remembered)}
        for path in filter(_decides_tests, self._compared_paths.intersection(at_stake)):
            if why := outlines.why_unreadable(self.context, path):
                found[path] = why
            elif path in self.unreadable:
                found[path] = "it does not parse"
        return found

    def _unread_at_baseline(self, changed: set[str]) -> dict[str, str]:
        work, root = self.work, self.context.root
        unread = changed.intersection(work.unread)
        if not work.commit:
            harness = [path for path in changed if role(path) == "harness"]
            unread.update(contents_before(self.context, work, harness)[1])
        found = dict.fromkeys(unread, "it was not read when the work began")
        for path, earlier in self._committed.items():
            if not earlier.readable:
                found[path] = "its earlier version does not parse"
        if work.commit:
            # Whatever is not a file may be a submodule, at either commit.
            non_files = {path for path in self.paths if not os.path.isfile(os.path.join(root, path))}
            wanted = sorted({*non_files, *filter(_decides_tests, self._compared_paths)})
            missing = History(root).unavailable(work.commit, wanted)
            found |= {path: why for path, why in missing.items() if _decides_tests(path)}
            missing |= History(root).unavailable("HEAD", sorted(non_files))
            found |= {path: why for path, why in missing.items() if why.startswith("the submodule")}
        return found

    def weakened_tests(self) -> list[Weakening]:
        return self.unaccepted(self.comparison.weakenings)

    def unaccepted(self, findings: list[Weakening]) -> list[Weakening]:
        return [each for each in findings if each.text not in self.accepted]

    def speaks_for(self, check: Check, path: str) -> bool:
        """A check that may be a linter leaves a file's findings to one that is known to run tests."""
        if not check.covers(path):
            return False
        return runs_tests(check) or not any(other.covers(path) and runs_tests(other) for other in self.checks)

    def is_new(self, failure: Failed) -> bool:
        """Whether this work wrote the test that failed."""
        if find([*self.comparison.added, *self.work.own], failure.name, failure.path):
            return True
        if failure.path not in self.paths or failure.path in self._committed or failure.path in self.uncompared:
            return False
        return all(test.path != failure.path for test in self.work.extra)

    def changed_since(self, run: Receipt) -> list[str]:
        return artefacts.changes(self.context, run.snapshot, self.snapshot)

    def earlier_runs(self, runs: list[Receipt]) -> list[Receipt]:
        """Those before the first, back to when the baseline last moved or the user accepted the tests."""
        if self.afresh:
            return []
        accepted = self.context.ledger.load(AcceptedAt) or AcceptedAt()
        return [run for run in runs[1:] if run.at > max(self.work.moved_at, accepted.at)]

    def comparable_runs(self, runs: list[Receipt]) -> list[Receipt]:
        """The earlier whole runs of this work, and the last one before it if the tests have not changed in between."""
        whole = [run for run in self.earlier_runs(runs) if run.whole and run.finished and run.form == runs[0].form]
        found = [run for run in whole if run.at > self.work.at]
        if len(found) < len(whole):
            last_before = whole[len(found)]
            changed = artefacts.changes(self.context, last_before.snapshot, self.work.snapshot)
            if all(role(path) == "source" for path in changed):
                found.append(last_before)
        return found


def _decides_tests(path: str) -> bool:
    return may_hold_tests(path) or role(path) == "harness"


def runs_tests(check: Check) -> bool:
    return check.kind == "test" or any(test_run(call) for call in explain(check.run).calls)
