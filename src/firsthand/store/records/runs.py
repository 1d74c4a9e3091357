"""Each observed run of a check. A check is known by its runner key: its command, folder and kind."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from firsthand.store.ledger import Ledger
from firsthand.store.records import memory, stored_as
from firsthand.store.records.inventory import Outline

Verdict = Literal[
    "green", "red", "empty", "incomplete", "error", "stale", "weakened", "partial", "unknown", "missing", "running"
]


class TestsAtCommit(NamedTuple):
    """The project's tests at one moment: a commit, and the outlines of the files that differed from it."""

    commit: str | None
    files: dict[str, Outline]


class Failed(NamedTuple):
    id: str  # as the runner names it
    name: str  # the test's own name; empty when a whole file failed
    path: str
    kind: str
    message: str


@stored_as("object")
class Receipt(NamedTuple):
    """What one run showed. Whether that still holds is for `check_status` to say."""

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
    by_summary: bool = False  # its exit status was hidden, and the runner's complete summary stands in for it
    finished: bool = False  # its report is complete, and names every failure
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    deselected: int = 0
    ran: int = 0  # at least this many tests were run
    form: str = ""  # counts compare only between runs of one form
    failures: tuple[Failed, ...] = ()
    stock: TestsAtCommit | None = None  # of a red run: the tests as they were
    session: str = ""
    job: str = ""
    at: float = 0

    @property
    def counts(self) -> bool:
        """Whether it replaces earlier runs. A failure needs no exit status to be believed."""
        return self.whole and (self.verdict == "red" or not self.flaw)

    @property
    def by_package(self) -> bool:
        """Whether `passed` may count Go packages or tox environments, and so is no number of tests."""
        return "by package" in self.form

    @property
    def beyond_check(self) -> bool:
        """Whether it may have run tests that the check does not."""
        return "beyond the check" in self.form


@memory("check-job:", "array")
class CheckJob(NamedTuple):
    """The latest job that firsthand started for a check. Its subject is the runner key."""

    id: str
    began: float


@memory("artefacts", "value")
class Artefacts(NamedTuple):
    """The files that runs leave behind, each with the time when one last did."""

    left_at: dict[str, float]


@memory("changed-in-run", "value")
class ChangedInRun(NamedTuple):
    """Untracked files that changed during the last run. If the next run changes them too, they are artefacts."""

    paths: tuple[str, ...] = ()


@memory("code-at-pass-1:")
class CodeAtPass(NamedTuple):
    """Where to find the code as it was at a check's latest pass. Its subject is the runner key."""

    snapshot: str
    commit: str | None
    kept: dict[str, str]  # the digests of the files that differed from the commit; "" if there is no copy


def add(ledger: Ledger, runner: str, receipt: Receipt) -> None:
    ledger.put("runs", receipt, runner=runner, counts=receipt.counts)


def newest_first(ledger: Ledger, runner: str, most: int) -> Iterator[Receipt]:
    """One at a time, as most callers need only the first few."""
    for (row,) in ledger.query("SELECT id FROM runs WHERE runner = ? ORDER BY id DESC LIMIT ?", runner, most):
        yield from ledger.select(Receipt, "SELECT data FROM runs WHERE id = ?", row)


def between(ledger: Ledger, first: float, last: float) -> list[Receipt]:
    """Of all checks, oldest first."""
    return ledger.select(Receipt, "SELECT data FROM runs WHERE at BETWEEN ? AND ? ORDER BY id", first, last)


def failed_since(ledger: Ledger, session: str, since: float) -> bool:
    """Whether the session has seen a red run. `cli` stands for a shell that the host does not tell its session."""
    sql = (
        "SELECT 1 FROM runs WHERE at > ? AND json_extract(data, '$.verdict') = 'red' "
        "AND json_extract(data, '$.session') IN (?, 'cli') LIMIT 1"
    )
    return bool(ledger.query(sql, since, session))


def has_receipt(ledger: Ledger, runner: str, job: CheckJob) -> bool:
    sql = "SELECT 1 FROM runs WHERE runner = ? AND at > ? AND json_extract(data, '$.job') = ?"
    return bool(ledger.query(sql, runner, job.began, job.id))
