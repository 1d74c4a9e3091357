"""Where the hosts keep their settings, for the `protect` gate and the installers. Every hook imports this."""

import os
from typing import cast

from firsthand.events import SettingsGuard

PI_EXTENSION = "firsthand.js"
# In pi's extensions folder, an ignore file can hide ours, and an entry point is loaded instead of its neighbours.
PI_IGNORE_FILES = (".gitignore", ".ignore", ".fdignore")
PI_ENTRY_POINTS = ("index.ts", "index.js", "package.json")


def folder_from(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def claude_folder() -> str:
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def claude_state_file() -> str:
    """The file that lists the user's MCP servers, for all projects and for each."""
    return os.path.join(folder_from("CLAUDE_CONFIG_DIR", "~"), ".claude.json")


def pi_folder() -> str:
    return folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent")


def git_top(folder: str) -> str | None:
    while not os.path.lexists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def main_top(folder: str) -> str:
    """The top of the repository around `folder`; for a linked worktree, that of the checkout it came from."""
    top = git_top(folder) or folder
    try:
        with open(os.path.join(top, ".git"), "rb") as link:
            private = os.path.join(top, os.fsdecode(link.read().removeprefix(b"gitdir:").strip()))
        with open(os.path.join(private, "commondir"), "rb") as link:
            common = os.path.realpath(os.path.join(private, os.fsdecode(link.read().strip())))
    except (OSError, ValueError):
        return top
    return os.path.dirname(common) if os.path.basename(common) == ".git" else top


def claude_files(root: str | None) -> list[str]:
    files = [os.path.join(claude_folder(), "settings.json"), claude_state_file()]
    for folder in dict.fromkeys((root, git_top(root) or root, main_top(root))) if root else ():
        files += [f"{folder}/.claude/settings.json", f"{folder}/.claude/settings.local.json", f"{folder}/.mcp.json"]
    return files


def pi_files(root: str | None) -> list[str]:
    files = []
    for folder in (pi_folder(), f"{root}/.pi") if root else (pi_folder(),):
        extension = f"{folder}/extensions/{PI_EXTENSION}"
        files += [extension, f"{folder}/settings.json"]
        if os.path.exists(extension):
            files += [f"{folder}/extensions/{name}" for name in PI_IGNORE_FILES + PI_ENTRY_POINTS]
    return files


def _other_hosts() -> list[SettingsGuard]:
    """Each has a module `settings.py` that is a `SettingsGuard` for its own files."""
    from importlib import import_module

    names = ("codex", "gemini", "opencode", "dsh")
    return [cast(SettingsGuard, import_module(f"firsthand.hosts.{name}.settings")) for name in names]


class HostSettings:
    """The `SettingsGuard` for all supported hosts."""

    def __init__(self) -> None:
        self._owners: dict[str, SettingsGuard] = {}

    def files(self, root: str) -> list[str]:
        owners = {path: host for host in _other_hosts() for path in host.files(root)}
        self._owners.update(owners)
        return [*claude_files(root), *pi_files(root), *owners]

    def harm(self, path: str, before: str, after: str | None, command: str = "") -> str | None:
        from firsthand.hosts.setup.harm import harm

        return (self._owners[path].harm if path in self._owners else harm)(path, before, after, command)
