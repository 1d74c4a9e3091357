"""Holding what a command should have shown against the output that the model received."""

import os

from firsthand.files import is_within
from firsthand.leases.proof import hits
from firsthand.leases.proof.command import prove
from firsthand.leases.proof.files import Files
from firsthand.leases.proof.stream import Loader, Row, as_lines, as_shown
from firsthand.shell.views import outputs
from firsthand.shell.views.model import Search

__all__ = ["Loader", "Row", "of_command", "of_excerpt", "of_search"]

_LONG = 200  # Hosts clip longer lines one by one, and go on with the next.


def of_command(command: str, cwd: str, shown: str, load: Loader) -> list[Row]:
    """`shown` is the command's output and errors as the model received them."""
    printed = outputs(command)
    return prove(printed, as_lines(shown), Files(cwd, load)) if printed and shown else []


def of_excerpt(path: str, first: int, shown: str, load: Loader) -> list[Row]:
    """For a host's read tool: `shown` is the file from line `first`, perhaps clipped or followed by a note."""
    text = load(path)
    if text is None or first < 1:
        return []
    rows: list[Row] = []
    lines = as_lines(shown)
    for at, (line, data) in enumerate(zip(lines, text.window(first - 1, first - 1 + len(lines)), strict=False)):
        content = as_shown(data)
        if line == content:
            rows.append(Row(path, first + at, at))
        elif len(line) < _LONG or line[:_LONG] != content[:_LONG]:
            # The blank line before a note is the host's.
            while rows and not lines[rows[-1].line - first]:
                rows.pop()
            break
    return rows


def of_search(path: str, cwd: str, shown: str, load: Loader) -> list[Row]:
    """For a host's search tool on the file or folder `path`, whose rows are like those of `grep -n`."""
    files = Files(cwd, load)
    only = path if files.text(path) else None
    folders = (os.path.dirname(path) if only else path, cwd)
    search = Search(None, numbered=True, before=1, after=1)
    lines = dict(enumerate(as_lines(shown)))
    # One output has one style, and one folder that its names start from: the one that explains the most rows.
    readings = [
        [row for row in hits.numbered([scope], lines, files) if _within(row.path, path)]
        for padding in ("", " ")
        for folder in dict.fromkeys(folders)
        if (scope := hits.Scope(folder, (), only, True, search, padding=padding))
    ]
    most = max(map(len, readings))
    best = [rows for rows in readings if len(rows) == most]
    common = set(best[0]).intersection(*best)
    return [row for row in best[0] if row in common]


def _within(path: str, root: str) -> bool:
    return is_within(os.path.normpath(path), os.path.normpath(root))
