"""Around a check's own run: watch it, and then conduct the experiments. No fault here may cost the run its receipt."""

import os
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from firsthand import config
from firsthand.config import Check
from firsthand.evidence.change.copies.model import Environment, Outcome, Probes, Trace, Watch
from firsthand.evidence.change.copies.table import ecosystem_of
from firsthand.evidence.change.copies.trials import OUT_OF_TIME, Trials
from firsthand.evidence.change.experiments import keeping
from firsthand.evidence.change.experiments.model import Results, Subject, steps_with_tests
from firsthand.evidence.change.experiments.suite import goes_with_tests
from firsthand.evidence.change.statements import changed_statements
from firsthand.evidence.inventory import role
from firsthand.evidence.resolving import Step
from firsthand.evidence.weakening import Review
from firsthand.runners.reports import Report
from firsthand.store.records.findings import Experiments, Unchecked
from firsthand.store.records.runs import Receipt

# Each module, and the signal that is unchecked if it fails. These only read the trace of the check's own run.
OBSERVATIONS = {"wrong_tree": "wrong_tree", "left_out": "left_out"}
# The cheapest and the most telling first, as the budget may end before the last.
EXPERIMENTS = {
    "old_failures": "old_failures",
    "old_code": "fails_on_old",
    "mended": "fails_on_old",
    "unrun": "unrun",
    "survivor": "survivor",
}

SHORTEST_RUN = 2  # seconds; making the copy takes time too
FOR_THE_RECEIPT = 3  # seconds before the check's timeout, at least
TURNED_OFF = "extra runs are turned off by `extra_runs` in firsthand.toml"
NEAR_TIMEOUT = "the check's `timeout` left no time for extra runs"
_JOB_BEGAN = time.monotonic()  # Only a check's job loads this module.


class _NoTrials(Trials):
    def run(self, *_arguments: object, **_options: object) -> Outcome:
        return Outcome(Report(), {}, TURNED_OFF)


class _TimeIsUp(BaseException):
    """No handler on the way may take it for an error of its own."""


