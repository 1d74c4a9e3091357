"""Why a test failed: as it did before, for want of a name, or for want of a library."""

import re
from collections.abc import Iterable
from itertools import takewhile

from firsthand.store.records.runs import Failed

# What differs between two runs of one failure: folders, line numbers, addresses and times.
_PASSING = r"\S*[/\\]|:\d+|\bline \d+|0x[0-9a-f]+|\d+(?:\.\d+)? ?m?s\b"
_ONLY_THE_KIND = r":$|\bexpect\(|\bassert (?:not )?(?:True|False|None)$|^Error Trace:|` failed$"
_NO_VALUES = r"at |>? ?\d+ \||note: |.*…$"  # a stack, quoted code, advice, or a line that was cut
_NO_SUCH_NAME = (
    r"(?m)^\W*(?:(?:ModuleNotFound|Import|Name|Reference)Error\b"
    r"|AttributeError: (?!'NoneType').* (?:has no attribute|does not have the attribute) "
    r"|TypeError: .*(?:unexpected keyword argument|is not a (?:function|constructor))"
    r"|(?:Error.*: )?Cannot find module |.* is not a (?:function|constructor)$)"
)
# In Go and Rust, another signature or type stops a test as a missing name does.
_DOES_NOT_COMPILE = r"\S+\.go:\d+:\d+: |error(?:\[E\d+\])?: "
_NO_SUCH_MODULE = (
    r"No module named '(?:\w+\.)*(\w+)'"
    r"|(?:Cannot find (?:module|package)|Failed to resolve import) ['\"](?![./~#]|@/|\w:)([^'\"]+)"
    r"|(?:no required module provides|missing go\.sum entry for module providing) package ([^\s;:]+)"
    r"|(?:unresolved import|undeclared crate or module|unresolved module or unlinked crate) `(\w+)`"
)


def fails_alike(before: Failed, now: Failed) -> bool:
    """Only the first few failures of a run keep their messages, so the others go by their kind."""
    if before.id != now.id:
        return False
    if not (before.message and now.message):
        return before.kind == now.kind
    # Other flags may print fewer lines.
    return all(old == new for old, new in zip(_gist(before.message), _gist(now.message), strict=False))


def lacks_a_name(failure: Failed) -> bool:
    """Such a test never came to its assertions."""
    if not failure.name and re.match(_DOES_NOT_COMPILE, failure.message):
        return True
    return failure.kind == "import" or bool(re.search(_NO_SUCH_NAME, failure.message))


def missing_library(failure: Failed, changed: Iterable[str]) -> str:
    """The module that was not found, unless it is among the project's changed files."""
    found = re.search(_NO_SUCH_MODULE, failure.message)
    if not found:
        return ""
    module = found[found.lastindex or 0]
    own = {part.partition(".")[0] for path in changed for part in path.split("/")}
    return "" if module.rpartition("/")[2].partition(".")[0] in own else module


def _gist(message: str) -> list[str]:
    """Its first line, and where that only says which kind of assertion failed, the values that follow."""
    first, *rest = message.strip().split("\n")
    lines = [first]
    if re.search(_ONLY_THE_KIND, first):
        lines += takewhile(lambda line: not re.match(_NO_VALUES, line), rest[:4])
    return [re.sub(_PASSING, "", line) for line in lines]
