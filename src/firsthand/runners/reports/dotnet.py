"""`dotnet test`, on VSTest or Microsoft.Testing.Platform. Test projects run at once, and each has a summary."""

import re

from firsthand.runners.reports.reader import Draft, Reader

_START = r"Test run for .+\.dll ?\("
_ONE_LINE = r"(?:Passed|Failed|Skipped)! +- Failed: +\d|Test summary: total: \d"
_BLOCK = r"Test Run (?:Successful|Failed)\.$|Test run summary: "
_FAILED = r"  Failed (.+) \[[<\d][^\]]*\]$|failed (.+) \(\d[\dhms ]*s\)$"
_EMPTY = r"No test (?:is available in|matches the given testcase filter) "
_UNBUILT = re.compile(r".*: error [A-Z]+\d+: .* \[(?:.*[/\\])?([^/\\]+\.\w+proj)\b[^\]]*\]$")
_FIELD = re.compile(r"(?i)\b(total tests|passed|succeeded|failed|skipped|error): +(\d{1,9})\b")
_FRAME = re.compile(r" +at .* in (.+):(?:line )?\d+$")


class Dotnet(Reader):
    runner = "dotnet"

    def __init__(self) -> None:
        super().__init__()
        self.open = 0  # projects without a summary yet
        self.in_block = self.in_message = False
        self.unbuilt: dict[str, str] = {}  # each project's first error
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        if self.in_block and re.match(r"Total tests: | +\w+: +\d+$", line):
            self._count(line)
            return True
        self.in_block = self.in_block and not line
        if re.match(_START, line):
            self.open += 1
            self.seen = self.running = True
        elif re.match(_ONE_LINE, line):
            self._count(line)
            self._close(everything=line.startswith("Test summary"))
        elif re.match(_BLOCK, line):
            self.in_block = True
            self._close(everything=line.startswith("Test run summary"))
        elif re.match(_EMPTY, line):
            self._close(everything=False)
        elif line.startswith(("Test Run Aborted", "Test Run Canceled", "The active test run was aborted")):
            self.cut = True
        elif failed := re.match(_FAILED, line):
            title = failed[1] or failed[2]
            self.current = self.keep(Draft(title, title.partition("(")[0].rpartition(".")[2].strip()))
            self.seen = self.running = self.in_message = True
        elif not self.current and (unbuilt := _UNBUILT.match(line)):
            self.unbuilt.setdefault(unbuilt[1], line)
        elif not self.current:
            return False
        elif frame := _FRAME.match(line):
            self.current.path, self.in_message = frame[1], False  # the last one is the test
        elif not line or re.match(r"  (?:Stack Trace:|Standard |Skipped |Passed )", line):
            self.in_message = False
        elif self.in_message and line != "  Error Message:":
            self.current.say(line)
        return True

    def finish(self) -> None:
        """The other projects of a solution are tested all the same, and may print the last summary."""
        if self.seen:
            for project, message in self.unbuilt.items():
                self.keep(Draft(project, kind="error")).say(message)
                self.errors += 1
                self.stopped_early = True

    def _count(self, line: str) -> None:
        found = {word.lower(): int(number) for word, number in _FIELD.findall(line)}
        self.passed += found.get("passed", 0) + found.get("succeeded", 0)
        self.failed += found.get("failed", 0)
        self.errors += found.get("error", 0)
        self.skipped += found.get("skipped", 0)

    def _close(self, everything: bool) -> None:
        self.open = 0 if everything else max(0, self.open - 1)
        self.seen, self.running, self.current = True, bool(self.open), None
