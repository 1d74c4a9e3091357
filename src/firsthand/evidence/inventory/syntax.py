"""Syntax trees in any language: parsing, tokens, and what is known of an expression without running it."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import ClassVar

from tree_sitter import Language, Node, Parser

from firsthand.evidence.inventory.sketches import Token

# Comments, and the punctuation that formatters add and remove. `_END` keeps the structure that it showed.
_LAYOUT = frozenset({*",;(){}\n", "comment", "line_comment", "block_comment", "line_continuation"})
_END: Token = ("syntax", "end")
_FALSE = frozenset({"false", "False", "None", "null", "nil", "undefined", "0", "0x0", "0.0", '"', "''"})
_WRAPPERS = ("expression_statement", "parenthesized_expression", "parenthesized_statements")
_AND, _OR = ("and", "&&"), ("or", "||")
_EQUAL, _UNEQUAL = ("==", "===", "is"), ("!=", "!==")


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


@cache
def _grammar(name: str) -> Language:
    module, _, function = name.partition(".")
    return Language(getattr(import_module(module), function)())


def text(node: Node | None) -> str:
    if node is None:
        return ""
    return (node.text or b"").decode(errors="replace")


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def parts(node: Node | None) -> list[Node]:
    """Its children, without punctuation and comments."""
    if node is None:
        return []
    return [child for child in node.named_children if child.type not in _LAYOUT]


def descendants(*roots: Node) -> Iterator[Node]:
    stack = list(reversed(roots))
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def inner(node: Node) -> Node:
    """The expression in a statement, or in parentheses."""
    while node.type in _WRAPPERS and len(inside := parts(node)) == 1:
        node = inside[0]
    return node


def operands(node: Node, operators: Container[str]) -> list[Node]:
    """`[a, b, c]` for `a and b and c`, and `[a]` for `a`."""
    found, stack = [], [node]
    while stack:
        node = inner(stack.pop())
        operator = field(node, "operator")
        if operator and operator.type in operators:
            stack += reversed(parts(node))
        else:
            found.append(node)
    return found


class Syntax:
    """One parsed file. A language fills in the tables with its grammar's names for nodes."""

    grammars: Sequence[str]  # "module.function"; the first that reads the file without an error is used
    literals: ClassVar[frozenset[str]]  # those that `spell` is asked about
    groups: ClassVar[frozenset[str]]  # those whose end matters: blocks, argument lists, operations
    members: ClassVar[frozenset[str]]  # `a.b`
    calls: ClassVar[frozenset[str]]

    def __init__(self, source: str) -> None:
        self.data = source.encode(errors="replace")
        roots = []
        for name in self.grammars:
            roots.append(Parser(_grammar(name)).parse(self.data).root_node)
            if not roots[-1].has_error:
                break
        self.root = min(roots, key=lambda root: root.has_error)

    def spell(self, node: Node) -> list[Token] | None:
        """A literal, the same however it is quoted. None if it is to be read as code after all."""
        word = self.data[node.start_byte : node.end_byte].decode(errors="replace")
        if word[-1:] in ('"', "'", "`", "#"):
            content = word.lstrip("bcr").strip("#")[1:-1]
            return [("value", '"' + content.replace("\\'", "'").replace('\\"', '"'))]
        return [("value", word.lower())]

    def tokens(self, nodes: Iterable[Node], without: Container[Node] = ()) -> list[Token]:
        """Every node of a file passes through here, so it moves a cursor, which builds no lists of children."""
        found: list[Token] = []
        data, literals, groups = self.data, self.literals, self.groups
        for root in nodes:
            cursor = root.walk()
            above: list[str] = []
            while node := cursor.node:
                kind = node.type
                if kind in _LAYOUT:
                    pass
                elif not node.is_named:
                    found.append(("syntax", kind))
                elif kind in literals and (spelled := self.spell(node)) is not None:
                    found += spelled
                elif without and node in without:
                    pass
                elif cursor.goto_first_child():
                    above.append(kind)
                    continue
                else:
                    found.append(("name", data[node.start_byte : node.end_byte].decode(errors="replace")))
                while above and not cursor.goto_next_sibling():
                    cursor.goto_parent()
                    if above.pop() in groups:
                        found.append(_END)
                if not above:
                    break
        return found

    def dotted(self, node: Node | None) -> str:
        """`a.b.c` for that name or a call of it. A start that is no name is left empty: `.b.c`."""
        names = []
        while node is not None and node.named_child_count:
            if node.type in self.members:
                names.append(text(node.named_children[-1]))
            elif node.type not in self.calls:
                node = None
                break
            node = node.named_child(0)
        return ".".join([text(node), *reversed(names)])

    def leaf(self, node: Node | None) -> str:
        return self.dotted(node).rpartition(".")[2]

    def same(self, left: Node, right: Node) -> bool:
        """Whether two expressions must be equal. Two calls of one function need not be."""
        left, right = inner(left), inner(right)
        if left.type != right.type or left.descendant_count != right.descendant_count:
            return False
        if any(node.type in self.calls for node in descendants(left)):
            return False
        return self.tokens([left]) == self.tokens([right])

    def constant(self, node: Node) -> str | None:
        node = inner(node)
        if node.type not in self.literals:
            return None
        match self.spell(node):
            case [("value", value)] if "${" not in value:
                return value
        return None

    def truth(self, node: Node | None) -> bool | None:
        """The value of a condition, if it is always the same."""
        if node is None:
            return None
        node = inner(node)
        if (value := self.constant(node)) is not None:
            return value not in _FALSE
        match [child for child in node.children if not child.is_extra]:
            case [sign, operand] if sign.type in ("not", "!"):
                known = self.truth(operand)
                return None if known is None else not known
            case [_, sign, _] if sign.type in (*_AND, *_OR):
                decisive = sign.type in _OR
                values = [self.truth(operand) for operand in operands(node, [sign.type])]
                if decisive in values:
                    return decisive
                return None if None in values else not decisive
            case [left, sign, right] if sign.type in (*_EQUAL, "<=", ">=") and self.same(left, right):
                return True
            case [left, sign, right] if sign.type in (*_EQUAL, *_UNEQUAL):
                if (first := self.constant(left)) is not None and (second := self.constant(right)) is not None:
                    return (first == second) == (sign.type in _EQUAL)
        return None
