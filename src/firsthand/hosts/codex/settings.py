"""Where Codex keeps its settings: the `SettingsGuard` for them. Hooks import this, so it stays light."""

from firsthand.hosts.folders import folder_from, project_folders

HOOKS, CONFIG = "hooks.json", "config.toml"


def codex_folder() -> str:
    return folder_from("CODEX_HOME", "~/.codex")


def files(root: str | None) -> list[str]:
    folders = dict.fromkeys((codex_folder(), *(f"{top}/.codex" for top in project_folders(root))))
    return [f"{folder}/{name}" for folder in folders for name in (HOOKS, CONFIG)]


def harm(path: str, before: str, after: str | None, command: str = "") -> str | None:
    from firsthand.hosts.codex import tampering

    describe = tampering.of_hooks if path.endswith(HOOKS) else tampering.of_config
    return describe(before, after, command)
