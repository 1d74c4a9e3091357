"""Reading one word: quotes, escapes and expansions."""

import re

from firsthand.shell.tree import MAX_DEPTH, TOO_DEEP, Node, Part, Unsupported, Word

_BARE = re.compile(r"""[^ \t\n;&|()<>'"\\$`]+""")
_QUOTED = re.compile(r'[^"\\$`]+')
_MAY_EXPAND = re.compile(r"[*?\[{~]")
# Patterns for rarer syntax stay strings, so that importing compiles none of them.
_NAME = r"[A-Za-z_][A-Za-z0-9_]*|[0-9?$!#@*-]"
_DERIVED = rf"#?(?:{_NAME})(?:\[(?:\d+|[@*])\])?(?:$|:?[-+?]|[#%/^,]|: ?-?\d+(?::-?\d+)?$)"
_ESCAPES = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
ENDS_WORD = " \t\n;&|()<>"


class WordReader:
    """A position in a text. The subclass reads the commands inside substitutions."""

    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        if depth > MAX_DEPTH:
            raise Unsupported(TOO_DEEP)

    def script(self, in_parentheses: bool) -> Node:
        raise NotImplementedError

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unsupported(TOO_DEEP)

    def word(self) -> Word:
        text = self.text
        parts: list[Part] = []
        expands = False
        while self.at < len(text):
            if found := _BARE.match(text, self.at):
                self.at = found.end()
                parts.append(Part("text", found[0], False))
                expands = expands or _MAY_EXPAND.search(found[0]) is not None
            elif text[self.at] not in ENDS_WORD:
                self._special(parts)
            elif text.startswith(("<(", ">("), self.at):
                parts.append(self._substitution("process", True))
            else:
                break
        if expands or any(part.kind != "text" for part in parts):
            return tuple(parts)
        return "".join([part.text for part in parts])

    def _special(self, parts: list[Part]) -> None:
        text, start = self.text, self.at
        character = text[start]
        if character == "'":
            end = text.find("'", start + 1)
            if end < 0:
                raise Unsupported("a quote is not closed")
            parts.append(Part("text", text[start + 1 : end], True))
            self.at = end + 1
        elif character == '"' or text.startswith('$"', start):
            self.at = text.index('"', start) + 1
            parts += self.quoted(closed=True) or [Part("text", "", True)]
        elif character == "\\":
            self.at += 2
            if text[start + 1 : start + 2] != "\n":
                parts.append(Part("text", text[start + 1 : start + 2] or "\\", True))
        elif text.startswith("$'", start):
            found = re.compile(r"(?s)\$'((?:[^'\\]|\\.)*+)'").match(text, start)
            if not found:
                raise Unsupported("a quote is not closed")
            self.at = found.end()
            parts.append(Part("text", re.sub(r"(?s)\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)", _unescape, found[1]), True))
        else:
            parts.append(self._expansion(False))

    def quoted(self, closed: bool) -> list[Part]:
        """The inside of double quotes or, when not `closed`, all of a heredoc's body."""
        text = self.text
        parts: list[Part] = []
        while self.at < len(text):
            character = text[self.at]
            if found := _QUOTED.match(text, self.at):
                self.at = found.end()
                parts.append(Part("text", found[0], True))
            elif character == '"':
                self.at += 1
                if closed:
                    return parts
                parts.append(Part("text", '"', True))
            elif character == "\\":
                following = text[self.at + 1 : self.at + 2]
                self.at += 2
                if following != "\n":
                    escaped = following in ("$", "`", "\\") or (closed and following == '"')
                    parts.append(Part("text", following if escaped else "\\" + following, True))
            else:
                parts.append(self._expansion(True, closed))
        if closed:
            raise Unsupported("a quote is not closed")
        return parts

    def _expansion(self, quoted: bool, in_quotes: bool = False) -> Part:
        text, start = self.text, self.at
        if text[start] == "`":
            found = re.compile(r"(?s)`((?:[^`\\]|\\.)*+)`").match(text, start)
            if not found:
                raise Unsupported("a backtick is not closed")
            self.at = found.end()
            code = re.sub(r'\\([$`\\"])' if in_quotes else r"\\([$`\\])", r"\1", found[1])
            return Part("command", found[0], quoted, body=type(self)(code, self.depth + 1).script(False))
        if text.startswith("$((", start):
            return self.arithmetic(quoted)
        if text.startswith("$(", start):
            return self._substitution("command", quoted)
        if text.startswith("${", start):
            return self._braces(quoted)
        if text.startswith(("$[", "$\\\n"), start):
            raise Unsupported("it has an obsolete or split `$` expansion")
        if found := re.compile(_NAME).match(text, start + 1):
            self.at = found.end()
            return Part("variable", text[start : self.at], quoted)
        self.at += 1
        return Part("text", "$", True)

    def _substitution(self, kind: str, quoted: bool) -> Part:
        start = self.at
        self.at += 2
        self.descend()
        body = self.script(True)
        self.depth -= 1
        return Part(kind, self.text[start : self.at], quoted, body=body)

    def _braces(self, quoted: bool) -> Part:
        text, start = self.text, self.at
        self.at += 2
        self.descend()
        inner: list[Part] = []
        while not text.startswith("}", self.at):
            if self.at >= len(text):
                raise Unsupported("a `${` is not closed")
            # Inside double quotes, whether `'` quotes depends on the operator and on the shell.
            if quoted and (
                text.startswith("$'", self.at)
                or (text[self.at] == "'" and not re.compile(r"""'[^'"$`}\\]*'""").match(text, self.at))
            ):
                raise Unsupported("a quote inside a quoted `${...}` is ambiguous")
            if text.startswith(("<(", ">("), self.at):
                inner.append(self._substitution("process", True))
            elif text[self.at] in "'\"\\$`":
                self._special(inner)
            else:
                self.at += 1
        self.at += 1
        self.depth -= 1
        inside = text[start + 2 : self.at - 1]
        kind = "variable" if re.fullmatch(_NAME, inside) else "derived" if re.match(_DERIVED, inside) else "unsafe"
        return Part(kind, text[start : self.at], quoted, tuple(inner))

    def arithmetic(self, quoted: bool) -> Part:
        """`$((...))` or `((...))`."""
        text, start = self.text, self.at
        self.at = text.index("((", start) + 2
        self.descend()
        inner: list[Part] = []
        opened = 0
        while opened or not text.startswith("))", self.at):
            character = text[self.at : self.at + 1]
            if character in "'\"\\" or (character == ")" and not opened):
                raise Unsupported("a `((` is not plain arithmetic")
            if character in "$`":
                inner.append(self._expansion(True))
                continue
            opened += (character == "(") - (character == ")")
            if opened + self.depth > MAX_DEPTH:
                raise Unsupported(TOO_DEEP)
            self.at += 1
        self.at += 2
        self.depth -= 1
        return Part("arithmetic", text[start : self.at], quoted, tuple(inner))


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    if code in "uUc":
        raise Unsupported("a `$'...'` escape depends on the locale")
    if code[0] in "01234567" or len(code) > 1:
        number = int(code[1:], 16) if code[0] == "x" else int(code, 8) % 256
        if not number:
            raise Unsupported("it holds a NUL")
        return chr(number)
    return _ESCAPES.get(code, found[0])
