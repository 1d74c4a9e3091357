"""The tests in a JavaScript or TypeScript file, for node:test, jest, vitest and bun."""

import re
from dataclasses import replace
from typing import NamedTuple

from firsthand.evidence.inventory.brace_bodies import Reader, is_same
from firsthand.evidence.inventory.braces import Code
from firsthand.evidence.inventory.model import Outline, TestCase
from firsthand.evidence.inventory.sketches import code_digest
from firsthand.evidence.inventory.tally import MAX_COUNT

_SUITES = frozenset({"describe", "suite", "context", "xdescribe", "fdescribe"})
_TESTS = frozenset({"test", "it", "xtest", "xit", "fit"})
_OFF = frozenset({"skip", "todo", "failing", "fails", "skipIf", "todoIf", "runIf", "if", "xdescribe", "xtest", "xit"})
_ONLY = frozenset({"only", "fit", "fdescribe"})
_TAKE_ARGUMENTS = frozenset({"each", "for", "skipIf", "todoIf", "runIf", "if"})
_MODIFIERS = _OFF | _ONLY | _TAKE_ARGUMENTS | {"concurrent", "sequential", "serial", "shuffle"}
_EQUALS = re.compile(r"(?:deep)?(?:[sS]trict)?[eE]qual|toBe|to(?:Strict)?Equal")
_HELPER = re.compile(r"(?:assert|expect|check|verify)[A-Z]\w*")


class _Scope(NamedTuple):
    group: tuple[str, ...] = ()
    off: bool = False
    only: bool = False
    rows: int = 1
    open_ended: bool = False
    table: int | None = None


def read(path: str, text: str) -> Outline:
    file = _File(path, Code(text, "javascript"))
    file.collect(range(len(file.code.tokens)), _Scope())
    focused = any(only for _, only in file.tests)
    tests = tuple(test._replace(skipped=True) if focused and not only else test for test, only in file.tests)
    return Outline(tests, code_digest(file.code.without(file.test_code)))


