"""The Test Anything Protocol, which is also one of the two formats of `node --test`."""

import re
from collections import Counter

from firsthand.runners.reports.node import NodeReader, is_test_file
from firsthand.runners.reports.reader import Draft

_POINT = re.compile(r"( *)(not )?ok(?:\s+(\d{1,12}))?(?:\s+-)?(?:\s+(.*))?$")
_PLAN = re.compile(r"1\.\.(\d{1,12})(?:\s*#.*)?$")
_DELIMITER = re.compile(r"(?:^|\s|(?<!\\)(?:\\\\)+)#\s*")  # only the first one can start a directive
_BAIL_OUT = re.compile(r"(?i)\s*bail out!")
_MOST_IDS = 1_000_000
_FIELD = re.compile(r" *(\w+): ?(.*)")


class Tap(NodeReader):
    runner = "tap"

    def __init__(self) -> None:
        super().__init__()
        self._reset()

    def _reset(self) -> None:
        self.running = self.quoting = False
        self.declared = False  # a version or a plan; a stray `ok 1` may be anything
        self.plan: int | None = None
        self.points = self.depth = 0
        self.ids: set[int] = set()
        self.repeated: int | None = None
        self.numbered = self.plan_came_last = self.bailed_out = False
        self.subtest_failures = 0  # since the last point at the top level
        self.tally: Counter[str] = Counter()
        self.failed_at: set[int] = set()  # depths with a failure whose parent has not reported yet
        self.subtest_plans: dict[int, int] = {}  # by depth, until their parent reports
        self.subtest_ids: dict[int, list[int]] = {}
        self.current: Draft | None = None
        self.yaml = self.field = ""
        self.after_point = False

    def feed(self, line: str) -> bool:
        after_point, self.after_point = self.after_point, False
        if self.yaml and (not line or line.startswith(self.yaml)):
            self._yaml(line)
        elif after_point and line.startswith(" ") and line.strip() == "---":
            self.yaml = line[:-3]
        elif re.match(r"TAP version \d+$", line):
            self._begin()
            self.declared = True
        elif plan := _PLAN.match(line):
            self._plan(int(plan[1]))
        elif self.running and (plan := _PLAN.match(line.lstrip(" "))):
            self.subtest_plans[len(line) - len(plan.string)] = int(plan[1])
        elif (point := _POINT.match(line)) and self._is_point(point, after_point):
            if point[1]:
                ids = self.subtest_ids.setdefault(len(point[1]), [])
                ids.append(int(point[3] or len(ids) + 1))
            else:
                self._number(point[3])
            self._point(len(point[1]), bool(point[2]), point[4] or "")
        elif _BAIL_OUT.match(line):
            if not self.bailed_out:  # each level of subtests may repeat it
                self._error("Bail out!", line)
            self.running = self.stopped_early = self.bailed_out = True
            self.plan = self.points
        elif line.lstrip().startswith("#"):
            self.after_point = after_point
            if not self._comment(line):
                return self.quoting
        else:
            return self.quoting
        self.quoting = self.declared and self.plan != self.points
        return True

    def _plan(self, size: int) -> None:
        follows_stray_lines = not (self.declared or self.numbered or self.points == size)
        if not self.running or self.plan is not None or follows_stray_lines:
            self._begin()
        self.plan, self.declared, self.plan_came_last = size, True, self.points > 0

    def _is_point(self, point: re.Match[str], after_point: bool) -> bool:
        indent, number = point[1], point[3]
        if self.quoting:
            return True
        if indent:
            return self.running and (number is not None or len(indent) % 4 == 0)
        if point.string.startswith("ok  \t"):  # a Go package
            return False
        if not self.running:
            self._begin()
        elif number == "1" and (1 in self.ids or self.plan is not None):
            # Straight after a run, it is one point too many unless a plan of its own follows.
            owes_plan = after_point and self.declared
            self._begin()
            self.declared = owes_plan
        return number is not None or after_point or self.plan is None or bool(point[2])

    def _number(self, written: str | None) -> None:
        number = int(written or self.points + 1)
        self.numbered |= written == "1"
        self.cut |= self.plan_came_last  # a plan may not stand between points
        if number in self.ids:
            self.repeated = number
        elif len(self.ids) < _MOST_IDS:
            self.ids.add(number)

    def _error(self, name: str, message: str) -> None:
        self.keep(Draft(name, kind="error")).say(message)
        self.tally["errors"] += 1

    def _check_ids(self) -> None:
        if self.plan is None or self.bailed_out:
            return
        outside = [number for number in self.ids if not 1 <= number <= self.plan]
        if outside:
            self._error("TAP plan", f"Test {min(outside)} is outside the plan 1..{self.plan}.")
        elif self.repeated is not None:
            self._error("TAP plan", f"Test {self.repeated} was reported twice.")

    def _begin(self) -> None:
        self.finish()
        self.running = True

    def _point(self, depth: int, failed: bool, text: str) -> None:
        parent, self.depth = self.depth > depth, depth
        explained = any(level > depth for level in self.failed_at)
        self.failed_at = {level for level in self.failed_at if level <= depth}
        self.points += not depth
        self.after_point, self.current, self.yaml = True, None, ""
        title = text.replace("\\#", "#").replace("\\\\", "\\")
        unkept_plan = self._close_subtests(depth)
        if _has_directive(text):
            self.tally["skipped"] += not parent
            if explained and not depth:
                self._excuse_subtests()
        elif failed:
            self.failed_at.add(depth)
            if not explained:
                self.current = self.failure(title or f"test {self.points}", depth)
                self.tally["failed"] += 1
                self.subtest_failures += 1
        elif unkept_plan and not explained:
            self._error("TAP plan", f"The subtests of `{title}` do not keep to their plan 1..{unkept_plan}.")
        elif not parent:
            self.tally["passed"] += 1
            self.empty_files += not depth and is_test_file(title)
        if not depth:
            self.subtest_failures = 0

    def _close_subtests(self, depth: int) -> int:
        """The size of a plan below this depth that its test points did not keep to, or 0."""
        unkept = 0
        for level in {*self.subtest_plans, *self.subtest_ids}:
            if level > depth:
                plan, ids = self.subtest_plans.pop(level, 0), self.subtest_ids.pop(level, [])
                if plan and (len(ids) != plan or sorted(ids) != list(range(1, plan + 1))):
                    unkept = plan
        return unkept

    def _excuse_subtests(self) -> None:
        """Failures inside a test that is marked TODO are expected."""
        del self.drafts[len(self.drafts) - self.subtest_failures :]
        self.tally["failed"] -= self.subtest_failures
        self.tally["skipped"] += self.subtest_failures

    def _yaml(self, line: str) -> None:
        text = line[len(self.yaml) :]
        if text == "...":
            self.yaml = ""
        elif self.current:
            if not text.startswith(" ") and (field := _FIELD.match(text)):
                self.field, text = field[1], field[2].removeprefix("|-").strip("'\"")
            if self.field == "location":
                self.locate(self.current, text)
            elif self.field in ("error", "message") and text != "test failed":
                self.current.say(text)

    def _comment(self, line: str) -> bool:
        text = line.lstrip()[1:].strip()
        if text.startswith("Subtest: "):
            self.current = None
            self.enter(text.removeprefix("Subtest: "), len(line) - len(line.lstrip()))
        elif (not self.running or self.plan is not None) and self.summary(text):
            if text.startswith("duration_ms"):
                self.runner = "node"
                self._reset()
        else:
            self.printed(text)
            if self.current and not self.current.path:
                self.current.say(text)
            return self.quoting
        return True

    def finish(self) -> None:
        self._check_ids()
        if self.declared or (self.numbered and self.tally["failed"]) or self.tally["errors"]:
            self.seen = True
            self.cut |= self.plan != self.points
            self.passed += self.tally["passed"]
            self.failed += self.tally["failed"]
            self.errors += self.tally["errors"]
            self.skipped += self.tally["skipped"]
        else:
            del self.drafts[len(self.drafts) - self.tally["failed"] :]  # of a stray `not ok`
        self.forget_run()
        self._reset()


def _has_directive(text: str) -> bool:
    delimiter = _DELIMITER.search(text)
    return delimiter is not None and text[delimiter.end() :].lower().startswith(("skip", "todo"))
