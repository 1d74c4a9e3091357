"""AVA's default reporter."""

import re

from firsthand.runners.reports.loading import javascript_kind
from firsthand.runners.reports.reader import MOST_FAILURES, Draft, Reader

_TOTAL = re.compile(
    r"  (\d{1,12}) (?:(?:test|hook|lifecycle function)s? (passed|failed|skipped|todo|remained)"
    r"(?: pending after a timeout)?"
    r"|(known|uncaught|unhandled) (?:failure|exception|rejection)s?)$"
)
_FAILED = re.compile(r"  ✘ \[[a-z ]+\]: (.+)")
_CRASH = re.compile(r"  (?:Uncaught exception|Unhandled rejection) in (.+)")
_NOTHING = re.compile(r"  ✘ (?:Couldn.t find any|No tests found in|Based on your configuration)")
_UNFINISHED = re.compile(r"  ✘ (?:Exiting due to|Timed out while|\d+ tests? remaining|.+ exited (?:with|due to))")
_PLACE = re.compile(r"  (\S+\.[cm]?[jt]sx?):\d+$")
_SOURCE = re.compile(r" +\d+:(?: |$)")
_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "


class Ava(Reader):
    runner = "ava"

    def __init__(self) -> None:
        super().__init__()
        self.unexplained: list[Draft] = []  # their ids still end with the start of the message
        self.explaining = False
        self.ticks = 0  # the summary leaves the passes out when a test has failed
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        if line == "  ─":
            self.explaining, self.current = bool(self.unexplained) and not self.explaining, None
            return self.running
        if self.explaining:
            self._detail(line)
        elif total := _TOTAL.match(line):
            self._total(total[2] or total[3], int(total[1]))
        elif failed := _FAILED.match(line):
            text = failed[1]
            if len(self.drafts) < MOST_FAILURES:
                self.unexplained.append(self.keep(Draft(text, text.rpartition(_SEPARATOR)[2])))
            self.seen = self.running = True
        elif crash := _CRASH.match(line):
            self.current = self.keep(Draft(crash[1], "", crash[1], "error"))
            self.seen = self.running = True
        elif _NOTHING.match(line):
            self.seen = True
        elif _UNFINISHED.match(line):
            self.seen = self.cut = True
        elif line.startswith("  `--fail-fast` is on"):
            self.stopped_early = True
        elif self.current and re.match(r"  \w*Error\b", line):
            self.current.kind = javascript_kind(line)
            self.current.say(line)
            self.current = None
        else:
            self.ticks += line.startswith("  ✔ ") and not line.startswith("  ✔ [expected fail]")
            return False
        return True

    def _detail(self, line: str) -> None:
        title = re.sub(r" \(\w+ failure [a-z ]+\)$", "", line[2:])  # a hook's says when it ran
        if self.unexplained and title and f"{self.unexplained[0].id} ".startswith(f"{title} "):
            self.current = self.unexplained.pop(0)
            self.current.id = title.replace(_SEPARATOR, " > ")
            self.current.name = title.rpartition(_SEPARATOR)[2]
        elif line.lstrip().startswith(("at ", _SEPARATOR.lstrip())):
            self.current = None
        elif self.current and (place := _PLACE.match(line)):
            self.current.path = place[1]
        elif self.current and not _SOURCE.match(line):
            self.current.say(line)

    def _total(self, word: str, number: int) -> None:
        if word == "passed":
            self.passed += number
        elif word == "failed":
            self.failed += number
            self.passed += self.ticks
        elif word in ("skipped", "todo", "known"):
            self.skipped += number
        else:
            self.errors += number
        self.seen, self.running, self.unexplained, self.ticks = True, False, [], 0
