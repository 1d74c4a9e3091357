"""The settings' path patterns, which are lines of a .gitignore."""

import os
import re
from functools import lru_cache

from firsthand.git.patterns import Patterns


def matches(patterns: tuple[str, ...], path: str) -> bool:
    """As for git, nothing inside a folder that matches can be taken out again with `!`."""
    if not patterns:
        return False
    rules = _rules(patterns)
    *folders, name = os.fsencode(path).split(b"/")
    above = b""
    for folder in folders:
        if rules.excludes(above, folder + b"/"):
            return True
        above += folder + b"/"
    return bool(rules.excludes(above, name))


@lru_cache(maxsize=64)
def _rules(patterns: tuple[str, ...]) -> Patterns:
    return Patterns(os.fsencode("\n".join(map(_line, patterns))), ignore_case=False)


def _line(pattern: str) -> str:
    """Where git would match nothing at all, the pattern means what it looks like."""
    pattern = re.sub(r"^(!?)\./?\Z", r"\1*", pattern)  # the whole project
    pattern = re.sub(r"^(!?)\./", r"\1/", pattern)
    return re.sub(r"^#|(?<!\\)\[(?!.*\])", r"\\\g<0>", pattern)  # no comment, and no open bracket


def is_valid(pattern: str) -> bool:
    """False if a range runs backwards, as in `[z-a]`."""
    ranges = re.findall(r"\[[^\]]*?([^\]!^])-([^\]])[^\]]*\]", pattern)
    return all(low <= high for low, high in ranges)
