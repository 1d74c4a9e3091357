"""What a test checks, and whether it gets that far, in any language.

A language is a subclass of `Reader`. It names its grammar's nodes in the tables, lists the file's tests in `tests`, and
says in `asserts` which calls can fail. The other public methods are there to override where the language differs.
Trees are walked with a stack, since real files nest deeper than Python recurses.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from firsthand.evidence.inventory.sketches import Token, code_digest, sketch
from firsthand.evidence.inventory.syntax import Syntax, descendants, field, inner, parts, text
from firsthand.store.records.inventory import Outline, TestCase

_MAX_COUNT = 1_000_000
_MAX_HELPER_DEPTH = 16
_MAX_TABLE_WORDS = 500
_MAX_ALIASES = 8
_LARGEST_ATOM = 4  # nodes, as in `a.b` or `"a"`: too few to hold a call or a block
_FUNCTION = re.compile(r"func(?!\w*call)|lambda|closure|method_de|anonymous_method|do_block")
_CONDITIONAL = re.compile(r"(?:if|unless|switch|match|case|expression_switch|try|let_declaration)(?![a-z])")

Names = dict[str, Node]


class Call(NamedTuple):
    node: Node
    owner: str  # `b` in `a.b.c()`, "?" if that is no name, and empty in `c()`
    name: str

    @property
    def args(self) -> list[Node]:
        return parts(field(self.node, "arguments"))


class Test(NamedTuple):
    """A test as its language finds it."""

    group: str
    name: str
    body: Node | None
    marks: Sequence[Node] = ()  # the code outside its body that belongs to it: parameters, attributes
    tables: Sequence[Node] = ()  # expressions; it is run once for each combination of their rows
    cases: int = 1  # how often its marks have it run besides
    skipped: bool = False
    disabled: bool = False
    assertions: int = 0  # those that its marks make
    data: Sequence[Node] = ()  # the rows that `cases` counts, where they stand apart from it
    open_ended: bool = False  # its marks name rows that the file does not show


@dataclass
class Body:
    assertions: int = 0
    rows: int = 1  # of the longest table that it asserts over
    open_ended: bool = False
    skips: bool = False
    skips_always: bool = False  # by a call, which also skips a function's caller
    disables: bool = False  # that call has no condition of its own, as an assumption has


class Reader(Syntax, ABC):
    blocks: ClassVar[frozenset[str]]
    branches: ClassVar[frozenset[str]]  # those that `taken` is asked about
    exits: ClassVar[frozenset[str]]  # return, break and the like
    hoisted: ClassVar[frozenset[str]] = frozenset()  # declarations that hold even after a return
    loops: ClassVar[dict[str, tuple[str, str]]] = {}  # the fields of the table and the body
    bindings: ClassVar[dict[str, tuple[str, str]]]  # the fields of the name and the value
    tables: ClassVar[frozenset[str]]
    spreads: ClassVar[frozenset[str]] = frozenset()  # rows that stand for any number of rows
    variables: ClassVar[frozenset[str]] = frozenset()  # names that have parts, as `$a` does
    guards: ClassVar[frozenset[str]] = frozenset()  # those that `handlers` is asked about

    def __init__(self, path: str, source: str) -> None:
        super().__init__(source)
        self.path = path
        self.helpers: Names = {}  # the bodies of the file's functions
        self.values: Names = {}  # what its other names are bound to
        self.test_code: set[Node] = set()  # what `Outline.rest` leaves out
        self.attributes: Names = {}  # those of the class whose tests are being read
        self.scope: Hashable = None  # names that class, in which a helper may call other methods
        self._notable = self.calls | self.blocks | self.branches | self.guards | {*self.loops, *self.bindings}
        self._bodies: dict[tuple[Node, Hashable], Body] = {}
        self._sizes: dict[Node, int | None] = {}
        self._words: dict[Node, list[Token]] = {}
        self._depth = 0

    @abstractmethod
    def tests(self) -> Iterable[Test]:
        """Those that a runner would collect. Fills `helpers` and `values` before the first, and `test_code`."""

    @abstractmethod
    def asserts(self, call: Call) -> int:
        """How many checks that can fail this call makes. It is not one of the file's own helpers."""

    def skips(self, call: Call) -> bool:
        return False

    def is_conditional(self, call: Call) -> bool:
        """Whether a call that skips may also let the test go on."""
        return False

    def leaves(self, node: Node) -> str:
        """How a statement leaves its block, if it does."""
        return node.type if node.type in self.exits else ""

    def calls_in(self, node: Node) -> list[Call]:
        """The call that a node of the `calls` table makes."""
        callee = node.named_children[0]
        if callee.type not in self.members:
            return [Call(node, "", self.name_of(callee))]
        owner, *_, name = callee.named_children
        return [Call(node, self.name_of(owner) or "?", self.name_of(name))]

    def name_of(self, node: Node) -> str:
        """`b` for `b` and for `a.b`."""
        if node.type in self.members:
            node = node.named_children[-1]
        if node.child_count:
            return ""
        return self.data[node.start_byte : node.end_byte].decode(errors="replace")

    def helper(self, call: Call) -> Node | None:
        return self.helpers.get(call.name)

    def handlers(self, node: Node) -> list[Node]:
        """The children of a guard that catch a failed assertion in its body, and do not throw it on."""
        return []

    def guarded(self, node: Node) -> list[Node]:
        """The children of a guard whose failures its handlers catch."""
        return node.children_by_field_name("body")

    def loop(self, node: Node) -> tuple[Node | None, Node | None]:
        """The table and the body, if this is a loop over a table."""
        if node.type not in self.loops:
            return None, None
        table, body = self.loops[node.type]
        return field(node, table), field(node, body)

    def unwrap(self, node: Node) -> Node | None:
        """What has as many rows as this does: `rows` for `enumerate(rows)`."""
        return None

    def rows(self, table: Node) -> list[Node]:
        return parts(table)

    def taken(self, node: Node) -> list[Node] | None:
        """What runs of an `if` or a `while`, if its condition is constant."""
        known = self.truth(field(node, "condition"))
        if known is False:
            return node.children_by_field_name("alternative")
        if known:
            return node.children_by_field_name("consequence") or None
        return None

    def named_tables(self, code: list[Token]) -> list[Node]:
        """Rows that moved to a named table are still the words of the test that names it."""
        names = dict.fromkeys(word for kind, word in code if kind == "name" and word in self.values)
        return [table for name in names if (table := self.table(self.values[name], {}))]

    def calls_under(self, node: Node | None) -> list[Call]:
        nodes = descendants(node) if node else ()
        return [call for each in nodes if each.type in self.calls for call in self.calls_in(each)]

    def checks_under(self, node: Node | None) -> list[Call]:
        """The calls that assert, by themselves or as one of the file's helpers."""
        return [call for call in self.calls_under(node) if self._call(call, Body(), {})]

    def result_checks(self, block: Node) -> Iterator[tuple[Call, Call]]:
        """The assertions that only say that a call worked, each with that call. Where errors throw, there are none."""
        yield from ()

    def set_up_checks(self, block: Node) -> int:
        """How many of those are about the standard library's calls that prepare or clean up."""
        return 0

    def is_subtest(self, function: Node) -> bool:
        return False

    def ways_out(self, test: Test) -> list[Node]:
        """The conditional returns that can leave the test before assertions, with none made in their place."""
        if test.body is None or "return" not in text(test.body):
            return []
        returns = [node for node in descendants(test.body) if self.leaves(node).startswith("return")]
        checks = [call.node for call in self.checks_under(test.body)] if returns else []
        return [node for node in returns if self._is_way_out(node, test.body, checks)]

    def _is_way_out(self, leaving: Node, body: Node, checks: list[Node]) -> bool:
        function, branch = leaving, None
        while function != body and function.parent and not _FUNCTION.search(function.type):
            if branch is None and _CONDITIONAL.match(function.type):
                branch = function
            function = function.parent
        leaves_test = body in (function, field(function, "body")) or self.is_subtest(function)
        if branch is None or not leaves_test:
            return False
        if any(branch.start_byte <= check.start_byte < leaving.end_byte for check in checks):
            return False
        return any(leaving.end_byte <= check.start_byte < function.end_byte for check in checks)

    def outline(self) -> Outline:
        tests = tuple(map(self._case, self.tests()))
        return Outline(tests, code_digest(self.tokens(parts(self.root), self.test_code)), not self.root.has_error)

    def bind(self, node: Node, names: Names) -> None:
        name, value = (field(node, each) for each in self.bindings[node.type])
        if name and value:
            names[text(name)] = value

    def table(self, node: Node | None, local: Names) -> Node | None:
        """The literal table that an expression stands for, if the file shows it."""
        for _ in range(_MAX_ALIASES):
            if node is None or (node := inner(node)).type in self.tables:
                return node
            if node.child_count and node.type not in self.variables:
                node = self.unwrap(node)
            elif text(node) in local:
                node = local[text(node)]
            else:
                node = self.values.get(text(node))
        return None

    def size(self, table: Node | None) -> int | None:
        if table is None:
            return None
        if table not in self._sizes:
            rows = self.rows(table)
            self._sizes[table] = None if any(row.type in self.spreads for row in rows) else len(rows)
        return self._sizes[table]

    def must_pass(self, args: list[Node], compares: bool) -> bool:
        """Whether these arguments are equal, or true, whatever the code under test does."""
        if compares:
            return len(args) > 1 and self.same(args[0], args[1])
        return bool(args) and self.truth(args[0]) is True

    def flatten(self, statements: Sequence[Node]) -> Iterator[Node]:
        """The statements in a row, with blocks opened and constant conditions decided."""
        stack = list(reversed(statements))
        while stack:
            node = inner(stack.pop())
            if node.type in self.guards and self.handlers(node):
                yield node
            elif node.type in self.blocks or node.is_error:
                stack += reversed(parts(node))
            elif node.type in self.branches and (taken := self.taken(node)) is not None:
                stack += reversed(taken)
            else:
                yield node

    def read(self, block: Node | None) -> Body:
        """What a function's body does. Each is read once."""
        if block is None:
            return Body()
        key = block, self.scope
        if key not in self._bodies and self._depth < _MAX_HELPER_DEPTH:
            self._bodies[key] = Body()  # what a recursive call adds
            self._depth += 1
            self._bodies[key] = self.run([block])
            self._depth -= 1
        return self._bodies.get(key) or Body()

    def run(self, statements: Sequence[Node]) -> Body:
        live, returns_early = self._reachable(statements)
        calls = (call for node in live if node.type in self.calls for call in self.calls_in(node))
        skips = list(filter(self.skips, calls))
        body = Body(skips=returns_early, skips_always=bool(skips), disables=not all(map(self.is_conditional, skips)))
        body.assertions = min(self._count(live, body, {}), _MAX_COUNT)
        return body

    def _reachable(self, statements: Sequence[Node]) -> tuple[list[Node], bool]:
        """The statements that can run, and whether a `return` cuts others off."""
        live, left_by, returns_early = [], "", False
        for node in self.flatten(statements):
            if node.type == "labeled_statement":
                left_by = ""
            if not left_by or node.type in self.hoisted:
                live.append(node)
                left_by = self.leaves(node) or left_by
            elif left_by.startswith("return") and node.type != "empty_statement":
                returns_early = True
        return live, returns_early

    def _count(self, nodes: Sequence[Node], body: Body, local: Names) -> int:
        """The assertions under these nodes that can fail. Skips and tables are noted in `body`."""
        count, stack, notable = 0, list(reversed(nodes)), self._notable
        while stack:
            node = stack.pop()
            kind = node.type
            if kind not in notable:
                if node.descendant_count > _LARGEST_ATOM:
                    stack += node.named_children[::-1]
                continue
            children = node.named_children
            table, repeated = self.loop(node)
            if table and repeated:
                count += self._repeat(self.table(table, local), repeated, body, local)
                children = [child for child in children if child != repeated]
            elif kind in self.calls:
                for call in self.calls_in(node):
                    count += self._call(call, body, local)
            elif kind in self.bindings:
                self.bind(node, local)
            elif kind in self.guards and (handlers := self.handlers(node)):
                counts = {child: self._count([child], body, local) for child in children}
                swallowed = [] if all(counts[handler] for handler in handlers) else self.guarded(node)
                count += sum(own for child, own in counts.items() if child not in swallowed)
                continue
            elif kind in self.blocks:
                children = self._reachable(parts(node))[0]
            elif kind in self.branches and (taken := self.taken(node)) is not None:
                children = taken
            stack += children[::-1]
        return count

    def _repeat(self, table: Node | None, block: Node, body: Body, local: Names) -> int:
        count, rows = self._count([block], body, local), self.size(table)
        if not count or rows == 0:
            return 0
        body.rows = max(body.rows, rows or 1)
        body.open_ended |= rows is None
        return count

    def _call(self, call: Call, body: Body, local: Names) -> int:
        block = self.helper(call)
        if block is None:
            body.skips |= self.skips(call)
            return self.asserts(call)
        if not call.owner and call.name in local:
            return 0  # a function of this very body, which is counted where it stands
        helper = self.read(block)
        body.skips |= helper.skips_always
        body.rows = max(body.rows, helper.rows)
        body.open_ended |= helper.open_ended
        return helper.assertions

    def _case(self, test: Test) -> TestCase:
        body = self.read(test.body)
        code = self.tokens([*test.marks, *filter(None, [test.body])])
        tables = [self.table(table, self.attributes) for table in test.tables]
        sizes = [self.size(table) for table in tables]
        words = list(code)
        for table in filter(None, [*tables, *self.named_tables(code)[:4]]):
            if table not in self._words:
                values = [token for token in self.tokens([table]) if token[0] == "value"]
                self._words[table] = values[:_MAX_TABLE_WORDS]
            words += self._words[table]
        words += [token for token in self.tokens(test.data) if token[0] == "value"][:_MAX_TABLE_WORDS]
        return TestCase(
            self.path,
            test.group,
            test.name,
            code_digest(code),
            assertions=test.assertions + body.assertions,
            cases=min(test.cases * body.rows * prod(size for size in sizes if size is not None), _MAX_COUNT),
            skipped=test.skipped or body.skips,
            sketch=sketch(words),
            open_ended=None in sizes or body.open_ended or test.open_ended,
            disabled=test.disabled,
            ways_out=len(self.ways_out(test)),
            set_up_checks=self.set_up_checks(test.body) if test.body else 0,
        )
