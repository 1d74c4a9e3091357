"""The changes that the user's own verbs make to the settings."""

import os
from collections.abc import Iterable

import tomlkit

from firsthand.config.approvals import approve
from firsthand.config.document import Document
from firsthand.config.loading import load, lowered_gates
from firsthand.config.model import GUARDED_GATES, MODES, Mode
from firsthand.config.places import CONFIG_NAME, user_config_path, user_folder
from firsthand.files import write_atomic


def set_gates(root: str, gates: Iterable[str], mode: Mode, personal: bool = False) -> None:
    """Set modes in firsthand.toml or the user's config.toml, keeping its comments, encoding and line endings."""
    load(root)  # A file with a mistake is reported, not rewritten.
    os.makedirs(user_folder(), mode=0o700, exist_ok=True)
    document = Document(user_config_path() if personal else os.path.join(root, CONFIG_NAME))
    crlf = "\r\n" in document.text
    parsed = tomlkit.parse(document.text.replace("\r\n", "\n"))
    table = parsed.setdefault("gates", tomlkit.table())
    for gate in gates:
        table[gate] = mode
        if gate in GUARDED_GATES and not personal:
            approve(root, [] if mode == "on" else [(gate, mode)], withdraw=[(gate, each) for each in MODES])
    text = tomlkit.dumps(parsed)
    write_atomic(document.path, (text.replace("\n", "\r\n") if crlf else text).encode(document.encoding))


def trust(root: str) -> list[tuple[str, str]]:
    """Approve today's checks and lowered gates, and return the latter."""
    checks = load(root).checks
    lowered = lowered_gates(Document(os.path.join(root, CONFIG_NAME)))
    approve(root, [*checks, *lowered])
    return lowered
