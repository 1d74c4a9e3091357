"""The gitignore language, translated to regular expressions over bytes."""

import re
from functools import lru_cache
from itertools import groupby

_CLASSES = {
    b"alnum": rb"a-zA-Z0-9",
    b"alpha": rb"a-zA-Z",
    b"blank": rb" \t",
    b"cntrl": rb"\x00-\x1f\x7f",
    b"digit": rb"0-9",
    b"graph": rb"!-~",
    b"lower": rb"a-z",
    b"print": rb" -~",
    b"punct": rb"!-/:-@\[-`{-~",
    b"space": rb" \t\n\r",
    b"upper": rb"A-Z",
    b"xdigit": rb"0-9a-fA-F",
}
_TOKEN = rb"(?s)\*+|\[[!^]?+\]?+(?:\[:[^\]]*:\]|\\.|[^\]\\])*+\]|\\.|."
_MEMBER = rb"(?s)\[:([^\]]*):\]|\\?(.)(?:-\\?(.))?"
_NEVER = rb"(?!)"


class Patterns:
    """The lines of one ignore file."""

    def __init__(self, text: bytes, ignore_case: bool) -> None:
        flags = re.DOTALL | (re.IGNORECASE if ignore_case else 0)
        rules = filter(None, map(_rule, text.removeprefix(b"\xef\xbb\xbf").split(b"\n")))
        # The last matching line wins, so neighbours that agree can share one expression.
        self._runs: list[tuple[bool, re.Pattern[bytes], re.Pattern[bytes]]] = []
        for excludes, group in groupby(rules, key=lambda rule: rule[0]):
            run = list(group)
            names = b"|".join(expression for _, anchored, expression in run if not anchored)
            paths = b"|".join(expression for _, anchored, expression in run if anchored)
            self._runs.append((excludes, re.compile(names or _NEVER, flags), re.compile(paths or _NEVER, flags)))
        self._runs.reverse()

    def excludes(self, folder: bytes, name: bytes) -> bool | None:
        """None if no line matches. `folder` is relative to the ignore file; a folder's name ends in a slash."""
        for excludes, names, paths in self._runs:
            if names.fullmatch(name) or paths.fullmatch(folder + name):
                return excludes
        return None


parse = lru_cache(maxsize=64)(Patterns)


def _rule(line: bytes) -> tuple[bool, bool, bytes] | None:
    """Whether the line excludes, whether it is matched against the whole path, and its expression."""
    line = line.removesuffix(b"\r")
    bare = line.rstrip(b" ")
    backslashes = len(bare) - len(bare.rstrip(b"\\"))
    line = line[: len(bare) + 1] if backslashes % 2 else bare  # An escaped space stays.
    if not line or line.startswith(b"#"):
        return None
    glob = line.removeprefix(b"!")
    ending = b"/" if glob.endswith(b"/") else b"/?"
    glob = glob.removesuffix(b"/")
    return not line.startswith(b"!"), b"/" in glob, _path(glob.removeprefix(b"/")) + ending


def _path(glob: bytes) -> bytes:
    segments: list[list[bytes]] = [[]]
    for token in re.findall(_TOKEN, glob):
        if token in (b"/", b"\\/"):
            segments.append([])
        else:
            segments[-1].append(token)
    parts: list[bytes] = []
    for number, tokens in enumerate(segments, 1):
        deep = len(tokens) == 1 and tokens[0].startswith(b"**")
        if not tokens:
            return _NEVER
        if number == len(segments):
            parts.append(rb".*[^/]" if deep else rb"(?=[^/])" + _segment(tokens))
        elif not deep:
            parts.append(_segment(tokens) + b"/")
        elif parts[-1:] != [rb"(?:[^/]+/)*"]:
            parts.append(rb"(?:[^/]+/)*")
    return b"".join(parts)


def _segment(tokens: list[bytes]) -> bytes:
    pieces = [b""]
    for token in tokens:
        if token.startswith(b"*"):
            pieces.append(b"")
        else:
            pieces[-1] += _character(token)
    if len(pieces) == 1:
        return pieces[0]
    # Atomic groups keep `*a*a*a*a*b` from taking exponential time.
    return pieces[0] + b"".join(rb"(?>[^/]*?%s)" % piece for piece in pieces[1:-1]) + rb"[^/]*" + pieces[-1]


def _character(token: bytes) -> bytes:
    if token == b"?":
        return rb"[^/]"
    if token in (b"[", b"\\"):
        return _NEVER  # For git, an unclosed bracket or a final backslash matches nothing.
    if not token.startswith(b"["):
        return re.escape(token[-1:])
    negated = token[1:2] in b"!^"
    members = b""
    for found in re.finditer(_MEMBER, token[2:-1] if negated else token[1:-1]):
        name, low, high = found.groups()
        if name is None:
            members += rb"\x%02x-\x%02x" % (low[0], max(low, high or low)[0])
        elif name in _CLASSES:
            members += _CLASSES[name]
        else:
            return _NEVER
    return rb"(?!/)[%s%s]" % (b"^" if negated else b"", members)
