"""What the signals ask of a changed file's text before they parse it."""

import re
from collections import Counter

from firsthand.evidence.change.files import ChangedFile
from firsthand.evidence.inventory.roles import SCRIPTS

_LANGUAGES = {"py": "python", "pyi": "python", "go": "go", "rs": "rust"} | dict.fromkeys(SCRIPTS, "javascript")
_LARGEST = 1 << 20
_BORROWED = re.compile(r"(?:^|/)(?:vendor|node_modules|third_party)/|\.min\.js$")
_GENERATED = re.compile(rb"Code generated .* DO NOT EDIT|@generated")


def language_of(path: str) -> str:
    return _LANGUAGES.get(path.rpartition(".")[2], "")


def is_authored(file: ChangedFile) -> bool:
    """Not if it is vendored, generated or over 1 MiB."""
    data = file.new or b""
    return len(data) <= _LARGEST and not _BORROWED.search(file.path) and not _GENERATED.search(data[:500])


def fresh_rows(file: ChangedFile) -> set[int]:
    """The lines, counted from 0, that the file has more often than it had. Takes linear time, unlike a diff."""
    lines = [line.strip() for line in file.new_text.split("\n")]
    gained = Counter(lines) - Counter(line.strip() for line in file.old_text.split("\n"))
    return {row for row, line in enumerate(lines) if line in gained and re.search(r"\w", line)}


def line_of(file: ChangedFile, mark: str) -> int:
    """The first line that has this text, a new one before an old one. 0 if none has."""
    lines = file.new_text.lower().replace("_", "-").split("\n")
    rows = [row for row, line in enumerate(lines) if mark.lower().replace("_", "-") in line]
    return min(fresh_rows(file).intersection(rows) or rows, default=-1) + 1


def brief(words: str, most: int = 60) -> str:
    words = " ".join(words.split())
    return words if len(words) <= most else words[: most - 1] + "…"
