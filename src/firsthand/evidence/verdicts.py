"""From what a run printed and returned to its receipt. Our runs and the agent's go through the same rules."""

import glob
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from firsthand.config import UNPINNED, Check
from firsthand.errors import FirsthandError
from firsthand.evidence import artefacts, idle, outlines
from firsthand.evidence.context import Context
from firsthand.evidence.quoting import testing_part
from firsthand.evidence.resolving import Step, resolve
from firsthand.files import relative, status_of
from firsthand.names import real_path
from firsthand.runners import reports, test_run
from firsthand.runners.reports import Report
from firsthand.runners.table import all_runners
from firsthand.shell import Call, explain
from firsthand.store.records.runs import Failed, Receipt, Verdict
from firsthand.text import clip, count, mask, one_line

MAX_FAILURES, MAX_MESSAGES, MAX_MESSAGE = 1000, 10, 600
# A shell's statuses for: not found or not executable; `timeout`, SIGINT, SIGKILL and SIGTERM.
NOT_FOUND, KILLED = (126, 127), (124, 130, 137, 143)


class Run(NamedTuple):
    command: str
    exit_code: int | None  # None when it is hidden; negative for a signal
    output: Iterable[str]
    before: str
    reports_before: dict[str, list[int]]
    whole_output: bool = True
    cwd: str = ""  # where the line started, if not in the check's folder


def report_files(root: str, check: Check) -> dict[str, list[int]]:
    """Each report file with its stamp. One whose stamp a run leaves unchanged is an earlier run's."""
    if check.report:
        places = [(folder, check.report) for folder in (os.path.join(root, check.cwd), root)]
    else:
        places = _unasked_reports(root, check)
    paths = (path for folder, pattern in dict.fromkeys(places) for path in _glob(folder, pattern))
    stamps = {os.path.normpath(path): status_of(path) for path in paths if os.path.isfile(path)}
    return {path: [each.st_ino, each.st_mtime_ns, each.st_ctime_ns] for path, each in stamps.items()}


def _unasked_reports(root: str, check: Check) -> list[tuple[str, str]]:
    """The folder and the pattern of the files that the check's builds write anyway."""
    if check.kind == "exit-only":
        return []
    if check.run:
        steps = resolve(check.run, os.path.join(root, check.cwd), root)
        builds = [(step.folder, step.run.runner) for step in steps if step.run and step.folder]
    else:
        writers = [runner for runner in all_runners() if runner.report_files]
        builds = [(root, runner) for runner in writers if any(_glob(root, name) for name, _ in runner.markers)]
    return [(folder, pattern) for folder, runner in builds for pattern in runner.report_files]


def _glob(folder: str, pattern: str) -> list[str]:
    return glob.glob(os.path.join(glob.escape(folder), pattern), recursive=True)


def receipt_of(context: Context, check: Check, run: Run) -> Receipt:
    after = context.tree.snapshot()
    files = report_files(context.root, check)
    during = artefacts.sort_out(context, check, run.before, after, {relative(path, context.root) for path in files})
    receipt = Receipt(run.command, "unknown", snapshot=after, during=tuple(during[:200]), exit_code=run.exit_code)
    steps = resolve(run.command, run.cwd or os.path.join(context.root, check.cwd), context.root)
    try:
        report = None if check.kind == "exit-only" else read_report(context.root, check, run, files)
    except FirsthandError as error:
        return receipt._replace(verdict="error", why=f"left a report that cannot be used: {error}")
    verdict, why, exit_only = _verdict(check, steps, report, run)
    if report is None:
        return receipt._replace(verdict=verdict, why=why, exit_only=exit_only)
    failures = tuple(
        Failed(
            clip(mask(each.id), 300),
            mask(each.name),
            _inside(context, check, steps, each.path),
            each.kind,
            clip(mask(each.message), MAX_MESSAGE) if index < MAX_MESSAGES else "",
        )
        for index, each in enumerate(report.failures[:MAX_FAILURES])
    )
    ran = report.passed
    if not report.by_package:
        # Failures are counted by the test, so they cannot be added to passes that are packages.
        ran += len({(each.name, each.path) for each in failures if each.kind == "failure"})
    return receipt._replace(
        verdict=verdict,
        why=why,
        finished=report.complete and not report.stopped_early and len(failures) >= report.failed + report.errors,
        passed=report.passed,
        failed=report.failed + report.errors,
        skipped=report.skipped,
        deselected=report.deselected,
        ran=ran,
        form=_form(context.root, check, run, steps, report),
        failures=failures,
        stock=outlines.tests_now(context, after) if failures else None,
    )


def _form(root: str, check: Check, run: Run, steps: Sequence[Step], report: Report) -> str:
    """Runs that count other things, or more than the check asks for, must not be compared."""
    form = [found.family for call in explain(run.command).calls if (found := test_run(call))]
    if report.by_package:
        form.append("by package")
    # A pipe may cut the lines that name the tasks which are up to date.
    if not run.whole_output and any(step.run and step.run.family.startswith("gradle") for step in steps):
        form.append("piped")
    if check.run and run.command != check.run:
        wanted = [step for step in resolve(check.run, os.path.join(root, check.cwd), root) if step.run]
        got = [step for step in steps if step.run]
        if len(got) != len(wanted) or any(map(_may_be_wider, got, wanted)):
            form.append(f"beyond the check: {clip(testing_part(check, run.command), 200)}")
    return " ".join(form)