class _File(Reader):
    def __init__(self, path: str, code: Code) -> None:
        super().__init__(path, code)
        self.tests: list[tuple[TestCase, bool]] = []
        self.test_code: list[range] = []
        self.imported: set[str] = set()  # the names taken from node:assert
        for at, word in enumerate(self.words):
            if word == "function" and code.is_name(at + 1):
                self._note_helper(self.words[at + 1], at)
            elif word in ("const", "let") and self.words[at + 2] == "=":
                self._note_helper(self.words[at + 1], at + 3)
            elif re.fullmatch(r'"(?:node:)?assert(?:/strict)?', word):
                closer = at - (2 if self.words[at - 1] == "from" else 4)
                if self.words[closer] == "}":
                    self.imported.update(code.spell(code.inside(code.opener[closer])))
        self.note_tables()

    def _note_helper(self, name: str, at: int) -> None:
        if (block := self._function(at, None)) is not None:
            self.helpers[name] = block

    def _function(self, at: int, stop: int | None) -> range | None:
        """The body of the function that starts here. One without braces ends at `stop`, or with its statement."""
        code, words = self.code, self.words
        at += words[at] == "async"
        if words[at] == "function":
            block = code.seek(at, ("{",), 16)
            return None if block is None else code.inside(block)
        arrow = code.after(at)
        if words[at] == "(" and words[arrow] == ":":
            arrow = code.seek(arrow, ("=>", ";"), 16) or arrow
        if words[arrow] != "=>":
            return None
        if words[arrow + 1] == "{":
            return code.inside(arrow + 1)
        if stop is None:
            stop = code.after(arrow + 1)
            while words[stop] not in (";", ",", ")", "]", "}", "", "const", "let"):
                if stop in code.new_line and words[stop] != ".":
                    break
                stop = code.after(stop)
        return range(arrow + 1, stop)

    def collect(self, span: range, scope: _Scope) -> None:
        at, words = span.start, self.words
        while at < span.stop:
            if (dead := self._dead(at)) is not None:
                at = dead
            elif (loop := self.loop(at)) and loop[1].start > at:
                self.collect(loop[1], self._repeated(scope, self.resolve(loop[0], {})))
                at = loop[1].stop
            elif (words[at] in _SUITES or words[at] in _TESTS) and words[at - 1] not in (".", "function"):
                at = self._declaration(at, scope)
            else:
                at += 1

    def _repeated(self, scope: _Scope, table: int | None, rows: int | None = None) -> _Scope:
        rows = self.size(table) if rows is None else rows
        if rows is None:
            return scope._replace(open_ended=True)
        return scope._replace(rows=min(scope.rows * rows, MAX_COUNT), table=table)

    def _declaration(self, start: int, scope: _Scope) -> int:
        """Reads `test.each(rows)(title, options, function)` and the like, and returns where it ends."""
        code, words = self.code, self.words
        at, marks, spans = start + 1, {words[start]}, []
        while words[at] == "." and (mark := words[at + 1]) in _MODIFIERS:
            at += 2
            if mark in ("each", "for"):
                lines = len(words[at].strip('" \n').splitlines()) - 1 if words[at].startswith('"') else None
                at = (code.seek(at, ("(",)) or at) if words[at] == "<" else at
                scope = self._repeated(scope, self.resolve(at + 1, {}) if lines is None else None, lines)
                spans.append(range(at, code.after(at)))
            if (mark, *words[at + 1 : at + 3]) not in (("skipIf", "false", ")"), ("runIf", "true", ")")):
                marks.add(mark)
            at = code.after(at) if mark in _TAKE_ARGUMENTS else at
        args = code.items(at) if words[at] == "(" else []
        if not args or (len(args) == 1 and not words[args[0].start].startswith('"')):
            return start + 1
        block = next(filter(None, (self._function(arg.start, arg.stop) for arg in args[1:])), None)
        block = block or self.helpers.get(words[args[-1].start]) or range(0)
        for arg in args[1:]:
            if words[arg.start] == "{":
                options = (code.spell(item[:3]) for item in code.items(arg.start))
                marks.update(option[0] for option in options if option[2:] != ["false"])
        scope = scope._replace(off=scope.off or bool(marks & _OFF), only=scope.only or bool(marks & _ONLY))
        title = self._title(args[0])
        if words[start] in _SUITES:
            if block.start > at:
                self.collect(block, scope._replace(group=(*scope.group, title)))
        else:
            body = self.body(block)
            body = replace(
                body,
                rows=min(body.rows * scope.rows, MAX_COUNT),
                open_ended=body.open_ended or scope.open_ended,
                skips=body.skips or scope.off or len(args) == 1,
            )
            test = self.case(" > ".join(scope.group), title, [*spans, block], body, scope.table)
            # Not `marks`, which also holds options such as `{ skip: onWindows }`.
            disabled = not {"skip", "xtest", "xit"}.isdisjoint(words[n] for n in code.level(start, at))
            self.tests.append((test._replace(disabled=disabled), scope.only))
            self.test_code.append(range(start, code.after(at)))
        return code.after(at)

    def _title(self, span: range) -> str:
        parts = (self.words[at] for at in self.code.level(span.start, span.stop) if self.words[at] != "+")
        title = "".join(part[1:] if part.startswith('"') else "\0" for part in parts)
        return re.sub("\0+", "${}", title)

    def asserts(self, at: int) -> bool:
        words, name = self.words, self.words[at]
        if name == "expect" and words[at + 1] == "." and words[at + 2] in ("soft", "poll"):
            at += 2
        if words[at + 1] != "(":
            return False
        if name == "expect":
            return self._expects(at + 1)
        owner = words[at - 2] if words[at - 1] == "." else ""
        if name == "assert" or owner in ("assert", "strict") or (not owner and name in self.imported):
            compares = bool(_EQUALS.fullmatch(name))
            return not ((compares or name in ("assert", "ok")) and self.must_pass(at + 1, compares))
        return (words[at - 2 : at] == ["throw", "new"]) or (name not in self.helpers and bool(_HELPER.fullmatch(name)))

    def _expects(self, opener: int) -> bool:
        code, dot = self.code, self.code.after(opener)
        if self.words[dot] != ".":
            return self.words[opener - 2] == "."  # `request.expect(200)` needs no matcher
        actual, matcher = code.spell(code.inside(opener)), self.words[dot + 1]
        if _EQUALS.fullmatch(matcher):
            return not is_same(actual, code.spell(code.inside(dot + 2)))
        return not (actual == ["true"] and matcher in ("toBeTruthy", "toBeDefined"))

    def skips(self, at: int) -> bool:
        words = self.words
        return words[at] in ("t", "ctx", "context", "this") and words[at + 1 : at + 4] in (
            [".", "skip", "("],
            [".", "todo", "("],
        )

    def swallowed(self, at: int) -> int | None:
        code = self.code
        if self.words[at] != "try" or self.words[catch := code.after(at + 1)] != "catch":
            return None
        block = code.seek(catch, ("{",), 3)
        if block is None:
            return None
        handler = code.inside(block)
        hands_on = any(self.words[n] in ("throw", "done", "reject", "fail") for n in handler)
        return None if hands_on or self.body(handler).assertions else code.after(block)

    def loop(self, at: int) -> tuple[int, range] | None:
        code, words = self.code, self.words
        if words[at] == "for" and words[at + 1] == "(" and (word := code.seek(at + 2, ("of",), 4)):
            block = code.after(at + 1)
            if words[block] == "{":
                return word + 1, code.inside(block)
            call = code.seek(block, ("(",), 8)
            return None if call is None else (word + 1, range(block, code.after(call)))
        if words[at] == "forEach" and words[at - 1] == "." and words[at + 1] == "(":
            return code.opener.get(at - 2, at - 2), code.inside(at + 1)
        return None

    def table(self, at: int) -> int | None:
        return at if self.words[at] == "[" else None
