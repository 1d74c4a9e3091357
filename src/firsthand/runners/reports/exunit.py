"""ExUnit: one run for each application of an umbrella project."""

import re

from firsthand.runners.reports.reader import Draft, Reader, counts

_KINDS = r"(?:tests?|doctests?|propert(?:y|ies)|features?)"
_TOTAL = rf"(?:\d+ {_KINDS}, )+\d+ failures?(?:, \d+ (?:excluded|invalid|skipped))*(?: \(\d+ excluded\))?$"
_HEADING = r" +\d+\) (?:test|doctest|property|feature) (.+) \(([A-Z][\w.]*)\)$"
_UNPREPARED = r" +\d+\) (\S+): failure on setup_all callback"
_UNCOMPILED = r"== Compilation error in file (\S+_test\.exs) ==$"
_PLACE = re.compile(r" +(\S+\.exs?):\d+$")


class ExUnit(Reader):
    runner = "exunit"

    def __init__(self) -> None:
        super().__init__()
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        if line.startswith("Running ExUnit with "):
            self.seen = self.running = True
        elif re.match(_TOTAL, line):
            self._total(line)
        elif line in ("There are no tests to run", "0 failures"):
            self.seen, self.running = True, False
        elif line.startswith("--max-failures reached"):
            self.stopped_early = True
        elif heading := re.match(_HEADING, line):
            self.current = self.keep(Draft(f"{heading[2]} {heading[1]}", heading[1]))
            self.seen = self.running = True
        elif unprepared := re.match(_UNPREPARED, line):
            self.current = self.keep(Draft(f"{unprepared[1]} setup_all", kind="error"))
            self.seen = self.running = True
        elif uncompiled := re.match(_UNCOMPILED, line):
            self.current = self.keep(Draft(uncompiled[1], "", uncompiled[1], "error"))
            self.errors += 1
            self.seen, self.running, self.stopped_early = True, False, True
        elif not self.current or not line or line.strip() == "stacktrace:":
            self.current = None
            return False
        elif not self.current.path and (place := _PLACE.match(line)):
            self.current.path = place[1]
        else:
            if self.current.path == self.current.id and re.search(
                "is not loaded|undefined function|is undefined", line
            ):
                self.current.kind = "import"
            self.current.say(line)
        return True

    def _total(self, line: str) -> None:
        found = counts(line)
        ran = sum(number for word, number in found.items() if re.fullmatch(_KINDS, word))
        failed = found["failure"] + found["failures"]
        if not line.endswith(")"):  # in brackets, the excluded ones are not among the tests
            ran -= found["excluded"]
        self.passed += max(0, ran - failed - found["invalid"] - found["skipped"])
        self.failed += failed
        self.errors += found["invalid"]
        self.skipped += found["skipped"]
        self.deselected += found["excluded"]
        self.seen, self.running, self.current = True, False, None
