"""`node --test`: what its formats share, and the spec format."""

import re
from collections import deque

from firsthand.runners.reports.loading import javascript_kind
from firsthand.runners.reports.reader import MOST_FAILURES, Draft, Reader

_TOTAL = re.compile(r"(tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) (\d{1,12})(?:\.\d+)?$")
_FILE = re.compile(r"(?:/.*|\S*)\.[cm]?[jt]s$")
_EXCEPTION = re.compile(r"\w*Error(?: \[\w+\])?: ")
_RESULT = re.compile(r"( *)([✔✖﹣⚠▶]) (.*) \(\d+(?:\.\d+)?ms\)( # .*)?$")
_SUITE = re.compile(r"( *)▶ (.*)")
_INFO = "\N{INFORMATION SOURCE} "
_DEEPEST = 100


def is_test_file(title: str) -> bool:
    """Node reports a file as a test of its own if it declares none, exits early or cannot be loaded."""
    return bool(_FILE.match(title)) and ("test" in title or "spec" in title)


class NodeReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self.forget_run()

    def forget_run(self) -> None:
        self.totals: dict[str, int] = {}
        self.suites: list[tuple[int, str]] = []
        self.empty_files = self.broken_files = 0
        self.exception = ""

    def enter(self, title: str, depth: int) -> None:
        self.suites = [*(suite for suite in self.suites[:_DEEPEST] if suite[0] < depth), (depth, title)]

    def printed(self, line: str) -> None:
        if _EXCEPTION.match(line):
            self.exception = line

    def failure(self, title: str, depth: int) -> Draft:
        if depth or not is_test_file(title):
            return self.keep(Draft(" > ".join([*(name for at, name in self.suites if at < depth), title]), title))
        draft = Draft(title, "", title, javascript_kind(self.exception))
        draft.say(self.exception)
        self.exception = ""
        self.broken_files += 1
        return self.keep(draft)

    def locate(self, draft: Draft, location: str) -> None:
        # One format prints absolute paths and the other relative ones, so only the file's name is in the id.
        if not draft.path:
            draft.path = re.sub(r":\d+:\d+$", "", location).removeprefix("file://")
            draft.id = f"{draft.path.rpartition('/')[2]} > {draft.id}"

    def summary(self, text: str) -> bool:
        if not (found := _TOTAL.match(text)):
            return False
        totals = self.totals
        totals[found[1]] = int(found[2])
        if found[1] == "duration_ms":
            self.cut |= "pass" not in totals or "fail" not in totals
            failed = totals.get("fail", 0) + totals.get("cancelled", 0)
            self.passed += max(0, totals.get("pass", 0) - self.empty_files)
            self.failed += max(0, failed - self.broken_files)
            self.errors += self.broken_files
            self.skipped += totals.get("skipped", 0) + totals.get("todo", 0)
            self.seen, self.running = True, False
            self.forget_run()
        return True


class NodeSpec(NodeReader):
    runner = "node"

    def __init__(self) -> None:
        super().__init__()
        self.unexplained: dict[str, deque[Draft]] = {}
        self.recap = False  # the list of failures after the summary
        self.location = ""
        self.current: Draft | None = None
        self.depth = 0
        self.failed_at: set[int] = set()

    def feed(self, line: str) -> bool:
        if self.recap and self._recap(line):
            return True
        self.recap = False
        if line == "✖ failing tests:":
            self.recap = True
        elif line.endswith("ms)") or "ms) # " in line:
            result = _RESULT.match(line)
            # Mocha and AVA print the same marks, but indent them.
            if not result or (result[1] and not (self.suites or self.running)):
                return False
            self._result(len(result[1]), result[2], result[3], bool(result[4]))
        elif suite := _SUITE.match(line):
            self.enter(suite[2], len(suite[1]))
        elif not (line.startswith(_INFO) and self.summary(line[2:])):
            self.printed(line)
            return False
        return True

    def _result(self, depth: int, mark: str, title: str, directive: bool) -> None:
        parent, self.depth = self.depth > depth, depth
        explained = any(level > depth for level in self.failed_at)
        self.failed_at = {level for level in self.failed_at if level <= depth}
        self.seen = self.running = True
        if mark == "✖" and not directive:
            self.failed_at.add(depth)
            if not explained and len(self.drafts) < MOST_FAILURES:
                self.unexplained.setdefault(title, deque()).append(self.failure(title, depth))
        elif mark == "✔" and not (depth or parent or directive):
            self.empty_files += is_test_file(title)

    def _recap(self, line: str) -> bool:
        if line.startswith("test at "):
            self.location, self.current = line.removeprefix("test at "), None
        elif self.location and (result := _RESULT.match(line)):
            if not result[4] and (queue := self.unexplained.get(result[3])):
                self.current = queue.popleft()
                self.locate(self.current, self.location)
            self.location = ""
        elif line.startswith(" ") or not line:
            if line.lstrip().startswith("at "):
                self.current = None
            elif self.current and not (line == "  'test failed'" and self.current.lines):
                self.current.say(line)
        else:
            return False
        return True
