"""pytest's terminal output, at any verbosity."""

import re
from collections import Counter, deque

from firsthand.runners.reports.loading import python_kind
from firsthand.runners.reports.reader import MOST_FAILURES, Draft, Reader, counts

_WORDS = r"\d+ (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun)"
_SUMMARY = re.compile(
    rf"(=+ )?(no tests ran|(?:no|[\d/]+) tests? collected[^=]{{0,60}}?|{_WORDS}(?:, \d+ [a-z ]{{1,30}}?)*)"
    r" in \d+\.\d+(?:s| seconds)(?: \([^)]*\))?(?: =+)?$"
)
_HEADER = re.compile(r"(?<!=)=+ test session starts =+$")
_SECTION = re.compile(r"=+ (FAILURES|ERRORS|PASSES|XFAILURES|XPASSES|short test summary info|warnings summary.*) =+$")
_PROGRESS = re.compile(r"([.sxXFEuR,y-]+) +\[ *(\d+)(?:%|/(\d+))\]$")
_HEADING = re.compile(r"_+ (?!_ )(?:ERROR (collecting|at setup of|at teardown of) )?(.+) _+$")
_LISTED = re.compile(
    r"(FAILED|ERROR|SUBFAILED(?:\[.*?\])? ?(?:\(.*?\))?) ([^:]+?(?:::[^\[]+?(?:\[.*?\])?)?)(?: - (.*))?$"
)
_VERBOSE = re.compile(r"([^:]+::.+) (?:FAILED|ERROR)(?: +\[[ \d%/]+\])?$|\[gw\d+\] \[[ \d%/]+\] (?:FAILED|ERROR) (.+)")
_LOCATION = re.compile(r"([^\s:>][^:]*\.py):\d+:(?: in \S+| \w+)?$")
_EXCEPTION = re.compile(r"E   (\w[\w.]*(?:Error|Exception)\b.*)")
_VERSION = re.compile(r"pytest \d+\.\d+\.\S+$|This is pytest version \d")
_COLLECTED = re.compile(r"[^\s:]+\.py: \d+$")
_BENCHMARKS = re.compile(r"-+ benchmark(?: '.*')?: (\d{1,12}) tests -+$")
_SUGAR_RULE = "\N{HORIZONTAL BAR}"
_SUGAR_RESULTS = re.compile(r"Results \(\d[^)]*\).{0,12}:$")
_SUGAR_TOTAL = re.compile(r" +(?:\d+ [a-z]+$|- )")
_CONFTEST = re.compile(r"ImportError while loading conftest '(.+)'\.$")


