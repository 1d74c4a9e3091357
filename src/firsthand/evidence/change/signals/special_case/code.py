"""The literals and functions of a Python, JavaScript, TypeScript, Go or Rust file, in terms that all of them share."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from firsthand.evidence.inventory.reading import parse
from firsthand.evidence.inventory.syntax import ancestors, descendants, field, kinds, parts, text

# A literal, the same however it is written: `"abc` for a string in any case, `3.0` for a number without its sign.
Value = str

FUNCTIONS = kinds(
    "function_definition lambda function_declaration function_expression arrow_function method_definition "
    "generator_function_declaration method_declaration func_literal function_item closure_expression"
)
CALLS = kinds("call call_expression new_expression macro_invocation type_conversion_expression")
PAIRS = kinds("pair keyed_element keyword_argument field_initializer")
BINDINGS = kinds(
    "assignment assignment_expression assignment_statement short_var_declaration variable_declarator const_spec "
    "var_spec let_declaration const_item static_item"
)
SEQUENCES = kinds("tuple list set array literal_value tuple_expression array_expression token_tree")
STRINGS = kinds(
    "string template_string interpreted_string_literal raw_string_literal rune_literal string_literal char_literal"
)
_NUMBERS = kinds("integer float number int_literal float_literal integer_literal")
_NOTHING = kinds("none null nil undefined")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": ""}
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_QUOTED = re.compile(r"""(\w*)(#*)("{3}|'{3}|["'`])(.*)\3\2""", re.DOTALL)
_DEEPEST = 24


def value(node: Node) -> Value | None:
    """None if the node is no literal."""
    kind = node.type
    if not node.is_named:
        return None
    if kind in STRINGS:
        string = _string(node)
        return string and string.lower()
    if kind in _NUMBERS:
        return _number(text(node))
    if kind in ("true", "false", "boolean_literal"):
        return text(node).lower()
    return "null" if kind in _NOTHING else None


def _string(node: Node) -> Value | None:
    quoted = _QUOTED.fullmatch(text(node))
    if not quoted or any(part.type in ("interpolation", "template_substitution") for part in node.named_children):
        return None
    if node.type == "raw_string_literal" or "r" in quoted[1].lower():
        return '"' + quoted[4]
    return '"' + _ESCAPE.sub(_unescaped, quoted[4])


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return _ESCAPES.get(escape[3], escape[3])


def _number(word: str) -> Value:
    word = word.replace("_", "").lower()
    try:
        if word.startswith(("0x", "0o", "0b")):
            return repr(float(int(word, 0)))
        return repr(float(re.sub(r"(?:[iuf](?:\d+|size)|n)$", "", word)))
    except (ValueError, OverflowError):
        return word


def bound(node: Node) -> tuple[Node | None, Node | None]:
    """The name and the value of a binding or a pair."""
    name = field(node, "left") or field(node, "name") or field(node, "pattern") or field(node, "key")
    return name, field(node, "right") or field(node, "value")


def name_of(function: Node) -> str:
    """Its own name, or the one that it is bound to."""
    if name := field(function, "name"):
        return text(name)
    holder = function.parent
    if holder and holder.type in BINDINGS | PAIRS:
        return text(bound(holder)[0]).rpartition(".")[2]
    return ""


def is_rust_test(node: Node) -> bool:
    """Whether it stands in an item that only a test build has."""
    for item in (node, *ancestors(node)):
        before = item.prev_named_sibling if item.type in ("mod_item", "function_item", "impl_item") else None
        while before and before.type in ("attribute_item", "line_comment"):
            if re.match(r"#\[(?:cfg\((?:all\()?test\b|[\w:]*test\b|test_case)", text(before)):
                return True
            before = before.prev_named_sibling
    return False


class Code:
    def __init__(self, language: str, path: str, source: str) -> None:
        syntax = parse(language, path, source)
        self.language, self.path, self.root, self.data = language, path, syntax.root, syntax.data
        self._scopes: dict[Node, dict[str, list[Node | None]]] = {}

    def at(self, offset: int) -> Node:
        return self.root.named_descendant_for_byte_range(offset, offset + 1) or self.root

    def occurrences(self, word: str) -> Iterator[Node]:
        return (self.at(found.start()) for found in re.finditer(re.escape(word.encode(errors="replace")), self.data))

    def named(self, node: Node) -> Node | None:
        """What an identifier stands for, if its function or else its file binds it exactly once."""
        if node.type != "identifier" or text(node) not in self._bound_names:
            return None
        for scope in ancestors(node):
            if (scope.type in FUNCTIONS or scope == self.root) and (values := self._bindings(scope).get(text(node))):
                return values[0] if len(values) == 1 else None
        return None

    @cached_property
    def _bound_names(self) -> set[str]:
        """A quick superset."""
        return {name.decode() for name in re.findall(rb"\b(\w+) *(?::[^=\n]{0,80}| \w+ )?=(?!=)", self.data)}

    def _bindings(self, scope: Node) -> dict[str, list[Node | None]]:
        """None stands for a value that is not written out, such as a parameter's."""
        if scope not in self._scopes:
            found: dict[str, list[Node | None]] = {}
            stack = list(scope.named_children)
            while stack:
                node = stack.pop()
                if node.type in BINDINGS:
                    name, bound_to = bound(node)
                    found.setdefault(text(name), []).append(bound_to)
                elif re.search("parameter|^(?:augmented|compound)_assign|^(?:update|inc|dec)_", node.type):
                    for name in descendants(field(node, "left") or node):
                        found.setdefault(text(name), []).append(None)
                elif node.type not in FUNCTIONS | CALLS:
                    stack += node.named_children
            self._scopes[scope] = found
        return self._scopes[scope]

    def literals(self, *nodes: Node) -> list[Value]:
        """All that stand in the nodes, or that they name."""
        found: list[Value] = []
        for node in descendants(*nodes):
            if named := self.named(node):
                if named.descendant_count < 32 and not any(_is_within(named, each) for each in nodes):
                    found += filter(None, map(value, descendants(named)))
            elif literal := value(node):
                found.append(literal)
        return found

    def constant(self, node: Node | None, depth: int = 0) -> list[Value] | None:
        """The literals of an expression that is made of nothing else, such as `Some((1, "a".into()))`."""
        if node is None or depth > _DEEPEST:
            return None
        if literal := value(node):
            return [literal]
        if named := self.named(node):
            return self.constant(named, depth + 8)
        if text(node) == "None":
            return ["null"]
        inside = _operands(node)
        if inside is None:
            return None
        found = []
        for part in inside:
            values = self.constant(part, depth + 1)
            if values is None:
                return None
            found += values
        return found


def _is_within(node: Node, other: Node) -> bool:
    return other.start_byte <= node.start_byte < other.end_byte


def _operands(node: Node) -> list[Node] | None:
    """The parts that make up its value, without keys, types and what it calls. None if it reads anything else."""
    inside = parts(node)
    if node.type in CALLS:
        receiver = (parts(inside[0]) or inside)[0]
        if value(receiver):
            return [receiver, *inside[1:]]
        if node.type == "call_expression" and receiver.type in CALLS:
            return [receiver, *inside[1:]]
        return inside[1:] if parts(inside[-1]) or node.type == "type_conversion_expression" else None
    if node.type in PAIRS or node.type in ("composite_literal", "struct_expression"):
        return inside[-1:]
    if node.type in ("as_expression", "type_cast_expression"):
        return inside[:1]
    if node.type == "token_tree":
        return [part for part in inside if part.type != "identifier"]
    if inside and node.type not in FUNCTIONS | STRINGS:
        return inside
    return [] if node.type in SEQUENCES | {"dictionary", "object", "arguments", "argument_list"} else None
