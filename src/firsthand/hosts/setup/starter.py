"""The firsthand.toml that a project starts with."""

import hashlib
import os
import re
from dataclasses import dataclass
from importlib.resources import files

import tomlkit

from firsthand.config import Check
from firsthand.hosts.setup import git
from firsthand.hosts.setup.parts import Memo

READ = r"^(make|npm|pnpm|yarn|bun|cargo|go) |pytest|unittest"
UNREAD = """# firsthand cannot read this runner's output. To judge each test, replace this with report = "junit.xml".
kind = "exit-only"
"""


def usual_check() -> Check:
    """What the template's check covers."""
    return Check("test", "", ignore=tuple(tomlkit.loads(_template()).unwrap()["checks"]["test"]["ignore"]))


@dataclass
class Starter:
    """Written only where there is none, and taken back only while the user has neither changed nor added it to git."""

    root: str
    command: str | None = None

    def __post_init__(self) -> None:
        self.path = os.path.join(self.root, "firsthand.toml")
        self.what = "checks"

    def present(self, text: str | None) -> bool:
        return text is not None

    def put(self, text: str | None, memo: Memo) -> str:
        if text is not None:
            return text
        text = _template()
        if self.command:
            text = text.replace('"make test"', tomlkit.string(self.command).as_string())
            text += "" if re.search(READ, self.command) else UNREAD
        else:
            text = re.sub(r"^(?=\[|run|ignore)", "# ", text, flags=re.MULTILINE)
        memo["digest"] = _digest(text)
        return text

    def take(self, text: str | None, memo: Memo) -> str | None:
        return None if text and memo.get("digest") == _digest(text) and not git.is_shared(self.path) else text


def _template() -> str:
    return files("firsthand.hosts.setup").joinpath("template.toml").read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
