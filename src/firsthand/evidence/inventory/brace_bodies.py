"""What the body of a Go, Rust or JavaScript test checks, and whether it gets that far."""

from abc import ABC, abstractmethod

from firsthand.evidence.inventory.braces import Code
from firsthand.evidence.inventory.model import TestCase
from firsthand.evidence.inventory.sketches import code_digest, sketch
from firsthand.evidence.inventory.tally import MAX_COUNT, MAX_HELPER_DEPTH, Body

_MAX_TABLE_WORDS = 1000


class Reader(ABC):
    """The walk is the same in each language. A subclass says what asserts, what skips and what loops."""

    def __init__(self, path: str, code: Code) -> None:
        self.path, self.code, self.words = path, code, code.words
        self.helpers: dict[str, range] = {}
        self.tables: dict[str, int] = {}  # the opening bracket of the first table of each name
        self.outer = set(code.level(0, len(code.tokens)))
        self._sizes: dict[int, int | None] = {}
        self._known: dict[range, Body] = {}
        self._depth = 0

    @abstractmethod
    def asserts(self, at: int) -> bool:
        """Whether an assertion that can fail starts at this name."""

    @abstractmethod
    def loop(self, at: int) -> tuple[int, range] | None:
        """For a loop over a table that starts here: where the table is written or named, and the loop's body."""

    @abstractmethod
    def table(self, at: int) -> int | None:
        """The opening bracket of the literal table that starts here."""

    def skips(self, at: int) -> bool:
        return False

    def swallowed(self, at: int) -> int | None:
        """Where to go on, if failures in the block that starts here are ignored."""
        return None

    def defines(self, at: int) -> int | None:
        """The table that the name here is bound to."""
        if not self.code.is_name(at) or self.words[at + 1] not in ("=", ":=", ":"):
            return None
        typed = self.words[at + 1] == ":" and self.words[at - 1] in ("let", "const", "static", "mut")
        sign = self.code.seek(at + 1, ("=", ":=", ";"), 24 if typed else 1)
        return None if sign is None else self.table(sign + 1)

    def note_tables(self) -> None:
        for at in range(len(self.code.tokens)):
            if (opener := self.defines(at)) is not None:
                self.tables.setdefault(self.words[at], opener)

    def resolve(self, at: int, local: dict[str, int]) -> int | None:
        opener = self.table(at)
        return local.get(self.words[at], self.tables.get(self.words[at])) if opener is None else opener

    def size(self, opener: int | None) -> int | None:
        if opener is None:
            return None
        if opener not in self._sizes:
            rows = self.code.items(opener)
            self._sizes[opener] = None if any(self.words[row.start] == "." for row in rows) else len(rows)
        return self._sizes[opener]

    def body(self, span: range) -> Body:
        if span not in self._known and self._depth < MAX_HELPER_DEPTH:
            self._known[span] = Body()  # what a recursive call adds
            self._depth += 1
            self._known[span] = self._walk(span)
            self._depth -= 1
        return self._known.get(span) or Body()

    def _walk(self, span: range) -> Body:
        body, code, words = Body(), self.code, self.words
        local: dict[str, int] = {}
        loops: list[tuple[int, int | None, int]] = []  # the end, the rows, and the assertions before it
        top = set(code.level(span.start, span.stop))
        at = span.start
        while at <= span.stop:
            while loops and at >= loops[-1][0]:
                _, rows, earlier = loops.pop()
                if body.assertions > earlier:
                    body.repeat(rows)
                    body.assertions = earlier if rows == 0 else body.assertions
            if at == span.stop:
                break
            if at in top and self._returns_early(at, span.stop):
                body.skips = True
                break
            if (resume := self._dead(at) or self.swallowed(at)) is not None:
                at = min(resume, span.stop)
                continue
            if loop := self.loop(at):
                loops.append((loop[1].stop, self.size(self.resolve(loop[0], local)), body.assertions))
            elif (opener := self.defines(at)) is not None:
                local[words[at]] = opener
            elif code.is_name(at):
                self._name(at, span, body, at in top)
            at += 1
        body.assertions = min(body.assertions, MAX_COUNT)
        return body

    def _name(self, at: int, span: range, body: Body, top: bool) -> None:
        helper = self.helpers.get(self.words[at]) if self.words[at + 1] == "(" else None
        if self.skips(at):
            body.skips = True
            body.skips_always |= top
        elif self.words[at - 1] in (".", "::") and self.asserts(at):
            body.assertions += 1
        elif helper is None:
            body.assertions += self.asserts(at)
        elif helper.start not in span:  # otherwise it is counted where it stands
            body.assertions += body.call(self.body(helper))

    def _condition(self, at: int) -> tuple[str, int]:
        """The first word of a constant condition, and what follows the condition."""
        if self.words[at] != "if":
            return "", at
        if self.words[at + 1] == "(" and self.words[at + 3] == ")":
            return self.words[at + 2], at + 4
        if self.words[at + 2] in ("{", "&&"):
            block = self.code.seek(at + 2, ("{", "||"))
            if block and self.words[block] == "{" and (block == at + 2 or self.words[at + 1] == "false"):
                return self.words[at + 1], block
        return "", at

    def _dead(self, at: int) -> int | None:
        condition, block = self._condition(at)
        return self.code.after(block) if condition in ("false", "0") and self.words[block] == "{" else None

    def _returns_early(self, at: int, stop: int) -> bool:
        condition, block = self._condition(at)
        if condition == "true":
            return "return" in self.words[block : block + 2]
        if self.words[at] != "return" or (self.words[at - 1] in (")", "else") and self._guarded(at)):
            return False
        if at + 1 in self.code.new_line:
            return at + 1 < stop
        end = self.code.seek(at, (";",))
        return end is not None and end + 1 < stop and self.words[end + 1] != "function"

    def _guarded(self, at: int) -> bool:
        """Whether this statement is the branch of an `if` without braces."""
        return self.words[at - 1] == "else" or self.words[self.code.opener[at - 1] - 1] == "if"

    def must_pass(self, opener: int, compares: bool, skip: int = 0) -> bool:
        """Whether these arguments are true, or equal, whatever the code under test does."""
        args = [self.code.spell(item) for item in self.code.items(opener)[skip : skip + 2]]
        if compares:
            return len(args) == 2 and is_same(*args)
        words = args[0] if args else []
        half = len(words) // 2
        return (
            words in (["true"], ["1"], ["!", "false"])
            or words[-2:] == ["||", "true"]
            or words[:2] == ["true", "||"]
            or (words[half : half + 1] in (["=="], ["==="]) and is_same(words[:half], words[half + 1 :]))
        )

    def case(self, group: str, name: str, spans: list[range], body: Body, table: int | None = None) -> TestCase:
        """`spans` hold the test's code, and `table` its rows if they are written elsewhere."""
        tokens = [token for span in spans for token in self.code.plain(span)]
        named = {self.tables[word] for kind, word in tokens if kind == "name" and word in self.tables}
        tables = sorted(at for at in named if at in self.outer) + ([] if table is None else [table])
        rows = [token for at in tables[:4] for token in self.code.plain(self.code.inside(at)[:_MAX_TABLE_WORDS])]
        sketched = sketch(tokens + [token for token in rows if token[0] == "value"])
        return TestCase(
            self.path,
            group,
            name,
            code_digest(tokens),
            body.assertions,
            body.rows,
            body.skips,
            sketched,
            body.open_ended,
        )


def is_same(left: list[str], right: list[str]) -> bool:
    """Two calls of one function need not give the same value."""
    return left == right and "(" not in left
