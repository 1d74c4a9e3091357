"""Mocha's text reporters, which all end with the same counts and list of failures."""

import re

from firsthand.runners.reports.loading import javascript_kind
from firsthand.runners.reports.reader import Draft, Reader

_TOTAL = re.compile(r" +(\d{1,12}) (?:(passing) \(\d+(?:ms|[smhd])\)|(pending|failing))$")
_NUMBERED = re.compile(r" +(\d{1,12})\) (.+)")
_FRAME = re.compile(r" +at (?:.*\()?(?:file://)?(.+?):\d+:\d+\)?$")
_HOOK = re.compile(r'"(?:before|after) (?:all|each)" hook')
_CRASH = re.compile(r" ?Exception during run: (.*)")
_INNER_TITLE = " " * 7  # a message is indented less


class Mocha(Reader):
    runner = "mocha"

    def __init__(self) -> None:
        super().__init__()
        self.marks = 0  # lines that were numbered as the tests ran, as failures are
        self.mark_indent = ""  # of the line before, if it was one
        self.since_total = 0
        self.listed = self.to_list = 0
        self.in_stack = False  # the message of the current failure is over
        self.titles: list[str] = []  # of the failure whose heading is being read
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        self.since_total += 1
        if self.to_list and self._list(line):
            return True
        if total := _TOTAL.match(line):
            return self._total(total[2] or total[3], int(total[1]))
        if crash := _CRASH.match(line):
            self.keep(Draft("Exception during run", kind=javascript_kind(line))).say(crash[1])
            self.errors += 1
        elif not line.startswith("Error: No test files found"):
            if self.since_total > 1:  # the counts are over
                self.running = False
            self._note_mark(line)
            return False
        self.seen = True
        return True

    def _note_mark(self, line: str) -> None:
        if self.mark_indent and line.startswith(f"{self.mark_indent}  ✔ "):
            self.marks -= 1  # it was the title of a suite
        self.mark_indent = ""
        if mark := re.match(r"(  +)1\) ", line):
            self.marks += 1
            self.mark_indent = mark[1]

    def _total(self, word: str, number: int) -> bool:
        if word == "passing":
            self.to_list = 0
            self.passed += number
            # The count of failures comes last, so `| head` can leave the passes alone.
            self.running, self.marks = bool(self.marks), 0
        elif word == "failing":
            self.failed += number
            self.running = False
            self.listed, self.to_list, self.current = 0, number, None
        elif self.seen and self.since_total == 1:
            self.skipped += number
        else:
            return False
        self.seen, self.since_total = True, 0
        return True

    def _list(self, line: str) -> bool:
        if self.titles and line.startswith(_INNER_TITLE) and len(self.titles) < 100:
            self.titles.append(line.strip())
            return True
        self._end_heading()
        numbered = _NUMBERED.match(line)
        if numbered and int(numbered[1]) == self.listed + 1 <= self.to_list:
            self.listed += 1
            self.titles, self.current, self.in_stack = [numbered[2]], None, False
        elif line.lstrip().startswith("at "):
            self.in_stack = True
            frame = _FRAME.match(line)
            if self.current and frame and not re.search("node_modules|^node:", frame[1]):
                self.current.path = frame[1]  # the outermost frame is the test's
        elif not self.in_stack and self.current:
            self.current.say(line)
            return not line or line.startswith("     ")  # later lines of a message are not indented, nor are others'
        elif line and not line.startswith("     "):
            if self.listed == self.to_list:
                self.to_list = 0
            return False
        return True

    def _end_heading(self) -> None:
        if not self.titles:
            return
        name = self.titles.pop().removesuffix(":")
        draft = Draft(" > ".join([*self.titles, name]), name)
        if _HOOK.match(name):
            draft.name, draft.kind = "", "error"
            self.failed -= 1
            self.errors += 1
            self.stopped_early = True
        self.titles, self.current = [], self.keep(draft)
