"""Splits a command line into simple commands and the outline around them.

tree-sitter-bash misreads words, redirects, heredocs and newlines without reporting an error, so it is shown none of
them. `ls -l 2>&1 | head⏎rm x` reaches it as the outline `c | c ; c`.
"""

import re

from firsthand.shell.outline import Outline
from firsthand.shell.tree import MAX_COMMANDS, TOO_MANY, Node, Part, Redirect, Simple, Unsupported, Word, spelling
from firsthand.shell.words import ENDS_WORD, WordReader

_TOKEN = re.compile(
    r"(?:[ \t]|\\\n)*+(?:#[^\n]*)?+(?:"
    r"(?P<redirect>([0-9]*)(<<<|<<-|<<|<>|<&|>>?&?[!|]|>>?&|>>|[<>](?!\())|&>>?[!|]?)"
    r"|(?P<operator>&&|\|[|&]?|;;&?|;&|[;&()\n])"
    r"""|(?P<plain>[^ \t\n;&|()<>'"\\$`*?\[{~=]++(?![^ \t\n;&|()<>]|[<>]\())"""
    r"|(?P<end>\Z)|(?P<word>))"
)
_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*\+?)=")
_OPENERS = frozenset(["if", "while", "until", "{"])
_MIDDLES = frozenset(["then", "elif", "else", "do"])
_CLOSERS = frozenset(["fi", "done", "esac", "}"])
_KEYWORDS = _OPENERS | _MIDDLES | _CLOSERS | {"for", "case", "function", "[[", "!", "time"}
DECLARERS = frozenset(["export", "local", "declare", "typeset", "readonly"])


def parse(text: str, depth: int = 0) -> Node:
    return Lexer(text, depth).script(False)


