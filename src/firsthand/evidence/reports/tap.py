"""The Test Anything Protocol, which is also one of the two formats of `node --test`."""

import re
from collections import Counter

from firsthand.evidence.reports.node import NodeReader, is_test_file
from firsthand.evidence.reports.reader import Draft

_POINT = re.compile(r"( *)(not )?ok(?: (\d{1,12}))?(?: -)?(?: (.*))?$")
_PLAN = re.compile(r"1\.\.(\d{1,12})(?: *#.*)?$")
_DIRECTIVE = re.compile(r"(?i)(?:^| )# ?(?:skip|todo)")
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
        self.tally: Counter[str] = Counter()
        self.failed_at: set[int] = set()  # depths with a failure whose parent has not reported yet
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
            if not self.running or self.plan is not None:
                self._begin()
            self.plan, self.declared = int(plan[1]), True
        elif (point := _POINT.match(line)) and self._is_point(point[1], point[3]):
            self._point(len(point[1]), bool(point[2]), point[4] or "")
        elif self.running and line.startswith("Bail out!"):
            draft = self.keep(Draft("Bail out!", kind="error"))
            draft.say(line)
            self.tally["errors"] += 1
            self.stopped_early, self.plan = True, self.points
        elif not (line.lstrip().startswith("#") and self._comment(line)):
            return self.quoting
        self.quoting = self.declared and self.plan != self.points
        return True

    def _is_point(self, indent: str, number: str | None) -> bool:
        if not indent and number == "1" and not self.quoting:
            self._begin()
        return self.running and (self.quoting or number is not None)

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
        if _DIRECTIVE.search(text):
            self.tally["skipped"] += not parent
        elif failed:
            self.failed_at.add(depth)
            if not explained:
                self.current = self.failure(title or f"test {self.points}", depth)
                self.tally["failed"] += 1
        elif not parent:
            self.tally["passed"] += 1
            self.empty_files += not depth and is_test_file(title)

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
        if self.declared or self.tally["failed"] or self.tally["errors"]:
            self.seen = True
            self.cut |= self.plan != self.points
            self.passed += self.tally["passed"]
            self.failed += self.tally["failed"]
            self.errors += self.tally["errors"]
            self.skipped += self.tally["skipped"]
        self.forget_run()
        self._reset()
