"""Digests of code, and sketches by which a test is still known after it has changed a little."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple
from zlib import crc32

# syntax: operators and keywords.  name: what a rename may change.  value: a literal.
Token = tuple[Literal["syntax", "name", "value"], str]

VERSION = 2  # raise it when the same code gives other tokens; the first version's digests have no prefix
MAX_WORDS = 96
_WIDTH = 6
# Every test has these words, so they say nothing about which test it is.
_COMMON = re.compile(
    r"self|t|err|nil|pytest|mark|parametrize|raises|expect|require|unwrap|assert\w*|to[A-Z]\w*|Errorf?|Fatalf?"
    r"|\w*[eE]qual|testing|T"
)


class Sketch(NamedTuple):
    shape: str  # the same for code that differs only in its names
    words: frozenset[str]


def digest(parts: Iterable[str]) -> str:
    from hashlib import blake2b

    return blake2b("\0".join(parts).encode(errors="backslashreplace"), digest_size=8).hexdigest()


def code_digest(tokens: Iterable[Token]) -> str:
    return f"{VERSION}:{digest([kind[0] + text for kind, text in tokens])}"


def sketch(tokens: list[Token]) -> str:
    numbers: dict[str, str] = {}
    words = set()
    for kind, text in dict.fromkeys(tokens):
        if kind == "name":
            numbers[text] = f"#{len(numbers)}"
        if kind == "value" or (kind == "name" and not _COMMON.fullmatch(text)):
            words.add(text)
    shape = digest([numbers[text] if kind == "name" else text for kind, text in tokens])
    hashes = sorted(map(hashed, words))
    return f"{shape[:10]}:{''.join(hashes[:MAX_WORDS])}"


def hashed(word: str) -> str:
    return f"{crc32(word.encode(errors='backslashreplace')) >> 8:06x}"


def unpack(text: str) -> Sketch:
    shape, _, words = text.partition(":")
    return Sketch(shape, frozenset(words[at : at + _WIDTH] for at in range(0, len(words), _WIDTH)))


def share(part: frozenset[str], whole: frozenset[str]) -> float:
    """How much of `part` is in `whole`. A full sketch says nothing about hashes beyond its last."""
    if len(whole) >= MAX_WORDS:
        last = max(whole)
        part = frozenset(word for word in part if word <= last)
    return len(part & whole) / len(part) if part else 0.0
