"""The record of each observed run, and what the latest one says about today's files."""

import json
import os
from typing import Literal, NamedTuple

from firsthand.config import Check
from firsthand.evidence.matching import UNPINNED
from firsthand.evidence.tree import Tree
from firsthand.store.ledger import Ledger
from firsthand.text import clip, mask, one_line, some

Verdict = Literal["green", "red", "stale", "partial", "incomplete", "unknown", "missing"]


class Receipt(NamedTuple):
    command: str
    verdict: Verdict
    why: str = ""  # for any verdict but green
    snapshot: str = ""  # the files that it ran on
    exit_code: int | None = None
    session: str = ""


class Standing(NamedTuple):
    """Where one check stands on today's files."""

    check: Check
    verdict: Verdict
    why: str = ""
    receipt: Receipt | None = None

    @property
    def outcome(self) -> str:
        return "success (runner not pinned)" if self.check == UNPINNED else "success"


def runner_key(check: Check) -> str:
    """Receipts belong to a command and its folder, so that editing a check discards them."""
    return json.dumps([mask(check.run), os.path.normpath(check.cwd)])


def record(ledger: Ledger, check: Check, receipt: Receipt) -> None:
    """A run that says nothing about the outcome is kept only to explain a refusal."""
    receipt = receipt._replace(command=clip(mask(receipt.command[:5000]), 1000))
    counts = receipt.verdict in ("green", "red", "stale")
    ledger.insert("runs", receipt._asdict(), runner=runner_key(check), counts=counts)


def differences(tree: Tree, check: Check, before: str, after: str) -> list[str]:
    """The files that the check covers and that differ between two snapshots."""
    changed = tree.changed(before, after)
    return ["files that are no longer known by name"] if changed is None else list(filter(check.covers, changed))


def standing(ledger: Ledger, tree: Tree, check: Check, now: str) -> Standing:
    """The latest run that counts decides."""
    (run_id, run), (attempt_id, attempt) = _latest(ledger, check, True), _latest(ledger, check, False)
    verdict: Verdict
    if run is None:
        verdict, why = "missing", "no run of it was seen"
    elif run.verdict != "green":
        verdict, why = run.verdict, f"its latest run {run.why}"
    elif changed := differences(tree, check, run.snapshot, now):
        verdict, why = "stale", f"it is stale: {some(changed, 2)} changed since it passed"
    else:
        return Standing(check, "green", receipt=run)
    if attempt and attempt_id > run_id:
        ignored = f"`{one_line(attempt.command, 70)}` did not count, as {attempt.why}"
        why = ignored if run is None else f"{why}, and {ignored}"
    return Standing(check, verdict, why, run)


def _latest(ledger: Ledger, check: Check, counts: bool) -> tuple[int, Receipt | None]:
    sql = "SELECT id, data FROM runs WHERE runner = ? AND counts = ? ORDER BY id DESC LIMIT 1"
    for row_id, data in ledger.rows(sql, runner_key(check), counts):
        return row_id, Receipt(**json.loads(data))
    return 0, None
