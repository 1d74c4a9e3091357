"""The `SettingsGuard` for Copilot CLI's files. Every hook that judges a write imports this."""

from firsthand.hosts.copilot import places


def files(root: str) -> list[str]:
    ours = [file(level) for level in (None, root) for file in (places.hooks_file, places.servers_file)]
    return ours + places.settings_files(root)


def harm(path: str, before: str, after: str | None, command: str = "") -> str | None:
    from firsthand.hosts.copilot import tampering

    return tampering.describe(path, before, after, command)
