"""Parsing the regular expressions of grep, sed, awk and rg. What is not regular, or not known, is `Unpredictable`."""

import re
from typing import NamedTuple

from firsthand.shell.views.model import Pattern

MAX_LENGTH = 4000
_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
    "blank": r" \t",
    "xdigit": "0-9a-fA-F",
    "punct": r"!-/:-@\[-`{-~",
    "print": " -~",
}
_BRACKET = {
    False: re.compile(r"\[(\^?)(\]?(?:\[:\w+:\]|[^\]])*+)\]"),
    True: re.compile(r"\[(\^?)(\]?(?:\[:\w+:\]|\\.|[^\]\\])*+)\]"),
}
_COUNT = re.compile(r"(\d{0,3})(,?)(\d{0,3})\\?\}")
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


class Unpredictable(Exception):
    """The output cannot be worked out, or not at a bounded cost."""


class Node(NamedTuple):
    kind: str  # letter, set (`text` is Python's pattern for one character), edge, all, any or repeat
    text: str = ""
    children: "tuple[Node, ...]" = ()
    least: int = 0
    most: int | None = None


def parse(pattern: Pattern) -> Node:
    if sum(map(len, pattern.alternatives)) > MAX_LENGTH:
        raise Unpredictable
    branches: list[Node] = []
    for text in pattern.alternatives:
        if pattern.dialect == "fixed":
            branches.append(Node("all", children=tuple(Node("letter", letter) for letter in text)))
        else:
            branches += _Parser(text, pattern.dialect).choice(0).children
    return Node("any", children=tuple(branches))


class _Parser:
    def __init__(self, text: str, dialect: str) -> None:
        self.text, self.at = text, 0
        self.basic, self.perl = dialect == "basic", dialect == "perl"

    def choice(self, depth: int) -> Node:
        if depth > 20:
            raise Unpredictable
        branches: list[list[Node]] = [[]]
        closed = False
        while self.at < len(self.text) and not closed:
            token, items = self._token(), branches[-1]
            if token == "|":
                branches.append([])
            elif token == ")":
                closed = True
            elif token == "(":
                self._skip_in_perl("?:")
                items.append(self.choice(depth + 1))
            elif token in ("*", "+", "?", "{") and items and items[-1] != Node("edge", "^"):
                items.append(self._repeat(token, items.pop()))
            else:
                items.append(self._atom(token, not items))
        if closed != bool(depth):
            raise Unpredictable
        return Node("any", children=tuple(Node("all", children=tuple(items)) for items in branches))

    def _skip_in_perl(self, mark: str) -> None:
        if self.perl and self.text.startswith(mark, self.at):
            self.at += len(mark)

    def _token(self) -> str:
        """The next character or escape, spelled as in an extended expression."""
        token = self.text[self.at : self.at + 2] if self.text[self.at] == "\\" else self.text[self.at]
        self.at += len(token)
        if self.basic and token[-1] in "|(){}+?":
            return token[1] if len(token) == 2 else "\\" + token
        return token

    def _repeat(self, token: str, item: Node) -> Node:
        if token != "{":
            least, most = _REPEATS[token]
        elif (found := _COUNT.match(self.text, self.at)) and (found[1] or found[3]):
            self.at = found.end()
            least = int(found[1] or 0)
            most = int(found[3]) if found[3] else None if found[2] else least
        else:
            raise Unpredictable
        self._skip_in_perl("?")  # Laziness does not change which lines match.
        if item.kind == "repeat":
            raise Unpredictable
        return Node("repeat", "", (item,), least, most)

    def _atom(self, token: str, first: bool) -> Node:
        if token == "[":
            return self._bracket()
        if token == "." or token in (r"\w", r"\W", r"\s", r"\S") or (self.perl and token in (r"\d", r"\D")):
            return Node("set", token)
        last = self.at == len(self.text) or self.text.startswith((r"\|", r"\)"), self.at)
        if (token == "^" and (first or not self.basic)) or (token == "$" and (last or not self.basic)):
            return Node("edge", token)
        if token in (r"\b", r"\B", r"\<", r"\>"):
            return Node("edge", token[1])
        if self.perl and token in (r"\t", r"\r"):
            return Node("letter", "\t" if token == r"\t" else "\r")
        if token == "\\" or (len(token) == 2 and token[1].isalnum()) or (token in "*+?{" and not self.basic):
            raise Unpredictable
        return Node("letter", token[-1])

    def _bracket(self) -> Node:
        found = _BRACKET[self.perl].match(self.text, self.at - 1)
        if not found or not found[2]:
            raise Unpredictable
        self.at = found.end()
        members = ""
        for item in re.findall(r"\[:\w+:\]|\\.|." if self.perl else r"\[:\w+:\]|.", found[2]):
            if len(item) > 2 and item[2:-2] not in _CLASSES:
                raise Unpredictable
            members += _CLASSES[item[2:-2]] if len(item) > 2 else item if item == "-" or item[1:] else re.escape(item)
        if "--" in members:
            raise Unpredictable
        return Node("set", f"[{found[1]}{members}]")
