"""Where opencode keeps our plugin and its settings, and what a change there does to firsthand. A `SettingsGuard`."""

import os
import re
from collections.abc import Iterator
from typing import Any

from firsthand.git import finding
from firsthand.hosts.folders import folder_from

PLUGIN = "firsthand.js"
TOOL_PREFIX = "firsthand_"
# Without these an agent cannot answer a refusal. The user may well deny the others.
VITAL_TOOLS = ("firsthand_declare", "firsthand_task")
_NAMES = ("opencode.json", "opencode.jsonc")


def folder(root: str | None) -> str:
    """The project's, or with None the user's own."""
    if root:
        return os.path.join(root, ".opencode")
    return os.path.join(folder_from("XDG_CONFIG_HOME", "~/.config"), "opencode")


def plugin(root: str | None) -> str:
    return os.path.join(folder(root), "plugins", PLUGIN)


def settings_files(root: str | None) -> list[str]:
    """In the order in which opencode merges them."""
    tops = list(dict.fromkeys((finding.top(root) or root, root))) if root else []
    folders = [folder(None), *tops, *map(folder, reversed(tops)), os.path.expanduser("~/.opencode")]
    return [
        os.path.join(folder(None), "config.json"),
        *(os.path.join(each, name) for each in folders for name in _NAMES),
    ]


def files(root: str) -> list[str]:
    plugins = [plugin(None), plugin(root)]
    if any(map(os.path.exists, plugins)):
        return plugins + settings_files(root)
    return plugins


def harm(path: str, before: str, after: str | None, command: str = "") -> str | None:
    from firsthand.hosts.setup.entries import verb_for

    if os.path.basename(path) == PLUGIN:
        return f"{verb_for(after)} firsthand's opencode plugin" if before or after else None
    if after is None:
        return "may deny firsthand's tools" if re.search(r"firsthand[_*][\s\S]*(?:deny|false)", command) else None
    added = set(_denials(parsed(after))) - set(_denials(parsed(before)))
    return f"denies firsthand's tools with `{min(added)[1]}`" if added else None


def parsed(text: str) -> dict[str, Any]:
    """opencode will not start on a file that it cannot read, so such a file switches nothing off."""
    from firsthand.hosts.setup import jsonedit

    return jsonedit.object_in(text) or {}


def rules(section: Any) -> dict[str, Any]:
    """Patterns of tool names and what holds for each. `tools` is the older way to say it."""
    from firsthand.hosts.setup.entries import members

    older = {name: "allow" if enabled else "deny" for name, enabled in members(section, "tools").items()}
    given = section.get("permission") if isinstance(section, dict) else None
    return older | ({"*": given} if isinstance(given, str) else members(section, "permission"))


def denying(found: dict[str, Any]) -> str | None:
    """The pattern that takes a vital tool away. For each tool, the last one that matches decides."""
    from fnmatch import fnmatchcase

    for tool in VITAL_TOOLS:
        last = next((pattern for pattern in reversed(found) if fnmatchcase(tool, pattern)), None)
        if last and found[last] in ("deny", {"*": "deny"}):
            return last
    return None


def _denials(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """By agent. One that is denied everything, as a reviewer may be, has no use for our tools."""
    agents = data.get("agent")
    for agent, section in {**(agents if isinstance(agents, dict) else {}), "": data}.items():
        if (pattern := denying(rules(section))) and not (agent and pattern == "*"):
            yield agent, pattern
