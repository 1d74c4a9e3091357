"""The text of an `apply_patch` call as an action."""

import os
import re

from firsthand.events import FileWrite, Patch


def as_action(text: str, cwd: str) -> Patch:
    return _by_headers(text, cwd)


def _by_headers(text: str, cwd: str) -> Patch:
    """opencode skips the lines that it does not understand, so a faulty patch may still change the files it names."""
    writes, removed = [], []
    for kind, name, target in re.findall(r"(?m)^\*\*\* (Add|Update|Delete) File:(.*)(?:\n\*\*\* Move to:(.*))?", text):
        path, moved = (os.path.normpath(os.path.join(cwd, each.strip())) for each in (name, target))
        moves = kind == "Update" and bool(target.strip())
        removed += [path] * (kind == "Delete" or moves)
        writes += [FileWrite(moved if moves else path)] * (kind != "Delete")
    return Patch(tuple(writes), tuple(removed))
