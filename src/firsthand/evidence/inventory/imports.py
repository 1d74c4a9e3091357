"""A file in which only the modules that it imports from have changed holds the same tests as before.

Moving a package does that to every test file at once, so it is found out without reading the tests.
"""

import re

from firsthand.evidence.inventory.languages import language

# Each matches a line that imports, and its group is where from. The names that the line binds are outside the group.
_SOURCES = {
    "python": rb"from ([\w.]+) import [\w ,(]+|import ([\w.]+) as \w+",
    "javascript": (
        rb"""(?:import [\w$ ,{}*]+|\}) from ['"]([\w@~#./-]+)['"];?"""
        rb"""|(?:const|let|var) [\w$ ,:{}]+ = require\(['"]([\w@~#./-]+)['"]\);?"""
    ),
    "go": rb'(?:import |\t)\w+ "([\w./-]+)"|(?:import |\t)"([\w./-]+)/\w+"',
    "rust": rb"use ([\w:]+)::(?:\w+|\{[\w ,]+\});",
    "java": rb"import (?:static )?([\w.]+)\.\w+;",
    "ruby": rb"""require(?:_relative)? ['"]([\w./-]+)['"]""",
    "php": rb"use ([\w\\]+)\\\w+(?: as \w+)?;",
    "csharp": rb"using ([\w.]+);",
}
# What comes from one of these decides what is a test, an assertion or a skip.
_FRAMEWORKS = (
    rb"(?i)pytest|unit|assert|jest|vitest|mocha|chai|spec|testi[nf]|testng|minitest|testtools|\b(?:ava|tape?|test)\b"
)


def heads_around_imports(path: str, old: bytes, new: bytes) -> tuple[bytes, bytes] | None:
    """Both versions up to the blank line after their last difference, if those lines look like imports.

    They may yet be in a string or among the tests: the heads must parse, and hold no test.
    """
    pattern = _SOURCES.get(language(path))
    before, after = old.splitlines(), new.splitlines()
    if not pattern or before == after or len(before) != len(after):
        return None
    end = next(row for row in range(len(before), 0, -1) if before[row - 1] != after[row - 1])
    while end < len(before) and before[end].strip():
        end += 1
    before, after = before[:end], after[:end]
    if _without_sources(pattern, before, after) != _without_sources(pattern, after, before):
        return None
    return b"\n".join([*before, b""]), b"\n".join([*after, b""])


def _without_sources(pattern: bytes, lines: list[bytes], other: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """The lines that both versions have, in their order, and the others, sorted: a formatter moves a renamed import."""
    shared, own, known = [], [], set(other)
    for line in lines:
        found = None if line in known else re.fullmatch(pattern, line)
        group = found.lastindex if found else None
        if found and group and not re.search(_FRAMEWORKS, found[group]):
            own.append(line[: found.start(group)] + line[found.end(group) :])
        else:
            shared.append(line)
    return shared, sorted(own)
