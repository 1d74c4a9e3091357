"""Making other people's text safe and short enough to store or show."""

import re
from collections.abc import Iterable, Sequence

# Patterns stay strings so that a hook compiles only those it uses.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_LINE_START = r"\x1b\[[01]?G"
_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
_SECRET_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)[_-]?key|(?-i:_KEY|_PWD))"
)
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'&;|]+)"""
_SECRETS = (
    rf"(?i)({_SECRET_NAME}=){_VALUE}",
    rf"""(?i)({_SECRET_NAME}['"\]]{{0,2}}(?:: *\w+)? *(?::?=|=>|:) *['"`])[^\s'"`]{{8,}}""",
    rf"(?i)(--[\w-]{{0,40}}{_SECRET_NAME} +)(?!-){_VALUE}",
    rf"""(?i)((?:authorization|{_SECRET_NAME})["']?: *["']?(?:(?:bearer|basic|token) +)?|\bbearer +)"""
    r"(?=[\w.~+/=-]{0,60}(?-i:[\d=]|[a-z][A-Z]))[\w.~+/=-]{8,}",
    r"(://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)",
    r"()\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abprs]-|npm_|hf_|pypi-|AIza)(?=[\w-]{0,60}\d)[\w-]{16,}",
    r"()\b(?:A[KS]IA[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
)


def mask(text: str) -> str:
    """Replace token-like values with `***`."""
    for pattern in _SECRETS:
        text = re.sub(pattern, r"\1***", text)
    return text


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey or could not encode. Newlines and tabs stay."""
    return re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)


def plain(output: bytes) -> str:
    """A program's output as a terminal would leave it: escapes dropped, and of each redrawn line the last frame."""
    text = re.sub(_ESCAPE, "", re.sub(_LINE_START, "\r", output.decode(errors="replace")))
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    if "\b" in text:
        kept: list[str] = []
        for character in text:
            if character != "\b":
                kept.append(character)
            elif kept and kept[-1] != "\n":
                kept.pop()
        text = "".join(kept)
    return re.sub(_CONTROL, "", text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int) -> str:
    return clip(printable(" ".join(text.split())), limit)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 3, width: int = 50) -> str:
    """`a, b, c and 4 more`."""
    shown = ", ".join(one_line(name, width) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def nearest(word: str, choices: Iterable[str]) -> str:
    """Advice for a word that is not among the choices."""
    from difflib import get_close_matches

    choices = list(choices)
    close = get_close_matches(word, choices, n=1, cutoff=0.5)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(choices)}."
