"""What an agent's change to Claude Code's settings would do to firsthand."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from firsthand.hosts.setup import entries
from firsthand.hosts.setup.entries import SERVER, Comparable, comparable, listed, members
from firsthand.hosts.setup.jsonedit import lookup, object_in

RULE_PREFIX = f"mcp__{SERVER}__"
_NAMES_A_SWITCH = (
    r"disableAllHooks|allowManagedHooksOnly|FIRSTHAND_\w+"
    r"|(?:disabledMcp(?:json)?|deniedMcp)Servers(?=[\s\S]*firsthand)"
    r"|deny\b(?=[\s\S]*mcp__(?:firsthand|\*))"
)
_NAMES_AN_ENTRY = r'firsthand\S{0,2} hook |"server":\s*"firsthand"|"firsthand":\s*\{'


def describe(before: str, after: str | None, command: str) -> str | None:
    old = object_in(before)
    held = _ours(old) if old is not None else re.search(_NAMES_AN_ENTRY, before)
    if after is None:
        if switch := re.search(_NAMES_A_SWITCH, command):
            return f"may turn firsthand off with `{switch[0]}`"
        return "may change firsthand's entries" if held else None
    if old is None and held and not re.search(_NAMES_AN_ENTRY, after):
        return "removes firsthand's entries"
    if entries.breaks_json(before, after):
        return entries.INVALID_JSON
    new = object_in(after)
    added = _all_switches(new) - _all_switches(old)
    return entries.difference(_ours(old), _ours(new)) or (min(added)[1] if added else None)


def allow_rules() -> list[str]:
    from firsthand.engine import TOOLS

    return [RULE_PREFIX + tool.name for tool in TOOLS if tool.preapproved]


def _scopes(data: Any) -> dict[str, Any]:
    """The top level, under "", and the sections that `.claude.json` keeps for each project."""
    return {"": data, **members(data, "projects")}


def switches(data: Any) -> Iterator[str]:
    """Each setting that turns firsthand off, as a phrase such as "sets disableAllHooks"."""
    for name in ("disableAllHooks", "allowManagedHooksOnly"):
        if lookup(data, name):
            yield f"sets {name}"
    for name in ("disabledMcpServers", "disabledMcpjsonServers", "deniedMcpServers"):
        if any(SERVER in (entry, lookup(entry, "serverName")) for entry in listed(data, name)):
            yield f"lists firsthand in {name}"
    allowed = lookup(data, "allowedMcpServers")
    if isinstance(allowed, list) and SERVER not in json.dumps(allowed):
        yield "leaves firsthand out of allowedMcpServers"
    for rule in map(str, listed(data, "permissions", "deny")):
        if rule.startswith(RULE_PREFIX) or rule == f"mcp__{SERVER}" or fnmatchcase(f"{RULE_PREFIX}declare", rule):
            yield f"denies firsthand's tools with `{rule}`"
    for name in members(data, "env"):
        if name.startswith("FIRSTHAND_"):
            yield f"sets {name} in `env`"


def _ours(data: Any) -> set[Comparable]:
    found = entries.comparable_hooks(data)
    if found:
        rules = listed(data, "permissions", "allow")
        found |= {comparable("tool permissions", rule) for rule in allow_rules() if rule in rules}
    for project, scope in _scopes(data).items():
        if (server := lookup(scope, "mcpServers", SERVER)) is not None:
            found.add(comparable("MCP server", [project, server]))
    return found


def _all_switches(data: Any) -> set[tuple[str, str]]:
    found = set()
    for project, scope in _scopes(data).items():
        found |= {(project, switch) for switch in switches(scope)}
        # A server of the same name in a nearer scope is started instead of ours.
        server = lookup(scope, "mcpServers", SERVER)
        if server is not None and not (entries.is_our_server(server) and "FIRSTHAND_" not in json.dumps(server)):
            found.add((project, "puts another MCP server in firsthand's place"))
    return found
