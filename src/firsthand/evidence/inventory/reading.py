"""From a file's bytes to the reader for its kind, which is loaded only when needed."""

from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from firsthand.evidence.inventory.languages import language
from firsthand.evidence.inventory.sketches import digest
from firsthand.store.records.inventory import Outline
from firsthand.text import decode

if TYPE_CHECKING:
    from firsthand.evidence.inventory.reader import Reader

MAX_BYTES = 4 << 20


@lru_cache(maxsize=64)
def outline(path: str, data: bytes) -> Outline:
    """The tests in a file. Never raises: a file with a syntax error is not `readable`, and may have more tests."""
    name = language(path)
    if not name or len(data) > MAX_BYTES:
        return Outline((), digest([data.decode("latin-1")]), readable=not name)
    try:
        return parse(name, path, source_text(data)).outline()
    except Exception:  # a broken file's tree can have any shape, and a grammar may fail to load
        return Outline((), digest([data.decode("latin-1")]), readable=False)


def parse(language: str, path: str, source: str) -> "Reader":
    """Any file of a language, with or without tests."""
    reader: Reader = import_module(f"{__package__}.languages.{language}").File(path, source)
    return reader


def source_text(data: bytes) -> str:
    try:
        source = decode(data, "strict")
    except UnicodeDecodeError:
        source = data.decode("latin-1")  # keeps the letters of any one-byte encoding apart
    return source.replace("\r\n", "\n").replace("\r", "\n")
