"""Gathering the facts for the line from the project's records. Nothing here writes."""

from collections.abc import Sequence

from firsthand.config import UNPINNED, Check
from firsthand.engine import findings, proving
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError
from firsthand.events import Caller
from firsthand.evidence import artefacts, receipts, selections, subsets, work
from firsthand.evidence.change.assessment import known_to_fail
from firsthand.evidence.change.failing import fails_alike
from firsthand.evidence.cosmetic import is_cosmetic
from firsthand.evidence.failures import is_on, standing_failures
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.status import CheckStatus, of_pass, passed
from firsthand.evidence.weakening import Review
from firsthand.gates.outcome import Failure, Outcome, Result, State
from firsthand.store.records.features import Feature
from firsthand.store.records.review import ExplainedFindings
from firsthand.store.records.runs import Receipt
from firsthand.workflow import declarations

NOT_COUNTED = "and the last run did not count"


def of_session(project: Project, caller: Caller) -> Outcome:
    declaration = declarations.current(project.ledger, caller)
    slug = declaration.slug if declaration and work.stored(project, declaration.slug) else None
    try:
        feature = project.features.load(declaration.slug) if declaration else None
    except FirsthandError:
        feature = None
    if feature and declaration and declaration.route == "inline":
        feature = feature._replace(tasks=())
    return of_work(project, proving.review(project, slug), feature)


def of_work(project: Project, review: Review, feature: Feature | None) -> Outcome:
    changed = _changed(project, review)
    failures = _failing_tests(project, review, review.snapshot)
    statuses, results = [], []
    for check in subsets.needed(project.runners(feature), changed):
        status = subsets.status_for_tick(project, check, review)
        if _is_red(project, status, review):
            failures += _unnamed_failure(status, failures, changed)
        else:
            result, status = _result(project, review, status, changed)
            # Beside a test that a subset saw fail, it is no news that the whole suite has not run.
            is_failing = check.kind == "test" and any(not (each.old or each.is_check) for each in failures)
            if not (is_failing and result.state == "untested"):
                results.append(result)
        statuses.append(status)
    open_tasks = [task.id for task in feature.tasks if not task.tick] if feature else []
    outcome = Outcome(failures, results, open_tasks=open_tasks)
    if not failures and not _may_have_passed(project, review, results):
        outcome = outcome._replace(earlier_failures=_failing_tests(project, review, None, since=review.work.at))
    return _with_findings(outcome, project, review, statuses)


def _may_have_passed(project: Project, review: Review, results: list[Result]) -> bool:
    if any(each.passed or each.state in ("running", "unproven") or each.why == NOT_COUNTED for each in results):
        return True
    return bool(_current_passes(project, review, UNPINNED, UNPINNED))


def _changed(project: Project, review: Review) -> list[str]:
    """Work that nobody declared is all that differs from its commit."""
    if not review.work.slug:
        return review.paths
    return artefacts.changes(project, review.work.snapshot, review.snapshot)


def _failing_tests(project: Project, review: Review, snapshot: str | None, since: float = 0) -> list[Failure]:
    runners = project.all_runners()
    standing = standing_failures(project, runners, snapshot, since)
    if not standing:
        return []
    before = [each for check in dict.fromkeys((*runners, UNPINNED)) for each in known_to_fail(review, check)]
    found = []
    for each in standing:
        is_old = any(fails_alike(earlier, each.failed) for earlier in before)
        found.append(Failure(each.failed.name or each.failed.path, each.command, each.message, is_old, each.number))
    return found


def _is_red(project: Project, status: CheckStatus, review: Review) -> bool:
    run = status.receipt
    return status.verdict == "red" and run is not None and is_on(project, status.check, run, review.snapshot)


def _unnamed_failure(status: CheckStatus, known: list[Failure], changed: list[str]) -> list[Failure]:
    """A red check is told by its own name, unless its tests are."""
    run, check = status.receipt, status.check
    if run is None or any(each.command == run.command for each in known) or (known and run.failed):
        return []
    is_old = status.only_old_failures or not artefacts.covered(check, changed)
    return [Failure(check.name or "the tests", run.command, f"it {run.why}", is_old, is_check=True)]


