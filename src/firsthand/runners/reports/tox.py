"""tox's own summary. Under `tox -p` it is all that an environment that passes leaves."""

import re

from firsthand.runners.reports.model import Report
from firsthand.runners.reports.reader import Draft, Reader

_COMMAND = re.compile(r"(\S+): commands(?:_pre)?\[")
_ENVIRONMENT = re.compile(r"  (\S+): (OK|FAIL|SKIP|IGNORED FAIL) (?:code -?\d+ )?\((.*) seconds\)$")
_END = re.compile(r"  (?:congratulations :\)|evaluation failed :\() \(")


class Tox(Reader):
    runner = "tox"

    def __init__(self) -> None:
        super().__init__()
        self.shown: set[str] = set()
        self.by_package = True

    def feed(self, line: str) -> bool:
        if command := _COMMAND.match(line):
            self.shown.add(command[1])
        elif found := _ENVIRONMENT.match(line):
            self._environment(found[1], found[2], ran_commands="cmd[" in found[3])
        elif _END.match(line):
            self.running = False
        else:
            return False
        return True

    def _environment(self, name: str, outcome: str, ran_commands: bool) -> None:
        if outcome == "FAIL":
            self.keep(Draft(name, kind="error")).say("The tox environment failed.")
            self.errors += 1
        elif name in self.shown:
            return
        elif outcome == "OK" and ran_commands:
            self.passed += 1
        else:
            self.skipped += 1
        self.seen = self.running = True


def beside_results(tox: Report, results: Report) -> Report:
    """Where the tests' own results are shown, tox adds only a failure that they do not explain."""
    if results.failed or results.errors:
        return results
    return results._replace(errors=tox.errors, failures=tox.failures)
