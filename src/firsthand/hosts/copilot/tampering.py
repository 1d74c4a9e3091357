"""What an agent's change to Copilot CLI's files would do to firsthand."""

import os
import re
from collections.abc import Iterator
from typing import Any

from firsthand.hosts.copilot import places
from firsthand.hosts.setup.entries import MARK, SERVER, listed, verb_for
from firsthand.hosts.setup.jsonedit import lookup, object_in

_NAMES_A_SWITCH = r"disableAllHooks|disabledHooks|disabledMcpServers(?=[\s\S]*firsthand)"


def describe(path: str, before: str, after: str | None, command: str) -> str | None:
    if MARK in before and os.path.basename(path) == "firsthand.json":
        return f"{verb_for(after)} firsthand's hooks"
    if path == places.hooks_file(None) and after != "":
        return "takes the place of firsthand's hooks"  # A project's hooks give way to this file.
    old = object_in(before)
    server = lookup(old, "mcpServers", SERVER)
    if after is None:
        if switch := re.search(_NAMES_A_SWITCH, command):
            return f"may turn firsthand off with `{switch[0]}`"
        return "may change firsthand's MCP server" if server else None
    new = object_in(after)
    if server and (now := lookup(new, "mcpServers", SERVER)) != server:
        return f"{'changes' if now else 'removes'} firsthand's MCP server"
    # Hooks are listed by a digest, so ours cannot be told from others.
    if any(digest not in listed(old, "disabledHooks") for digest in listed(new, "disabledHooks")):
        return "may list firsthand's hooks in disabledHooks"
    return min(set(switches(new)) - set(switches(old)), default=None)


def switches(data: Any) -> Iterator[str]:
    """Each setting that turns firsthand off, as a phrase."""
    if lookup(data, "disableAllHooks"):
        yield "sets disableAllHooks"
    if SERVER in listed(data, "disabledMcpServers"):
        yield "lists firsthand in disabledMcpServers"
