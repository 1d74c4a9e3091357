"""firsthand's line under Claude Code's prompt. There is room for one, so it never stands in the way of the user's."""

import re
import shlex
from typing import Any

from firsthand.hosts.claude.settings import files
from firsthand.hosts.setup.changes import read_or_empty
from firsthand.hosts.setup.jsonedit import Path, lookup, object_in
from firsthand.hosts.setup.parts import Entry
from firsthand.hosts.setup.site import Site

KEY = "statusLine"


def current(settings_file: str) -> Any:
    return lookup(object_in(read_or_empty(settings_file)), KEY)


def is_ours(line: Any) -> bool:
    """A command of the user's that calls firsthand among other things is theirs."""
    pattern = r"test -x (.+) \|\| exit 0; exec \1( -P -m firsthand)? status --line"
    return re.fullmatch(pattern, str(lookup(line, "command"))) is not None


def paths(settings: Any) -> list[Path]:
    return [(KEY,)] if is_ours(lookup(settings, KEY)) else []


def has_room(site: Site, settings_file: str) -> bool:
    """One in a nearer file would hide the user's, and one in a committed file their teammates'."""
    lines = [current(path) for path in files(site.root) if path.endswith(("settings.json", "settings.local.json"))]
    return all(line is None or is_ours(line) for line in lines) and not site.is_committed(settings_file)


def entries(site: Site, settings_file: str) -> list[Entry]:
    """It is there once it was asked for, until the user has one of their own."""
    line = current(settings_file)
    if not (site.status_line or is_ours(line)) or (site.installing and not has_room(site, settings_file)):
        return []
    command = f"test -x {shlex.quote(site.program[0])} || exit 0; exec {shlex.join(site.program)} status --line"
    return [Entry((), KEY, {**(line or {}), "type": "command", "command": command})]
