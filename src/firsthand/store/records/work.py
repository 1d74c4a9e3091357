"""Where a piece of work began."""

from typing import NamedTuple

from firsthand.store.ledger import Ledger
from firsthand.store.records import memory
from firsthand.store.records.inventory import TestCase

ABSENT, NOT_KEPT = "", "?"


@memory("work:")
class Work(NamedTuple):
    """Its subject is the slug. The stored `commit`, `extra` and `own` stay as they were when it began."""

    slug: str  # empty for checks that are run with nothing declared
    session: str
    at: float
    snapshot: str
    commit: str | None
    position: list[object]  # unused: where the first release had read the reflog to
    moved_at: float = 0  # runs up to this time are from before another branch's work came in
    extra: tuple[TestCase, ...] = ()  # tests that must be kept, although the commit lacks them or has them weaker
    own: tuple[TestCase, ...] = ()  # tests that the commit holds, but that need not be kept
    harness: dict[str, str] | None = None  # what the first release kept in place of `kept`
    branch: str = ""  # the one it began on
    theirs: tuple[str, ...] = ()  # commits that are not this work's, like all their ancestors
    ours: tuple[str, ...] = ()  # commits made for this work
    copied: tuple[str, ...] = ()  # other commits whose changes were squashed or cherry-picked, oldest first
    recent: tuple[str, ...] = ()  # commits that are as new as the agent's latest git command, but not made by it
    followed: tuple[str, ...] = ()  # the commits that had come in by `moved_at`
    read_from: dict[str, str] | None = None  # files to be read from another commit than `commit`
    unread: tuple[str, ...] = ()  # uncommitted test files that could not be read when it began
    # For each file that differed from `commit`: its digest in `store.contents`, `ABSENT` or `NOT_KEPT`.
    kept: dict[str, str] | None = None


def latest(ledger: Ledger) -> Work | None:
    """The work that began last."""
    sql = (
        "SELECT data FROM memory WHERE session = '' AND agent = '' AND key GLOB 'work:*' "
        "ORDER BY json_extract(data, '$.at') DESC LIMIT 1"
    )
    return ledger.first(Work, sql)


def kept_digests(ledger: Ledger) -> set[str]:
    """What the works name in `store.contents`."""
    sql = (
        "SELECT kept.value FROM memory, json_each(memory.data, '$.kept') AS kept "
        "WHERE session = '' AND agent = '' AND memory.key GLOB 'work:*'"
    )
    return {digest for (digest,) in ledger.query(sql)}


def last_run_at(ledger: Ledger) -> float:
    rows = ledger.query("SELECT json_extract(data, '$.at') FROM runs ORDER BY id DESC LIMIT 1")
    return float(rows[0][0] or 0) if rows else 0
