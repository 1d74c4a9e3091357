"""What an agent's change to Codex's settings would do to firsthand."""

import os
import re
from contextlib import suppress
from typing import Any

from firsthand.config import config_path
from firsthand.hosts.codex.entries import SERVER_PATH, USERS_HOOK, approvals_needed, config_of, hooks_of, switches
from firsthand.hosts.setup.entries import members, our_hooks
from firsthand.hosts.setup.jsonedit import lookup

_NAMES_A_SWITCH = r"\b(?:codex_)?hooks\s*=\s*false|hooks\.state|mcp_servers\W+firsthand|FIRSTHAND_\w+"
_INVALID = "leaves the file in a form that Codex does not read"


def of_hooks(before: str, after: str | None, command: str) -> str | None:
    held = re.search(USERS_HOOK, before)
    if not held:
        imitated = re.search(USERS_HOOK, command if after is None else after)
        return "adds a hook in firsthand's name" if imitated else None
    if after is None:
        return "may change firsthand's hooks"
    old, new = hooks_of(before), hooks_of(after)
    if not re.search(USERS_HOOK, after):
        return "removes firsthand's hooks"
    if old is None or new is None:
        return None if old is None else _INVALID
    was, now = approvals_needed("", old), approvals_needed("", new)
    if sorted(was.values()) != sorted(now.values()):
        return f"{'removes' if len(now) < len(was) else 'changes'} firsthand's hooks"
    return "moves firsthand's hooks in their lists, which ends the user's approval of them" if was != now else None


def of_config(before: str, after: str | None, command: str) -> str | None:
    old = config_of(before)
    if after is None:
        if switch := re.search(_NAMES_A_SWITCH, command):
            return f"may turn firsthand off with `{switch[0]}`"
        held = lookup(old, *SERVER_PATH) or _approvals(old) or _trusted(old)
        return "may change firsthand's entries, or the user's approval of them" if held else None
    new = config_of(after)
    if new is None:
        return None if old is None else _INVALID
    if added := set(switches(new)) - set(switches(old)):
        return min(added)
    if _variables(new) != _variables(old):
        return "changes firsthand's variables in the shell's environment"
    if old is None:  # A repair cannot be compared with what it repairs.
        lost = "mcp_servers.firsthand" in before and lookup(new, *SERVER_PATH) is None
        return "removes firsthand's MCP server" if lost else None
    # This also keeps an agent from approving `check`, `edit` or `job` for itself.
    if (server := lookup(new, *SERVER_PATH)) != lookup(old, *SERVER_PATH):
        return f"{'removes' if server is None else 'changes'} firsthand's MCP server"
    if _approvals(new) != _approvals(old):
        return "changes the user's approval of firsthand's hooks"
    return "ends Codex's trust in a guarded project" if _trusted(old) - _trusted(new) else None


def _variables(config: Any) -> dict[str, Any]:
    given = members(config, "shell_environment_policy", "set")
    return {name: value for name, value in given.items() if name.startswith("FIRSTHAND_")}


def _approvals(config: Any) -> dict[str, Any]:
    states = members(config, "hooks", "state")
    files = {key.rsplit(":", 3)[0] for key in states}
    ours = {key for path in files for key in approvals_needed(path, _hooks_in(path))}
    return {key: state for key, state in states.items() if key in ours}


def _trusted(config: Any) -> set[str]:
    return {
        folder
        for folder, project in members(config, "projects").items()
        if lookup(project, "trust_level") == "trusted"
        and (os.path.exists(config_path(folder)) or any(our_hooks(_hooks_in(f"{folder}/.codex/hooks.json"))))
    }


def _hooks_in(path: str) -> dict[str, Any] | None:
    if os.path.basename(path) == "hooks.json" and os.path.isfile(path):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            return hooks_of(file.read())
    return None
