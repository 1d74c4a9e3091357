"""From a file's bytes to the reader for its kind, which is loaded only when needed."""

import codecs
from importlib import import_module

from firsthand.evidence.inventory.model import Outline, Weakening
from firsthand.evidence.inventory.roles import language, role
from firsthand.evidence.inventory.sketches import digest

MAX_BYTES = 4 << 20


def outline(path: str, data: bytes) -> Outline:
    """The tests in a file. Never raises: a file that does not parse is not `readable`."""
    name = language(path)
    if not name or len(data) > MAX_BYTES:
        return Outline((), digest([data.decode("latin-1")]), not name)
    try:
        found: Outline = import_module(f"{__package__}.{name}").read(path, decode(data))
    except Exception:  # parsers also give up with RecursionError and MemoryError
        return Outline((), digest([data.decode("latin-1")]), False)
    return found


def narrowing(path: str, before: bytes | None, after: bytes | None) -> Weakening | None:
    """How a change to a harness file lets fewer tests decide the outcome, if it does. Never raises."""
    if before == after or role(path) != "harness" or max(len(before or b""), len(after or b"")) > MAX_BYTES:
        return None
    from firsthand.evidence.inventory.harness import judge

    try:
        return judge(path, *(None if data is None else decode(data) for data in (before, after)))
    except Exception:  # a file that does not parse fails the run by itself
        return None


def decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = _legacy(data)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _legacy(data: bytes) -> str:
    from tokenize import detect_encoding

    try:
        return data.decode(detect_encoding(iter(data.splitlines(keepends=True)[:2]).__next__)[0])
    except (SyntaxError, ValueError, LookupError):
        return data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
