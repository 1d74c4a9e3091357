"""What an agent's change to a host's settings would do to firsthand."""

import json
import os
import re
from typing import Any

from firsthand.hosts.guard import PI_ENTRY_POINTS, PI_EXTENSION, PI_IGNORE_FILES
from firsthand.hosts.setup import entries, jsonedit
from firsthand.hosts.setup.entries import MARK, RULE_PREFIX, SERVER

_NAMES_A_SWITCH = (
    r"disableAllHooks|allowManagedHooksOnly|FIRSTHAND_\w+"
    r"|(?:disabledMcp(?:json)?|deniedMcp)Servers(?=[\s\S]*firsthand)"
    r"|deny\b(?=[\s\S]*mcp__(?:firsthand|\*))|[!-][\w./*-]*firsthand\.(?:js|\*)"
)
_NAMES_AN_ENTRY = r'firsthand\S{0,2} hook |"server":\s*"firsthand"|"firsthand":\s*\{'
_INVALID = "leaves the file without valid JSON, so that the host ignores it"


def harm(path: str, before: str, after: str | None, command: str = "") -> str | None:
    name = os.path.basename(path)
    if after == before:
        return None
    if name == PI_EXTENSION or MARK in before[:200]:
        if after is None:
            return "may change firsthand's pi extension" if before else None
        return f"{'changes' if after else 'removes'} firsthand's pi extension"
    if name in PI_IGNORE_FILES + PI_ENTRY_POINTS:
        hidden = "firsthand" in command if after is None else entries.hides_extension(name, after)
        return "keeps pi from loading firsthand" if hidden and not entries.hides_extension(name, before) else None
    old = jsonedit.object_in(before)
    held = _ours(old) if old is not None else re.search(_NAMES_AN_ENTRY, before)
    if after is None:
        if switch := re.search(_NAMES_A_SWITCH, command):
            return f"may turn firsthand off with `{switch[0]}`"
        return "may change firsthand's entries" if held else None
    new = jsonedit.object_in(after)
    if old is None and held and not re.search(_NAMES_AN_ENTRY, after):
        return "removes firsthand's entries"
    if new is None:
        return None if old is None else _INVALID
    if jsonedit.loose_line(after) and not jsonedit.loose_line(before):
        return _INVALID
    added = _switches(new, path) - _switches(old, path)
    return _loss(old, new) or (min(added)[1] if added else None)


def _ours(data: Any) -> set[tuple[str, str]]:
    """Our entries as (kind, canonical text), so that layout and order do not matter."""
    found = entries.comparable_hooks(data)
    if found:
        rules = map(str, entries.listed(data, "permissions", "allow"))
        found += [("tool permissions", rule) for rule in rules if rule in _preapproved()]
    for project, scope in entries.scopes(data).items():
        if (server := jsonedit.lookup(scope, "mcpServers", SERVER)) is not None:
            found.append(("MCP server", [project, server]))
    return {(kind, json.dumps(value, sort_keys=True)) for kind, value in found}


def _preapproved() -> list[str]:
    from firsthand.engine import TOOLS

    return [RULE_PREFIX + tool.name for tool in TOOLS if tool.preapproved]


def _loss(old: Any, new: Any) -> str | None:
    before, after = _ours(old), _ours(new)
    lost = {kind for kind, _ in before - after}
    for kind in ("hooks", "MCP server", "tool permissions"):
        if kind in lost:
            return f"{'changes' if any(kind == other for other, _ in after - before) else 'removes'} firsthand's {kind}"
    return None


def _switches(data: Any, path: str) -> set[tuple[str, str]]:
    found = set()
    for project, scope in entries.scopes(data).items():
        found |= {(project, switch) for switch in entries.switches(scope, path)}
        # A server of the same name in a nearer scope is started instead of ours.
        server = jsonedit.lookup(scope, "mcpServers", SERVER)
        if server is not None and not (entries.is_our_server(server) and "FIRSTHAND_" not in json.dumps(server)):
            found.add((project, "puts another MCP server in firsthand's place"))
    return found
