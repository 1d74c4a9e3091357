"""Where Claude Code keeps its settings: the `SettingsGuard` for them. Hooks import this, so it stays light."""

import os

from firsthand.hosts.folders import folder_from, project_folders


def claude_folder() -> str:
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def state_file() -> str:
    """The file that lists the user's MCP servers, for all projects and for each."""
    return os.path.join(folder_from("CLAUDE_CONFIG_DIR", "~"), ".claude.json")


def files(root: str | None) -> list[str]:
    found = [os.path.join(claude_folder(), "settings.json"), state_file()]
    for folder in project_folders(root):
        found += [f"{folder}/.claude/settings.json", f"{folder}/.claude/settings.local.json", f"{folder}/.mcp.json"]
    return found


def harm(path: str, before: str, after: str | None, command: str = "") -> str | None:
    from firsthand.hosts.claude import tampering

    return tampering.describe(before, after, command)