def _result(project: Project, review: Review, status: CheckStatus, changed: list[str]) -> tuple[Result, CheckStatus]:
    """The status comes back with the findings of a subset, which a tick would not have looked for."""
    check, run = status.check, status.receipt
    history = list(receipts.history(project.ledger, check))
    current = [each for each in history[:20] if not artefacts.covered(check, review.changed_since(each))]
    if status.verdict == "running" or (current and current[0].verdict == "running" and not status.suffices):
        return Result(check.name, "running"), status
    if run and status.verdict in ("green", "weakened") and not status.subset:
        return _pass(check, "passed", run, _reservation(status)), status
    if status.assessment.at("not_green"):
        return Result(check.name, "unproven", why="tested other code than this"), status
    if whole := next((each for each in current if each.whole), None):
        return _of_uncounted(project, check, whole), status
    if subset := _largest_subset(project, review, check):
        if not status.subset:
            status = of_pass(CheckStatus(check, "partial", receipt=subset, subset=True), review, [subset], [])
        return _pass(check, "subset", subset)._replace(suite=_suite_size(history)), status
    is_only_suite = [each for each in project.all_runners() if each.kind == "test"] == [check]
    if is_only_suite and (others := _current_passes(project, review, check, UNPINNED)):
        return _pass(check, "subset", others[-1], "but not by the check's command"), status
    if status.job:
        return Result(check.name, "unproven", why=status.why.removeprefix("its latest run ")), status
    return _of_earlier_run(project, review, status, changed), status


def _pass(check: Check, state: State, run: Receipt, why: str = "") -> Result:
    return Result(check.name, state, run.passed, why=why, by_package=run.by_package)


def _reservation(status: CheckStatus) -> str:
    if status.flaky:
        return "but it also failed on these files"
    if status.receipt and status.receipt.failed:
        return f"and {status.receipt.failed} failed as you accepted"
    return ""


def _of_uncounted(project: Project, check: Check, run: Receipt) -> Result:
    """A whole run that ended on today's files, and yet could not tick a task."""
    if not passed(project, check, run):
        return Result(check.name, "unproven", why=run.why or "did not count")
    if not (run.flaw or run.during):
        return _pass(check, "passed", run, "before a run on other files")
    doubt = run.flaw or f"{run.during[0]} changed while it ran"
    return _pass(check, "passed", run, f"unconfirmed: {doubt}")


def _largest_subset(project: Project, review: Review, check: Check) -> Receipt | None:
    partial = [run for run in _current_passes(project, review, check, check) if not run.whole]
    return max(partial, key=lambda run: run.passed, default=None)


def _current_passes(project: Project, review: Review, check: Check, runner: Check) -> list[Receipt]:
    """The runner's, on today's files as far as the check covers them."""
    own = [each.receipt for each in selections.latest_runs(project) if each.runner == runner_key(runner)]
    passes = [run for run in own if run.verdict == "green" and run.passed]
    return [run for run in passes if is_on(project, check, run, review.snapshot)]


def _suite_size(history: list[Receipt]) -> int:
    counted = (run for run in history if run.whole and run.finished and not run.by_package)
    return next((run.passed + run.failed for run in counted), 0)


def _of_earlier_run(project: Project, review: Review, status: CheckStatus, changed: list[str]) -> Result:
    check, run = status.check, status.receipt
    if run is None:
        return Result(check.name, "untested", changed=tuple(artefacts.covered(check, changed)))
    since = artefacts.covered(check, review.changed_since(run))
    if status.verdict == "stale" and check.kind == "test" and is_cosmetic(project, check, run, since):
        return _pass(check, "cosmetic", run)
    why = ""
    if status.verdict == "red":
        is_unread = next(receipts.history(project.ledger, check)).verdict == "unknown"
        why = NOT_COUNTED if is_unread else "and the last run failed"
    return Result(check.name, "untested", changed=tuple(since), why=why)


def _with_findings(outcome: Outcome, project: Project, review: Review, statuses: Sequence[CheckStatus]) -> Outcome:
    found = findings.of(statuses)
    weakenings = [*review.weakened_tests(), *(each for status in statuses for each in status.weakenings)]
    texts = [*(each.text for each in weakenings), *(each.text for each in found if each.level == "reason")]
    explained = (project.ledger.load(ExplainedFindings) or ExplainedFindings()).texts
    raised = [*(each.text for each in review.comparison.weakenings), *(each.text for each in found)]
    accepted = [text for text in raised if text in review.accepted]
    gaps = {*(each.kind for each in found), *(each.signal for each in findings.unchecked(statuses))}
    return outcome._replace(
        unexplained=[text for text in dict.fromkeys(texts) if text not in explained],
        settled=list(dict.fromkeys([*(text for text in texts if text in explained), *accepted])),
        noted=[each for each in found if each.level == "noted" and each.text not in (*accepted, *texts)],
        fails_on_old=[each.name or each.id for each in findings.fails_on_old(statuses) if each.kind != "import"],
        statements_run=0 if "unrun" in gaps else findings.watched_statements(statuses),
    )