class Conductor:
    def __init__(self, review: Review, check: Check, scratch: str, mutate: bool) -> None:
        self._review, self._check, self._scratch, self._mutate = review, check, scratch, mutate
        self._results = Results()
        self._finished = True
        self._steps: list[Step] = []
        self._probes: Probes = {}
        self._unparsed: set[str] = set()
        self._watches: list[tuple[Step, Watch]] = []
        self._began = self._deadline = time.monotonic()

    def watching(self, env: Environment) -> Environment:
        """For the check's own run."""
        watched = env
        if self._check.kind == "test":
            with self._contained(*OBSERVATIONS.values()):
                watched = self._watch(env)
        self._began = time.monotonic()
        # Writing the receipt reads the files again, as starting did.
        reserve = FOR_THE_RECEIPT + 2 * (self._began - _JOB_BEGAN)
        self._deadline = _JOB_BEGAN + self._check.timeout - reserve
        return watched

    def conduct(self, receipt: Receipt, env: Environment) -> Experiments:
        with self._contained("fails_on_old", "unrun"):
            self._conduct(receipt, env)
        record = keeping.record_of(self._results, self._review.change, receipt)
        return record._replace(mutated=self._mutate, finished=self._finished)

    def _watch(self, env: Environment) -> Environment:
        root = self._review.context.root
        self._steps = steps_with_tests(self._check, root)
        if not self._code_changed():
            return env
        self._probes = self._changed_statements()
        watches = [(step, Watch(root, root, tempfile.mkdtemp(dir=self._scratch), self._probes)) for step in self._steps]
        for step, watch in watches:
            env = ecosystem_of(step).watch(watch, step, dict(env))
        self._watches = watches
        return env

    def _conduct(self, receipt: Receipt, env: Environment) -> None:
        results = self._results
        earlier = keeping.earlier_record(self._review, self._check)
        if earlier:
            results.failed_before, results.old_runs = list(earlier.failed_before), earlier.old_runs
        if not receipt.failures and not (receipt.passed and self._code_changed()):
            return
        trials, cut_short = self._trials(env)
        subject = Subject(self._review, self._check, receipt, self._probes, self._trace(), trials, self._mutate)
        subject.env, subject.began = env, time.time() - (time.monotonic() - self._began)
        subject.unparsed = self._unparsed
        self._run_all(OBSERVATIONS, subject)
        if any(each.level == "not_green" for each in results.findings):
            self._finished = False  # A run of other code says nothing about these files.
        elif earlier and keeping.answers(earlier, subject):
            keeping.take_over(earlier, results, but_for=OBSERVATIONS.values())
            self._mutate = earlier.mutated
        else:
            self._run_all(EXPERIMENTS, subject)
            for index, each in enumerate(results.unchecked):
                if OUT_OF_TIME in each.why or TURNED_OFF in each.why:
                    results.unchecked[index] = each._replace(why=each.why.replace(OUT_OF_TIME, cut_short))
                    self._finished = False

    def _run_all(self, table: dict[str, str], subject: Subject) -> None:
        for name, signal_name in table.items():
            with self._contained(signal_name), _alarm_at(self._deadline + 1):
                import_module(f"{__package__}.{name}").run(subject, self._results)

    def _trials(self, env: Environment) -> tuple[Trials, str]:
        """And what to say if their time runs out."""
        settings, now = config.load(self._review.context.root).review, time.monotonic()
        seconds = settings.budget * max(now - self._began, SHORTEST_RUN)
        why = f"{OUT_OF_TIME} (`budget = {settings.budget:g}` under [review] in firsthand.toml)"
        if now + seconds > self._deadline:
            seconds, why = self._deadline - now, NEAR_TIMEOUT
        kind = Trials if settings.extra_runs else _NoTrials
        return kind(self._review.change, self._steps, env, self._scratch, seconds, self._check), why

    @contextmanager
    def _contained(self, *signals: str) -> Iterator[None]:
        try:
            yield
        except _TimeIsUp:
            self._give_up(signals, NEAR_TIMEOUT)
        except Exception as error:
            if os.environ.get("FIRSTHAND_DEBUG"):
                traceback.print_exc()
            self._give_up(signals, f"firsthand itself failed: {type(error).__name__}: {error}")

    def _give_up(self, signals: tuple[str, ...], why: str) -> None:
        self._results.unchecked += [Unchecked(name, why) for name in signals]
        self._finished = False

    def _code_changed(self) -> bool:
        change = self._review.change
        paths = filter(self._check.covers, (*change.files, *change.unknown))
        return any(role(path) != "other" or goes_with_tests(path) for path in paths)

    def _changed_statements(self) -> Probes:
        probes = {}
        for ecosystem in map(ecosystem_of, self._steps):
            for file in self._review.change.of_role("source"):
                if file.new is not None and file.path.endswith(ecosystem.suffixes) and self._check.covers(file.path):
                    statements = changed_statements(file, ecosystem.language)
                    if statements is None:
                        self._unparsed.add(file.path)
                    probes[file.path] = statements or []
        return probes

    def _trace(self) -> Trace | None:
        traces = []
        with self._contained(*OBSERVATIONS.values()):
            traces = [trace for step, watch in self._watches if (trace := ecosystem_of(step).trace(watch))]
        if not traces:
            return None
        ran: dict[str, frozenset[int]] = {}
        for trace in traces:
            ran |= {path: lines | ran.get(path, frozenset()) for path, lines in trace.ran.items()}
        elsewhere = {path: place for trace in traces for path, place in trace.elsewhere.items()}
        return Trace(frozenset().union(*(trace.loaded for trace in traces)), elsewhere, ran)


@contextmanager
def _alarm_at(deadline: float) -> Iterator[None]:
    """Runs stop by themselves. This is for the rest, such as copying a large project. Windows has no alarm."""
    if sys.platform == "win32":
        yield
        return

    def ring(*_: object) -> None:
        raise _TimeIsUp

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 0.2))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