def _may_be_wider(got: Step, wanted: Step) -> bool:
    assert got.run and wanted.run
    other_paths = bool(wanted.run.paths) and set(got.run.paths) != set(wanted.run.paths)
    return other_paths or got.folder != wanted.folder or got.run.filters != wanted.run.filters


def of_output(calls: Sequence[Call], exit_code: int | None, output: str) -> Verdict:
    """For a run of which nothing is left but what it printed and returned."""
    steps = [Step(call, None, test_run(call), unresolved=False) for call in calls]
    run = Run("", exit_code, [output], "", {}, whole_output=False)
    return _verdict(UNPINNED, steps, reports.read_output([output]), run)[0]


def imitates_results(calls: Sequence[Call]) -> bool:
    printed = [" ".join(call.argv[1:]) + "\n" for call in calls if call.argv[0] in ("echo", "printf")]
    imitation = reports.read_output(printed) if printed else None
    return bool(imitation and imitation.passed)


def _verdict(check: Check, steps: Sequence[Step], report: Report | None, run: Run) -> tuple[Verdict, str, bool]:
    """And why, and whether the exit status alone decided."""
    runs = [step.run for step in steps if step.run]
    # Nobody can change a setting for a runner that is not in firsthand.toml.
    unreadable = bool(runs) and not any(each.runner.may_be_read for each in runs)
    exit_only = report is None and (check.kind == "exit-only" or (unreadable and not check.name))
    instead = idle.by_command(steps)
    if report is not None:
        verdict, why = _judge(report, run.exit_code)
    elif exit_only:
        verdict, why = _by_status(run.exit_code) or ("green", "")
        instead = instead or idle.by_output(steps, run.output)
    else:
        readable = any(each.runner.readers for each in runs) and run.whole_output
        verdict, why = _without_report(check, run.exit_code, any(not each.runs_tests for each in runs), readable)
    if instead and not run.exit_code and verdict not in ("red", "error"):
        return "empty", instead, exit_only
    return verdict, why, exit_only


def read_report(root: str, check: Check, run: Run, files: dict[str, list[int]]) -> Report | None:
    """A configured report decides, but cannot hide a failure that the output shows."""
    fresh = [path for path, stamp in files.items() if run.reports_before.get(path) != stamp]
    if files and not check.report:
        from firsthand.runners.reports.builds import read_build

        folder = os.path.commonpath([folder for folder, _ in _unasked_reports(root, check)])
        return read_build(run.output, folder, files, set(fresh), run.exit_code)
    printed = reports.read_output(run.output)
    if not check.report:
        return printed
    filed = reports.read_files(fresh) if fresh else None
    shows_more = printed and (printed.failed or printed.errors or printed.usage_error)
    return printed if shows_more and not (filed and (filed.failed or filed.errors)) else filed


def _by_status(code: int | None) -> tuple[Verdict, str] | None:
    if code is None:
        return "unknown", "hid its exit status"
    if code < 0 or code in KILLED:
        return "incomplete", "was killed or timed out"
    if code in NOT_FOUND:
        return "error", "could not find or start its runner"
    return ("red", f"failed with exit status {code}") if code else None


def _without_report(check: Check, code: int | None, is_idle: bool, readable: bool) -> tuple[Verdict, str]:
    if code and (found := _by_status(code)):
        return found
    if is_idle:
        return "empty", "ran no test"
    if check.report:
        return "incomplete", f"did not write {one_line(check.report, 60)}"
    if readable:
        return "incomplete", "ended before the runner's summary"
    return "unknown", "printed no test results that firsthand can read"


def _judge(report: Report, code: int | None) -> tuple[Verdict, str]:
    by_status = _by_status(code) if code else None
    if report.failed or report.errors:
        numbers = {"failure": report.failed, "error": report.errors}
        why = "had " + " and ".join(count(number, noun) for noun, number in numbers.items() if number)
        if code == 0:
            why += ", although it exited 0"
        return "red", why
    if report.usage_error:
        return "error", f"could not run the tests: {one_line(mask(report.usage_error), 150)}"
    if by_status and by_status[0] != "red":
        return by_status
    if not report.complete:
        return "incomplete", "ended before the runner's summary"
    if not report.passed:
        return "empty", "skipped every test" if report.skipped else "ran no test"
    return by_status or ("green", "")


def _inside(context: Context, check: Check, steps: Sequence[Step], path: str) -> str:
    """A path as the runner printed it, from the project's root; empty if no such file is there."""
    if not path or "\0" in path:
        return ""
    ran_in = {step.folder for step in steps if step.run and step.folder}
    for folder in (*(ran_in if len(ran_in) == 1 else ()), os.path.join(context.root, check.cwd)):
        found = real_path(os.path.join(folder, path))
        if found.startswith(context.root + os.sep) and os.path.isfile(found):
            return relative(found, context.root)
    return ""
