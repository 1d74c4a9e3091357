"""Words for the agent that wait for a hook whose context reaches the model. Each hook is a process of its own."""

import os
import zlib
from contextlib import suppress

from firsthand.config import find_root
from firsthand.files import NO_FOLLOW
from firsthand.store.folder import state_path

MOST_CHARACTERS = 8000


def hold(note: str, session: str, cwd: str) -> None:
    with suppress(OSError, ValueError):
        if note and (path := _path(session, cwd)):
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | NO_FOLLOW
            with open(os.open(path, flags, 0o600), "w", encoding="utf-8", errors="replace") as file:
                file.write(f"{note}\n\n")


def take(session: str, cwd: str) -> str:
    with suppress(OSError, ValueError):
        if path := _path(session, cwd):
            with open(os.open(path, os.O_RDONLY | NO_FOLLOW), encoding="utf-8", errors="replace") as file:
                # Of two hooks that run at once, only one succeeds here.
                os.unlink(path)
                return file.read()[-MOST_CHARACTERS:].strip()
    return ""


def _path(session: str, cwd: str) -> str | None:
    root = find_root(cwd)
    if root is None:
        return None
    folder = state_path(root)
    name = f"note-{zlib.crc32(session.encode(errors='replace')):08x}"
    # A cloned project could make the folder a link to anywhere.
    return os.path.join(folder, name) if os.path.realpath(folder) == folder else None
