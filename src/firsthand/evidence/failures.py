"""The failures that stand on today's files, whichever command showed them. Nothing here writes."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from firsthand.config import UNPINNED, Check
from firsthand.evidence import artefacts, selections
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import role
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.selections import SeenRun
from firsthand.store.records.review import AcceptedFailures, Selection
from firsthand.store.records.runs import Failed, Receipt
from firsthand.text import count

_PYTHON = {"pytest", "unittest", "django test"}
_JAVASCRIPT = {"jest", "vitest", "mocha", "node --test", "bun test"}


class StandingFailure(NamedTuple):
    id: str  # as the runner names it; "2 tests" if the output named none
    message: str
    command: str  # that showed it
    slow: bool  # that command is a whole slow check
    failed: Failed = Failed("", "", "", "failure", "")
    number: int = 1  # the last of a run's failures also stands for those that its output did not name


def standing_failures(
    context: Context, checks: Sequence[Check], snapshot: str | None, since: float = 0
) -> list[StandingFailure]:
    """The tests that failed on these files and have not passed since, but for those that the user accepted.

    Without a snapshot, they may have failed on any files.
    """
    by_key = {runner_key(check): check for check in (*checks, UNPINNED)}
    seen = [run for run in selections.latest_runs(context) if run.runner in by_key and run.receipt.at > since]
    accepted = {
        each for key in by_key for each in (context.ledger.load(AcceptedFailures, key) or AcceptedFailures()).ids
    }
    found: dict[str, StandingFailure] = {}
    for index, run in enumerate(seen):
        check, receipt = by_key[run.runner], run.receipt
        failures = [each for each in _failures(run, context.root) if each.id not in accepted]
        if not failures or (snapshot and not is_on(context, check, receipt, snapshot)):
            continue
        for failure in failures:
            if not any(_clears(later, run, failure, context.root) for later in seen[index + 1 :]):
                is_slow = check.slow and receipt.whole
                unnamed = receipt.failed - max(len(receipt.failures), 1) if failure is failures[-1] else 0
                found[failure.id] = StandingFailure(
                    failure.id, failure.message, receipt.command, is_slow, failure, 1 + max(unnamed, 0)
                )
    return list(found.values())


def is_on(context: Context, check: Check, run: Receipt, snapshot: str) -> bool:
    """Whether the run tested these files, as far as the check covers them."""
    if run.during and not (run.edited_first and run.verdict == "red"):
        return False
    return not artefacts.covered(check, artefacts.changes(context, run.snapshot, snapshot, since=run.at))


def _failures(run: SeenRun, root: str) -> list[Failed]:
    receipt = run.receipt
    if receipt.verdict != "red" or not receipt.failed:
        return []
    if run.selections and all(selections.is_outside(each, root) for each in run.selections):
        return []
    if not receipt.failures:
        return [Failed(count(receipt.failed, "test"), "", "", "failure", "")]
    # Some runners report a mistyped path as an error, which names neither a test nor a file that exists.
    return [each for each in receipt.failures if each.path or (each.name and "_FailedTest" not in each.id)]


def _clears(later: SeenRun, run: SeenRun, failure: Failed, root: str) -> bool:
    """Whether the later run took in the test, and it did not fail again."""
    receipt = later.receipt
    is_named = bool(run.receipt.failures)
    others_failed = receipt.verdict == "red" and receipt.finished and is_named
    if not (receipt.verdict == "green" or others_failed) or any(each.id == failure.id for each in receipt.failures):
        return False
    if later.selections and later.selections == run.selections:
        return True
    is_whole_check = receipt.whole and later.runner == run.runner != runner_key(UNPINNED)
    if not (later.selections and run.selections):
        return is_whole_check or (receipt.command, later.checksum) == (run.receipt.command, run.checksum)
    reaching = [each for each in later.selections if not _leaves_out(each, failure, root)]
    if reaching and is_whole_check and run.receipt.whole and not run.receipt.beyond_check:
        return True
    # A filter may have picked tests that the settings leave out, as `-m slow` does.
    picked = any(each.filters for each in run.selections)
    if picked and receipt.deselected and not any(each.filters for each in later.selections):
        return False
    alike = [
        each for each in reaching if any(_stands_for(each, other, failure, receipt, root) for other in run.selections)
    ]
    if failure.path and any(selections.takes_in(each, root, failure.path, failure.name, failure.id) for each in alike):
        return True
    return all(any(selections.includes(wider, each, root) for wider in alike) for each in run.selections)


def _leaves_out(selection: Selection, failure: Failed, root: str) -> bool:
    """Whether a run that names no path is known not to find the test's file."""
    if selection.paths or role(failure.path) != "test":
        return False
    return not selections.takes_in(selection._replace(filters=()), root, failure.path, "")


def _stands_for(later: Selection, earlier: Selection, failure: Failed, receipt: Receipt, root: str) -> bool:
    """Whether a test that the later call selects was run, as it was by the earlier one."""
    families = {later.family, earlier.family}
    if len(families) > 1:
        # pytest runs unittest's tests. And a file that one runner cannot load may simply be another's.
        did_not_load = not failure.name or failure.name.endswith(os.path.basename(failure.path))
        is_one_language = families <= _PYTHON or families <= _JAVASCRIPT
        if not (failure.path and is_one_language and (did_not_load or later.family == "pytest")):
            return False
    if later.family in _JAVASCRIPT and selections.has_other_settings(later, earlier, root):
        return False
    if set(earlier.options) <= set(later.options):
        return True
    # A flag or a variable may have switched the test on. Python's runners count the tests that are off as skipped.
    has_other_settings = any(flag.startswith(("-c ", "-o ", "--doctest")) for flag in earlier.options)
    return later.family in _PYTHON and not receipt.skipped and not has_other_settings