class Lexer(WordReader):
    def __init__(self, text: str, depth: int) -> None:
        super().__init__(text, depth)
        self.heredocs: list[tuple[Redirect, bool]] = []
        self.commands = 0

    def script(self, in_parentheses: bool) -> Node:
        outer_heredocs, self.heredocs = self.heredocs, []
        outline = Outline()
        command: Simple | None = None  # takes the coming words; after a closing word, only redirects
        closed = False
        parentheses = 0
        while True:
            token = self._token()
            kind = token.lastgroup
            if kind == "end":
                if in_parentheses:
                    raise Unsupported("a `(` is not closed")
                break
            if kind == "redirect":
                command = command or self._begin(outline)
                command.redirects.append(self._redirect(token))
            elif kind != "operator":
                start = token.start(kind or 0)
                if command is None or closed:
                    keyword = token["plain"] or self._bracket()
                    if keyword in _KEYWORDS and not (keyword == "time" and self._time_has_options()):
                        self.at = start + len(keyword)
                        if closed and keyword not in _OPENERS:
                            outline.add(";")
                        command = self._keyword(keyword, outline)
                        closed = command is not None
                        continue
                    if closed:
                        raise Unsupported("a word follows the end of a compound command")
                    command = self._begin(outline)
                assert command is not None
                if kind == "plain":
                    command.words.append(token["plain"])
                else:
                    self._add_word(command)
            elif (operator := token["operator"]) == "(":
                closed = False
                if command is not None:
                    self._function(command, outline)
                    command = None
                elif self.text.startswith("(", self.at):
                    self.at -= 1
                    command, closed = self._begin(outline), True
                    command.words += ["((", (self.arithmetic(True),)]
                else:
                    self.descend()
                    parentheses += 1
                    outline.add("(")
            elif operator == ")":
                if in_parentheses and not parentheses:
                    break
                parentheses -= 1
                command, closed = self._close(")", outline), True
            else:
                if operator == "\n":
                    self._heredoc_bodies()
                if operator != "\n" or command is not None:
                    outline.add({"\n": ";", "|&": "|", ";&": ";;", ";;&": ";;"}.get(operator, operator))
                command, closed = None, False
                if operator in (";;", ";&", ";;&"):
                    command = self._patterns(outline)
                    closed = command is not None
        if self.heredocs and in_parentheses:
            raise Unsupported("a heredoc outlasts its substitution")
        self._heredoc_bodies()
        self.heredocs = outer_heredocs
        return outline.tree()

    def _token(self) -> re.Match[str]:
        token = _TOKEN.match(self.text, self.at)
        assert token is not None
        self.at = token.end()
        return token

    def _bracket(self) -> str:
        for bracket in ("{", "[["):
            end = self.at + len(bracket)
            if self.text.startswith(bracket, self.at) and self.text[end : end + 1] in ENDS_WORD:
                return bracket
        return ""

    def _time_has_options(self) -> bool:
        return re.compile(r"[ \t]+-").match(self.text, self.at) is not None

    def _next_word(self) -> Word:
        token = self._token()
        if token.lastgroup not in ("plain", "word"):
            raise Unsupported("a word is missing")
        return token["plain"] or self.word()

    def _skip_newlines(self) -> re.Match[str]:
        while (token := self._token())["operator"] == "\n":
            self._heredoc_bodies()
        return token

    def _begin(self, outline: Outline) -> Simple:
        self.commands += 1
        if self.commands > MAX_COMMANDS:
            raise Unsupported(TOO_MANY)
        return outline.hold("c")

    def _close(self, keyword: str, outline: Outline) -> Simple:
        self.depth -= 1
        return outline.close(keyword)

    def _add_word(self, command: Simple) -> None:
        declares = bool(command.words) and isinstance(command.words[0], str) and command.words[0] in DECLARERS
        found = _ASSIGNMENT.match(self.text, self.at) if declares or not command.words else None
        if not found:
            start = self.at
            command.words.append(self.word())
            if self.text[start] == "{" and self.text.startswith(("}<", "}>"), self.at - 1):
                raise Unsupported("a redirect stores its descriptor in a variable")
            return
        self.at = found.end()
        value = self._array() if self.text.startswith("(", self.at) else self.word()
        if not declares:
            command.assignments.append((found[1], value))
        elif isinstance(value, str):
            command.words.append(found[0] + value)
        else:
            command.words.append((Part("text", found[0], True), *(part._replace(quoted=True) for part in value)))

    def _array(self) -> Word:
        start = self.at
        self.at += 1
        inner: list[Part] = []
        while (token := self._skip_newlines())["operator"] != ")":
            self.at = token.start()
            if not isinstance(word := self._next_word(), str):
                inner += word
        source = self.text[start : self.at]
        return (Part("unsafe" if "]=" in source or "]+=" in source else "derived", source, True, tuple(inner)),)

    def _keyword(self, keyword: str, outline: Outline) -> Simple | None:
        """Returns what takes the redirects that follow, if the keyword ends a command."""
        if keyword in _CLOSERS:
            return self._close(keyword, outline)
        if keyword == "[[":
            return self._condition(outline)
        if keyword == "!":
            outline.negate()
        elif keyword == "function":
            outline.hold("f()").words.append(self._next_word())
            if found := re.compile(r"[ \t]*\([ \t]*\)").match(self.text, self.at):
                self.at = found.end()
        elif keyword in _MIDDLES:
            outline.add(keyword)
        elif keyword != "time":
            self.descend()
            if keyword == "for":
                self._loop_header(outline.hold("for v in c ;"))
            elif keyword == "case":
                outline.hold("case c in").words.append(self._next_word())
                if self._skip_newlines()["plain"] != "in":
                    raise Unsupported("a `case` has no `in`")
                return self._patterns(outline)
            else:
                outline.add(keyword)
        return None

    def _function(self, command: Simple, outline: Outline) -> None:
        if len(command.words) != 1 or command.assignments or command.redirects or self._token()["operator"] != ")":
            raise Unsupported("a `(` is out of place")
        outline.make_function()

    def _loop_header(self, header: Simple) -> None:
        token = self._token()
        if token["operator"] == "(" and self.text.startswith("(", self.at):
            self.at -= 1
            header.words += ["", (self.arithmetic(True),)]
        elif token["plain"]:
            header.words.append(token["plain"])
            if (token := self._skip_newlines())["plain"] == "in":
                while (token := self._token()).lastgroup in ("plain", "word"):
                    header.words.append(token["plain"] or self.word())
            else:
                header.words.append((Part("variable", "$@", True),))
            self.at = token.start()
        else:
            raise Unsupported("a `for` has no variable")
        if (token := self._token())["operator"] != ";":
            self.at = token.start()

    def _patterns(self, outline: Outline) -> Simple | None:
        token = self._skip_newlines()
        if token["plain"] == "esac":
            return self._close("esac", outline)
        if token["operator"] != "(":
            self.at = token.start()
        patterns = outline.hold("c)").words
        while True:
            patterns.append(self._next_word())
            operator = self._token()["operator"]
            if operator == ")":
                return None
            if operator != "|":
                raise Unsupported("a `case` pattern is not closed")

    def _condition(self, outline: Outline) -> Simple:
        """`[[ ... ]]`, in which operators are words."""
        command = self._begin(outline)
        command.words.append("[[")
        while (token := self._skip_newlines())["plain"] != "]]":
            if token.lastgroup == "end" or token["operator"] in (";", "&"):
                raise Unsupported("a `[[` is not closed")
            if "#" in token[0] and token.lastgroup != "plain":
                raise Unsupported("a `#` inside `[[` is ambiguous")
            command.words.append(self.word() if token.lastgroup == "word" else token[0].strip())
        return command

    def _redirect(self, token: re.Match[str]) -> Redirect:
        start = self.at
        redirect = Redirect(token[2] or "", token[3] or token["redirect"], self._next_word())
        if redirect.operator in ("<<", "<<-"):
            if not isinstance(redirect.target, str) and any(part.kind != "text" for part in redirect.target):
                raise Unsupported("a heredoc's delimiter holds an expansion")
            source = self.text[start : self.at].replace("\\\n", "")
            self.heredocs.append((redirect, "'" in source or '"' in source or "\\" in source))
        return redirect

    def _heredoc_bodies(self) -> None:
        text = self.text
        for redirect, quoted in self.heredocs:
            delimiter = spelling(redirect.target)
            next_line = re.compile(r"[^\n]*" if quoted else r"(?s)(?:[^\n\\]+|\\.?)*+").match
            lines = []
            while self.at < len(text) and (found := next_line(text, self.at)):
                self.at = min(found.end() + 1, len(text))
                line = found[0] if quoted else found[0].replace("\\\n", "")
                if redirect.operator == "<<-":
                    line = line.lstrip("\t")
                if line == delimiter:
                    break
                # Inside a substitution, some versions of bash end the body at `EOF)`.
                if self.depth and line.startswith(delimiter) and ")" in line:
                    raise Unsupported("the end of a heredoc is ambiguous")
                lines.append(line + "\n")
            body = "".join(lines)
            redirect.target = body if quoted else tuple(Lexer(body, self.depth).quoted(closed=False))
        self.heredocs = []
