"""Where Gemini CLI keeps its settings, and which of those files are ours."""

import os
import zlib

from firsthand.hosts.folders import folder_from

SERVER_SWITCHES, TRUSTED_FOLDERS = "mcp-server-enablement.json", "trustedFolders.json"


def folder(root: str | None = None) -> str:
    """The project's, or with None the user's."""
    return os.path.join(root or folder_from("GEMINI_CLI_HOME", "~"), ".gemini")


def settings_file(root: str | None = None) -> str:
    return os.path.join(folder(root), "settings.json")


def commands_folder(root: str | None) -> str:
    return os.path.join(folder(root), "commands", "firsthand")


def label(root: str | None) -> str:
    """Each install has its own files in the user's folder, so that removing one leaves the others whole."""
    return f"firsthand-{zlib.crc32(os.fsencode(root)):08x}" if root else "firsthand-user"


def policy_file(root: str | None) -> str:
    """Gemini CLI reads no policies from a project."""
    return os.path.join(folder(), "policies", f"{label(root)}.toml")


def extension_file(root: str) -> str:
    return os.path.join(folder(), "extensions", label(root), "gemini-extension.json")
