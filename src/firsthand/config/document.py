"""Reading a TOML file, and saying on which line it is wrong."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

from firsthand.errors import UsageError
from firsthand.text import decode, encoding_of, nearest, one_line

MAX_BYTES = 1 << 20


class Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    expected: str


class Document:
    """A missing file reads as an empty one."""

    def __init__(self, path: str, raw: bytes | None = None) -> None:
        self.path = path
        if raw is None:
            raw = self._read()
        self.text, self.encoding = self._decode(raw), encoding_of(raw)
        self.data = self._parse() if self.text else {}

    def table(self, keys: tuple[str, ...], rules: Mapping[str, Rule]) -> dict[str, Any]:
        """The table at `keys`, holding only known keys with good values."""
        table = self.data
        for depth, key in enumerate(keys, 1):
            table = table.get(key, {})
            if not isinstance(table, dict):
                self.fail(keys[:depth], f"`{key}` must be a table, as in [{'.'.join(keys)}].")
        for key, value in table.items():
            if key not in rules:
                self.fail((*keys, key), f"unknown key `{one_line(key, 40)}`. {nearest(key, rules)}")
            if not rules[key].accepts(value):
                self.fail((*keys, key), f"`{key}` must be {rules[key].expected}, not {one_line(repr(value), 60)}.")
        return table

    def fail(self, keys: tuple[str, ...], problem: str) -> NoReturn:
        raise UsageError(f"{self.path}, line {self.line_of(keys)}: {problem}")

    def line_of(self, keys: tuple[str, ...]) -> int:
        """tomllib keeps no positions, so find the line that spells out most of this key."""
        best, best_depth = 1, 0
        section: tuple[str, ...] = ()
        for number, line in enumerate(self.text.split("\n"), 1):
            if found := re.match(r"\s*\[+([^\]]+)\]", line):
                path = section = _split_key(found[1])
            elif found := re.match(r"([^=#]+)=", line):
                path = section + _split_key(found[1])
            else:
                continue
            depth = min(len(path), len(keys))
            if depth > best_depth and path[:depth] == keys[:depth]:
                best, best_depth = number, depth
        return best

    def _read(self) -> bytes:
        try:
            with open(self.path, "rb") as file:
                return file.read(MAX_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            return b""
        except OSError as error:
            raise UsageError(f"Cannot read {self.path}: {error.strerror}. Fix that and try again.") from error

    def _decode(self, raw: bytes) -> str:
        if len(raw) > MAX_BYTES:
            raise UsageError(f"{self.path} is over the limit of 1 MiB. Shorten it.")
        try:
            return decode(raw, "strict")
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            raise UsageError(f"{self.path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from error

    def _parse(self) -> dict[str, Any]:
        import tomllib

        try:
            return tomllib.loads(self.text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(f"{self.path} is not valid TOML: {error}. Correct that line.") from error


def _split_key(text: str) -> tuple[str, ...]:
    return tuple("".join(parts) for parts in re.findall(r""""([^"]*)"|'([^']*)'|([\w-]+)""", text))
