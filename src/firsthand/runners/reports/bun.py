"""`bun test`, which prints a failure's message before its name."""

import re
from collections import Counter

from firsthand.runners.reports.loading import javascript_kind
from firsthand.runners.reports.reader import Draft, Reader

_FILE = re.compile(r"(?:::group::)?(\S.*\.[cm]?[jt]sx?):$")
_FAILED = re.compile(r"(?:\(fail\)|✗) (.*?)(?: \[\d+\.\d+m?s\])?$")
_TOTAL = re.compile(r" +(\d{1,12}) (pass|fail|skip|todo|error|filtered out|expect\(\) calls)s?$")
_RAN = re.compile(r"Ran \d+ tests? across \d+ files?\.")
_NOTHING = re.compile(
    r'error: regex ".*" matched 0 tests|The following filters did not match'
    r"|(?:error: )?(?:No tests found|0 test files)"
)
_ERROR = re.compile(r"(?:error|\w*Error): ")


class Bun(Reader):
    runner = "bun"

    def __init__(self) -> None:
        super().__init__()
        self._reset()

    def _reset(self) -> None:
        self.running = self.quoting = self.recap = self.explaining = False
        self.depth = 0  # runs that a test started, and that have not closed
        self.named = 0
        self.totals: Counter[str] = Counter()
        self.path = ""
        self.pending = Draft("")

    def feed(self, line: str) -> bool:
        if line.startswith("bun test v"):
            self.depth += self.running
            self.seen = self.running = self.quoting = True
        elif self.depth:
            self.depth -= bool(_RAN.match(line) or _NOTHING.match(line))
        elif total := _TOTAL.match(line):
            self.totals[total[2]] = int(total[1])
            return self.running
        elif self._is_end(line):
            self._close()
        elif self.seen and line.startswith("Bailed out after"):
            self.stopped_early = True
        elif self.running:
            self._within(line)
        else:
            return False
        return True

    def _is_end(self, line: str) -> bool:
        if self.running:
            return bool(_RAN.match(line) or _NOTHING.match(line))
        if self.totals:
            line = line.lstrip()  # rtk indents the lines that it keeps
        return bool(_RAN.match(line))

    def _within(self, line: str) -> None:
        if file := _FILE.match(line):
            self.path, self.pending, self.explaining = file[1], Draft(""), False
        elif re.match(r"\d+ tests? failed:$", line):
            self.recap = True
        elif (failed := _FAILED.match(line)) and not self.recap:
            draft = Draft(f"{self.path} > {failed[1]}", failed[1].rpartition(" > ")[2], self.path)
            draft.lines = self.pending.lines if not self.pending.id else []
            self.keep(draft)
            self.named += 1
            self.pending, self.explaining = Draft(""), False
        elif line == "# Unhandled error between tests":
            self.pending = self.keep(Draft(self.path, "", self.path, "error"))
        elif _ERROR.match(line):
            if self.pending.id and not self.pending.lines:
                self.pending.kind = javascript_kind(line)
            self.pending.say(line)
            self.explaining = True
        elif line.startswith("-" * 20) and self.pending.lines:
            self.pending, self.explaining = Draft(""), False
        elif line.lstrip().startswith("at "):
            self.explaining = False
        elif self.explaining:
            self.pending.say(line)

    def finish(self) -> None:
        if "pass" in self.totals and "fail" in self.totals:  # a filter took the last line
            self._close()
            self.cut = True

    def _close(self) -> None:
        totals = self.totals
        # The last three lines lack the number of passes, but assertions that ran without a failure prove one.
        self.passed += totals.get("pass", int(totals.get("fail") == 0 and totals["expect() calls"] > 0))
        self.cut |= not self.running and "fail" not in totals
        # A file that cannot be loaded is counted as both a failure and an error.
        self.failed += max(self.named, totals["fail"] - totals["error"])
        self.errors += totals["error"]
        self.skipped += totals["skip"] + totals["todo"]
        self.deselected += totals["filtered out"]
        self.seen = True
        self._reset()
