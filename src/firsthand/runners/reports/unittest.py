"""The output of unittest's text runner, which Django also uses."""

import re

from firsthand.runners.reports.loading import python_kind
from firsthand.runners.reports.reader import Draft, Reader

_RULE = "=" * 70
_HEADING = re.compile(r"(FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([\w.<>-]+)\)")
_RAN = re.compile(r"Ran (\d{1,12}) tests? in \d+\.\d+s$")
_VERDICT = re.compile(r"(OK|FAILED|NO TESTS RAN)(?: \(([a-z =,\d]+)\))?$")
_STARTED = re.compile(r"\w+ \([\w.]+\) \.\.\.(?: |$)")
_FOUND = re.compile(r"Found (\d{1,12}) test\(s\)\.$")
_FRAME = re.compile(r'  File "(.+)", line \d+')
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


class Unittest(Reader):
    runner = "unittest"

    def __init__(self) -> None:
        super().__init__()
        self.previous = ""
        self.ran: int | None = None
        self.unannounced: int | None = None  # the size of the last run, if Django has not said what it found for it
        self._reset()

    def _reset(self) -> None:
        self.running = self.quoting = self.in_traceback = self.captured = self.announced = False
        self.current: Draft | None = None
        self.module_file = ""
        self.headings = 0
        self.repeats = 0  # failures that are not a test of their own: further subtests, and class fixtures

    def feed(self, line: str) -> bool:
        if not line:
            return False
        previous, self.previous = self.previous, line
        ran, self.ran = self.ran, None
        if previous == _RULE and (heading := _HEADING.match(line)):
            self._heading(heading[1], heading[2], heading[3])
        elif found := _RAN.match(line):
            self.ran = int(found[1])
            self.seen = self.running = True
        elif ran is not None and (verdict := _VERDICT.match(line)):
            self._verdict(ran, verdict[1], verdict[2] or "")
        elif self.current:
            self._detail(self.current, line)
        elif found := _FOUND.match(line):
            self._found(int(found[1]))
        elif _STARTED.match(line):
            self.seen = self.running = True
        else:
            return False
        return True

    def _found(self, tests: int) -> None:
        """Django says this on stdout, which in a pipe is held back until after the results on stderr."""
        is_late = self.unannounced is not None and tests >= self.unannounced
        self.unannounced = None
        if not is_late:
            self.seen = self.running = self.announced = True

    def _heading(self, word: str, name: str, place: str) -> None:
        if place.startswith("unittest.loader._FailedTest"):
            draft = Draft(name, "", "", "error")
            module = name
        else:
            # Before Python 3.11 the brackets hold only the class.
            owner = place.removesuffix(f".{name}")
            module = owner if name.endswith("Module") else owner.rpartition(".")[0]
            own_name = "" if name in _FIXTURES else name
            draft = Draft(f"{owner}.{name}", own_name, "", "error" if word == "ERROR" else "failure")
        self.module_file = module.replace(".", "/") + ".py"
        draft.path = "" if module == "__main__" else self.module_file
        self.repeats += name in _FIXTURES or bool(self.current and self.current.id == draft.id)
        self.headings += 1
        self.current = self.keep(draft)
        self.seen = self.running = self.quoting = True
        self.in_traceback = self.captured = False

    def _detail(self, draft: Draft, line: str) -> None:
        if line in ("Stdout:", "Stderr:"):
            self.captured = True
        elif self.captured or line in (_RULE, "-" * 70):
            pass
        elif line.startswith("Traceback (most recent call last)"):
            self.in_traceback = True
            draft.lines.clear()
        elif self.in_traceback and line.startswith(" "):
            frame = _FRAME.match(line)
            if frame and (not draft.path or frame[1].replace("\\", "/").endswith("/" + self.module_file)):
                draft.path = frame[1]
        else:
            if not draft.name and not draft.lines and not draft.id.endswith(_FIXTURES):
                draft.kind = python_kind(line)
            self.in_traceback = False
            draft.say(line)

    def _verdict(self, ran: int, word: str, details: str) -> None:
        found = {name.strip(): int(number) for name, number in re.findall(r"([a-z ]+)=(\d{1,12})", details)}
        failed = found.get("failures", 0) + found.get("unexpected successes", 0)
        errors = found.get("errors", 0)
        if failed + errors < self.headings:
            return  # quoted in a failure, since the real summary counts that failure
        failed = failed or int(word == "FAILED" and not errors)
        skipped = found.get("skipped", 0) + found.get("expected failures", 0)
        self.passed += max(0, ran - skipped - (failed + errors - self.repeats))
        self.failed += failed
        self.errors += errors
        self.skipped += skipped
        self.unannounced = None if self.announced else ran
        self._reset()
