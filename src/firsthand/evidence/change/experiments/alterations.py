"""Small changes to one statement that a test of it should notice, the most telling first.

None removes a name or changes a type on purpose: code that does not even load says nothing about the tests.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from firsthand.evidence.change.statements import KINDS, is_expression
from firsthand.evidence.inventory.syntax import field, inner, kinds, parts, text
from firsthand.text import one_line


class Alteration(NamedTuple):
    node: Node
    code: str  # to stand in its place
    told: str  # ends the sentence "the tests still pass ..."


class _Words(NamedTuple):
    never: str  # makes a condition false
    always: str
    without: str  # a statement that is not run
    nothing: str  # a value that stands for any other


_WORDS = {
    "python": _Words("False and ({})", "True or ({})", "pass", "None"),
    "javascript": _Words("(Boolean(0) && ({}))", "(Boolean(1) || ({}))", "{{}}", "(void 0)"),
    "go": _Words("false && ({})", "true || ({})", "if false {{ {} }}", ""),
}
_ARITHMETIC = {"+": "-", "*": "/", "+=": "-=", "*=": "/="}
_LOGIC = {"==": "!=", "===": "!==", "<": ">=", ">": "<=", "and": "or", "&&": "||", "True": "False", "true": "false"}
_OPPOSITES = {one: other for pair in (_ARITHMETIC | _LOGIC).items() for one, other in (pair, pair[::-1])} | {"//": "*"}
_OPERATIONS = kinds(
    "binary_operator boolean_operator comparison_operator augmented_assignment binary_expression "
    "augmented_assignment_expression assignment_statement"
)
_CHOICES = kinds("if_statement elif_clause while_statement ternary_expression")
_NUMBERS = kinds("integer float number int_literal float_literal")
_STRINGS = kinds("string template_string concatenated_string interpreted_string_literal raw_string_literal")
_ASSIGNMENTS = kinds("assignment assignment_expression assignment_statement")
_NAMES = kinds("identifier pattern_list tuple_pattern")
_EFFECTS = kinds(
    "expression_statement raise_statement throw_statement delete_statement break_statement continue_statement "
    "assignment_statement inc_statement dec_statement send_statement"
)
_NOT_RUN = kinds("type type_annotation type_arguments type_parameters literal_type array_type")
_LONGEST_SHOWN = 60
_ASIDES = re.compile(r"(?i)(?:(?:self|this)\.)?_?(?:s?log|logger|logging|console)\.|debug\(|assert |__\w+__ *[:+=]")


def is_aside(statement: Node) -> bool:
    """Nobody expects a test of logging, or of a version number."""
    return bool(_ASIDES.match(text(statement)))


def alterations(statement: Node, language: str) -> list[Alteration]:
    if is_aside(statement):
        return []
    words, own = _WORDS[language], list(_own_nodes(statement, language))
    if statement.type in ("raise_statement", "throw_statement"):
        own = []  # the wording of an error
    return [
        *_conditions(own, words),
        *_operators(own),
        *_removal(statement, words),
        *_literals(own),
        *_value(statement, words),
    ]


def shown(code: str) -> str:
    return f"`{one_line(code, _LONGEST_SHOWN)}`"


def _own_nodes(node: Node, language: str) -> Iterator[Node]:
    """Without the statements inside it, its types and what its strings hold."""
    runs, holders = KINDS[language]
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if node.type not in _STRINGS:
            inside = [each for each in parts(node) if not is_expression(each)]
            pending += reversed([each for each in inside if each.type not in runs | holders | _NOT_RUN])


def _replacing(node: Node, code: str, around: Node) -> Alteration:
    whole = around.text or b""
    if len(whole) >= _LONGEST_SHOWN:
        return Alteration(node, code, f"with {shown(code)} for {shown(text(node))} in {shown(text(around))}")
    before, after = whole[: node.start_byte - around.start_byte], whole[node.end_byte - around.start_byte :]
    return Alteration(node, code, f"with {shown(before.decode() + code + after.decode())} for {shown(text(around))}")


def _conditions(nodes: list[Node], words: _Words) -> Iterator[Alteration]:
    for node in nodes:
        condition = field(node, "condition") if node.type in _CHOICES else None
        if node.type == "conditional_expression":
            condition = parts(node)[1]
        if condition is None or inner(condition).type in ("true", "false") or "__name__" in text(condition):
            continue
        code = text(inner(condition))
        yield Alteration(condition, words.never.format(code), f"if {shown(code)} is never true")
        if node.type != "while_statement":
            yield Alteration(condition, words.always.format(code), f"if {shown(code)} is always true")


def _operators(nodes: list[Node]) -> Iterator[Alteration]:
    for node in nodes:
        sign = field(node, "operator") or field(node, "operators")
        if node.type not in _OPERATIONS or sign is None or sign.type not in _OPPOSITES:
            continue
        if sign.type[0] in "+*/" and any(each.type in _STRINGS | {"list", "tuple"} for each in parts(node)):
            continue
        yield _replacing(sign, _OPPOSITES[sign.type], node)


def _removal(statement: Node, words: _Words) -> Iterator[Alteration]:
    effect, code = inner(statement), text(statement)
    binds_a_name = effect.type in _ASSIGNMENTS and parts(effect)[0].type in _NAMES
    if statement.type in _EFFECTS and not binds_a_name and not code.startswith(("super(", "panic(")):
        yield Alteration(statement, words.without.format(code), f"without {shown(code)}")


def _literals(nodes: list[Node]) -> Iterator[Alteration]:
    """Of strings, only a whole value: most others are keys and messages."""
    for node in nodes:
        code, parent = text(node), node.parent
        if node.type in ("true", "false"):
            other = _OPPOSITES[code]
        elif node.type in _NUMBERS and re.fullmatch(r"(?:0|[1-9]\d{0,14})(?:\.\d+)?", code):
            whole, point, fraction = code.partition(".")
            other = f"{int(whole) + 1}{point}{fraction}"
        elif node.type in _STRINGS and node == _value_of(nodes[0]):
            other = re.sub(r"""^\w*(?:"{3}|'{3}|.)""", r"\g<0>X", code)
        else:
            continue
        yield _replacing(node, other, parent if parent and parent in nodes else node)


def _value(statement: Node, words: _Words) -> Iterator[Alteration]:
    value = _value_of(statement)
    if words.nothing and value and value.type not in ("none", "null", "undefined"):
        yield Alteration(value, words.nothing, f"without the value of {shown(text(value))}")


def _value_of(statement: Node) -> Node | None:
    """What it returns or assigns."""
    value: Node | None
    if is_expression(statement):
        value = statement
    elif statement.type == "return_statement":
        value = next(iter(parts(statement)), None)
    elif statement.type in ("lexical_declaration", "variable_declaration"):
        value = field(parts(statement)[0], "value")
    elif inner(statement).type in _ASSIGNMENTS:
        value = field(inner(statement), "right")
    else:
        return None
    if value and value.type == "expression_list" and len(parts(value)) == 1:
        return parts(value)[0]
    return value
