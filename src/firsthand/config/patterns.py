"""Path patterns as .gitignore writes them.

pathspec does the same, but importing it would add a third to the time of a one-shot hook.
"""

import re
from functools import lru_cache

_TOKEN = r"(?:(?<=/)|^)\*\*/|\*\*|\*|\?|\[[!^]?[^\]/]+\]|\\?."
_MEANING = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(patterns: tuple[str, ...], path: str) -> bool:
    """The last pattern that fits the path or one of its folders decides; one that starts with `!` says no."""
    for pattern in reversed(patterns):
        if compile_pattern(pattern.removeprefix("!")).match(path):
            return not pattern.startswith("!")
    return False


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> re.Pattern[str]:
    if pattern in (".", "./"):
        return re.compile("")
    start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    end = "/" if pattern.endswith("/") else r"(?:/|\Z)"
    body = "".join(map(_translate, re.findall(_TOKEN, pattern.removeprefix("./").strip("/"), re.DOTALL)))
    return re.compile(start + body + end, re.DOTALL)


def _translate(token: str) -> str:
    if token.startswith("[") and len(token) > 1:
        negated = token[1] in "!^"
        return f"[{'^' * negated}{re.escape(token[1 + negated : -1]).replace(chr(92) + '-', '-')}]"
    return _MEANING.get(token) or re.escape(token[-1])
