"""The `SettingsGuard` for Gemini CLI's files. Every hook that judges a write imports this."""

import os

from firsthand.config import find_root
from firsthand.hosts.gemini import places
from firsthand.hosts.slash import VERBS


def files(root: str) -> list[str]:
    found = [os.path.join(places.folder(), name) for name in (places.SERVER_SWITCHES, places.TRUSTED_FOLDERS)]
    for level in (None, root):
        found += [places.settings_file(level), os.path.join(places.folder(level), ".env")]
        if os.path.isdir(commands := places.commands_folder(level)):
            found += [places.policy_file(level), *(os.path.join(commands, f"{verb}.toml") for verb in VERBS)]
    return [*found, places.extension_file(root)]


def harm(path: str, before: str, after: str | None, command: str = "") -> str | None:
    from firsthand.hosts.gemini import tampering

    # Gemini CLI starts its hooks and our server in the folder whose trust matters.
    return tampering.describe(path, before, after, command, find_root(os.getcwd()))
