"""The programs that read Claude Code's settings. One that meets an unknown hook drops the whole file."""

import os

from firsthand.files import which
from firsthand.hosts.claude.adapter import CAPABILITIES
from firsthand.hosts.copilot.places import copilot_folder
from firsthand.hosts.setup import versions

MCP_HOOKS_SINCE = "2.1.118"


def rejecting_any_hook() -> str | None:
    """The installed Claude Code, if it is too old to know the events that we need."""
    version = versions.installed("claude")
    return f"Claude Code {version}" if version and versions.is_older(version, CAPABILITIES.oldest) else None


def rejecting_mcp_hooks() -> list[str]:
    """Those on this machine that are known not to take hooks of the type `mcp_tool`."""
    found = []
    version = versions.installed("claude")
    if version and versions.is_older(version, MCP_HOOKS_SINCE):
        found.append(f"Claude Code {version}")
    if which("copilot") or os.path.isdir(copilot_folder()):
        found.append("Copilot CLI")
    if which("cursor") or which("cursor-agent") or os.path.isdir(os.path.expanduser("~/.cursor")):
        found.append("Cursor")
    return found


def why_commands() -> str | None:
    """Why every hook has to be a command, or None if all readers take the faster `mcp_tool` hooks."""
    if readers := rejecting_mcp_hooks():
        return f"`mcp_tool` hooks are not accepted by {' or '.join(readers)}"
    if versions.installed("claude") is None:
        return "its version is unknown"
    return None
