"""A tool call between its two hooks."""

from typing import Literal, NamedTuple

from firsthand.events import Caller
from firsthand.store.ledger import Ledger
from firsthand.store.records import stored_as

stored_as("object")(Caller)

# Why an attempt at a check will not count: its exit status is hidden, it is not all of it, or it tests other files.
Flaw = Literal["", "hidden", "partial", "elsewhere"]


class PlannedRun(NamedTuple):
    """A run of a check that the command line is about to make."""

    flaw: tuple[Flaw, str]  # with its reason
    reports: dict[str, list[int]]  # each report file's inode and times, from before the run


@stored_as("object")
class OwnFiles(NamedTuple):
    """What firsthand's own files said before a command of unknown effect."""

    slug: str
    settings: str
    unobserved: tuple[str, ...]  # the ticks of this work that nothing here observed


@stored_as("object")
class PendingCall(NamedTuple):
    """What the hook before a call leaves for the hook after it."""

    at: float
    sizes: dict[str, int]  # of the leased files that it is about to write
    runs: dict[str, PlannedRun]  # by runner key
    watch: str = ""  # the gate that hears of a change which the call did not announce
    paths: tuple[str, ...] = ()  # the files that it is known to change
    attribute: bool = False  # whatever else changes while it runs is the agent's too
    before: str = ""  # the snapshot
    head: str | None = None  # before a command that may move HEAD
    edited: tuple[str, ...] | None = None  # the files that the line edits before its tests begin
    own: OwnFiles | None = None
    protected: bool = False  # a shell command that `protect` holds for
    starts_job: bool = False
    caller: Caller | None = None  # of one of our own tools


def save(ledger: Ledger, session: str, call_id: str, call: PendingCall) -> None:
    ledger.put("calls", call, session=session, call_id=call_id)


def take(ledger: Ledger, session: str, call_id: str) -> PendingCall | None:
    """The record, once."""
    call = ledger.first(PendingCall, "SELECT data FROM calls WHERE call_id = ? AND session = ?", call_id, session)
    if call:
        ledger.query("DELETE FROM calls WHERE call_id = ? AND session = ?", call_id, session)
    return call


def by_id(ledger: Ledger, call_id: str) -> PendingCall | None:
    return ledger.first(PendingCall, "SELECT data FROM calls WHERE call_id = ? ORDER BY id DESC LIMIT 1", call_id)


def begun_since(ledger: Ledger, session: str, since: float) -> list[PendingCall]:
    return ledger.select(PendingCall, "SELECT data FROM calls WHERE session = ? AND at > ?", session, since)
