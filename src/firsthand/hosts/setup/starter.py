"""The firsthand.toml that a project starts with."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import tomlkit

from firsthand.config import Check
from firsthand.config.patterns import matches
from firsthand.evidence.inventory import role
from firsthand.files import relative
from firsthand.git import finding, launcher
from firsthand.hosts.setup import git
from firsthand.hosts.setup.parts import Memo

if TYPE_CHECKING:
    from firsthand.detect import Proposal

DOCS = ("docs/", "!**/src/**/docs/", "*.md", "*.mdx", "*.rst", "LICENSE*")
AGENTS_NOTES = (".agents/", ".claude/", ".codex/", ".cursor/", ".gemini/")
HEAD = """version = 1

# A task is ticked only after these commands passed on the files as they are now.
# A change outside a check's `paths`, or inside its `ignore`, does not call for a new run.
"""
UNREAD = '# firsthand cannot read this runner\'s output. To judge each test, replace this with report = "junit.xml".'


def usual_check() -> Check:
    """What a first check covers."""
    return Check("test", "", ignore=(*DOCS, *AGENTS_NOTES))


def starter_text(root: str, proposals: "Sequence[Proposal]") -> str:
    ignore = [*DOCS, *(f"!/{folder}/" for folder in _code_named_docs(root)), *AGENTS_NOTES]
    return HEAD + "\n".join(_table(proposal, list(ignore)) for proposal in proposals)


def _code_named_docs(root: str) -> list[str]:
    """A subfolder named `docs` may be a package or a route of the program itself. Sphinx's conf.py is neither."""
    top = finding.top(root)
    if top is None:
        return []
    folders = set()
    for name in launcher.try_ask(top, "ls-files", "-z", "-co", "--exclude-standard", "--", root).split(b"\0"):
        if b"/docs/" not in name:
            continue
        path = relative(os.path.join(top, os.fsdecode(name)), root)
        above, found, below = path.partition("/docs/")
        if found and role(path) != "other" and below != "conf.py":
            folders.add(f"{above}/docs")
    return sorted(folder for folder in folders if matches(DOCS, f"{folder}/code"))


def _table(proposal: "Proposal", ignore: list[str]) -> str:
    check = proposal.check
    if check.run.startswith("cmake "):
        ignore.append("/" + os.path.normpath(f"{check.cwd}/build").replace(os.sep, "/") + "/")
    lines = [_header(check.name), _line("run", check.run)]
    if check.cwd != ".":
        lines.append(_line("cwd", check.cwd))
    if check.paths:
        lines.append(_line("paths", list(check.paths)))
    lines.append(_line("ignore", ignore))
    if check.kind == "exit-only":
        if not proposal.is_lint:
            lines.append(UNREAD)
        lines.append(_line("kind", check.kind))
    if proposal.held_back:
        lines = [f"# Not in use, as {proposal.held_back}.", *(f"# {line}" for line in lines)]
    return "\n".join(lines) + "\n"


def _header(name: str) -> str:
    return f"[checks.{tomlkit.key(name).as_string()}]"


def _line(key: str, value: str | list[str]) -> str:
    return tomlkit.dumps({key: value}).rstrip("\n")


@dataclass
class Starter:
    """Written only where there is none, and taken back only while the user has neither changed nor added it to git."""

    root: str
    text: str = ""

    def __post_init__(self) -> None:
        self.path = os.path.join(self.root, "firsthand.toml")
        self.what = "checks"

    def present(self, text: str | None) -> bool:
        return text is not None

    def put(self, text: str | None, memo: Memo) -> str:
        if text is not None:
            return text
        memo["digest"] = _digest(self.text)
        return self.text

    def take(self, text: str | None, memo: Memo) -> str | None:
        return None if text and memo.get("digest") == _digest(text) and not git.is_shared(self.path) else text


@dataclass
class SlowChecks(Starter):
    """Marks checks of the file that `install` has just written, which stays its own to take back."""

    names: Sequence[str] = ()

    def put(self, text: str | None, memo: Memo) -> str:
        text = text or ""
        for name in self.names:
            header = _header(name) + "\n"
            text = text.replace("\n" + header, f"\n{header}slow = true\n")
        memo["digest"] = _digest(text)
        return text


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
