"""Maven's Surefire and Failsafe plugins: one run for each module."""

import re

from firsthand.runners.reports.reader import Draft, Reader

_LEVEL = re.compile(r"\[(?:INFO|WARNING|WARN|ERROR)\] ?")
_GOAL = re.compile(r"--- \S*(?:surefire|failsafe)\S*:(?:test|integration-test) .*@ (\S+) ---$")
_TOTAL = re.compile(
    r"Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})(, Flakes: \d+)?$"
)
_FAILED = re.compile(r"(?!Tests run: )(.+?)(?: --| ) Time elapsed: .*<<< (FAILURE|ERROR)!$")
_CLASS = re.compile(r"Tests run: .* -+ in (\S+)$")


class Maven(Reader):
    runner = "maven"

    def __init__(self) -> None:
        super().__init__()
        self.module = self.owner = ""
        self.several = self.building = False
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        level = _LEVEL.match(line)
        text = line[level.end() :] if level else line
        if text == "Reactor Build Order:":
            self.several = True
        elif goal := _GOAL.match(text):
            self.module, self.building = goal[1], True
        elif text == " T E S T S":
            self.seen = self.running = self.quoting = True
        elif text in ("Tests are skipped.", "No tests to run.") and level:
            self.seen = True
        elif found := _TOTAL.match(text):
            self._total(found)
        elif owner := _CLASS.match(text):
            self.owner, self.current = owner[1], None
            self.seen = self.running = True
        elif failed := _FAILED.match(text):
            self._failure(failed[1], failed[2])
        elif text in ("BUILD SUCCESS", "BUILD FAILURE") and level:
            self.cut |= self.running
            self.running = self.quoting = self.building = False
        elif level and text.startswith("Failed to execute goal "):
            self._broke(text)
        elif level and self.several and text.endswith(" SKIPPED"):
            self.stopped_early = True
        elif self.current and not level and not line.startswith("\t"):
            self.current.say(line)
        else:
            self.current = None
            return bool(level) and self.running
        return True

    def _failure(self, title: str, word: str) -> None:
        old = re.fullmatch(r"(.+)\(([\w.$]+)\)", title)  # Surefire 2: `name(class)`
        if old and (old[2] == self.owner or (not self.owner and "." not in old[1])):
            title = f"{old[2]}.{old[1]}"
        if self.owner and not title.startswith(self.owner):
            title = f"{self.owner}.{title}"
        name = re.split(r"[(\[{]", title)[0].rpartition(".")[2]
        if self.several:
            title = f"{self.module}: {title}"
        self.current = Draft(title, name, kind="error" if word == "ERROR" else "failure")
        self.held.setdefault(title, self.current)
        self.seen = self.running = True

    def _total(self, found: re.Match[str]) -> None:
        ran, failed, errors, skipped = map(int, found.groups()[:4])
        flaky = bool(found[5])
        if not flaky or failed or errors:  # or each passed when it was run again
            self.keep_held()
        self.held = {}
        self.passed += max(0, ran - failed - errors - skipped)
        self.failed += failed
        self.errors += errors
        self.skipped += skipped
        self.seen, self.running, self.quoting, self.current = True, False, False, None

    def _broke(self, text: str) -> None:
        """Later modules did not run, whatever the earlier ones printed."""
        if self.seen and not (self.failed or self.errors):
            self.keep(Draft("build", kind="error")).say(text)
            self.stopped_early = True

    def finish(self) -> None:
        self.keep_held()
        self.cut |= self.building
