"""What an agent said it is doing. It lasts until replaced, and subagents inherit it."""

from firsthand.events import Caller
from firsthand.store.ledger import Ledger
from firsthand.store.records.sessions import Declaration, Intent, Route, UserTurns

INTENTS: tuple[Intent, ...] = ("read-only", "change")
ROUTES: tuple[Route, ...] = ("inline", "tracked", "forge")
# Subagents of these types are read-only, whatever is declared.
READ_ONLY = ("explore", "resolve-uncertainty")


def current(ledger: Ledger, caller: Caller) -> Declaration | None:
    """A subagent's own declaration does not replace its parent's; the later of the two holds for it."""
    if caller.role in READ_ONLY:
        return Declaration("read-only", "inline", caller.role, "A read-only subagent", float("inf"), 1 << 62)
    return latest(*(ledger.load(Declaration, session=caller.session, agent=agent) for agent in {"", caller.agent}))


def latest(*declarations: Declaration | None) -> Declaration | None:
    return max(filter(None, declarations), key=lambda declaration: declaration.at, default=None)


def slug_of_change(declaration: Declaration | None) -> str | None:
    return declaration.slug if declaration and declaration.intent == "change" else None


def save(ledger: Ledger, caller: Caller, declaration: Declaration) -> None:
    declaration = declaration._replace(user_turns=_user_turns(ledger, caller.session))
    ledger.save(declaration, session=caller.session, agent=caller.agent)


def hear_user(ledger: Ledger, session: str) -> None:
    with ledger.transaction():
        ledger.save(UserTurns(_user_turns(ledger, session) + 1), session=session)


def _user_turns(ledger: Ledger, session: str) -> int:
    return (ledger.load(UserTurns, session=session) or UserTurns()).number
