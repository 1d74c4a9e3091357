"""Small files beside the ledger, for what must be cheap or must work when the ledger does not."""

import os
import time
import zlib
from contextlib import suppress

from firsthand.errors import StateError
from firsthand.events import Caller
from firsthand.store.folder import state_folder, state_path

LOG_BYTES = 256 << 10
MAX_TOLD = 200


def mark_event(root: str, host: str, session: str) -> None:
    """Note that a real event has just arrived from this host."""
    path = os.path.join(state_folder(root), f"last-event.{''.join(filter(str.isalnum, host))}")
    # Writing in place, without truncating first, means that a reader never finds it empty.
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        file.write(session.encode(errors="replace"))
        file.truncate()


def last_events(root: str) -> dict[str, tuple[float, str]]:
    """For each host, when its last event arrived and from which session."""
    events = {}
    with suppress(FileNotFoundError, NotADirectoryError):
        for entry in os.scandir(state_path(root)):
            if entry.name.startswith("last-event.") and entry.is_file(follow_symlinks=False):
                with open(entry.path, encoding="utf-8", errors="replace") as file:
                    events[entry.name.partition(".")[2]] = (entry.stat().st_mtime, file.read(1024))
    return events


def set_watching(root: str, caller: Caller, watching: bool) -> None:
    """Whether this agent has a `BackgroundWatch`, which every hook asks."""
    if watching:
        os.close(os.open(_watching_path(root, caller), os.O_WRONLY | os.O_CREAT, 0o600))
    else:
        with suppress(FileNotFoundError):
            os.unlink(_watching_path(root, caller))


def is_watching(root: str, caller: Caller) -> bool:
    return os.path.exists(_watching_path(root, caller))


def _watching_path(root: str, caller: Caller) -> str:
    digest = zlib.crc32(f"{caller.session} {caller.agent}".encode(errors="replace"))
    return os.path.join(state_path(root), f"watching.{digest:08x}")


def first_time(root: str, subject: str) -> bool:
    """True once for each subject. Also true when that cannot be recorded: better twice than never."""
    from hashlib import sha256

    try:
        folder = os.path.join(state_folder(root), "told")
        os.makedirs(folder, exist_ok=True)
        name = sha256(subject.encode(errors="replace")).hexdigest()[:20]
        try:
            os.close(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        except FileExistsError:
            return False
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.stat().st_mtime)[:-MAX_TOLD]:
            os.unlink(entry.path)
    except (OSError, StateError):
        pass
    return True


def log(root: str, message: str) -> None:
    """Append to our log, if that is possible. Callers keep payloads out of the message."""
    with suppress(OSError, StateError):
        path = os.path.join(state_folder(root), "log")
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
            file.write(f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {message}\n".encode(errors="replace"))
            full = file.tell() > LOG_BYTES
        if full:
            os.replace(path, path + ".1")
