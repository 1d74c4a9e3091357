"""Playwright's list, line and dot reporters."""

import re
from collections import Counter

from firsthand.runners.reports.loading import javascript_kind
from firsthand.runners.reports.reader import MOST_FAILURES, Draft, Reader

_HEADER = re.compile(r"Running (\d{1,12}) tests? using \d+ workers?")
_TOTAL = re.compile(
    r"  (\d{1,12}) (?:(passed) \([\d.]+(?:ms|[smhd])\)|(failed|interrupted|flaky|skipped|did not run)"
    r"|(error)s? (?:was|were) not a part of any test.*)$"
)
_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
_TEST = re.compile(rf"(?:  (\d+)\) |    )(\[.*?\]{_SEPARATOR})?(\S.*?):\d+:\d+{_SEPARATOR}(.+)")
_END_OF_MESSAGE = re.compile(r" +(?:at |>? ?\d+ \||Retry #|Error Context: |attachment #)")


class Playwright(Reader):
    runner = "playwright"

    def __init__(self) -> None:
        super().__init__()
        self._reset()

    def _reset(self) -> None:
        self.running = self.quoting = self.limited = self.headless = False
        self.announced: int | None = None
        self.totals: Counter[str] = Counter()
        self.listing = ""  # the outcome whose tests the summary is listing
        self.explained: dict[str, Draft] = {}  # flaky tests too
        self.current: Draft | None = None
        self.exception = ""

    def feed(self, line: str) -> bool:
        if total := _TOTAL.match(line):
            self._total(total[2] or total[3] or total[4], int(total[1]))
            return True
        test = _TEST.match(line)
        if self.listing and test and not test[1]:
            if self.listing == "failed":
                draft = _named(test)
                self.keep(self.explained.get(draft.id, draft))
            return True
        if self.listing:
            self.finish()
        self.preceded_by = line
        if header := _HEADER.match(line):
            self.finish()
            self.announced = int(header[1])
            self.seen = self.running = self.quoting = True
        elif test and test[1]:
            self.current = _named(test)
            if len(self.explained) < MOST_FAILURES:
                self.explained[self.current.id] = self.current
            self.seen = self.running = self.quoting = True
        elif line.startswith("Error: No tests found"):
            self._nothing_found()
        elif line.startswith("Testing stopped early"):
            self.limited = True
        elif self.current and _END_OF_MESSAGE.match(line):
            self.current = None
        elif self.current:
            self.current.say(line)
        else:
            if re.match(r"\w*Error: ", line):
                self.exception = line
            return self.quoting
        return True

    def _total(self, word: str, number: int) -> None:
        if word in self.totals:
            self.finish()
        # Failures are listed first, so a summary that `| tail` has cut into may have lost them.
        if not self.listing and not self.running and word != "failed":
            self.headless = self.preceded_by is None or self.preceded_by.startswith("    ")
        self.totals[word] = number
        self.listing, self.quoting = word, False
        # Other tools print `2 failed` too.
        self.seen |= word == "passed"

    def _nothing_found(self) -> None:
        if self.exception:
            self.keep(Draft("loading the tests", kind=javascript_kind(self.exception))).say(self.exception)
            self.errors += 1
        self.seen = True
        self._reset()

    def finish(self) -> None:
        totals = self.totals
        self.seen |= bool(self.drafts)
        if self.running and not totals:
            self.cut = True
            for draft in self.explained.values():
                self.keep(draft)
        elif self.seen:
            self.passed += totals["passed"] + totals["flaky"]
            self.failed += totals["failed"]
            self.skipped += totals["skipped"]
            if not self.limited:  # reaching `--max-failures` is itself counted as an error
                self.errors += totals["error"]
            left_out = totals["did not run"] + totals["interrupted"]
            self.stopped_early |= bool(left_out and totals["failed"])
            self.cut |= bool(left_out and not totals["failed"]) or self.headless
            self.cut |= totals.total() < (self.announced or 0)
        self._reset()


def _named(test: re.Match[str]) -> Draft:
    project, path, title = test[2] or "", test[3], test[4].rstrip(" ─")
    full = f"{project}{path}{_SEPARATOR}{title}".replace(_SEPARATOR, " > ")
    return Draft(full, title.rpartition(_SEPARATOR)[2], path)
