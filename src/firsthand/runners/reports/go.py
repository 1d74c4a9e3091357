"""`go test`: plain, `-v` and `-json`."""

import re
from collections import Counter

from firsthand.runners.reports.loading import go_kind
from firsthand.runners.reports.reader import MOST_FAILURES, Draft, Reader

_EVENT = re.compile(r"=== (RUN|CONT|NAME|PAUSE) +(\S+)$")
_OUTCOME = re.compile(r"( *)--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$")
_PACKAGE = re.compile(r"(ok|FAIL|\?)\s+(\S+)\s+(\d+\.\d+s|\(cached\)|\[(?:no test files|build failed|setup failed)\])")
_DIAGNOSTIC = re.compile(r"(\S+\.go):\d+:\d+: ")
_TEST_FILE = re.compile(r"\s+(\S+_test\.go):\d+")
_BUILDING = re.compile(r"# (\S+?)(?:_test)?(?: \[\S+\])?$")
_MOST_PACKAGES = 10_000


class _Package:
    def __init__(self) -> None:
        self.open: dict[str, Draft] = {}
        self.parents: set[str] = set()  # only subtests count, so a test whose subtests all skip is no pass
        self.tally: Counter[str] = Counter()
        self.failures: list[Draft] = []
        self.crash = Draft("", kind="error")
        self.current: Draft | None = None
        self.benchmarked = self.verbose = False

    def start(self, test: str) -> None:
        self.verbose = True
        self.current = Draft(test, test.partition("/")[0])
        if len(self.open) < 10 * MOST_FAILURES:
            self.open[test] = self.current
            self.parents.update(parent for parent in _ancestors(test) if parent in self.open)

    def end(self, test: str, outcome: str) -> None:
        draft = self.open.pop(test, None) or Draft(test, test.partition("/")[0])
        self.current = draft if outcome == "fail" else None
        if outcome == "fail" and len(self.failures) < MOST_FAILURES:
            self.failures.append(draft)
        elif test not in self.parents:
            self.tally[outcome] += 1
        self.parents.discard(test)

    def say(self, line: str) -> None:
        self.benchmarked |= line.startswith(("goos: ", "Benchmark"))
        if line.startswith(("panic: ", "fatal error: ", "signal: ", "exit status ")):
            self.crash.say(line)
        if self.current and not line.lstrip().startswith(("=== ", "--- ", "FAIL", "exit status ")):
            if not self.current.path and (found := _TEST_FILE.match(line)):
                self.current.path = found[1]
            if not self.crash.lines or line.startswith("panic: "):
                self.current.say(line)


def _ancestors(test: str) -> list[str]:
    parts = test.split("/", 20)
    return ["/".join(parts[:length]) for length in range(1, len(parts))]


class Go(Reader):
    runner = "go"

    def __init__(self) -> None:
        super().__init__()
        self.text = _Package()  # text names the package only after its tests
        self.packages: dict[str, _Package] = {}
        self.builds: dict[str, Draft] = {}
        self.build: Draft | None = None

    def feed(self, line: str) -> bool:
        package = self.text
        if line.startswith(('{"Time":', '{"ImportPath":', '{"Action":')) and not self.quoting:
            return self._json(line)
        if event := _EVENT.match(line):
            if event[1] == "RUN":
                package.start(event[2])
            package.current = package.open.get(event[2])
        elif (outcome := _OUTCOME.match(line)) and self._own(outcome[3], outcome[2], bool(outcome[1])):
            package.end(outcome[3], outcome[2].lower())
        elif result := _PACKAGE.match(line):
            if result[1] == "FAIL" or not (package.open or package.failures):
                self._close(result[2], package, line)
                self.text = _Package()
                self.running = self.quoting = False
            return True
        else:
            package.say(line)
            return self.quoting or self._compiler(line)
        self.seen = self.running = self.quoting = True
        return True

    def _own(self, test: str, outcome: str, indented: bool) -> bool:
        """A test's log is indented like its subtests, and may quote another run."""
        if test in self.text.open:
            return indented == ("/" in test)
        if indented:
            failures = self.text.failures
            return outcome == "FAIL" and bool(failures) and test.startswith(failures[-1].name + "/")
        return not self.text.open

    def _compiler(self, line: str) -> bool:
        if building := _BUILDING.match(line):
            if len(self.builds) < _MOST_PACKAGES:
                self.build = self.builds.setdefault(building[1], Draft("", kind="error"))
        elif self.build and (found := _DIAGNOSTIC.match(line)):
            kind = go_kind(line) if found[1].endswith("_test.go") else "error"
            if not self.build.path or kind == "error":
                self.build.kind = kind
            self.build.path = self.build.path or found[1]
            self.build.say(line)
            return True
        return False

    def _json(self, line: str) -> bool:
        import json

        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            return False
        action, name, test, output = (str(event.get(key, "")) for key in ("Action", "Package", "Test", "Output"))
        if action == "build-output":
            self._compiler(output.rstrip())
        if not (action and name):
            return bool(action)
        self.seen = True
        if name not in self.packages:
            self.cut |= len(self.packages) >= _MOST_PACKAGES
            if len(self.packages) >= _MOST_PACKAGES:
                return True
            self.packages[name] = _Package()
        package = self.packages[name]
        if test.startswith("Benchmark") and action in ("run", "pass"):
            pass
        elif action == "run":
            package.start(test)
        elif action == "output":
            package.current = package.open.get(test)
            package.say(output.rstrip())
        elif action in ("pass", "fail", "skip") and test:
            package.end(test, action)
        elif action in ("pass", "fail", "skip"):
            self.cut |= action == "pass" and bool(package.open)
            built = " [build failed]" if "FailedBuild" in event or name in self.builds else ""
            self._close(name, self.packages.pop(name), f"FAIL {name}{built}" if action == "fail" else "")
        return True

    def _close(self, name: str, package: _Package, result: str) -> None:
        self.seen = True
        parents = {parent for draft in package.failures for parent in _ancestors(draft.id)}
        failures = [draft for draft in package.failures if draft.id not in parents]
        for draft in failures:
            draft.id = f"{name}.{draft.id}" if name else draft.id
            self.keep(draft)
        self.failed += len(failures) + package.tally["fail"]
        self.passed += package.tally["pass"]
        self.skipped += package.tally["skip"]
        if result.startswith("ok") and not package.tally and "[no tests to run]" not in result:
            # Beside benchmarks, `ok` is the same whether or not any test ran.
            self.passed += not package.benchmarked
            self.by_package = True
        elif result.startswith("FAIL"):
            self.by_package |= bool(failures) and not package.verbose
            self.stopped_early |= any(line.startswith(("panic", "fatal")) for line in package.crash.lines)
            if not failures:
                self._broken(name, package.crash, result)

    def _broken(self, name: str, crash: Draft, result: str) -> None:
        build = self.builds.pop(name, None) if result.endswith("failed]") else None
        draft = build or crash
        draft.id = name
        if not draft.lines:
            for line in self.build.lines if self.build and result.endswith("failed]") else [result]:
                draft.say(line)
        self.errors += 1
        self.keep(draft)

    def finish(self) -> None:
        self.cut |= bool(self.packages)
        unfinished = list(self.packages.items())
        if self.running:
            unfinished.append(("", self.text))
        for name, package in unfinished:
            self._close(name, package, "")
