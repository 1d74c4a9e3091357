"""Where a check stands on today's files. The latest run that counts decides."""

from itertools import dropwhile
from typing import TYPE_CHECKING, NamedTuple

from firsthand.config import Check
from firsthand.evidence import artefacts, checks, receipts
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import Weakening
from firsthand.evidence.receipts import Receipt, Verdict, runner_key
from firsthand.shell import explain, test_run
from firsthand.text import count, one_line, some

if TYPE_CHECKING:
    from firsthand.evidence.weakening import Review


class Standing(NamedTuple):
    check: Check
    verdict: Verdict
    why: str = ""
    receipt: Receipt | None = None
    weakenings: tuple[Weakening, ...] = ()
    flaky: bool = False
    maybe_old: bool = False  # its failures may be from before the work
    job: str = ""  # of a run that has no receipt

    @property
    def outcome(self) -> str:
        """How a pass is labelled."""
        run = self.receipt
        labels = ["runner not pinned"] * (not self.check.run) + ["exit-only"] * bool(run and run.exit_only)
        labels += ["flaky: it also failed on these files"] * self.flaky
        labels += [f"but for {count(run.failed, 'accepted failure')}"] if run and run.failed else []
        return "success" + "".join(f" ({label})" for label in labels)


def standing(context: Context, check: Check, review: "Review") -> Standing:
    runs = list(receipts.history(context.ledger, check))
    counted = list(dropwhile(lambda run: not run.counts, runs))
    if open_run := checks.without_receipt(context, check, counted[0].at if counted else 0):
        return Standing(check, *open_run[1:], job=open_run[0])
    found = Standing(check, "missing", "no run of it was seen")
    if counted:
        found = _of_latest(context, check, [counted[0], *(run for run in runs if run is not counted[0])], review)
    if found.verdict not in ("green", "weakened") and runs and not runs[0].counts:
        ignored = f"`{one_line(runs[0].command, 70)}` did not count, as {runs[0].flaw}"
        if not counted:
            unfinished = runs[0].verdict == "incomplete"
            return Standing(
                check, "partial" if not runs[0].whole else "incomplete" if unfinished else "missing", ignored
            )
        return found._replace(why=f"{found.why}, and {ignored}")
    return found


def passed(context: Context, check: Check, run: Receipt) -> bool:
    """Green, or red with only the failures that the user accepted."""
    if run.verdict != "red" or not (run.finished and run.passed and run.failures):
        return run.verdict == "green"
    # A failure in `pytest && lint` keeps the rest from running.
    steps = [call for call in explain(check.run).calls if call.effect != "reads"]
    if any(map(test_run, steps[:-1])):
        return False
    return {each.id for each in run.failures} <= set(context.ledger.recall(f"accepted:{runner_key(check)}") or ())


def _of_latest(context: Context, check: Check, runs: list[Receipt], review: "Review") -> Standing:
    run, good = runs[0], passed(context, check, runs[0])
    found = Standing(check, run.verdict, f"its latest run {run.why}", run, flaky=_is_flaky(context, check, runs))
    if not good or run.flaw:
        never_passed = run.passed and all(each.verdict != "green" or not each.whole for each in runs)
        return found._replace(maybe_old=bool(never_passed) and not all(map(review.is_new, run.failures[:20])))
    if run.during:
        return found._replace(verdict="stale", why=f"it is stale: {some(run.during, 2)} changed while it ran")
    if changed := artefacts.covered(check, artefacts.changes(context, run.snapshot, review.snapshot, since=run.at)):
        return found._replace(verdict="stale", why=f"it is stale: {some(changed, 2)} changed since it passed")
    if check.kind == "test" and (weakenings := review.findings(check, runs)):
        why = f"the tests are weakened: {some([each.text for each in weakenings], 2, 130)}"
        return found._replace(verdict="weakened", why=why, weakenings=tuple(weakenings))
    key = f"accepted:{runner_key(check)}"
    if context.ledger.recall(key) and run.finished:
        # An accepted failure that has been fixed must stay fixed.
        context.ledger.remember(key, [each.id for each in run.failures])
    return found._replace(verdict="green", why="")


def _is_flaky(context: Context, check: Check, runs: list[Receipt]) -> bool:
    """Red and green on identical files."""
    steady = [run for run in runs[:20] if run.whole and not run.during and run.verdict in ("red", "green")]
    if not check.run or steady[:1] != runs[:1]:
        return False
    other = [run for run in steady if run.verdict != runs[0].verdict][:3]
    return any(
        not artefacts.covered(check, artefacts.changes(context, run.snapshot, runs[0].snapshot)) for run in other
    )
