"""Telling firsthand's entries, and the switches that turn them off, from the rest of a host's settings."""

import json
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from firsthand.hosts.guard import PI_EXTENSION
from firsthand.hosts.setup.jsonedit import Path, lookup

SERVER = "firsthand"
RULE_PREFIX = f"mcp__{SERVER}__"
MARK = "Written by `firsthand install`"


def is_our_hook(handler: Any) -> bool:
    if lookup(handler, "type") == "mcp_tool":
        return bool(handler.get("server") == SERVER and handler.get("tool") == "hook")
    return re.search(r"""\bfirsthand['"]? hook [a-z]+\s*$""", str(lookup(handler, "command"))) is not None


def is_our_server(server: Any) -> bool:
    words = [lookup(server, "command"), *listed(server, "args")]
    return len(words) > 1 and words[-1] == "serve" and os.path.basename(str(words[-2])) == "firsthand"


def listed(data: Any, *path: str | int) -> list[Any]:
    value = lookup(data, *path)
    return value if isinstance(value, list) else []


def members(data: Any, *path: str | int) -> dict[str, Any]:
    value = lookup(data, *path)
    return value if isinstance(value, dict) else {}


def our_hooks(data: Any) -> Iterator[tuple[Path, Any, dict[str, Any]]]:
    """The path, the matcher and the handler of each of our hooks."""
    for event in members(data, "hooks"):
        for row, group in enumerate(listed(data, "hooks", event)):
            for column, handler in enumerate(listed(group, "hooks")):
                if is_our_hook(handler):
                    yield ("hooks", event, row, "hooks", column), group.get("matcher"), handler


def our_hook_paths(data: Any) -> list[Path]:
    """Our groups, and our handlers in groups that also hold the user's."""
    paths = (path for path, _, _ in our_hooks(data))
    return [path[:3] if all(map(is_our_hook, listed(data, *path[:4]))) else path for path in paths]


def comparable_hooks(data: Any) -> list[tuple[str, Any]]:
    """Our hooks, without what only their layout and order decide."""
    return [
        ("hooks", [path[1], "" if matcher in (None, "*") else matcher, handler])
        for path, matcher, handler in our_hooks(data)
    ]


def scopes(data: Any) -> dict[str, Any]:
    """The top level, under "", and the sections that `.claude.json` keeps for each project."""
    return {"": data, **members(data, "projects")}


def switches(data: Any, path: str) -> Iterator[str]:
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
    for entry in map(str, listed(data, "extensions")):
        if _excludes_extension(entry, os.path.dirname(path)):
            yield f"excludes firsthand's extension with `{entry}`"


def _excludes_extension(entry: str, folder: str) -> bool:
    names = (f"extensions/{PI_EXTENSION}", f"{folder}/extensions/{PI_EXTENSION}")
    pattern = os.path.expanduser(entry[1:].removeprefix("./"))
    if entry.startswith("-"):
        return pattern.endswith(names[0])
    patterns = (pattern, pattern.replace("**/", ""))
    return entry.startswith("!") and any(fnmatchcase(name, p) for name in (PI_EXTENSION, *names) for p in patterns)


def hides_extension(name: str, text: str) -> bool:
    """Whether the file of this name and text, beside our pi extension, keeps pi from loading it."""
    if name == "package.json":
        return re.search(r'"pi"\s*:[\s\S]*"extensions"', text) is not None and PI_EXTENSION not in text
    if name.startswith("index."):
        return bool(text)
    hidden = False
    for line in map(str.strip, text.splitlines()):
        if fnmatchcase(PI_EXTENSION, line.lstrip("!/").removeprefix("**/")):
            hidden = not line.startswith("!")
    return hidden
