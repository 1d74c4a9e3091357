"""PHPUnit 9 to 11."""

import re

from firsthand.runners.reports.reader import Draft, Kind, Reader

_BANNER = r"PHPUnit \d+\.\d+\S* (?:#\S+ )?by Sebastian Bergmann"
_OK = r"OK \((\d{1,9}) tests?, \d+ assertions?\)$"
_TOTAL = r"Tests: \d+, Assertions: \d+(?:, [A-Za-z ]+: \d+)*\.$"
_SECTION = r"There (?:was|were) \d+ ([A-Za-z ]+?)s?:$"
_HEADING = re.compile(r"\d+\) (.+?)(?: with data set (#\d+|\".*?\").*)?$")
_BAD_PROVIDER = re.compile(r"The data provider specified for (\S+)::(\w+) is invalid")
_FRAME = re.compile(r"(\S.*\.php):\d+$")


class PHPUnit(Reader):
    runner = "phpunit"

    def __init__(self) -> None:
        super().__init__()
        self.section = ""
        self.empty_classes = 0  # PHPUnit 9 counts each as a test with a warning
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        if re.match(_BANNER, line):
            self.section = ""  # `--version` prints it too, so it starts no run
        elif ok := re.match(_OK, line):
            self._close({"Tests": int(ok[1])})
        elif re.match(_TOTAL, line):
            self._close({name: int(number) for name, number in re.findall(r"(\w[A-Za-z ]*): (\d{1,9})", line)})
        elif line == "No tests executed!":
            self._close({})
        elif section := re.match(_SECTION, line):
            self.section, self.current = section[1], None
        elif self.section in ("failure", "error") and (heading := _HEADING.match(line)):
            title = f"{heading[1]} {heading[2] or ''}".strip()
            kind: Kind = "error" if self.section == "error" else "failure"
            self.current = self.keep(Draft(title, heading[1].partition("::")[2], "", kind))
            self.seen = self.running = True
        elif self.section == "warning" and line.startswith("No tests found in class "):
            self.empty_classes += 1
        elif self.current and (provided := _BAD_PROVIDER.match(line)):
            self.current.id, self.current.name = f"{provided[1]}::{provided[2]}", provided[2]
            self.current.say(line)
        elif not self.current or line in ("--", "FAILURES!", "ERRORS!"):
            return False
        elif frame := _FRAME.match(line):
            if "/vendor/" not in frame[1]:
                self.current.path = frame[1]  # the last one is the test
        else:
            self.current.say(line)
        return True

    def _close(self, found: dict[str, int]) -> None:
        failed, errors = found.get("Failures", 0), found.get("Errors", 0)
        skipped = found.get("Skipped", 0) + found.get("Incomplete", 0)
        if not found.get("Assertions"):  # `| tail` may have cut off what the warnings say
            self.empty_classes = found.get("Warnings", 0)
        self.passed += max(0, found.get("Tests", 0) - failed - errors - skipped - self.empty_classes)
        self.empty_classes = 0
        self.failed += failed
        self.errors += errors
        self.skipped += skipped
        self.seen, self.running, self.section, self.current = True, False, "", None
