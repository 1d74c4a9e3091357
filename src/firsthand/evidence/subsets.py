"""What stands in for a `slow` check at a tick: passing subsets that take in the tests which the work changed."""

import os
from collections.abc import Sequence

from firsthand.config import UNPINNED, Check
from firsthand.evidence import artefacts, outlines, selections
from firsthand.evidence.context import Context
from firsthand.evidence.failures import is_on
from firsthand.evidence.inventory import same_body
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.selections import SeenRun
from firsthand.evidence.status import CheckStatus, check_status, of_pass
from firsthand.evidence.weakening import Review, harness
from firsthand.evidence.weakening.counts import is_unread_test
from firsthand.evidence.weakening.review import runs_tests
from firsthand.evidence.work import identity
from firsthand.store.records.runs import TestsAtCommit
from firsthand.text import count, some


def status_for_tick(context: Context, check: Check, review: Review) -> CheckStatus:
    """As `check_status`, but a slow check with no whole run on today's files is judged by its subsets."""
    whole = check_status(context, check, review)
    if not (check.slow and runs_tests(check)) or whole.verdict in ("green", "weakened"):
        return whole
    if whole.verdict == "red" and whole.receipt and is_on(context, check, whole.receipt, review.snapshot):
        return whole
    passes = [run for run in selections.latest_runs(context) if _is_pass(context, check, run, review.snapshot)]
    own = _of_check(context, check, passes)
    if not own and whole.verdict == "running":
        return whole
    changed = _changed_tests(review, check)
    left_out = [f"{path}::{name}".rstrip(":") for path, name in changed if not _ran(passes, context.root, path, name)]
    if not own:
        why = "it is slow, and no subset of it has passed on these files"
        if left_out:
            why += f" (the work changed {some(left_out, 2, 60)})"
        return CheckStatus(check, "missing", why)
    if left_out:
        return CheckStatus(check, "partial", f"no passing subset is known to have run {some(left_out, 2, 60)}")
    largest = max(reversed(own), key=lambda run: run.receipt.passed).receipt
    found = [each for each in review.weakened_tests() if each.test and check.covers(each.test.path)]
    found += review.unaccepted(harness.findings(review, check, [largest]))
    status = of_pass(CheckStatus(check, "partial", receipt=largest, subset=True), review, [largest], found)
    if status.verdict != "green":
        return status
    return status._replace(verdict="partial", why=f"it is slow, and a subset of {count(largest.passed, 'test')} passed")


def needed(checks: Sequence[Check], changed: list[str]) -> Sequence[Check]:
    """The checks that cover these files; all of them if none does. A slow one only where it must."""
    quick = [check for check in checks if not check.slow]
    covering = [check for check in quick if artefacts.covered(check, changed)]
    covering += [check for check in checks if check.slow and left_to(check, changed, checks)]
    return covering or quick or checks


def left_to(check: Check, paths: list[str], checks: Sequence[Check]) -> list[str]:
    """The files that this slow check covers, and no quick test check does."""
    quick = [other for other in checks if not other.slow and runs_tests(other)]
    covered = artefacts.covered(check, paths)
    return [path for path in covered if not any(artefacts.covered(other, [path]) for other in quick)]


def _is_pass(context: Context, check: Check, run: SeenRun, snapshot: str) -> bool:
    receipt = run.receipt
    return receipt.verdict == "green" and receipt.passed > 0 and run.plain and is_on(context, check, receipt, snapshot)


def _of_check(context: Context, check: Check, runs: list[SeenRun]) -> list[SeenRun]:
    """Attempts at the check, and other runs of its runner. Any runner will do if its own cannot be told."""
    home = os.path.normpath(os.path.join(context.root, check.cwd))
    families = {each.family for each in selections.of_command(check.run, home, context.root)}

    def is_of_its_runner(run: SeenRun) -> bool:
        inside = [each for each in run.selections if not selections.is_outside(each, context.root)]
        return any(not families or each.family in families for each in inside)

    def belongs(run: SeenRun) -> bool:
        if run.runner == runner_key(check) and not run.selections:
            return True
        return run.runner in (runner_key(check), runner_key(UNPINNED)) and is_of_its_runner(run)

    return list(filter(belongs, runs))


def _ran(runs: list[SeenRun], root: str, path: str, name: str) -> bool:
    if any(not run.selections and path in run.receipt.command.split() for run in runs):
        return True
    return any(selections.takes_in(each, root, path, name) for run in runs for each in run.selections)


def _changed_tests(review: Review, check: Check) -> list[tuple[str, str]]:
    """The file and name of each test that the work wrote or edited. A file that is not read has no names."""
    context = review.context
    changed = artefacts.changes(context, review.work.snapshot, review.snapshot)
    paths = [path for path in left_to(check, changed, review.checks) if path in review.paths]
    committed = outlines.tests_of(outlines.as_of(context, TestsAtCommit(review.work.commit, {}), paths))
    before = {identity(test): test for test in (*committed, *review.work.extra)}
    found = [(path, "") for path in paths if is_unread_test(path) and os.path.isfile(os.path.join(context.root, path))]
    for test in outlines.tests_of(outlines.on_disk(context, paths)):
        earlier = before.get(identity(test))
        if not test.skipped and not (earlier and same_body(earlier, test)):
            found.append((test.path, test.name))
    return found
