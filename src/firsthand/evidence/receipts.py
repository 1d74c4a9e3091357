"""The record of each observed run."""

import json
import os
import time
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from firsthand.config import Check
from firsthand.store.ledger import Ledger
from firsthand.text import clip, mask

Verdict = Literal[
    "green", "red", "empty", "incomplete", "error", "stale", "weakened", "partial", "unknown", "missing", "running"
]
HISTORY = 300


class Failed(NamedTuple):
    id: str  # as the runner names it
    name: str  # the test's own name; empty when a whole file failed
    path: str
    kind: str
    message: str


class Receipt(NamedTuple):
    """What one run showed. Whether that still holds is for `standing` to say."""

    command: str
    verdict: Verdict
    why: str = ""
    # Why it cannot tick a task: its exit status was hidden, or it was not the whole check.
    flaw: str = ""
    whole: bool = True
    snapshot: str = ""  # the files as it ended
    during: tuple[str, ...] = ()  # those that changed while it ran
    edited_first: bool = False  # its line ran other commands before the tests, which may have made those changes
    exit_code: int | None = None
    exit_only: bool = False
    finished: bool = False  # its report is complete, and names every failure
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    deselected: int = 0
    ran: int = 0  # at least this many tests were run
    form: str = ""  # counts compare only between runs of one form
    failures: tuple[Failed, ...] = ()
    stock: Any = None  # of a red run: the tests as they were
    session: str = ""
    job: str = ""
    at: float = 0

    @property
    def counts(self) -> bool:
        """Whether it replaces earlier runs. A failure needs no exit status to be believed."""
        return self.whole and (self.verdict == "red" or not self.flaw)


def runner_key(check: Check) -> str:
    """Receipts belong to a command and how it is read, so that editing a check discards them."""
    return json.dumps([mask(check.run), os.path.normpath(check.cwd), check.kind])


def record(ledger: Ledger, check: Check, receipt: Receipt) -> None:
    receipt = receipt._replace(command=clip(mask(receipt.command[:5000]), 1000), at=time.time())
    ledger.insert("runs", receipt._asdict(), runner=runner_key(check), counts=receipt.counts)


def history(ledger: Ledger, check: Check) -> Iterator[Receipt]:
    """Newest first."""
    for (row,) in ledger.rows(
        "SELECT id FROM runs WHERE runner = ? ORDER BY id DESC LIMIT ?", runner_key(check), HISTORY
    ):
        if data := ledger.value("SELECT data FROM runs WHERE id = ?", row):
            failures = tuple(Failed(*each) for each in data["failures"])
            yield Receipt(**{**data, "failures": failures, "during": tuple(data["during"])})