class Pytest(Reader):
    runner = "pytest"

    def __init__(self) -> None:
        super().__init__()
        self._reset()

    def _reset(self) -> None:
        self.running = self.quoting = False
        self.headed = self.captured = self.reached_end = False
        self.section = ""
        self.depth = 0  # runs that a test started, and that have not closed
        self.last_quoted = ""
        self.marks: Counter[str] = Counter()
        self.explained: list[tuple[str, Draft]] = []
        self.listed: list[Draft] = []
        self.announced: list[Draft] = []
        self.current: Draft | None = None
        self.benchmarks = 0
        self.sugar_totals: Counter[str] | None = None

    def feed(self, line: str) -> bool:
        if self.sugar_totals is not None and self._sugar_total(self.sugar_totals, line):
            return True
        if line.endswith("=") and (_HEADER.search if self.quoting else _HEADER.match)(line):
            self._header()
        elif line.startswith(("Test session starts (", "Results (", _SUGAR_RULE)) and self._sugar(line):
            pass
        elif summary := _SUMMARY.match(line):
            self._summary(summary[2], barred=bool(summary[1]))
        elif self.depth:
            pass
        elif line.endswith("-") and (table := _BENCHMARKS.match(line)):
            self.benchmarks += int(table[1])
        elif section := _SECTION.match(line):
            self.section, self.captured, self.current = section[1], False, None
            self.seen = self.running = True
            self.quoting = self.headed or not self.section.startswith("warnings")
        elif progress := _PROGRESS.match(line):
            self._progress(progress[1], ended=progress[2] == (progress[3] or "100"))
        elif self.seen and line.startswith("!") and line.endswith("!") and not self._printed(line):
            self._banner(line)
        elif self.section.startswith("short") or (not self.running and line.startswith("FAILED ") and "::" in line):
            return self._list(line)
        elif self.quoting and self.section:
            self._detail(line)
        elif self.running:
            self._announce(line)
            return self.quoting
        else:
            return self._without_a_run(line)
        return True

    def _sugar(self, line: str) -> bool:
        """pytest-sugar explains each failure as it happens, and gives each count a line."""
        if line.startswith("Test session"):
            self._header()
        elif _SUGAR_RESULTS.match(line):
            if self.depth:
                self.depth -= 1
            else:
                self.sugar_totals, self.seen = Counter(), True
        elif self.headed and not self.depth and line.endswith(_SUGAR_RULE):
            self.section = "FAILURES"
            self._detail(f"_ {line.strip(_SUGAR_RULE + ' ')} _")
        else:
            return False
        return True

    def _sugar_total(self, totals: Counter[str], line: str) -> bool:
        if not _SUGAR_TOTAL.match(line):
            self._close_sugar(totals)
            return False
        if not line.lstrip().startswith("-"):
            totals.update(counts(line))
        return True

    def _close_sugar(self, totals: Counter[str]) -> None:
        # Its list calls an error in a fixture a failure.
        errors = {title for title, draft in self.explained if draft.kind != "failure"}
        for draft in self.listed:
            if draft.id.removeprefix(draft.path) in errors or draft.id in errors:
                draft.kind = "error"
        self._close(totals)

    def _printed(self, line: str) -> bool:
        return self.captured and "stopping after" not in line and "Interrupted: " not in line

    def _header(self) -> None:
        if self.reached_end and not self.captured:
            self._close_quiet()
        if self.running and (self.headed or self.captured):
            self.depth += 1
            return
        self.finish()
        self.seen = self.running = self.quoting = self.headed = True

    def _progress(self, marks: str, ended: bool) -> None:
        if self.captured:
            self.depth += 1
        elif not self.headed:
            if self.reached_end:
                self._close_quiet()
            self.marks.update(marks)
            self.seen = self.running = True
            self.reached_end = ended

    def _banner(self, line: str) -> None:
        if "stopping after" in line or "during collection" in line:
            self.stopped_early = True
            self.reached_end = self.running and not self.headed
        elif "KeyboardInterrupt" in line or "Exit" in line or "Interrupted" in line:
            self.cut = True

    def _summary(self, text: str, barred: bool) -> None:
        found = counts(text)
        too_good = found["failed"] + found["error"] + found["errors"] < len(self.explained)
        if self.depth:
            self.depth -= 1
            self.last_quoted = "" if too_good else text
        elif not (self.captured and too_good) and (barred or not self.headed):
            self._close(found)

    def _announce(self, line: str) -> None:
        if ("FAILED" in line or "ERROR" in line) and (found := _VERBOSE.match(line)):
            _add(self.announced, _named(found[1] or found[2], "FAILED" in line))
        elif line.startswith("INTERNALERROR>"):
            self.cut = True

    def _list(self, line: str) -> bool:
        if found := _LISTED.match(line):
            draft = _named(found[2], found[1] != "ERROR")
            draft.say(found[3] or "")
            if not self.running and not draft.path.endswith(".py"):
                return False
            _add(self.listed, draft)
            self.seen = self.running = True
            self.section = "short"
        self.quoting = self.headed
        return bool(found)

    def _detail(self, line: str) -> None:
        if self.section in ("FAILURES", "ERRORS") and (heading := _HEADING.match(line)):
            self.captured = False
            title = heading[2]
            if heading[1] == "collecting":
                self.current = Draft(title, "", title, "error")
            else:
                title = re.sub(r"^([\w.]+(?:\[.*?\])?) [\[(].*", r"\1", title)  # a subtest's label
                head, bracket, parameters = title.partition("[")
                self.current = _named("::" + head.replace(".", "::") + bracket + parameters, not heading[1])
            if len(self.explained) < MOST_FAILURES:
                self.explained.append((self.current.id, self.current))
        elif line.startswith("-") and " Captured " in line:
            self.captured = True
        elif self.current and not self.captured:
            _explain(self.current, line)

    def _without_a_run(self, line: str) -> bool:
        if found := _CONFTEST.match(line):
            self.current = self.keep(Draft(found[1], "", found[1], "error"))
        elif self.current and line.startswith("E  "):
            _explain(self.current, line)
        elif not (_VERSION.match(line) or _COLLECTED.match(line)):
            return False
        self.seen = True
        return True

    def _close_quiet(self) -> None:
        """`-qq` prints no summary, but one mark for each test."""
        marks = self.marks
        self._close(
            Counter(
                passed=marks["."] + marks["X"], failed=marks["F"], errors=marks["E"], skipped=marks["s"] + marks["x"]
            )
        )

    def _close(self, found: Counter[str]) -> None:
        drafts = _merged(self.listed or self.announced, self.explained)
        for draft in drafts:
            self.keep(draft)
        if found["passed"] + found["xpassed"] > self.benchmarks:
            self.passed += found["passed"] + found["xpassed"]
        self.failed += found["failed"]
        self.errors += found["error"] + found["errors"]
        self.skipped += found["skipped"] + found["xfailed"]
        self.deselected += found["deselected"]
        self.seen = True
        self._reset()

    def finish(self) -> None:
        if self.sugar_totals is not None:
            self._close_sugar(self.sugar_totals)
        elif self.running and self.captured and self.last_quoted:
            # A quoted run that never closed took the outer run's summary for its own.
            self._close(counts(self.last_quoted))
        elif self.running:
            self.cut |= not self.reached_end
            self._close_quiet()


