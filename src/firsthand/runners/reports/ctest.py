"""CTest, to which a whole program is one test."""

import re
from collections import Counter

from firsthand.runners.reports.reader import MOST_FAILURES, Draft, Reader

_RESULT = re.compile(r" *(?:\d+/\d+ )?Test +#\d+: (.+?) \.*(?:   |\*\*\*)(\S.*?) +\d+\.\d+ sec$")
_SUMMARY = re.compile(r"\d+% tests passed(?:, (\d{1,12}) tests? failed)? out of (\d{1,12})$")
_LISTED = re.compile(r"\s+\d+ - (.+) \(([^()]+)\)(?: +\S.*)?$")
_NEXT = re.compile(r" +Start +\d+: |The following tests passed:")


class Ctest(Reader):
    runner = "ctest"

    def __init__(self) -> None:
        super().__init__()
        self.outcomes: Counter[str] = Counter()
        self.planned = 0
        self.listing = ""
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        if result := _RESULT.match(line):
            if planned := re.match(r" *\d+/(\d{1,12})", line):
                self.planned = int(planned[1])
            self._result(result[1], result[2])
        elif line.startswith("Test project ") and not self.current:
            self.cut |= self.running
            self.outcomes, self.held, self.listing = Counter(), {}, ""
            self.seen = self.running = self.quoting = True
        elif summary := _SUMMARY.match(line):
            self._summary(int(summary[1] or 0), int(summary[2]))
        elif line.startswith("No tests were found!") and not self.current:
            self.seen, self.running, self.quoting = True, False, False
        elif self.running:
            if _NEXT.match(line):
                self.current = None
            elif self.current:
                self.current.say(line)
        elif line in ("The following tests did not run:", "The following tests FAILED:"):
            self.listing, self.seen = line, True
        elif self.listing and (listed := _LISTED.match(line)):
            self._listed(listed[1], listed[2])
        else:
            self.listing = ""
            return False
        return True

    def _result(self, name: str, outcome: str) -> None:
        self.seen = self.running = self.quoting = True
        self.outcomes[outcome] += 1
        self.current = None
        self.held.pop(name, None)  # `--repeat until-pass`
        if outcome not in ("Passed", "Skipped", "Not Run (Disabled)") and len(self.held) < MOST_FAILURES:
            self.current = self.held[name] = Draft(name, name)
            if outcome != "Failed":
                self.current.say(outcome)

    def _summary(self, failed: int, total: int) -> None:
        if self.current and not failed:
            return  # the failing test printed it
        self.passed += total - failed
        self.failed += failed
        self.stopped_early |= self.outcomes.total() < self.planned and total < self.planned and bool(failed)
        self.seen, self.running, self.quoting, self.current = True, False, False, None

    def _listed(self, name: str, outcome: str) -> None:
        if self.listing.endswith("FAILED:"):
            draft = self.keep(self.held.pop(name, Draft(name, name)))
            if not draft.lines:
                draft.say(outcome)
            return
        self.skipped += 1
        if outcome != "Disabled":  # the summary counts a skipped test as a pass, and a disabled one not at all
            self.passed = max(0, self.passed - 1)
