"""What an agent's change to Gemini CLI's files would do to firsthand."""

import os
import re
from typing import Any

from firsthand.hosts.gemini.places import TRUSTED_FOLDERS
from firsthand.hosts.gemini.switches import switches, trust, unreadable
from firsthand.hosts.setup import jsonedit
from firsthand.hosts.setup.entries import MARK, SERVER, Comparable, comparable, comparable_hooks, difference, verb_for

_NAMES_A_SWITCH = r"hooksConfig|DO_NOT_TRUST|(?:excluded?|enablement)\b(?=[\s\S]*firsthand)|firsthand(?=[\s\S]*enabled)"
# Gemini CLI passes a .env file's variables on to hooks and servers.
_VARIABLE = r"\b(?:FIRSTHAND_\w+|GEMINI_CLI_TRUST_WORKSPACE|GEMINI_RESTRICTED_MODE)\b"


def describe(path: str, before: str, after: str | None, command: str, root: str | None) -> str | None:
    name = os.path.basename(path)
    if name == ".env":
        known = set(re.findall(f"{_VARIABLE}.*", before))
        added = set(re.findall(f"{_VARIABLE}.*", command if after is None else after)) - known
        return f"sets {re.split('[^A-Z_]', min(added))[0]} for firsthand's hooks" if added else None
    if name.endswith(".toml") or name == "gemini-extension.json":
        return f"{verb_for(after)} a file that `firsthand install` wrote" if MARK in before else None
    old = jsonedit.object_in(before)
    if after is None:
        if switch := re.search(_NAMES_A_SWITCH, command):
            return f"may turn firsthand off with `{switch[0]}`"
        return "may change firsthand's entries" if _ours(old) else None
    if after and (why := unreadable(after)) and not (before and unreadable(before)):
        return f"keeps Gemini CLI from starting, as {why}"
    new = jsonedit.object_in(after)
    if old is None:  # Repairing a broken file is fine, if our entries outlive it.
        return "removes firsthand's entries" if "hook gemini" in before and "hook gemini" not in after else None
    if name == TRUSTED_FOLDERS and root and trust(old, root) and not trust(new, root):
        return "withdraws the trust that hooks need in this project"
    was, now = _ours(old), _ours(new)
    if was - now:
        return difference(was, now)
    if now - was:  # Of two hooks or servers with one name, Gemini CLI runs only one.
        return f"may override firsthand's {max(now - was)[0]}"
    return min(set(switches(path, new, root)) - set(switches(path, old, root)), default=None)


def _ours(data: Any) -> set[Comparable]:
    found = comparable_hooks(data)
    if (server := jsonedit.lookup(data, "mcpServers", SERVER)) is not None:
        found.add(comparable("MCP server", server))
    return found
