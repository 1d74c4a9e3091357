"""What holds for one session of an agent. A record that says so is kept for each of its subagents too."""

from typing import Literal, NamedTuple

from firsthand.store.ledger import Ledger
from firsthand.store.records import MEMORY_KEYS, memory

Intent = Literal["read-only", "change"]
Route = Literal["inline", "tracked", "forge"]


@memory("declaration")
class Declaration(NamedTuple):
    """What an agent or subagent said that it is doing."""

    intent: Intent
    route: Route
    slug: str
    summary: str
    at: float = 0
    user_turns: int = 0  # how often the user had spoken by then


@memory("user-turns", "value")
class UserTurns(NamedTuple):
    """How often the user has spoken."""

    number: int = 0


@memory("turn-edge", "value")
class TurnEdge(NamedTuple):
    """When a turn last began or ended. No call from before that is still running."""

    at: float = 0


@memory("paused", "value")
class Paused(NamedTuple):
    """Whether the user has turned the gates off for this session."""

    is_paused: bool = False


@memory("allow:", "value")
class Allowance(NamedTuple):
    """The user lets one gate's next refusal through, in whichever session. Its subject is the gate."""

    given: bool = True


@memory("changed")
class Activity(NamedTuple):
    """Which files the agent and its subagents changed, newest first. A folder stands for everything in it."""

    first: tuple[str | None, ...] = ()  # the snapshot before its first change since the last commit, and that commit
    start: str = ""  # the snapshot before this turn's first change
    turn: tuple[str, ...] = ()
    session: tuple[str, ...] = ()
    latest: tuple[str, ...] = ()  # by its latest call


@memory("load")
class ContextLoad(NamedTuple):
    """What has passed through the main agent's context since that was last emptied."""

    read: int = 0  # characters
    written: tuple[str, ...] = ()
    told: bool = False  # `delegate` has spoken


@memory("started-in", "array")
class StartedIn(NamedTuple):
    """The folder in which an agent's or subagent's latest command with a `cd` began."""

    call_id: str = ""
    folder: str = ""


@memory("background")
class BackgroundWatch(NamedTuple):
    """An agent or subagent that has declared no change left a command running. It holds while its mark is set."""

    gate: str
    snapshot: str
    at: float
    told: tuple[str, ...] = ()  # the files that it has heard of


@memory("told:", "value")
class Told(NamedTuple):
    """What an agent or subagent was last told on a subject, so that it is not told again."""

    text: str | bool = True


@memory("promoted:", "value")
class Suggested(NamedTuple):
    """`promotion` has spoken. Its subject is `scope:SLUG` or `red:SLUG`."""

    done: bool = True


@memory("commit-state", "value")
class CommitQuestioned(NamedTuple):
    """The files on which `commit` last spoke."""

    snapshot: str


@memory("commit-rejected")
class CommitRejected(NamedTuple):
    """A commit with git's hooks on did not go through."""

    head: str
    at: float = 0
    told: bool = False  # `commit` has spoken of a retry


@memory("left-out", "value")
class LeftOut(NamedTuple):
    """The new files of which `commit` has said that they were left out."""

    paths: tuple[str, ...] = ()


EARLIER_TURN = ":earlier"


@memory("sent-back", "value")
class SentBack(NamedTuple):
    """The states of the files for which `stop` has sent the agent back in this turn, or in the `EARLIER_TURN`."""

    snapshots: tuple[str, ...] = ()


def last_declared(ledger: Ledger) -> tuple[float, str] | None:
    """When a declaration was last saved, and by which session."""
    sql = "SELECT at, session FROM memory WHERE key = ? ORDER BY at DESC LIMIT 1"
    return next(iter(ledger.query(sql, MEMORY_KEYS[Declaration])), None)


def reroute(ledger: Ledger, slug: str, route: Route) -> None:
    """In every session's declaration of this work."""
    sql = "UPDATE memory SET data = json_set(data, '$.route', ?) WHERE key = ? AND json_extract(data, '$.slug') = ?"
    ledger.query(sql, route, MEMORY_KEYS[Declaration], slug)


def activity_of_others(ledger: Ledger, session: str, since: float) -> list[Activity]:
    sql = "SELECT data FROM memory WHERE key = ? AND at > ? AND session != ?"
    return ledger.select(Activity, sql, MEMORY_KEYS[Activity], since, session)
