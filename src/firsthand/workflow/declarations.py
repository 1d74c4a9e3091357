"""What an agent said it is doing. It lasts until replaced, and subagents inherit it."""

from typing import Literal, NamedTuple

from firsthand.events import Caller
from firsthand.store.ledger import Ledger

Intent = Literal["read-only", "change"]
Route = Literal["inline", "tracked", "forge"]
INTENTS: tuple[Intent, ...] = ("read-only", "change")
ROUTES: tuple[Route, ...] = ("inline", "tracked", "forge")
# Subagents of these types are read-only, whatever is declared.
READ_ONLY = ("explore", "resolve-uncertainty")


class Declaration(NamedTuple):
    intent: Intent
    route: Route
    slug: str
    summary: str
    at: float = 0
    user_turns: int = 0  # how often the user had spoken by then


def current(ledger: Ledger, caller: Caller) -> Declaration | None:
    """A subagent's own declaration does not replace its parent's; the later of the two holds for it."""
    if caller.role in READ_ONLY:
        return Declaration("read-only", "inline", caller.role, "A read-only subagent", float("inf"), 1 << 62)
    stored = (ledger.recall("declaration", caller.session, agent) for agent in {"", caller.agent})
    return latest(*(Declaration(**data) for data in stored if data))


def latest(*declarations: Declaration | None) -> Declaration | None:
    return max(filter(None, declarations), key=lambda declaration: declaration.at, default=None)


def save(ledger: Ledger, caller: Caller, declaration: Declaration) -> None:
    declaration = declaration._replace(user_turns=_user_turns(ledger, caller.session))
    ledger.remember("declaration", declaration._asdict(), caller.session, caller.agent)


def hear_user(ledger: Ledger, session: str) -> None:
    with ledger.transaction():
        ledger.remember("user-turns", _user_turns(ledger, session) + 1, session)


def user_spoke_since(ledger: Ledger, caller: Caller, declaration: Declaration) -> bool:
    return _user_turns(ledger, caller.session) > declaration.user_turns


def _user_turns(ledger: Ledger, session: str) -> int:
    return int(ledger.recall("user-turns", session) or 0)
