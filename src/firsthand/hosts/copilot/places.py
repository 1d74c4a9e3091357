"""Where Copilot CLI keeps its settings, and which of those files are ours. A root of None means the user's own."""

import os

from firsthand.git import finding
from firsthand.hosts.folders import folder_from


def copilot_folder() -> str:
    return folder_from("COPILOT_HOME", "~/.copilot")


def sessions_folder() -> str:
    return os.path.join(copilot_folder(), "session-state")


def folder(root: str | None) -> str:
    """A project's is at the top of its work tree."""
    if root is None:
        return copilot_folder()
    return os.path.join(finding.top(root) or root, ".github")


def hooks_file(root: str | None) -> str:
    return os.path.join(folder(root), "hooks", "firsthand.json")


def servers_file(root: str | None) -> str:
    return os.path.join(folder(root), "mcp.json" if root else "mcp-config.json")


def settings_files(root: str | None) -> list[str]:
    """Those that can switch hooks or servers off."""
    found = [os.path.join(copilot_folder(), name) for name in ("settings.json", "config.json")]
    if root:
        found += [os.path.join(folder(root), "copilot", name) for name in ("settings.json", "settings.local.json")]
    return found
