"""Vitest's default, verbose and dot reporters."""

import re

from firsthand.runners.reports.loading import javascript_kind
from firsthand.runners.reports.reader import MESSAGE_LINES, MOST_FAILURES, Draft, Reader, counts

_HEADER = re.compile(r" (?:RUN|DEV)  v\d+\.\d+")
_FAILURE = re.compile(r" FAIL  (?:\|[^|]+\| )?(.+?)(?: > (.+)| \[ .+ \])$")
_TOTALS = re.compile(r"( Test Files| {6}Tests| {5}Errors)  (no tests|\d+ [a-z][a-z |\d]*?|)(?: ?\((\d{1,12})\))?$")
_RULE = "\N{HORIZONTAL LINE EXTENSION}"
_FRAME = " \N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT} "


class Vitest(Reader):
    runner = "vitest"

    def __init__(self) -> None:
        super().__init__()
        self.depth = 0  # runs that a test started, and that have not closed
        self.failed_files = self.broken_files = 0
        self.group: list[Draft] = []  # failures with the same error share one message
        self.after_heading = False

    def feed(self, line: str) -> bool:
        after_heading, self.after_heading = self.after_heading, False
        if _HEADER.match(line):
            self.depth += self.running
            self.seen = self.running = self.quoting = True
        elif self.depth:
            self.depth -= line.startswith("      Tests  ")
        elif (totals := _TOTALS.match(line)) and (self.seen or "Errors" not in totals[1]):
            self._totals(totals[1].strip(), totals[2], int(totals[3] or 0))
        elif failure := _FAILURE.match(line):
            self._heading(failure[1], failure[2] or "", after_heading)
        elif line.startswith("No test files found"):
            self.seen, self.running, self.quoting = True, False, False
        elif not self.running:
            return False
        elif line.startswith(_RULE) and re.search(" (?:Unhandled Rejection|Uncaught Exception|Unhandled Error) ", line):
            self.group = [self.keep(Draft(line.strip(_RULE + " "), kind="error"))]
        elif line.startswith((_RULE, _FRAME)):
            self.group = []
        elif line:
            for draft in self.group:
                if draft.path and not draft.name and not draft.lines:
                    draft.kind = javascript_kind(line)
                draft.say(line)
            if self.group and len(self.group[0].lines) >= MESSAGE_LINES:
                self.group = []
        return True

    def _heading(self, path: str, title: str, shared: bool) -> None:
        if title:
            draft = Draft(f"{path} > {title}", title.rpartition(" > ")[2], path)
        else:
            draft = Draft(path, "", path, "error")
            self.broken_files += 1
        if not shared:
            self.group = []
        if len(self.drafts) < MOST_FAILURES:
            self.group.append(self.keep(draft))
        self.seen = self.running = self.quoting = self.after_heading = True

    def _totals(self, label: str, text: str, announced: int) -> None:
        found = counts(text)
        if label == "Test Files":
            self.failed_files = found["failed"]
        elif label == "Errors":
            self.errors += found.total()
        else:
            self.passed += found["passed"]
            self.failed += found["failed"]
            self.errors += self.broken_files or (0 if found["failed"] else self.failed_files)
            self.skipped += found["skipped"] + found["todo"] + found["expected"]
            self.seen, self.running, self.quoting = True, False, False
            self.failed_files = self.broken_files = 0
        if found.total() < announced:
            self.stopped_early |= bool(found["failed"])
            self.cut |= not found["failed"]
