"""The hosts' settings as the `protect` gate sees them. Each host's `settings.py` is a `SettingsGuard` for its own."""

from importlib import import_module
from typing import cast

from firsthand.events import SettingsGuard
from firsthand.hosts import HOSTS


class HostSettings:
    """The `SettingsGuard` for all supported hosts. It judges the paths that `files` has given."""

    def __init__(self) -> None:
        self._owners: dict[str, SettingsGuard] = {}

    def files(self, root: str) -> list[str]:
        guards = [cast(SettingsGuard, import_module(f"firsthand.hosts.{host}.settings")) for host in HOSTS]
        owners = {path: guard for guard in guards for path in guard.files(root)}
        self._owners.update(owners)
        return list(owners)

    def harm(self, path: str, before: str, after: str | None, command: str = "") -> str | None:
        if after == before:
            return None
        return self._owners[path].harm(path, before, after, command)
