"""`cargo test`: one run of libtest for each target."""

import re

from firsthand.runners.reports.loading import rust_kind
from firsthand.runners.reports.reader import MOST_FAILURES, Draft, Reader, counts

_START = re.compile(r"running (\d{1,12}) tests?$")
_RESULT = re.compile(r"test result: (?:ok|FAILED)\. \d+ passed; \d+ failed; \d+ ignored; ")
_FAILED = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. FAILED$|(.+) --- FAILED$")
_CAPTURED = re.compile(r"---- (.+) stdout ----$")
PANIC = re.compile(r"thread '.*?' (?:\(\d+\) )?panicked at (.+?):\d+:\d+")
_LOCATION = re.compile(r" *--> (.+?):\d+:\d+$")
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\)$")


class Cargo(Reader):
    runner = "cargo"

    def __init__(self) -> None:
        super().__init__()
        self.announced = 0
        self.named: dict[str, Draft] = {}
        self.captured = False
        self.current: Draft | None = None
        self.build: Draft | None = None

    def feed(self, line: str) -> bool:
        if (start := _START.match(line)) and not self.captured:
            self.cut |= self.running
            self.announced, self.named = int(start[1]), {}
            self.seen = self.running = self.quoting = True
        elif _RESULT.match(line):
            self._result(line)
        elif self.running:
            self._within(line)
        else:
            return self._cargo(line)
        return True

    def _result(self, line: str) -> None:
        found = counts(line)
        ran = found["passed"] + found["failed"] + found["ignored"] + found["measured"]
        if self.running and (found["failed"] < len(self.named) or ran != self.announced):
            return  # a test printed it
        self.passed += found["passed"]
        self.failed += found["failed"]
        self.skipped += found["ignored"]
        self.deselected += found["filtered"]
        self.running = self.quoting = self.captured = False
        self.seen, self.current = True, None

    def _within(self, line: str) -> None:
        if line in ("failures:", "successes:"):
            self.captured, self.current = True, None
        elif not self.captured and line.endswith("FAILED") and (failed := _FAILED.match(line)):
            self._name(failed[1] or failed[2])
        elif heading := _CAPTURED.match(line):
            self.current = self.named.get(heading[1])
        elif self.current and (panic := PANIC.match(line)):
            self.current.path = self.current.path or panic[1]
            self.current.lines.clear()
        elif line.startswith(("stack backtrace:", "note: run with `RUST_BACKTRACE")):
            self.current = None
        elif self.current:
            self.current.say(line)

    def _name(self, test: str) -> None:
        if doctest := _DOCTEST.match(test):
            draft = Draft(f"{doctest[1]} - {doctest[2]}", doctest[2].rpartition("::")[2], doctest[1])
        else:
            draft = Draft(test, test.rpartition("::")[2])
        if len(self.named) < MOST_FAILURES:
            self.named[test] = self.keep(draft)

    def _cargo(self, line: str) -> bool:
        if line.startswith("error: could not compile `"):
            draft = self.build or Draft("", kind="error")
            draft.id = line.removeprefix("error: could not compile ").partition(" due to")[0].replace("`", "")
            if not re.search(r"\(test | test\)", line):
                draft.kind = "error"
            self.keep(draft)
            self.errors += 1
            self.seen, self.stopped_early, self.build = True, True, None
        elif line.startswith(("error: test failed, to rerun", "error: doctest failed, to rerun")):
            self.stopped_early = True
            if package := re.search(r"`-p (\S+) ", line):  # only in a workspace
                for draft in self.named.values():
                    draft.id = f"{package[1]}: {draft.id}"
                self.named = {}
        elif re.match(r"error: \d+ targets? failed:", line):  # only under --no-fail-fast
            self.stopped_early = False
        elif line.startswith(("error[E", "error: ")):
            self.build = self.build or Draft("", kind="import")
            if rust_kind(line) == "error":
                self.build.kind = "error"
            self.build.say(line)
            return False
        elif self.build and not self.build.path and (location := _LOCATION.match(line)):
            self.build.path = location[1]
        else:
            return False
        return True
