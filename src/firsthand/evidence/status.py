"""Where a check stands on today's files. The latest run that counts decides. Nothing here writes."""

from collections.abc import Sequence
from typing import NamedTuple

from firsthand.config import Check
from firsthand.evidence import artefacts, checks, receipts, weakening
from firsthand.evidence.change.assessment import Assessment, assess
from firsthand.evidence.context import Context
from firsthand.evidence.failures import is_on
from firsthand.evidence.inventory import Weakening, role
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.weakening import Review
from firsthand.runners import test_run
from firsthand.shell import explain
from firsthand.store.records.review import AcceptedFailures
from firsthand.store.records.runs import Receipt, Verdict
from firsthand.text import count, one_line, some

NOT_ASSESSED = Assessment()


class CheckStatus(NamedTuple):
    check: Check
    verdict: Verdict
    why: str = ""
    receipt: Receipt | None = None
    weakenings: tuple[Weakening, ...] = ()
    flaky: bool = False
    maybe_old: bool = False  # its failures may be from before the work
    job: str = ""  # of a run that has no receipt
    uncompared: tuple[str, ...] = ()  # of a pass: "test_big.py, as it is over 4 MiB"
    subset: bool = False  # the receipt is of a passing subset, which stands in for a slow check
    assessment: Assessment = NOT_ASSESSED
    old_failures: tuple[str, ...] = ()  # of a red run on today's files: those that failed before the work too

    @property
    def only_old_failures(self) -> bool:
        return bool(self.receipt and self.old_failures and len(self.old_failures) == len(self.receipt.failures))

    @property
    def suffices(self) -> bool:
        """For a tick without a reason. Where no test got better, an old failure may be the very bug."""
        if self.only_old_failures:
            return bool(self.assessment.fails_on_old) and self.excusable and not self.weakenings
        return self.verdict == "green" or (self.subset and self.verdict == "partial")

    @property
    def excusable(self) -> bool:
        """Whether a reason gets a tick past it."""
        if self.only_old_failures and self.receipt:
            return not self.receipt.flaw and _ran_to_the_end(self.check, self.receipt)
        return self.verdict == "weakened"

    @property
    def outcome(self) -> str:
        """How a pass is labelled."""
        labels = []
        if not self.check.run:
            labels.append("runner not pinned")
        if self.receipt and self.subset:
            labels.append(f"partial: {count(self.receipt.passed, 'test')} of a slow check")
        if self.receipt and self.receipt.exit_only:
            labels.append("exit-only")
        if self.receipt and self.receipt.by_summary:
            labels.append("by its summary: a pipe hid its exit status")
        if self.flaky:
            labels.append("flaky: it also failed on these files")
        if self.old_failures:
            labels.append(f"but for what failed before the work too: {some(self.old_failures, 5, 100)}")
        elif self.receipt and self.receipt.failed:
            labels.append(f"but for {count(self.receipt.failed, 'accepted failure')}")
        if self.uncompared:
            labels.append(not_compared(self.uncompared))
        return "success" + "".join(f" ({label})" for label in labels)


def not_compared(phrases: Sequence[str]) -> str:
    return f"not compared: {some(phrases, 2, 160)}"


def check_status(context: Context, check: Check, review: Review) -> CheckStatus:
    runs = list(receipts.history(context.ledger, check))
    latest = next((run for run in runs if run.counts), None)
    if open_run := checks.without_receipt(context, check, latest.at if latest else 0):
        return CheckStatus(check, open_run.verdict, open_run.why, job=open_run.job)
    if not runs:
        return CheckStatus(check, "missing", "no run of it was seen")
    ignored = f"`{one_line(runs[0].command, 70)}` did not count, as {runs[0].flaw}"
    if latest is None:
        if not runs[0].whole:
            return CheckStatus(check, "partial", ignored)
        return CheckStatus(check, "incomplete" if runs[0].verdict == "incomplete" else "missing", ignored)
    found = _of_latest(context, check, [latest, *(run for run in runs if run is not latest)], review)
    if latest is not runs[0] and found.verdict not in ("green", "weakened"):
        return found._replace(why=f"{found.why}, and {ignored}")
    return found


def passed(context: Context, check: Check, run: Receipt) -> bool:
    """Green, or red with only the failures that the user accepted."""
    if run.verdict != "red" or not run.failures:
        return run.verdict == "green"
    accepted = context.ledger.load(AcceptedFailures, runner_key(check)) or AcceptedFailures()
    return {each.id for each in run.failures} <= set(accepted.ids) and _ran_to_the_end(check, run)


