"""A project's private state: its folder, the SQLite ledger, and the few marks that must work without the ledger."""

from firsthand.store.folder import state_folder
from firsthand.store.ledger import Ledger, check_ledger, open_ledger
from firsthand.store.marks import first_time, last_events, log, mark_event

__all__ = ["Ledger", "check_ledger", "first_time", "last_events", "log", "mark_event", "open_ledger", "state_folder"]
