"""Runs of a check's tests in the copy, within a budget of time."""

import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from firsthand.config import UNPINNED, Check
from firsthand.errors import FirsthandError
from firsthand.evidence.change.copies import aiming, generic, process
from firsthand.evidence.change.copies.copy import Copy, Versions
from firsthand.evidence.change.copies.model import Environment, Outcome, Probes, Trace, Unproven, Watch
from firsthand.evidence.change.copies.table import ecosystem_of
from firsthand.evidence.change.files import Change
from firsthand.evidence.resolving import Step, resolve
from firsthand.evidence.verdicts import Run, read_report, report_files
from firsthand.files import is_within, relative
from firsthand.runners.reports import Failure, Report, read_output
from firsthand.runners.reports.reader import total
from firsthand.text import decode

OUT_OF_TIME = "the budget for extra runs was used up"
TOO_SLOW = "the tests took much longer in a copy than they did here"
UNFINISHED = "the tests did not run to their end in a copy"


class _Pace(NamedTuple):
    deadline: float
    hurried: bool


class _Stopped(Exception):
    pass


class Trials:
    def __init__(
        self,
        change: Change,
        steps: Sequence[Step],
        env: Environment,
        scratch: str,
        seconds: float,
        check: Check = UNPINNED,
    ) -> None:
        """`steps` are those of the check that run tests. `scratch` is a private folder that the caller removes."""
        self._change, self._steps, self._env, self._scratch, self._check = change, steps, env, scratch, check
        self._deadline = time.monotonic() + seconds
        self._copy: Copy | None = None
        self._cannot_copy = ""

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def run(
        self,
        versions: Versions,
        test_files: Sequence[str] | None,
        probes: Probes | None = None,
        limit: float = float("inf"),
        hurried: bool = False,
    ) -> Outcome:
        """Without `test_files`, all of the check's tests. `probes` are only for files that are as they are today.

        The run is stopped after `limit` seconds, and a `hurried` one may end at its first failure. Paths in its report
        read as if it had run in the project.
        """
        began = time.monotonic()
        try:
            if not self.seconds_left:
                raise _Stopped
            copy = self._holding(versions)
            began = time.monotonic()
            pace = _Pace(min(began + limit, self._deadline), hurried)
            outcome = self._run_steps(copy, test_files, probes or {}, pace)
            steps = [step for step in self._steps if self._files_of(step, test_files) != []]
            if any(isinstance(ecosystem_of(step), generic.Generic) for step in steps):
                outcome = generic.proven(outcome, versions, lambda spoiled: self._report_with(spoiled, test_files))
        except _Stopped:
            at_limit = self.seconds_left > 0
            outcome = Outcome(Report(), {}, TOO_SLOW if at_limit else OUT_OF_TIME, timed_out=at_limit)
        except Unproven as why:
            outcome = Outcome(Report(), {}, str(why))
        return outcome._replace(seconds=time.monotonic() - began)

    def _report_with(self, versions: Versions, test_files: Sequence[str] | None) -> Report | None:
        """None if the tests do not run to their end."""
        copy = self._holding(versions)
        try:
            return self._run_steps(copy, test_files, {}, _Pace(self._deadline, hurried=False)).report
        except Unproven:
            return None

    def _holding(self, versions: Versions) -> Copy:
        if not self._cannot_copy:
            tree = os.path.join(self._scratch, "copy", os.path.basename(self._change.root))
            try:
                self._copy = self._copy or Copy(self._change, tree)
                self._copy.hold(versions)
                return self._copy
            except OSError as error:
                self._cannot_copy = f"the project could not be copied to a temporary folder: {error.strerror}"
            except Unproven as why:
                self._cannot_copy = str(why)
        raise Unproven(self._cannot_copy)

    def _run_steps(self, copy: Copy, test_files: Sequence[str] | None, probes: Probes, pace: _Pace) -> Outcome:
        watched: Probes = {file.path: () for file in self._change.of_role("source")} | dict(probes)
        reports: list[Report] = []
        ran: dict[str, frozenset[int]] = {}
        loaded: frozenset[str] = frozenset()
        for step in self._steps:
            files = self._files_of(step, test_files)
            if files == []:
                continue
            notes = tempfile.mkdtemp(dir=self._scratch)
            watch = Watch(self._change.root, copy.tree, notes, watched, self._steps_before(step))
            report, trace = self._run_step(copy, step, files, watch, pace)
            if report and report.usage_error:
                raise Unproven(f"the runner did not start in a copy: {report.usage_error}")
            if trace is None:
                raise Unproven("it could not be shown that a copy's files are the ones loaded")
            for path, place in trace.elsewhere.items():
                raise Unproven(f"in a copy, the tests still load {path} from {place}")
            if report is None or not report.complete:
                raise Unproven(UNFINISHED)
            reports.append(report._replace(failures=tuple(_as_in_project(watch, each) for each in report.failures)))
            ran |= {path: lines | ran.get(path, frozenset()) for path, lines in trace.ran.items()}
            loaded |= trace.loaded
        if not reports:
            raise Unproven("no command of the check is known to run these tests")
        return Outcome(total(reports), ran, loaded=loaded)

    def _steps_before(self, step: Step) -> Sequence[Step]:
        root = self._change.root
        steps = resolve(self._check.run, os.path.join(root, self._check.cwd), root)
        return steps[: steps.index(step)] if step in steps else ()

    def _files_of(self, step: Step, test_files: Sequence[str] | None) -> list[str] | None:
        if test_files is None:
            return None
        folder = step.folder or self._change.root
        suffixes = ecosystem_of(step).suffixes if len(self._steps) > 1 else ()
        paths = [os.path.join(self._change.root, path) for path in test_files if path.endswith(suffixes or "")]
        return [relative(os.path.normpath(path), folder) for path in paths if is_within(path, folder)]

    def _run_step(
        self, copy: Copy, step: Step, files: list[str] | None, watch: Watch, pace: _Pace
    ) -> tuple[Report | None, Trace | None]:
        ecosystem = ecosystem_of(step)
        temporary = Path(self._scratch, "tmp")
        temporary.mkdir(exist_ok=True)
        env = ecosystem.prepare(watch, step, aiming.variables(watch, step, self._env, str(temporary)))
        written = ecosystem.command(watch, step, step.call.argv if files is None else ecosystem.narrowed(step, files))
        words, log = aiming.words(watch, step, written, env), f"{watch.notes}.log"
        if pace.hurried and step.run and not {"--", "-args"}.intersection(words):
            words += step.run.runner.fail_fast.split()
        before = report_files(watch.tree, self._check)
        with copy.running():
            code = process.run(words, aiming.folder_of(watch, step), env, log, pace.deadline)
        output = decode(Path(log).read_bytes())
        os.unlink(log)
        if code is None:
            raise _Stopped
        return self._report(watch, Run("", code, [output], "", before)), ecosystem.trace(watch)

    def _report(self, watch: Watch, run: Run) -> Report | None:
        """One of several steps may write no report file."""
        try:
            filed = read_report(watch.tree, self._check, run, report_files(watch.tree, self._check))
        except FirsthandError as error:
            raise Unproven("the tests left a report in the copy that cannot be read") from error
        return filed or (read_output(run.output) if self._check.report else None)


def _as_in_project(watch: Watch, failure: Failure) -> Failure:
    id, path, message = (each.replace(watch.tree, watch.root) for each in (failure.id, failure.path, failure.message))
    return failure._replace(id=id, path=path, message=message)