def _ran_to_the_end(check: Check, run: Receipt) -> bool:
    """Of a red run. A failure in `pytest && lint` keeps the rest from running."""
    if not (run.finished and run.passed):
        return False
    steps = [call for call in explain(check.run).calls if call.effect != "reads"]
    return not any(test_run(step) for step in steps[:-1])


def _of_latest(context: Context, check: Check, runs: list[Receipt], review: Review) -> CheckStatus:
    run = runs[0]
    found = CheckStatus(check, run.verdict, f"its latest run {run.why}", run, flaky=_is_flaky(context, check, runs))
    if run.flaw or not passed(context, check, run):
        ever_green = any(each.verdict == "green" and each.whole for each in runs)
        maybe_old = run.passed > 0 and not ever_green and not all(map(review.is_new, run.failures[:20]))
        found = found._replace(maybe_old=maybe_old)
        if run.failures and is_on(context, check, run, review.snapshot):
            return _of_failures(found, review, runs)
        return found
    if run.during:
        why = f"it is stale: {some(run.during, 2)} changed while it ran"
        return found._replace(verdict="stale", why=why + _about_ignore(context, check, runs, run.during))
    if changed := artefacts.covered(check, artefacts.changes(context, run.snapshot, review.snapshot, since=run.at)):
        why = f"it is stale: {some(changed, 2)} changed since it passed"
        return found._replace(verdict="stale", why=why + _about_ignore(context, check, runs, changed))
    return of_pass(found, review, runs, weakening.findings(review, check, runs))


def _of_failures(found: CheckStatus, review: Review, runs: list[Receipt]) -> CheckStatus:
    """Red on today's files. Failures from before the work are told apart."""
    check, run = found.check, runs[0]
    assessment = assess(review, check, runs)
    old = tuple(each.id for each in run.failures if assessment.failed_alike_before(each))
    found = found._replace(assessment=assessment)
    if not old or run.during or assessment.at("not_green"):
        return found
    found = found._replace(old_failures=old, maybe_old=False)
    found = found._replace(why=f"{found.why}; {some(old, 2, 70)} failed before this work too")
    if not found.only_old_failures:
        return found
    weakenings = [*weakening.findings(review, check, runs), *assessment.needing_a_reason()]
    if weakenings:
        found = found._replace(why=f"{found.why}, and {_weakened(weakenings)}", weakenings=tuple(weakenings))
    return found


def _weakened(weakenings: list[Weakening]) -> str:
    return f"the tests are weakened: {some([each.text for each in weakenings], 2, 130)}"


def of_pass(found: CheckStatus, review: Review, runs: list[Receipt], weakenings: list[Weakening]) -> CheckStatus:
    check = found.check
    assessment = assess(review, check, runs)
    unread = [f"{path}, as {why}" for path, why in sorted(review.uncompared.items()) if review.speaks_for(check, path)]
    found = found._replace(verdict="green", why="", uncompared=tuple(unread), assessment=assessment)
    if wrong := assessment.at("not_green"):
        return found._replace(verdict="error", why=f"its latest run tested other code: {one_line(wrong[0].text, 200)}")
    if weakenings := [*weakenings, *assessment.needing_a_reason()]:
        return found._replace(verdict="weakened", why=_weakened(weakenings), weakenings=tuple(weakenings))
    return found


def _about_ignore(context: Context, check: Check, runs: list[Receipt], changed: Sequence[str]) -> str:
    """Advice for a file that spoilt the run before too. Code that is edited between runs is ordinary work."""
    whole = [run for run in runs if run.counts]
    if not check.name or len(whole) < 2:
        return ""
    latest, previous = whole[:2]
    between = artefacts.changes(context, previous.snapshot, latest.snapshot, since=previous.at)
    spoilt = {path for path in between if role(path) == "other"}
    if latest.during:
        spoilt = set(previous.during)
    again = [path for path in changed if path in spoilt and path != artefacts.UNKNOWN_FILES]
    if not again:
        return ""
    return f" (if no test needs {one_line(again[0], 50)}, which keeps changing, the user can add it to `ignore`)"


def _is_flaky(context: Context, check: Check, runs: list[Receipt]) -> bool:
    """Red and green on identical files."""
    latest = runs[0]
    steady = [run for run in runs[:20] if run.whole and not run.during and run.verdict in ("red", "green")]
    if not check.run or latest not in steady:
        return False
    opposite = [run for run in steady if run.verdict != latest.verdict][:3]
    differences = (artefacts.changes(context, run.snapshot, latest.snapshot) for run in opposite)
    return any(not artefacts.covered(check, changed) for changed in differences)
