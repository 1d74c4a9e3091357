"""The events that commands and tools add to the timeline, and reading all of it back."""

from typing import NamedTuple, get_args

from firsthand.store.ledger import Ledger
from firsthand.store.records import EVENT_KINDS, event
from firsthand.store.records.hooks import (
    EndedUnverified,
    FilesChanged,
    LetThrough,
    Refused,
    Tampered,
    UndeclaredChange,
    Warned,
)
from firsthand.store.records.leases import BatchRecovered, EditUndone, FilesEdited, FilesRead, LinesTyped, UnseenEdit
from firsthand.store.records.sessions import Intent, Route


@event("declared")
class Declared(NamedTuple):
    intent: Intent
    route: Route
    slug: str


@event("task-added")
class TaskAdded(NamedTuple):
    slug: str
    task: str


@event("task-ticked")
class TaskTicked(NamedTuple):
    slug: str
    task: str
    basis: str
    evidence: str


@event("task-reopened")
class TaskReopened(NamedTuple):
    slug: str
    task: str
    reason: str


@event("reason-given")
class ReasonGiven(NamedTuple):
    """By the agent, without a tick."""

    findings: tuple[str, ...]
    reason: str


@event("promoted")
class Promoted(NamedTuple):
    """The work was handed to a spec-driven flow."""

    slug: str


@event("gate-set")
class GateSet(NamedTuple):
    gate: str  # or `all`
    mode: str


@event("allowance")
class AllowanceGiven(NamedTuple):
    gate: str


@event("accepted")
class BaselineAccepted(NamedTuple):
    """The user ran `firsthand accept`."""

    weakenings: tuple[str, ...]
    failures: tuple[str, ...]
    new_failures: tuple[str, ...]  # not accepted, as they began during the work


@event("pause")
class GatesPaused(NamedTuple):
    """For the event's session."""


@event("resume")
class GatesResumed(NamedTuple):
    """For the event's session."""


OfWork = Declared | TaskAdded | TaskTicked | TaskReopened | Promoted
OfUser = GateSet | AllowanceGiven | BaselineAccepted | GatesPaused | GatesResumed
OfGates = Refused | Warned | LetThrough | EndedUnverified | Tampered | UndeclaredChange | ReasonGiven
OfFiles = FilesRead | FilesEdited | FilesChanged | LinesTyped | UnseenEdit | EditUndone | BatchRecovered
Happening = OfWork | OfUser | OfGates | OfFiles
_BY_NAME = {EVENT_KINDS[kind]: kind for kind in get_args(Happening)}


class Logged(NamedTuple):
    at: float
    session: str  # empty for what the user did outside any session
    agent: str
    what: Happening


def around(ledger: Ledger, slug: str) -> list[Logged]:
    """Oldest first: the events of each session that declared or ticked this work, and those of no session."""
    rows = ledger.query(
        "SELECT at, session, agent, kind, data FROM events WHERE session = '' OR session IN "
        "(SELECT session FROM events WHERE kind IN ('declared', 'task-ticked') AND json_extract(data, '$.slug') = ?) "
        "ORDER BY id",
        slug,
    )
    return [
        Logged(at, session, agent, ledger.decode(_BY_NAME[kind], data))
        for at, session, agent, kind, data in rows
        if kind in _BY_NAME
    ]


def next_other_work(ledger: Ledger, slug: str, after: float) -> float | None:
    """When other work was first declared after that time."""
    sql = "SELECT min(at) FROM events WHERE kind = 'declared' AND at > ? AND json_extract(data, '$.slug') != ?"
    at: float | None = ledger.query(sql, after, slug)[0][0]
    return at


def last_declared(ledger: Ledger) -> Declared | None:
    """A change comes before any read-only work."""
    sql = (
        "SELECT data FROM events WHERE kind = 'declared' "
        "ORDER BY json_extract(data, '$.intent') = 'change' DESC, id DESC LIMIT 1"
    )
    return ledger.first(Declared, sql)


def undeclared_changes(ledger: Ledger, session: str) -> list[UndeclaredChange]:
    sql = "SELECT data FROM events WHERE kind = 'undeclared' AND session = ? ORDER BY id"
    return ledger.select(UndeclaredChange, sql, session)
