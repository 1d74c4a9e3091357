"""What Java, C# and PHP share: tests are methods of classes, and annotations say which, and how they run."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from firsthand.evidence.inventory.reader import Call, Names, Reader, Test
from firsthand.evidence.inventory.syntax import descendants, field, kinds, parts, text

_CLASSES = kinds("class_declaration interface_declaration record_declaration trait_declaration")
_THROWS = kinds("throw_statement throw_expression")
_LOOPS = kinds("for_statement enhanced_for_statement foreach_statement while_statement")
_YIELDS = kinds("yield_statement yield_expression")
_MADE_TO_EXTEND = re.compile(r"Abstract|Base|TestCase|Contract|Common|Shared")
_SELF = ("", "this", "self", "static")


class Mark(NamedTuple):
    """An annotation, an attribute or a tag in a doc comment."""

    name: str  # without its package
    node: Node
    arguments: str  # with their brackets, and without spaces


class Member(NamedTuple):
    """A class or a method."""

    node: Node
    name: str
    marks: list[Mark]
    modifiers: set[str]

    def marked(self, pattern: str) -> list[Mark]:
        return [mark for mark in self.marks if re.fullmatch(pattern, mark.name)]


class ClassReader(Reader):
    branches = kinds("if_statement while_statement")
    exits = kinds("return_statement throw_statement break_statement continue_statement")
    guards = kinds("try_statement try_with_resources_statement")
    catches_failures: ClassVar[str]  # matches the start of a catch clause that a failed assertion ends up in
    runs_first: ClassVar[str]  # matches the names or marks of the methods that run before each test

    def __init__(self, path: str, source: str) -> None:
        super().__init__(path, source)
        self.methods: dict[str, list[Node]] = defaultdict(list)  # overloads share a name
        self.classes: list[Member] = []

    @abstractmethod
    def marks(self, node: Node) -> list[Mark]:
        """Those on a class or a method."""

    @abstractmethod
    def test(self, method: Member, owner: Member) -> Test | None:
        """The test that a method is, if a runner collects it. Its group and skips are filled in later."""

    @abstractmethod
    def turns_off(self, mark: Mark) -> bool:
        """Whether it skips a test or a class, if only under some condition."""

    @abstractmethod
    def receiver(self, node: Node) -> Node | None:
        """`a` in `a.b()` and `a.b`."""

    def disables(self, mark: Mark) -> bool:
        """Whether it skips under any condition."""
        return self.turns_off(mark) and mark.name in ("Disabled", "Ignore")

    def tests(self) -> Iterator[Test]:
        found = list(self._classes(self.root, ()))
        self.classes = [nest[-1] for nest in found]
        for owner in self.classes:
            for node in self._members(owner):
                if node.type == "method_declaration":
                    self.methods[text(field(node, "name"))].append(node)
                else:
                    self.declare(node)
        for nest in found:
            yield from self._tests_of(nest)

    def declare(self, member: Node) -> None:
        """Note the value of a field, which may be a table."""
        for node in descendants(member):
            if node.type in self.bindings:
                self.bind(node, self.values)
                return

    def _classes(self, block: Node | None, around: tuple[Member, ...]) -> Iterator[tuple[Member, ...]]:
        """Each class, after those that it is nested in."""
        for node in parts(block):
            if node.type in _CLASSES:
                nest = (*around, self._member(node))
                yield nest
                yield from self._classes(field(node, "body"), nest)
            elif node.is_error or re.search("namespace_de|declaration_list|compound_statement|preproc", node.type):
                yield from self._classes(node, around)

    def _members(self, owner: Member) -> Iterator[Node]:
        stack = parts(field(owner.node, "body"))[::-1]
        while stack:
            node = stack.pop()
            if node.is_error or node.type.startswith("preproc"):
                stack += parts(node)[::-1]
            elif node.type not in _CLASSES:
                yield node

    def _member(self, node: Node) -> Member:
        modifiers = {word for child in node.children if "modifier" in child.type for word in _keywords(child)}
        return Member(node, text(field(node, "name")), self.marks(node), modifiers)

    def _tests_of(self, nest: tuple[Member, ...]) -> Iterator[Test]:
        owner = nest[-1]
        methods = [self._member(node) for node in self._members(owner) if node.type == "method_declaration"]
        off = any(self.turns_off(mark) for each in nest for mark in each.marks) or self._is_unused(owner)
        disabled = any(self.disables(mark) for each in nest for mark in each.marks)
        for method in methods:
            if method.marked(self.runs_first) or re.fullmatch(self.runs_first, method.name):
                off = off or self.read(field(method.node, "body")).skips
        for method in methods:
            if (test := self.test(method, owner)) is None:
                continue
            self.test_code.add(method.node)
            yield test._replace(
                group=".".join(each.name for each in nest),
                skipped=test.skipped or off or any(map(self.turns_off, method.marks)),
                disabled=disabled or any(map(self.disables, method.marks)) or self.read(test.body).disables,
            )

    def _is_unused(self, owner: Member) -> bool:
        """Whether it is abstract, with no sign of a class that would run its tests."""
        if "abstract" not in owner.modifiers or _MADE_TO_EXTEND.search(owner.name):
            return False
        return not any(re.search(rf"\b{re.escape(owner.name)}\b", self.bases(other)) for other in self.classes)

    def bases(self, owner: Member) -> str:
        found = [node for node in parts(owner.node) if node.type in ("superclass", "base_list", "base_clause")]
        return " ".join(map(text, found))

    def helper(self, call: Call) -> Node | None:
        """The method of that name which takes these arguments, in the nearest class."""
        if call.name not in self.methods:
            return None
        if call.owner not in _SELF and all(call.owner != owner.name for owner in self.classes):
            return None

        def fit(method: Node) -> tuple[int, bool, int]:
            around = method.parent or method
            encloses = around.start_byte <= call.node.start_byte < around.end_byte
            return -abs(len(parts(field(method, "parameters"))) - len(call.args)), encloses, around.start_byte

        # A method that calls its own name mostly means another overload.
        others = [
            each for each in self.methods[call.name] if not each.start_byte <= call.node.start_byte < each.end_byte
        ]
        return field(max(others or self.methods[call.name], key=fit), "body")

    def arguments(self, call: Call) -> list[Node]:
        return [parts(arg)[-1] if arg.type == "argument" and parts(arg) else arg for arg in call.args]

    def chain(self, call: Call) -> list[Call]:
        """The calls that lead up to this one, nearest first: `b()` and `a()` for `a().b().c()`."""
        found, node = [], self.receiver(call.node)
        while node is not None:
            if node.type in self.calls:
                found += self.calls_in(node)
            node = self.receiver(node)
        return found

    def handlers(self, node: Node) -> list[Node]:
        found = []
        for clause in parts(node):
            if clause.type != "catch_clause":
                continue
            catches = re.search(self.catches_failures, text(clause).partition("{")[0])
            if catches and not any(map(self._fails, descendants(clause))):
                found.append(clause)
        return found

    def _fails(self, node: Node) -> bool:
        if node.type in _THROWS:
            return True
        return node.type in self.calls and self.calls_in(node)[0].name.lower() == "fail"

    def only_reports(self, call: Call) -> bool:
        """Whether this is `catch (...) { fail(); }`, which checks no more than letting the exception through."""
        node = call.node.parent
        while node is not None and (node.type in self.blocks or node.type == "expression_statement"):
            node = node.parent
        return call.name.lower() == "fail" and node is not None and node.type == "catch_clause"

    def with_rows(self, test: Test, rows: int, providers: Sequence[str]) -> Test:
        """The test, run for so many rows of its own and for those of the named methods or fields."""
        for name in providers:
            source = self.values.get(name)
            if name in self.methods:
                source = field(self.methods[name][0], "body")
            provided = self._provided(source)
            if provided is None:
                test = test._replace(open_ended=True)
            else:
                test = test._replace(data=[*test.data, *provided])
                rows += len(provided)
        if test.open_ended or not (rows or providers):
            return test._replace(cases=max(rows, 1))
        return test._replace(cases=rows)

    def _provided(self, source: Node | None) -> list[Node] | None:
        """The rows that a provider yields or returns, if the file shows them."""
        if source is None:
            return None
        nodes = list(descendants(source))
        if any(node.type in _LOOPS for node in nodes):
            return None
        if yields := [node for node in nodes if node.type in _YIELDS]:
            return None if any(text(node).startswith("yield from") for node in yields) else yields
        local: Names = {}
        statements = list(self.flatten([source]))
        for node in descendants(*statements[:-1]):
            if node.type in self.calls or node.type == "subscript_expression":
                return None  # it may add rows
            if node.type in self.bindings:
                self.bind(node, local)
        table = self.table(statements[-1], local) if statements else None
        if table is None or self.size(table) is None:
            return None
        return self.rows(table)


def _keywords(modifier: Node) -> list[str]:
    return [text(child) for child in modifier.children if not child.is_named] or [text(modifier)]


def mark(node: Node, name: Node | None, arguments: Node | None) -> Mark:
    return Mark(re.split(r"[.\\]", text(name))[-1], node, "".join(text(arguments).split()))
