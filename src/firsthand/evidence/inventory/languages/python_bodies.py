"""How Python spells literals, assertions, skips and tables."""

import re
import warnings
from abc import ABC
from typing import ClassVar

from tree_sitter import Node

from firsthand.evidence.inventory.reader import Call, Reader
from firsthand.evidence.inventory.sketches import Token
from firsthand.evidence.inventory.syntax import descendants, field, inner, kinds, operands, parts, text

_ASSERTS = re.compile(r"_?(?:assert|check_|verify_|expect_)\w*|fail(?:(?:If|Unless)\w*)?|raises|warns|deprecated_call")
_EQUALS = re.compile(r"assert(?:_\w*equal|(?!Not)\w*Equals?|Is)")
_SKIPS = kinds("skip xfail importorskip skipTest SkipTest")
_CATCH_ALL = kinds("AssertionError Exception BaseException")
_CONSTANTS = kinds("string concatenated_string integer float true false none ellipsis")


def argument(call: Node | None, name: str, position: int | None = None) -> Node | None:
    """The argument of a call that has this keyword, or else this position."""
    for index, arg in enumerate(parts(call and field(call, "arguments"))):
        if arg.type != "keyword_argument":
            if index == position:
                return arg
        elif text(field(arg, "name")) == name:
            return field(arg, "value")
    return None


