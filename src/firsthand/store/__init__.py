"""A project's private state: its folder, the SQLite ledger, and the few marks that must work without the ledger.

`store.ledger` is imported by name where it is needed, so that a hook for a reading command never loads sqlite3.
"""

from firsthand.store.folder import state_folder
from firsthand.store.marks import first_time, last_events, log, mark_event

__all__ = ["check_ledger", "first_time", "last_events", "log", "mark_event", "state_folder"]


def check_ledger(root: str) -> None:
    """Raise StateError unless the ledger is whole and writable."""
    from firsthand.store.ledger import open_ledger

    with open_ledger(root) as ledger:
        ledger.check()
