"""minitest, with its own reporter or that of Rails, and Test::Unit."""

import re

from firsthand.runners.reports.reader import Draft, Reader, counts

_TOTAL = (
    r"\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, "
    r"(?:\d+ skips|\d+ pendings, \d+ omissions, \d+ notifications)$"
)
_TEST_UNIT = re.compile(r"(Failure|Error): (test.*?)\(([A-Z][\w:]*)(?:::.*?)?\)(?:: (.*))?$")
_HEADING = r" *(?:\d+\) )?(Failure|Error):$"
_TEST = re.compile(r"(\S.*?#(test_.*?))(?: \[(.+):\d+\])?:$")
_FRAME = re.compile(r" *(\S+(?:_test|_spec|/test_\w+)\.rb):\d+:in ")


class Minitest(Reader):
    runner = "minitest"

    def __init__(self) -> None:
        super().__init__()
        self.heading = ""
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        heading, self.heading = self.heading, ""
        if line == "# Running:":
            self.cut |= self.running
            self.seen = self.running = self.quoting = True
        elif re.match(_TOTAL, line):
            found = counts(line)
            ran = found["runs"] + found["tests"]
            skipped = found["skips"] + found["pendings"] + found["omissions"]
            self.passed += max(0, ran - found["failures"] - found["errors"] - skipped)
            self.failed += found["failures"]
            self.errors += found["errors"]
            self.skipped += skipped
            self.seen, self.running, self.quoting, self.current = True, False, False, None
        elif word := re.match(_HEADING, line):
            self.heading = word[1]
            return self.running
        elif heading and (test := _TEST.match(line)):
            name = re.sub(r"^test_\d{4}_", "", test[2])  # a spec's `it`
            self._name(heading, Draft(test[1], name, test[3] or ""))
        elif test := _TEST_UNIT.match(line):
            name = test[2].removeprefix("test: ")
            self._name(test[1], Draft(f"{test[3]}#{test[2]}", name)).say(test[4] or "")
        elif self.running and line.startswith("Interrupted. Exiting"):
            self.cut = True
        elif not self.current or not line.strip("="):
            self.current = None
            return False
        elif frame := _FRAME.match(line):
            self.current.path = self.current.path or frame[1]
        elif not re.match(r" *\S+:\d+:in | +(?:=> )? *\d+:(?: |$)", line):  # a frame, or its source
            self.current.say(line)
        return True

    def _name(self, heading: str, draft: Draft) -> Draft:
        if heading == "Error":
            draft.kind = "error"
        self.current = self.keep(draft)
        self.seen = self.running = True
        return draft
