"""Adding to and removing from JSON text, with every other byte left where it is.

Comments, trailing commas and a BOM are accepted. `remove` undoes `add` exactly, except for the blanks inside a
container that was empty.
"""

import json
import re
from typing import Any, NamedTuple

from firsthand.jsonc import COMMENT
from firsthand.jsonc import loads as loads
from firsthand.jsonc import plain as plain

Path = tuple[str | int, ...]

_GAP = re.compile(rf"(?:[\s\ufeff]+|{COMMENT})*+")
_LINE_END = re.compile(rf"(?:[ \t]*(?:{COMMENT}))*+(?:[ \t]+(?=[\r\n]))?")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int  # of the key, in an object
    value: int
    end: int
    comma: int | None


def loose_line(text: str) -> int | None:
    """The first line that a strict reader rejects, such as one with a comment. A BOM and a blank file are fine."""
    text = text.removeprefix("\ufeff")
    try:
        json.loads(text if text.strip() else "{}")
    except json.JSONDecodeError as error:
        return error.lineno
    return None


def object_in(text: str) -> dict[str, Any] | None:
    """None for a text that is not a JSON object."""
    try:
        data = loads(text)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


def lookup(data: Any, *path: str | int) -> Any:
    """The value at `path`, or None."""
    for step in path:
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
        else:
            return None
    return data


def source(text: str, path: Path) -> str:
    start, _, end = _container(text, path)
    return text[start:end]


def replace(text: str, path: Path, new_source: str) -> str:
    """Put `new_source` in place of the container at `path`."""
    start, _, end = _container(text, path)
    return text[:start] + new_source + text[end:]


def add(text: str, path: Path, key: str | None, value: Any) -> str:
    """Append `value` to the list at `path`, or under `key` to the object there, laid out like its neighbours."""
    start, items, end = _container(text, path)
    newline = "\r\n" if "\r\n" in text else "\n"
    found = re.search(r'\n([ \t]+)"', text)
    unit = found[1] if found else "  "
    outer = _indent(text, start)
    label = "" if key is None else f"{_dump(key)}: "
    if items and "\n" not in text[start:end]:
        entry = " " + label + _dump(value)
    else:
        indent = _indent(text, items[-1].start) if items and "\n" in text[start : items[-1].start] else outer + unit
        entry = ("\n" + label + _dump(value, unit)).replace("\n", newline + indent)
    if not items:
        at = len(text[: end - 1].rstrip())
        return text[:at] + entry + ("" if "\n" in text[at:end] else newline + outer) + text[at:]
    last = items[-1]
    if last.comma is not None:
        at = _skip(_LINE_END, text, last.comma + 1)
        return text[:at] + entry + "," + text[at:]
    at = _skip(_LINE_END, text, last.end)
    return text[: last.end] + "," + text[last.end : at] + entry + text[at:]


def remove(text: str, path: Path) -> str:
    """Take away the member or element at `path`. Comments around it stay."""
    _, items, _ = _container(text, path[:-1])
    index = _index(items, path[-1])
    item = items[index]
    head, tail = text[: item.start], text[item.end :]
    if item.comma is not None:
        tail = text[item.end : item.comma] + text[item.comma + 1 :]
    elif index and (comma := items[index - 1].comma) is not None:
        head = head[:comma] + head[comma + 1 :]
    bare = head.rstrip(" \t")
    if not bare.endswith("\n"):
        return head.removesuffix(" ") + tail if index else head + tail.lstrip(" ")
    joined = bare[:-1].removesuffix("\r")
    # Joining the lines must not pull what follows into a `//` comment.
    if tail.lstrip(" \t")[:1] not in "\r\n" and plain(joined + "0")[-1] != "0":
        return head + tail
    return joined + tail


def _container(text: str, path: Path) -> tuple[int, list[_Item], int]:
    """The start, the items and the end of the container at `path`."""
    strict = plain(text)
    start = _skip(_GAP, text, 0)
    for step in path:
        items, _ = _items(text, strict, start)
        start = items[_index(items, step)].value
    return start, *_items(text, strict, start)


def _items(text: str, strict: str, start: int) -> tuple[list[_Item], int]:
    items: list[_Item] = []
    at = _skip(_GAP, text, start + 1)
    while text[at] not in "]}":
        key: str | int = len(items)
        value = at
        if text[start] == "{":
            key, value = _DECODER.raw_decode(strict, at)
            value = _skip(_GAP, text, _skip(_GAP, text, value) + 1)
        _, end = _DECODER.raw_decode(strict, value)
        after = _skip(_GAP, text, end)
        comma = after if text[after] == "," else None
        items.append(_Item(key, at, value, end, comma))
        at = after if comma is None else _skip(_GAP, text, after + 1)
    return items, at + 1


def _index(items: list[_Item], key: str | int) -> int:
    # Of two members with one name, JSON readers keep the last.
    return max(index for index, item in enumerate(items) if item.key == key)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _dump(value: Any, indent: str | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)
