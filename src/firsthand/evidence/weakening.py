"""Whether a pass was bought by asking less: fewer or weaker tests, a narrower harness, a test bent to fit."""

from functools import cached_property
from typing import Any

from firsthand.config import Check
from firsthand.evidence import artefacts, stock
from firsthand.evidence.context import Context
from firsthand.evidence.history import History
from firsthand.evidence.inventory import Comparison, Weakening, compare, find, narrowing, role
from firsthand.evidence.receipts import Failed, Receipt, runner_key
from firsthand.evidence.stock import Stock
from firsthand.evidence.work import Work, identity
from firsthand.text import count, one_line, some

MOST_KEPT = 2000


class Review:
    """Today's tests and harness beside the work's baseline.

    The project remembers three things across all work. `owed`: tests once found weakened, so that neither a commit nor
    a new declaration clears them. `forgiven`: findings that the user accepted. `excused`: those that a tick gave a
    reason for, which are forgiven when other work begins.
    """

    def __init__(self, context: Context, work: Work, snapshot: str, afresh: bool = False) -> None:
        """`afresh` compares only with the work's commit, and neither uses nor changes what earlier runs showed."""
        self.context, self.work, self.snapshot, self._afresh = context, work, snapshot, afresh

    @cached_property
    def paths(self) -> list[str]:
        """The files that differ from the baseline's commit."""
        head, commit = self.context.tree.head(), self.work.commit
        committed = History(self.context.root).between(commit, head) if head and commit else []
        everything = self.context.tree.files(self.snapshot) if head and not commit else []
        return sorted({*committed, *everything, *stock.uncommitted(self.context, self.snapshot)})

    @cached_property
    def comparison(self) -> Comparison:
        owed = () if self._afresh else stock.cases(self._recall("owed"))
        kept = {identity(test): test for test in (*self.work.extra, *owed)}
        paths = {*self.paths, *(test.path for test in kept.values())}
        committed = stock.tests_of(stock.in_stock(self.context, Stock(self.work.commit, {}), paths))
        replaced = {*kept, *map(identity, self.work.own)}
        now = stock.on_disk(self.context, paths)
        # A file that does not parse fails the run, and says nothing about its tests.
        broken = {path for path, found in now.items() if not found.readable}
        before = [*(test for test in committed if identity(test) not in replaced), *kept.values()]
        return compare([test for test in before if test.path not in broken], stock.tests_of(now))

    def static(self) -> list[Weakening]:
        return self._unforgiven(self.comparison.weakenings)

    def note(self) -> None:
        """Remember which tests are weakened now."""
        owed = [list(each.test) for each in self.static() if each.test]
        if self.work.moved_at:
            # On another branch they may be whole without having been restored.
            owed += [each for each in self._recall("owed") if each not in owed]
        self.context.ledger.remember("owed", owed[:MOST_KEPT])

    def findings(self, check: Check, runs: list[Receipt]) -> list[Weakening]:
        """`runs` is the check's history, from the run in question backwards."""
        found = [each for each in self.static() if each.test and check.covers(each.test.path)]
        if self._afresh:
            return [*found, *self._unforgiven(self._harness(check, runs[:1]))]
        self.note()
        counted = self._counts(check, runs, explained=bool(self.comparison.weakenings))
        return self._unforgiven([*found, *self._harness(check, runs), *counted, *self._turned(check, runs)])

    def is_new(self, failure: Failed) -> bool:
        """Whether this work wrote the test that failed."""
        if find([*self.comparison.added, *self.work.own], failure.name, failure.path):
            return True
        if not failure.path or failure.path not in self.paths:
            return False
        before = stock.in_stock(self.context, Stock(self.work.commit, {}), [failure.path])
        return not before and all(test.path != failure.path for test in self.work.extra)

    def _recall(self, key: str) -> list[Any]:
        return list(self.context.ledger.recall(key) or ())

    def _unforgiven(self, findings: list[Weakening]) -> list[Weakening]:
        forgiven = set(self._recall("forgiven"))
        return [each for each in findings if each.text not in forgiven]

    def _harness(self, check: Check, runs: list[Receipt]) -> list[Weakening]:
        paths = [path for path in self.paths if role(path) == "harness" and check.covers(path)]
        if self.work.commit:
            before = dict(History(self.context.root).contents(self.work.commit, paths))
        elif self.work.harness is not None:
            before = {path: text.encode("latin-1") for path, text in self.work.harness.items()}
            paths = [path for path in paths if before.get(path) != stock.contents(self.context, path)]
        else:
            return []
        if not paths:
            return []
        found = (narrowing(path, before.get(path), stock.contents(self.context, path)) for path in paths)
        # A filter that only looks narrower is cleared by a run from before it, in which no more tests ran.
        earlier = next((run for run in reversed(self._comparable(runs)) if set(paths) <= set(self._since(run))), None)
        cleared = earlier and earlier.ran <= runs[0].ran and not self.comparison.added
        return [each for each in found if each and not (cleared and each.kind == "narrowed")]

    def _comparable(self, runs: list[Receipt]) -> list[Receipt]:
        """The earlier whole runs of this work, and the last one before it if the tests have not changed in between."""
        since = max(self.work.moved_at, self.context.ledger.recall("accepted-at") or 0)
        whole = [run for run in runs[1:] if run.whole and run.finished and run.at > since and run.form == runs[0].form]
        during = [run for run in whole if run.at > self.work.at]
        for run in whole[len(during) :][:1]:
            changed = artefacts.changes(self.context, run.snapshot, self.work.snapshot)
            if all(role(path) == "source" for path in changed):
                during.append(run)
        return during

    def _since(self, run: Receipt) -> list[str]:
        return artefacts.changes(self.context, run.snapshot, self.snapshot)

    def _counts(self, check: Check, runs: list[Receipt], explained: bool) -> list[Weakening]:
        """What reading the files cannot show: the runner itself ran fewer tests than it did before."""
        now, key = runs[0], f"shrunk:{runner_key(check)}"
        held = self.context.ledger.recall(key)
        earlier = [
            *self._comparable(runs),
            *([Receipt("", "green", **held)] if held and held["form"] == now.form else []),
        ]
        if not check.run or explained:
            return []  # With no runner pinned, the runs may be of different commands.
        for run in earlier:
            roles = set(map(role, self._since(run)))
            # Changed tests were compared one by one, and the work may remove its own.
            unexplained = "harness" in roles or "test" not in roles
            new_skips = sum(test.cases for test in self.comparison.added if test.skipped)
            text = ""
            if now.ran < run.ran and unexplained:
                text = f"{count(now.ran, 'test')} ran where {run.ran} ran before"
            elif now.skipped > run.skipped + new_skips and now.ran < run.ran + self._written():
                text = f"{count(now.skipped, 'test')} skipped where {run.skipped} were before"
            elif now.deselected > run.deselected and unexplained:
                text = f"{count(now.deselected, 'test')} deselected where {run.deselected} were before"
            if self._unforgiven([Weakening("fewer", None, text)] if text else []):
                fields = ("snapshot", "ran", "skipped", "deselected", "form")
                self.context.ledger.remember(key, {name: getattr(run, name) for name in fields})
                return [Weakening("fewer", None, text)]
        if held and held["form"] == now.form:
            self.context.ledger.forget(key)
        return []

    def _written(self) -> int:
        return sum(test.cases for test in self.comparison.added if not test.skipped)

    def _turned(self, check: Check, runs: list[Receipt]) -> list[Weakening]:
        """A test from before the work went from red to green, and no source changed."""
        since = max(self.work.moved_at, self.context.ledger.recall("accepted-at") or 0)
        failing, key = {each.id for each in runs[0].failures}, f"turned:{runner_key(check)}"
        if held := self.context.ledger.recall(key):
            # Touching the source afterwards does not unbend it.
            text, snapshot, bent = held
            if set(bent).isdisjoint(artefacts.changes(self.context, snapshot, self.snapshot)):
                return [Weakening("turned", None, text)]
            self.context.ledger.forget(key)
        looked = set()
        for run in runs[1:]:
            if run.at <= since:
                break
            old = [each for each in run.failures if each.name and each.id not in failing]
            if not old or run.snapshot in looked:
                continue
            looked.add(run.snapshot)
            changed = artefacts.covered(check, self._since(run))
            # A test that was broken and then put back as it was has not been bent.
            bent = [path for path in changed if path in self.paths]
            if not bent or (run.at < self.work.at and bent != changed):
                continue
            then = stock.in_stock(self.context, stock.restored(run.stock), changed)
            old = [each for each in old if not self.is_new(each)]
            if old and not stock.changed_source(changed, then, stock.on_disk(self.context, changed)):
                text = f"{one_line(old[0].id, 100)} turned green while only {some(bent, 2)} changed"
                self.context.ledger.remember(key, [text, self.snapshot, bent])
                return [Weakening("turned", None, text)]
        return []


def excuse(context: Context, findings: list[Weakening]) -> None:
    texts = [*(context.ledger.recall("excused") or ()), *(each.text for each in findings)]
    context.ledger.remember("excused", list(dict.fromkeys(texts))[-MOST_KEPT:])


def forgive(context: Context, texts: list[str]) -> None:
    kept = [*(context.ledger.recall("forgiven") or ()), *texts]
    context.ledger.remember("forgiven", list(dict.fromkeys(kept))[-5 * MOST_KEPT :])
    context.ledger.forget("excused")