class Bodies(Reader, ABC):
    grammars = ("tree_sitter_python.language",)
    literals = _CONSTANTS | kinds("unary_operator expression_statement dotted_name")
    groups = kinds("block argument_list binary_operator boolean_operator tuple expression_list set dictionary")
    members = kinds("attribute")
    calls = kinds("call assert_statement raise_statement")
    blocks = kinds("block else_clause")
    branches = kinds("if_statement elif_clause while_statement with_statement")
    exits = kinds("return_statement raise_statement break_statement continue_statement")
    loops: ClassVar = {"for_statement": ("right", "body")}
    bindings: ClassVar = {"assignment": ("left", "right")}
    tables = kinds("list tuple set dictionary expression_list")
    spreads = kinds("list_splat dictionary_splat")
    guards = kinds("try_statement with_statement")

    def __init__(self, path: str, source: str) -> None:
        super().__init__(path, source)
        self.imported: dict[str, str] = {}  # each name, with what it is called where it comes from

    def spell(self, node: Node) -> list[Token] | None:
        kind = node.type
        if kind == "expression_statement":  # a docstring says nothing
            return [] if node.named_children[0].type in _CONSTANTS else None
        if kind in ("string", "concatenated_string"):
            return self._string(parts(node) if kind == "concatenated_string" else [node])
        if kind == "dotted_name":
            return [("name", text(node))]
        if kind == "unary_operator":
            sign, operand = node.children[0], node.children[-1]
            if sign.type == "-" and operand.type in ("integer", "float"):
                return [("value", "-" + _number(text(operand)))]
            return None
        if kind in ("integer", "float"):
            return [("value", _number(text(node)))]
        return [("value", "Ellipsis" if kind == "ellipsis" else text(node))]

    def _string(self, pieces: list[Node]) -> list[Token]:
        """By its value, since formatters change quotes and escapes and join the pieces."""
        found: list[Token] = []
        value = prefix = ""
        for node in (child for piece in pieces for child in piece.children):
            if node.type == "string_start":
                prefix = text(node).lower()
            elif node.type == "string_content":
                content = text(node) if "r" in prefix else _unescape(text(node))
                value += content.replace("{{", "{").replace("}}", "}") if "f" in prefix else content
            elif node.type == "interpolation":
                if value:
                    found.append(("value", repr(value)))
                found += self.tokens(parts(node)[:1])
                found += [("syntax", text(format)) for format in parts(node)[1:]]
                value = ""
        if "b" in prefix:
            return [("value", f"b{value!a}")]
        if value or not found:
            found.append(("value", repr(value)))
        return found

    def truth(self, node: Node | None) -> bool | None:
        if node is None:
            return None
        node = inner(node)
        if node.type in ("tuple", "list") and not any(item.type in self.spreads for item in parts(node)):
            return bool(parts(node))
        return True if node.type == "lambda" else super().truth(node)

    def taken(self, node: Node) -> list[Node] | None:
        if node.type != "with_statement":
            return super().taken(node)
        returns = any(each.type == "return_statement" for each in parts(field(node, "body"))[-1:])
        return parts(node) if returns and not self.handlers(node) else None

    def calls_in(self, node: Node) -> list[Call]:
        if node.type == "call":
            return super().calls_in(node)
        return [Call(node, "", node.children[0].type)]

    def helper(self, call: Call) -> Node | None:
        if call.owner not in ("", "self", "cls"):
            return None
        function = (self.attributes if call.owner else self.values).get(call.name)
        return field(function, "body") if function and function.type == "function_definition" else None

    def asserts(self, call: Call) -> int:
        if call.name == "assert":  # `assert a and b` checks as much as two statements do
            return sum(self.truth(part) is not True for part in operands(call.node.named_children[0], ["and"]))
        if call.name == "raise":
            return any(self.leaf(error) in ("AssertionError", "failureException") for error in parts(call.node)[:1])
        if call.name in ("assertTrue", "assertFalse"):
            return self.truth(argument(call.node, "expr", 0)) is not (call.name == "assertTrue")
        if _EQUALS.fullmatch(call.name):
            return not self.must_pass(call.args, compares=True)
        return bool(_ASSERTS.fullmatch(call.name))

    def origin(self, node: Node | None) -> str:
        """`pytest.skip` for a call of `skip` that was imported from there."""
        first, dot, rest = self.dotted(node).partition(".")
        return self.imported.get(first, first) + dot + rest

    def skips(self, call: Call) -> bool:
        if call.name == "raise":
            owner, _, name = self.origin(next(iter(parts(call.node)), None)).rpartition(".")
        elif call.name in _SKIPS or call.name in self.imported:
            owner, _, name = self.origin(call.node).rpartition(".")
        else:
            return False
        return name in _SKIPS and (owner == "pytest" or name not in ("skip", "xfail"))

    def _mark(self, mark: Node) -> tuple[str, bool | None]:
        """Its name, and its condition if that is constant."""
        return self.origin(mark).rpartition(".")[2], self.truth(argument(mark, "condition", 0))

    def _marks(self, mark: Node | None) -> list[Node]:
        """The marks that a decorator, or a value of `pytestmark`, stands for."""
        if mark is None:
            return []
        if mark.type == "identifier" and (value := self.values.get(text(mark))) and "definition" not in value.type:
            mark = inner(value)
        return parts(mark) if mark.type in self.tables else [inner(mark)]

    def may_skip(self, mark: Node | None) -> bool:
        for name, condition in map(self._mark, self._marks(mark)):
            never = (name.lower(), condition) in (("skipif", False), ("skipunless", True), ("xfail", False))
            if not never and (name.startswith("skip") or name in ("xfail", "expectedFailure")):
                return True
        return False

    def disables(self, mark: Node) -> bool:
        """Whether a decorator, or a call, skips a test whatever the platform or the packages."""
        return any(
            name in ("skip", "skipTest") or (name.lower(), condition) in (("skipif", True), ("skipunless", False))
            for name, condition in map(self._mark, self._marks(mark))
        )

    def handlers(self, node: Node) -> list[Node]:
        if node.type == "with_statement":
            clause = node.named_children[0]
            if "suppress" not in text(clause):
                return []
            calls = (each for each in descendants(clause) if each.type == "call" and self.leaf(each) == "suppress")
            return [clause] if any(self._catches_all(call.named_children[-1]) for call in calls) else []
        return [
            clause
            for clause in parts(node)
            if clause.type == "except_clause"
            and self._catches_all(field(clause, "value"))
            and not any(each.type == "raise_statement" for each in descendants(clause))
        ]

    def _catches_all(self, caught: Node | None) -> bool:
        return caught is None or any(self.name_of(each) in _CATCH_ALL for each in descendants(caught))

    def unwrap(self, node: Node) -> Node | None:
        if node.type == "attribute" and text(field(node, "object")) in ("self", "cls"):
            return self.attributes.get(self.name_of(node))
        if node.type != "call":
            return None
        call = self.calls_in(node)[0]
        if call.owner and call.name in ("items", "keys", "values") and not call.args:
            return field(node.named_children[0], "object")
        if not call.owner and call.name in ("enumerate", "sorted", "list", "tuple"):
            return argument(node, "iterable", 0)
        return None

    def rows(self, table: Node) -> list[Node]:
        return [row for row in parts(table) if row.type != "call" or not self.may_skip(argument(row, "marks"))]

    def named_tables(self, code: list[Token]) -> list[Node]:
        return []  # only those of `parametrize`, which each test lists


def _number(word: str) -> str:
    try:
        return hex(int(word, 0))
    except ValueError:
        word = word.lower()
    try:
        return repr(complex(word) if word.endswith("j") else float(word))
    except ValueError:
        return word


def _unescape(content: str) -> str:
    if "\\" not in content:
        return content
    with warnings.catch_warnings(action="ignore"):  # of escapes that mean nothing, such as `\d`
        return content.encode("latin-1", "backslashreplace").decode("unicode_escape", "backslashreplace")
