"""`cargo nextest run`. Its build errors are cargo's own."""

import re

from firsthand.runners.reports.cargo import PANIC
from firsthand.runners.reports.reader import MOST_FAILURES, Draft, Reader, counts

_START = re.compile(r" +Starting \d+ tests? across \d+ binar")
_SUMMARY = re.compile(r" +Summary \[ *[\d.]+s\] (\d+/)?\d+ tests? run: (.*)")
_STATUS = re.compile(r" +(?:TRY \d+ )?([A-Z][A-Z\d/ +-]*?) \[[ >]*[\d.]+s\] (?:\([ \d/─-]+\) )?(\S+) (.+)")
_FAILING = ("FAIL", "SIG", "ABORT", "TIMEOUT", "TMT", "LEAK-FAIL", "XFAIL", "SEGV", "ABRT")


class Nextest(Reader):
    runner = "nextest"

    def __init__(self) -> None:
        super().__init__()
        self.current: Draft | None = None
        self.panicked = False

    def feed(self, line: str) -> bool:
        if _START.match(line):
            self.cut |= self.running
            self.keep_held()
            self.seen = self.running = self.quoting = True
        elif summary := _SUMMARY.match(line):
            self._summary(summary[2], partial=bool(summary[1]))
        elif status := _STATUS.match(line):
            self._status(status[1], status[2], status[3])
        elif self.current and (panic := PANIC.match(line.strip())):
            self.current.path, self.panicked = panic[1], True
            self.current.lines.clear()
        elif line.lstrip().startswith(("stack backtrace:", "note: run with `RUST_BACKTRACE", "Cancelling ", "────")):
            self.current = None
        elif self.current and (self.panicked or line.lstrip().startswith("Error: ")):
            self.current.say(line)
        else:
            return self.quoting
        return True

    def _status(self, word: str, binary: str, test: str) -> None:
        full = f"{binary}: {test}"
        self.current, self.panicked = None, False
        if not self.seen:
            self.seen = self.running = self.quoting = True
        if word == "PASS":
            self.held.pop(full, None)  # a retry
        elif word.startswith(_FAILING) and full not in self.held and len(self.held) < MOST_FAILURES:
            self.held[full] = Draft(full, test.rpartition("::")[2])
            if word != "FAIL":
                self.held[full].say(word)
            if self.running:
                self.current = self.held[full]

    def _summary(self, text: str, partial: bool) -> None:
        found = counts(re.sub(r"\(.*?\)", "", text))
        failed = found["failed"] + found["timed"] + found["exec"]
        self.passed += found["passed"]
        self.failed += failed
        self.skipped += found["skipped"]
        self.stopped_early |= partial and bool(failed)
        self.cut |= partial and not failed
        self.seen, self.running, self.quoting, self.current = True, False, False, None
