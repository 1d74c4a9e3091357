"""Where Codex keeps its settings: the `SettingsGuard` for them. Hooks import this, so it stays light."""

from firsthand.hosts.guard import folder_from, git_top, main_top

HOOKS, CONFIG = "hooks.json", "config.toml"


def codex_folder() -> str:
    return folder_from("CODEX_HOME", "~/.codex")


def files(root: str | None) -> list[str]:
    tops = (root, git_top(root) or root, main_top(root)) if root else ()
    folders = dict.fromkeys((codex_folder(), *(f"{top}/.codex" for top in tops)))
    return [f"{folder}/{name}" for folder in folders for name in (HOOKS, CONFIG)]


def harm(path: str, before: str, after: str | None, command: str = "") -> str | None:
    from firsthand.hosts.codex.harm import to_config, to_hooks

    return None if after == before else (to_hooks if path.endswith(HOOKS) else to_config)(before, after, command)
