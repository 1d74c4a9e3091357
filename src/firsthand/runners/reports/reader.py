"""What the readers of all runners share."""

import re
from collections import Counter
from typing import Literal

from firsthand.runners.reports.model import Failure, Report
from firsthand.text import clip

Kind = Literal["failure", "error", "import"]
MOST_FAILURES = 20_000  # named ones; the counts have no limit
MESSAGE_LINES = 8
MESSAGE_LENGTH = 600
_COUNT = re.compile(r"(?<!\d)(\d{1,12}) ([a-z]+)")


class Draft:
    """A failure whose lines are still arriving."""

    __slots__ = ("id", "kind", "lines", "name", "path")

    def __init__(self, id: str, name: str = "", path: str = "", kind: Kind = "failure") -> None:
        self.id, self.name, self.path, self.kind = id, name, path, kind
        self.lines: list[str] = []

    def say(self, line: str) -> None:
        if len(self.lines) < MESSAGE_LINES and line.strip():
            self.lines.append(clip(line.strip(), 300))

    @property
    def message(self) -> str:
        return clip("\n".join(self.lines), MESSAGE_LENGTH)


class Reader:
    """Sums the runs of one runner, a line at a time."""

    runner = ""

    def __init__(self) -> None:
        self.seen = False
        self.running = False  # a run began and has not closed
        self.cut = False  # an earlier run never closed
        self.quoting = False  # what follows may be a test's own output, so no other reader may count it
        self.stopped_early = self.by_package = False
        self.preceded_by: str | None = None  # the line before the first that it is given, if there was one
        self.passed = self.failed = self.errors = self.skipped = self.deselected = 0
        self.drafts: list[Draft] = []
        self.held: dict[str, Draft] = {}  # failures that a retry may still take back

    def feed(self, line: str) -> bool:
        """Whether the line belongs to this runner."""
        raise NotImplementedError

    def finish(self) -> None:
        """The output has ended."""
        self.keep_held()

    def keep(self, draft: Draft) -> Draft:
        if len(self.drafts) < MOST_FAILURES:
            self.drafts.append(draft)
        return draft

    def keep_held(self) -> None:
        for draft in self.held.values():
            self.keep(draft)
        self.held = {}

    def report(self) -> Report | None:
        self.finish()
        if not self.seen:
            return None
        # A summary cannot take back a failure that was named.
        unsummed = self.drafts[self.failed + self.errors :]
        failed = sum(draft.kind == "failure" for draft in unsummed)
        return Report(
            runners=(self.runner,),
            passed=self.passed,
            failed=self.failed + failed,
            errors=self.errors + len(unsummed) - failed,
            skipped=self.skipped,
            deselected=self.deselected,
            failures=tuple(Failure(d.id, d.name, d.path, d.kind, d.message) for d in self.drafts),
            complete=not (self.running or self.cut),
            stopped_early=self.stopped_early,
            by_package=self.by_package,
        )


def counts(summary: str) -> Counter[str]:
    """`2 failed, 1 passed` by word."""
    found: Counter[str] = Counter()
    for number, word in _COUNT.findall(summary):
        found[word] += int(number)
    return found


def total(reports: list[Report]) -> Report:
    return Report(
        runners=tuple(dict.fromkeys(runner for report in reports for runner in report.runners)),
        passed=sum(report.passed for report in reports),
        failed=sum(report.failed for report in reports),
        errors=sum(report.errors for report in reports),
        skipped=sum(report.skipped for report in reports),
        deselected=sum(report.deselected for report in reports),
        failures=tuple(failure for report in reports for failure in report.failures)[:MOST_FAILURES],
        complete=bool(reports) and all(report.complete for report in reports),
        stopped_early=any(report.stopped_early for report in reports),
        by_package=any(report.by_package for report in reports),
    )
