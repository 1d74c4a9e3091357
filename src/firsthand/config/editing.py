"""The changes that the user's own verbs make to the settings."""

import os
from collections.abc import Collection, Mapping
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from firsthand.config.approvals import approve
from firsthand.config.document import Document
from firsthand.config.gates import GUARDED_GATES, MODES, Mode
from firsthand.config.loading import load, lowered_gates
from firsthand.config.places import config_path, user_config_path, user_folder
from firsthand.files import write_in_project


def set_gates(root: str, gates: Collection[str], mode: Mode, personal: bool = False) -> None:
    """Set modes in firsthand.toml or the user's config.toml."""
    load(root)  # A file with a mistake is reported, not rewritten.
    _set(user_config_path() if personal else config_path(root), ("gates",), dict.fromkeys(gates, mode))
    for gate in GUARDED_GATES.intersection(() if personal else gates):
        approve(root, [] if mode == "on" else [(gate, mode)], withdraw=[(gate, each) for each in MODES])


def set_personal(keys: tuple[str, ...], values: Mapping[str, str | bool | None]) -> None:
    """In the table at `keys` of the user's config.toml. None removes a value."""
    _set(user_config_path(), keys, values)


def _set(path: str, keys: tuple[str, ...], values: Mapping[str, str | bool | None]) -> None:
    """Keep the file's comments, encoding and line endings."""
    os.makedirs(user_folder(), mode=0o700, exist_ok=True)
    document = Document(path)
    parsed = tomlkit.parse(document.text.replace("\r\n", "\n"))
    table: Any = parsed
    for key in keys:
        inline = isinstance(table, InlineTable)  # It can hold no table of the other kind.
        table = table.setdefault(key, tomlkit.inline_table() if inline else tomlkit.table())
    for name, value in values.items():
        if value is None:
            table.pop(name, None)
        else:
            table[name] = value
    text = tomlkit.dumps(parsed)
    write_in_project(path, (text.replace("\n", "\r\n") if "\r\n" in document.text else text).encode(document.encoding))


def trust(root: str) -> list[tuple[str, str]]:
    """Approve today's checks and lowered gates, and return the latter."""
    checks = load(root).checks
    lowered = lowered_gates(Document(config_path(root)))
    approve(root, [*checks, *lowered])
    return lowered
