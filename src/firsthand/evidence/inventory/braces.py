"""Go, Rust and JavaScript as tokens with their brackets matched, which is all that finding tests needs."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from firsthand.evidence.inventory.sketches import Token

Language = Literal["go", "rust", "javascript"]

_MAX_DEPTH = 120
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        "if else for in of range while loop return func fn function const let var mut async await new try catch throw "
        "match switch case break continue struct typeof as defer go",
    )
)
_CONSTANTS = frozenset({"true", "false", "null", "undefined"})
# Every pattern that starts a string or comment also matches one that never ends, so nothing is scanned twice.
_STRINGS = {
    "go": r""" "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | `[^`]*+`? """,
    "rust": r""" [bc]?r(?P<fence>\#{0,255}+)".*?(?:"(?P=fence)|\Z) | [bc]?"(?:[^"\\]|\\.)*+"?
        | b?'(?:[^'\\]|\\.[^'\n]{0,9})' """,
    # A quote straight after a letter is an apostrophe in JSX text.
    "javascript": r""" "(?:[^"\\\n]|\\.)*+"? | (?<!\w)'(?:[^'\\\n]|\\.)*+'? """,
}
_TOKEN = r"""(?xs) \s*+ (?: (?P<comment>//[^\n]*) | (?P<block>/\*) | (?P<string>{}) | (?P<number>\d\w*(?:\.\d\w*)?)
    | (?P<name>[\w$]+) | (?P<syntax>[=!]==?|=>|:=|::|&&|\|\||.) )"""
_REGEX = re.compile(r"/(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,400}+/[a-z]*")
_BEFORE_REGEX = frozenset({*"(,=:[!?{;+", "&&", "||", "=>", "==", "===", "!==", "return", "case"})
_IN_TEMPLATE = re.compile(r"(?s)\\.|`|\$\{|[{}]")


class Code:
    def __init__(self, text: str, language: Language) -> None:
        """Raises ValueError if the brackets do not match."""
        self.tokens: list[Token] = []
        self.new_line: set[int] = set()  # the tokens that start a line
        self._scan(text, language)
        # What patterns are matched against: no literal can be mistaken for syntax here, as strings keep a quote.
        self.words = [word for _, word in self.tokens] + [""] * 8
        self.partner: dict[int, int] = {}
        opened: list[int] = []
        for at, word in enumerate(self.words):
            if word in _CLOSERS:
                opened.append(at)
                if len(opened) > _MAX_DEPTH:
                    raise ValueError("nested too deeply")
            elif word in (")", "]", "}"):
                if not opened or _CLOSERS[self.words[opened[-1]]] != word:
                    raise ValueError("a stray bracket")
                self.partner[opened.pop()] = at
        if opened:
            raise ValueError("an open bracket")
        self.opener = {closer: opener for opener, closer in self.partner.items()}

    def _scan(self, text: str, language: Language) -> None:
        match, tokens, at = re.compile(_TOKEN.replace("{}", _STRINGS[language])).match, self.tokens, 0
        script = language == "javascript"
        while found := match(text, at):
            kind = found.lastgroup or ""
            word, start, at = found[kind], found.start(kind), found.end()
            if text.find("\n", found.start(), start) >= 0:
                self.new_line.add(len(tokens))
            if kind == "block":
                at = _comment_end(text, at, nests=language == "rust")
            elif kind == "string":
                tokens.append(("value", _unquote(word)))
            elif kind == "name":
                tokens.append(("syntax" if word in _KEYWORDS else "value" if word in _CONSTANTS else "name", word))
            elif kind == "number":
                tokens.append(("value", word.lower()))
            elif script and word == "`":
                at = _template_end(text, at)
                tokens.append(("value", _unquote(text[start:at])))
            elif script and word == "/" and self._may_start_regex() and (regex := _REGEX.match(text, start)):
                tokens.append(("value", regex[0]))
                at = regex.end()
            elif kind == "syntax":
                tokens.append(("syntax", word))

    def _may_start_regex(self) -> bool:
        return not self.tokens or self.tokens[-1][1] in _BEFORE_REGEX

    def after(self, at: int) -> int:
        """The next token that is not inside this one's brackets."""
        return self.partner.get(at, at) + 1

    def level(self, start: int, stop: int) -> Iterator[int]:
        while start < stop:
            yield start
            start = self.after(start)

    def inside(self, opener: int) -> range:
        return range(opener + 1, self.partner.get(opener, opener))

    def seek(self, start: int, wanted: Iterable[str], limit: int = 64) -> int | None:
        """The first of these words at this level, close by."""
        for _ in range(limit):
            if self.words[start] in wanted:
                return start
            if self.words[start] in (")", "]", "}", ""):
                break
            start = self.after(start)
        return None

    def items(self, opener: int) -> list[range]:
        """What commas separate inside these brackets."""
        inside = self.inside(opener)
        cuts = [opener, *(at for at in self.level(inside.start, inside.stop) if self.words[at] == ","), inside.stop]
        return [range(cuts[n] + 1, cuts[n + 1]) for n in range(len(cuts) - 1) if cuts[n] + 1 < cuts[n + 1]]

    def spell(self, span: range) -> list[str]:
        return self.words[span.start : span.stop]

    def is_name(self, at: int) -> bool:
        return 0 <= at < len(self.tokens) and self.tokens[at][0] == "name"

    def plain(self, span: Iterable[int]) -> list[Token]:
        """The tokens without the punctuation that formatters add and remove."""
        return [self.tokens[at] for at in span if self.words[at] not in (",", ";", "(", ")", "{", "}")]

    def without(self, spans: Iterable[range]) -> list[Token]:
        gone = {at for span in spans for at in span}
        return self.plain(at for at in range(len(self.tokens)) if at not in gone)


def _unquote(literal: str) -> str:
    return '"' + literal.lstrip("bcr").strip("#")[1:-1].replace("\\'", "'").replace('\\"', '"')


def _comment_end(text: str, at: int, nests: bool) -> int:
    depth = 1
    for found in re.compile(r"\*/|/\*" if nests else r"\*/").finditer(text, at):
        depth += 1 if found[0] == "/*" else -1
        if not depth:
            return found.end()
    raise ValueError("an open comment")


def _template_end(text: str, at: int) -> int:
    stack = ["`"]
    for found in _IN_TEMPLATE.finditer(text, at):
        mark, in_text = found[0], stack[-1] == "`"
        if mark == ("`" if in_text else "}"):
            stack.pop()
        elif mark == "${" or (not in_text and mark in ("`", "{")):
            stack.append(mark)
        if not stack:
            return found.end()
    raise ValueError("an open template")
