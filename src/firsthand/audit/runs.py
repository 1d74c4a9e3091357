"""The test runs of a past session, and what they say of the files as they are now."""

from collections import deque
from typing import NamedTuple

from firsthand.audit import commands
from firsthand.audit.commands import FileChange
from firsthand.audit.steps import Call, place
from firsthand.evidence import verdicts
from firsthand.files import is_within
from firsthand.gates.commands import calls_of
from firsthand.gates.outcome import Failure
from firsthand.runners import reports, test_run
from firsthand.store.records.runs import Verdict

MOST_RUNS = 50


class Selection(NamedTuple):
    folder: str
    paths: frozenset[str]
    filters: frozenset[str]

    def includes(self, other: "Selection") -> bool:
        if self.folder != other.folder or not self.filters <= other.filters:
            return False
        return not self.paths or (bool(other.paths) and other.paths <= self.paths)


class PastRun(NamedTuple):
    where: str  # in the transcript
    command: str  # the test command alone
    verdict: Verdict
    selections: tuple[Selection, ...] = ()
    failures: tuple[Failure, ...] = ()
    whole: bool = False
    version: int = 0  # of the files that it ran on
    turn: int = 0


def of_call(call: Call, hidden: bool, root: str) -> PastRun:
    programs = calls_of(call.action)
    tests = [(each, run) for each in programs if (run := test_run(each)) and run.runs_tests]
    command = " ".join(tests[-1][0].argv) if tests else ""
    selections = tuple(
        Selection(place(each.cwd or ".", call.cwd), frozenset(run.paths), frozenset(run.filters)) for each, run in tests
    )
    verdict: Verdict = "incomplete"
    if call.ended and not verdicts.imitates_results(programs):
        verdict = verdicts.of_output(programs, None if hidden else call.exit_code, call.output)
    # In `pytest && ruff check`, the status may be the linter's.
    if verdict == "red" and tests and tests[-1][0] is not programs[-1] and not _failures(call.output, command):
        verdict = "green" if verdicts.of_output(programs, None, call.output) == "green" else "red"
    where = "in a subagent" if call.agent else f"on line {call.line}"
    is_here = any(is_within(each.folder, root) for each in selections)
    # A line that also stashes or checks out is an experiment on other files.
    if verdict != "red" or not is_here or commands.moves_files(call):
        return PastRun(where, command, verdict, selections)
    return PastRun(where, command, verdict, selections, _failures(call.output, command))


def _failures(output: str, command: str) -> tuple[Failure, ...]:
    report = reports.read_output([output])
    if report is None or not report.failed + report.errors:
        return ()
    named = [Failure(each.name or each.path, command) for each in report.failures[:100]]
    unnamed = report.failed + report.errors - len(named)
    if unnamed > 0:
        named.append(Failure("", command, number=unnamed))
    return tuple(named)


def shows_a_pass(call: Call) -> bool:
    """For a command that is no known runner: a git hook or a script may have run the tests."""
    programs = calls_of(call.action)
    if not call.ended or all(each.effect == "reads" for each in programs) or verdicts.imitates_results(programs):
        return False
    return verdicts.of_output((), call.exit_code, call.output) == "green"


class Runs:
    def __init__(self) -> None:
        self.version = 0  # grows with whatever may change the result of a run, even a file that is put back
        self.turn = 0
        self._failed: deque[PastRun] = deque(maxlen=MOST_RUNS)  # those that no pass has taken back
        self._latest: PastRun | None = None
        self._passed_on = -1
        self._since_pass: list[FileChange] | None = None  # the changes that stand; None if no pass is in reach
        self._old: set[str] = set()  # the tests that failed before anything changed

    def add(self, run: PastRun) -> None:
        if not self.version:
            self._old.update(each.name for each in run.failures if each.name)
        failures = tuple(each._replace(old=each.name in self._old) for each in run.failures)
        self._latest = run = run._replace(version=self.version, turn=self.turn, failures=failures)
        if run.verdict == "green":
            self._passed_on, self._since_pass = self.version, []
        elif run.failures and not self._since_pass:
            self._since_pass = None
        if run.verdict == "green" or run.failures:
            self._failed = deque((each for each in self._failed if not _repeats(run, each)), MOST_RUNS)
        if run.failures:
            self._failed.append(run)

    def is_back_at_pass(self, changes: list[FileChange]) -> bool:
        """Takes in these changes. Agents break the code to see a test fail, and then undo that."""
        if self._since_pass is None or len(self._since_pass) > MOST_RUNS:
            return False
        for change in changes:
            if undone := [each for each in self._since_pass if change.undoes(each)]:
                self._since_pass.remove(undone[-1])
            else:
                self._since_pass.append(change)
        return not self._since_pass

    def failing(self) -> list[PastRun]:
        """On these very files, oldest first."""
        return [run for run in self._failed if run.version == self.version]

    def failed_earlier(self) -> list[PastRun]:
        """On any files, unless something has passed on these."""
        return [] if self.some_passed() else list(self._failed)

    def some_passed(self) -> bool:
        """On these very files."""
        return self._passed_on == self.version

    def last_failed(self) -> PastRun | None:
        """The latest run, if it failed, whatever has changed since."""
        return self._latest if self._latest and self._latest.failures else None


def _repeats(later: PastRun, earlier: PastRun) -> bool:
    if later.whole:
        return True
    return all(any(wider.includes(each) for wider in later.selections) for each in earlier.selections)
