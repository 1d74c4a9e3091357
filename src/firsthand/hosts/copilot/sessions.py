"""Which session a subagent works for. Its payloads name only its parent, which may be a subagent too."""

import os
import re
from contextlib import suppress

from firsthand.config import find_root
from firsthand.errors import StateError
from firsthand.files import write_atomic
from firsthand.store.folder import state_folder


def note_parent(parent: str, transcript: str, cwd: str) -> None:
    """As a subagent starts, the folder of the transcript is named after the session."""
    session = os.path.basename(os.path.dirname(transcript))
    with suppress(OSError, StateError):
        if session and session != parent and (path := _path(parent, cwd)):
            write_atomic(path, session.encode(errors="replace"))


def session_of(parent: str, cwd: str) -> str:
    with suppress(OSError, StateError):
        if path := _path(parent, cwd):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read(1024)
    return parent


def _path(parent: str, cwd: str) -> str | None:
    root = find_root(cwd)
    if root is None or not re.fullmatch(r"[\w-]{1,100}", parent):
        return None
    return os.path.join(state_folder(root), f"session-of.{parent}")
