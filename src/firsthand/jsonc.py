"""JSON as settings files hold it: with comments, trailing commas and a BOM."""

import json
import re
from typing import Any

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"


def plain(text: str) -> str:
    """Strict JSON with the same offsets: the BOM, comments and trailing commas become blanks."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\r\n]", " ", found[0])

    text = re.sub(rf"{_STRING}|\A\ufeff|{COMMENT}", blank, text)
    return re.sub(rf"{_STRING}|,(?=\s*[\]}}])", blank, text)


def loads(text: str) -> Any:
    """The value of `text`; a blank file is an empty object. Raises `json.JSONDecodeError`."""
    try:
        return json.loads(text)
    except ValueError:
        text = plain(text)
        return json.loads(text) if text.strip() else {}