def _add(drafts: list[Draft], draft: Draft) -> None:
    if len(drafts) < MOST_FAILURES:
        drafts.append(draft)


def _named(node: str, failed: bool) -> Draft:
    path, _, test = node.partition("::")
    return Draft(node, test.partition("[")[0].rpartition("::")[2], path, "failure" if failed else "error")


def _explain(draft: Draft, line: str) -> None:
    if line.startswith("E  "):
        if not draft.name and (exception := _EXCEPTION.match(line)):
            draft.kind = python_kind(exception[1])
        draft.say(line[1:])
    elif line.startswith(("During handling of the above", "The above exception was")):
        draft.lines.clear()
    elif line.startswith("[XPASS(strict)]"):
        draft.say(line)
    elif not draft.path and (location := _LOCATION.match(line)):
        draft.path = location[1]
        draft.id = draft.path + draft.id


def _merged(named: list[Draft], explained: list[tuple[str, Draft]]) -> list[Draft]:
    """The short summary has the full names and the tracebacks have the reasons; options can turn off either."""
    waiting: dict[tuple[str, bool], deque[Draft]] = {}
    latest = Draft("")
    for title, draft in explained:
        if not draft.path and latest.id.endswith(title):  # a test that only its subtests failed has no traceback
            draft.id, draft.path = latest.id, latest.path
        latest = draft
        waiting.setdefault((title, draft.kind == "failure"), deque()).append(draft)
    for draft in named:
        title = draft.id[len(draft.path) :] or draft.id
        if queue := waiting.get((title, draft.kind == "failure")):
            detail = queue.popleft()
            draft.kind, draft.lines = detail.kind, detail.lines or draft.lines
        elif not draft.name:
            draft.kind = python_kind(draft.message)
    unlisted = {failed for _, failed in waiting} - {draft.kind == "failure" for draft in named}
    return named + [draft for _, draft in explained if (draft.kind == "failure") in unlisted]
