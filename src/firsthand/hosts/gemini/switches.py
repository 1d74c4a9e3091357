"""The settings with which Gemini CLI turns firsthand off."""

import json
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from firsthand.hosts.gemini.calls import TOOL_PREFIX
from firsthand.hosts.gemini.places import SERVER_SWITCHES, TRUSTED_FOLDERS
from firsthand.hosts.setup import jsonedit
from firsthand.hosts.setup.entries import SERVER, listed, members
from firsthand.hosts.setup.jsonedit import lookup

_NEEDED = (f"{TOOL_PREFIX}declare", f"{TOOL_PREFIX}task")


def switches(path: str, data: Any, root: str | None) -> Iterator[str]:
    """Each as a phrase, such as "lists firsthand in mcp.excluded"."""
    name = os.path.basename(path)
    if name == SERVER_SWITCHES:
        if lookup(data, SERVER, "enabled") is False:
            yield "disables firsthand's MCP server"
    elif name == TRUSTED_FOLDERS:
        if root and trust(data, root) == "DO_NOT_TRUST":
            yield "distrusts this project, so that no hook runs in it"
    else:
        yield from _in_settings(data)


def trust(data: Any, root: str) -> object:
    """The level of the longest rule that covers the project."""
    for rule, level in sorted(members(data).items(), key=lambda item: -len(item[0])):
        covered = os.path.realpath((os.path.dirname(rule) if level == "TRUST_PARENT" else rule).replace("\0", ""))
        if f"{root}{os.sep}".startswith(covered.rstrip(os.sep) + os.sep):
            return level
    return None


def unreadable(text: str) -> str | None:
    """Why Gemini CLI would not start with these settings. It accepts comments, and nothing else beyond JSON."""
    if text.startswith("\ufeff"):
        return "it starts with a byte order mark"
    strict = jsonedit.plain(text)
    bare = re.sub(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*[\s\S]*?\*/', lambda m: m[1] or strict[m.start() : m.end()], text)
    try:
        return None if isinstance(json.loads(bare), dict) else "it is not a JSON object"
    except (ValueError, RecursionError) as error:
        return f"line {getattr(error, 'lineno', 1)} is not valid JSON"


def _in_settings(data: Any) -> Iterator[str]:
    if not members(data, "hooksConfig").get("enabled", True):
        yield "turns hooksConfig.enabled off"
    # Gemini CLI looks for a name with `includes`, which finds it in a string too.
    for section, name in (("hooksConfig", "disabled"), ("mcp", "excluded")):
        value = lookup(data, section, name)
        if isinstance(value, list | str) and SERVER in value:
            yield f"lists firsthand in {section}.{name}"
    if "*" in listed(data, "mcp", "excluded"):
        yield "lists every server in mcp.excluded"
    if (allowed := listed(data, "mcp", "allowed")) and SERVER not in allowed:
        yield "leaves firsthand out of mcp.allowed"
    for rule in map(str, listed(data, "tools", "exclude")):
        if any(fnmatchcase(tool, rule) for tool in _NEEDED):
            yield f"lists `{rule}` in tools.exclude"
    core = lookup(data, "tools", "core")
    if isinstance(core, list) and not all(any(fnmatchcase(tool, str(rule)) for rule in core) for tool in _NEEDED):
        yield f"leaves {' or '.join(_NEEDED)} out of tools.core"
