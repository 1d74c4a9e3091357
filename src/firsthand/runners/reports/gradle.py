"""Gradle's console, which tells only of failures. `builds.py` counts the passes."""

import re

from firsthand.runners.reports.reader import Draft, Reader, counts

_TASK = re.compile(r"> Task :(?:(\S+):)?[^: ]+(?: [A-Z-]+)?$")
_FAILED = re.compile(r"(?!> Task )(\S.*? > .+) FAILED$")
_TOTAL = re.compile(r"\d+ tests? completed, \d+ failed(?:, \d+ skipped)?$")


class Gradle(Reader):
    runner = "gradle"

    def __init__(self) -> None:
        super().__init__()
        self.module = ""
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        if task := _TASK.match(line):
            self.module, self.current = (task[1] or "").replace(":", "/"), None
        elif line.endswith(" FAILED") and (failed := _FAILED.match(line)):
            title = failed[1].replace(" > ", ".")
            if self.module:
                title = f"{self.module}: {title}"
            self.current = self.keep(Draft(title, re.split(r"[(\[]", failed[1].rpartition(" > ")[2])[0]))
            self.seen = self.running = True
        elif _TOTAL.match(line):
            found = counts(line)
            self.passed += max(0, found["test"] + found["tests"] - found["failed"] - found["skipped"])
            self.failed += found["failed"]
            self.skipped += found["skipped"]
            self.seen, self.running, self.current = True, False, None
        elif self.current and line.startswith("    "):
            if not line.lstrip().startswith("at "):
                self.current.say(line)
        else:
            return False
        return True
