"""Our entry in dsh's patch file, a YAML list. It is one line and goes first, so that the rest needs no parsing."""

import os
import re
from dataclasses import dataclass
from typing import Any

from firsthand.errors import UsageError
from firsthand.hosts.dsh import PLUGIN
from firsthand.hosts.setup.entries import MARK

# A name is relative to `profiles/<profile>/`. dsh fails to boot on a missing plugin, unless that is disabled.
_MISSING = f"!process.getBuiltinModule('fs').existsSync(dshHomePath('{PLUGIN}'))"
ENTRY = f'{{insert: [{{id: firsthand, name: ../../{PLUGIN}, disabled: !!js "{_MISSING}"}}]}}'
_IN_BLOCK = rf"(?m)(?:^|(?<=\A\ufeff))( *)- {re.escape(ENTRY)}[ \t]*(?:#[^\r\n]*)?(?:\r?\n|\Z)"
_IN_FLOW = f"{ENTRY}, "
_FILLER = r"(?:\s|#[^\n]*+)*+"
# Up to the first place where a line of ours may go, and from there to the list itself.
_OPENING = rf"(\ufeff?(?:(?:{_FILLER}%[^\n]*+)*{_FILLER}---(?=\s|\Z)[ \t]*+(?:#[^\n]*+)?(?:\r?\n)?)?){_FILLER}"
_COMMENT = r"(?m)(?:^|(?<=[\s\ufeff]))#.*"
_OUR_ID = r"""\bid["']?\s*:\s*(?:[|>]-?\s+|[!&]\S*\s+)*["']?firsthand(?![\w./-])"""


def mentions_us(text: str) -> bool:
    return f"../../{PLUGIN}" in re.sub(_COMMENT, "", text)


def has_entry(text: str) -> bool:
    """Whether the entry is there as we write it, and is an item of the list itself."""
    start = _places(text)[1]
    if text.startswith("[", start):
        return _IN_FLOW in re.sub(_COMMENT, "", text)
    return any(found[1] == _indent(text, start) for found in re.finditer(_IN_BLOCK, text))


def overrides(text: str) -> list[int]:
    """The lines on which another entry names ours, to disable it or to take its place."""
    plain = re.sub(_COMMENT, "", text).replace(ENTRY, "", 1)
    return [plain.count("\n", 0, found.start()) + 1 for found in re.finditer(_OUR_ID, plain)]


def _places(text: str) -> tuple[int, int]:
    found = re.match(_OPENING, text)
    return (found.end(1), found.end()) if found else (0, 0)


def _indent(text: str, start: int) -> str:
    return text[text.rfind("\n", 0, start) + 1 : start].removeprefix("\ufeff")


def _is_blank(text: str) -> bool:
    return re.fullmatch(rf"(?:\.\.\.{_FILLER})?", text[_places(text)[1] :]) is not None


@dataclass
class PatchEntry:
    path: str
    what: str

    def present(self, text: str | None) -> bool:
        return mentions_us(text or "")

    def put(self, text: str | None, memo: dict[str, Any]) -> str:
        if text is not None and self._holds_entry(text):
            return text
        memo.clear()
        if text is not None and _is_blank(text):
            memo["blank"] = True
        text = text or ""
        top, start = _places(text)
        if text.startswith("[", start):
            return text[: start + 1] + _IN_FLOW + text[start + 1 :]
        indent = "" if _is_blank(text) else _indent(text, start)
        is_list = _is_blank(text) or re.match(r"-(?:\s|\Z)", text[start:])
        if not is_list or indent.strip(" ") or text[:top][-1:] not in "\ufeff\n":
            line = text.count("\n", 0, start) + 1
            raise UsageError(f"{self.path}, line {line}: expected a plain YAML list of patches. Fix it and try again.")
        return f"{text[:top]}{indent}- {ENTRY} # {MARK}{_newline(text)}{text[top:]}"

    def take(self, text: str | None, memo: dict[str, Any]) -> str | None:
        if text is None or not self._holds_entry(text):
            return text
        text = re.sub(_IN_BLOCK, "", text).replace(_IN_FLOW, "")
        if memo.pop("blank", False) or not _is_blank(text):
            return text
        if not text and not os.path.islink(self.path):
            return None
        # dsh fails to boot on a file without a list.
        top = _places(text)[0]
        return f"{text[:top]}[]{_newline(text)}{text[top:]}"

    def _holds_entry(self, text: str) -> bool:
        if mentions_us(text) and not has_entry(text):
            raise UsageError(f"{self.path}: the entry for {PLUGIN} was altered. Delete that entry and try again.")
        return has_entry(text)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
