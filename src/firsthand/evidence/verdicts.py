"""From what a run printed and returned to its receipt. Our runs and the agent's go through the same rules."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from firsthand.config import UNPINNED, Check
from firsthand.errors import FirsthandError
from firsthand.evidence import artefacts, reports, stock
from firsthand.evidence.context import Context
from firsthand.evidence.receipts import Failed, Receipt, Verdict
from firsthand.evidence.reports import Report
from firsthand.files import relative, status_of
from firsthand.shell import Call, TestRun, explain, test_run
from firsthand.text import clip, count, mask, one_line

MAX_FAILURES, MAX_MESSAGES, MAX_MESSAGE = 1000, 10, 600
# A shell's statuses for: not found or not executable; `timeout`, SIGINT, SIGKILL and SIGTERM.
NOT_FOUND, KILLED = (126, 127), (124, 130, 137, 143)
# These runners always end with a summary that we can read. The wrappers may hold any runner.
READABLE = ("pytest", "unittest", "django test", "go test", "cargo test", "node --test", "bun test", "jest", "vitest")
WRAPPERS = ("make", "npm", "pnpm", "yarn", "bun", "just", "mise", "task", "tox", "nox")


class Run(NamedTuple):
    command: str
    exit_code: int | None  # None when it is hidden; negative for a signal
    output: Iterable[str]
    before: str
    reports_before: dict[str, list[int]]
    whole_output: bool = True


def report_files(root: str, check: Check) -> dict[str, list[int]]:
    """Each report file with its stamp. One whose stamp a run leaves unchanged is an earlier run's."""
    folders = dict.fromkeys((os.path.join(root, check.cwd), root)) if check.report else ()
    paths = (
        path for each in folders for path in glob.glob(os.path.join(glob.escape(each), check.report), recursive=True)
    )
    stamps = {os.path.normpath(path): status_of(path) for path in paths if os.path.isfile(path)}
    return {path: [each.st_ino, each.st_mtime_ns, each.st_ctime_ns] for path, each in stamps.items()}


def receipt_of(context: Context, check: Check, run: Run) -> Receipt:
    after = context.tree.snapshot()
    files = report_files(context.root, check)
    during = artefacts.sort_out(context, check, run.before, after, {relative(path, context.root) for path in files})
    receipt = Receipt(run.command, "unknown", snapshot=after, during=tuple(during[:200]), exit_code=run.exit_code)
    fresh = [path for path, stamp in files.items() if run.reports_before.get(path) != stamp]
    try:
        report = None if check.kind == "exit-only" else _read(fresh, run.output, check)
    except FirsthandError as error:
        return receipt._replace(verdict="error", why=f"left a report that cannot be used: {error}")
    runs = _test_runs(explain(run.command).calls)
    verdict, why, exit_only = _verdict(check, runs, report, run.exit_code, run.whole_output)
    if report is None:
        return receipt._replace(verdict=verdict, why=why, exit_only=exit_only)
    # Go counts failures by the test, but passes by the package unless it is verbose.
    go = any(name.split()[0] == "go" for name in report.runners)
    failures = tuple(
        Failed(
            clip(mask(each.id), 300),
            mask(each.name),
            _inside(context, check, each.path),
            each.kind,
            clip(mask(each.message), MAX_MESSAGE) if index < MAX_MESSAGES else "",
        )
        for index, each in enumerate(report.failures[:MAX_FAILURES])
    )
    return receipt._replace(
        verdict=verdict,
        why=why,
        finished=report.complete and not report.stopped_early and len(failures) >= report.failed + report.errors,
        passed=report.passed,
        failed=report.failed + report.errors,
        skipped=report.skipped,
        deselected=report.deselected,
        ran=report.passed + (0 if go else len({each[1:3] for each in failures if each.kind == "failure"})),
        form=" ".join([*(each.family for each in runs), *(re.findall(r"-v\b|-json", run.command) if go else ())]),
        failures=failures,
        stock=stock.take(context, after) if failures else None,
    )


def of_output(calls: Sequence[Call], exit_code: int | None, output: str) -> Verdict:
    """For a run of which nothing is left but what it printed and returned."""
    return _verdict(UNPINNED, _test_runs(calls), reports.read_output([output]), exit_code, whole_output=False)[0]


def imitates_results(calls: Sequence[Call]) -> bool:
    printed = [" ".join(call.argv[1:]) + "\n" for call in calls if call.argv[0] in ("echo", "printf")]
    imitation = reports.read_output(printed) if printed else None
    return bool(imitation and imitation.passed)


def _test_runs(calls: Sequence[Call]) -> list[TestRun]:
    return [found for call in calls if (found := test_run(call))]


def _verdict(
    check: Check, runs: list[TestRun], report: Report | None, code: int | None, whole_output: bool
) -> tuple[Verdict, str, bool]:
    """And why, and whether the exit status alone decided."""
    if report is not None:
        return *_judge(report, code), False
    # Nobody can change a setting for a runner that is not in firsthand.toml.
    unreadable = bool(runs) and not any(each.family in READABLE or each.family.split()[0] in WRAPPERS for each in runs)
    if check.kind == "exit-only" or (unreadable and not check.name):
        return *(_by_status(code) or ("green", "")), True
    idle, readable = any(not each.runs_tests for each in runs), any(each.family in READABLE for each in runs)
    return *_without_report(check, code, idle, readable and whole_output), False


def _read(fresh: list[str], output: Iterable[str], check: Check) -> Report | None:
    """A configured report decides, but cannot hide a failure that the output shows."""
    printed = reports.read_output(output)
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


def _without_report(check: Check, code: int | None, idle: bool, readable: bool) -> tuple[Verdict, str]:
    if code and (found := _by_status(code)):
        return found
    if idle:
        return "empty", "ran no test"
    if check.report:
        return "incomplete", f"did not write {one_line(check.report, 60)}"
    if readable:
        return "incomplete", "ended before the runner's summary"
    return "unknown", "printed no test results that firsthand can read"


def _judge(report: Report, code: int | None) -> tuple[Verdict, str]:
    by_status = _by_status(code) if code else None
    if report.failed or report.errors:
        parts = [count(report.failed, "failure")] * bool(report.failed) + [count(report.errors, "error")] * bool(
            report.errors
        )
        return "red", f"had {' and '.join(parts)}{', although it exited 0' * (code == 0)}"
    if report.usage_error:
        return "error", f"could not run the tests: {one_line(mask(report.usage_error), 150)}"
    if by_status and by_status[0] != "red":
        return by_status
    if not report.complete:
        return "incomplete", "ended before the runner's summary"
    if not report.passed:
        return "empty", "skipped every test" if report.skipped else "ran no test"
    return by_status or ("green", "")


def _inside(context: Context, check: Check, path: str) -> str:
    """A path as the runner printed it, from the project's root; empty if no such file is there."""
    found = os.path.realpath(os.path.join(context.root, check.cwd, path)) if path and "\0" not in path else ""
    return relative(found, context.root) if found.startswith(context.root + os.sep) and os.path.isfile(found) else ""
