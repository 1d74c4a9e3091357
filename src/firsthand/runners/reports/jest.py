"""Jest's default and verbose reporters."""

import re

from firsthand.runners.reports.loading import javascript_kind
from firsthand.runners.reports.reader import Draft, Reader, counts

_FILE = re.compile(r"(?:(PASS|FAIL) | (PASS|FAIL)  )(?!.* [>\[] )(.+\.[cm]?[jt]sx?)(?: \([^()]*\))?$")
_TESTS = re.compile(r"Tests: +(?:\d+ [a-z]+, )*\d+ total$")
_SUITES = re.compile(r"Test Suites: (?:\d+ [a-z]+, )*(\d+ of )?\d+ total$")
_SOURCE = re.compile(r" +(?:at |>? ?\d* +\|)")
_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "


class Jest(Reader):
    runner = "jest"

    def __init__(self) -> None:
        super().__init__()
        self._reset()

    def _reset(self) -> None:
        self.running = self.quoting = self.recap = False
        self.path = ""
        self.failed_files = self.broken_files = 0
        self.named: set[str] = set()
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        if file := _FILE.match(line):
            self.path, self.current = file[3].removeprefix("./"), None
            self.named.clear()
            self.seen = self.running = self.quoting = True
        elif suites := _SUITES.match(line):
            self.failed_files = counts(line)["failed"]
            self.stopped_early |= bool(suites[1] and self.failed_files)
        elif _TESTS.match(line):
            self._close(line)
        elif line.startswith(("No tests found, exiting with code", "No tests found related to files")):
            self.seen = True
        elif line.startswith("  ●  process.exit called with"):
            self.seen = self.running = True
        elif not self.running:
            return False
        elif line == "Summary of all failing tests":
            self.recap = True
        elif line.startswith("  ● "):
            self._heading(line[4:])
        elif self.current and _SOURCE.match(line):
            self.current = None
        elif self.current:
            if not self.current.name and not self.current.lines:
                self.current.kind = javascript_kind(line)
            self.current.say(line)
        return True

    def _heading(self, title: str) -> None:
        self.current = None
        if self.recap or title == "Console" or title.startswith("Cannot log after") or title in self.named:
            return
        if len(self.named) < 1000:
            self.named.add(title)  # a test has one heading for each of its errors
        if title == "Test suite failed to run":
            self.broken_files += 1
            self.current = self.keep(Draft(self.path, "", self.path, "error"))
        else:
            parts = title.split(_SEPARATOR)
            self.current = self.keep(Draft(" > ".join([self.path, *parts]), parts[-1], self.path))

    def _close(self, line: str) -> None:
        found = counts(line)
        self.passed += found["passed"]
        self.failed += found["failed"]
        self.errors += self.broken_files or (0 if found["failed"] else self.failed_files)
        self.skipped += found["skipped"] + found["todo"]
        self.seen = True
        self._reset()
