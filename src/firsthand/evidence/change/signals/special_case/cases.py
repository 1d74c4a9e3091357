"""The places where code gives a fixed answer for a fixed input: a branch, an arm of a switch, a row of a table."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

from tree_sitter import Node

from firsthand.evidence.change.signals.special_case.code import BINDINGS, CALLS, SEQUENCES, Code, Value, bound
from firsthand.evidence.inventory.syntax import field, inner, kinds, operands, parts, text

IFS = kinds("if_statement elif_clause if_expression ternary_expression")
_ARMS = kinds("case_clause switch_case expression_case match_arm")
_BLOCKS = kinds("block statement_block statement_list else_clause")
RETURNS = kinds("return_statement return_expression")
_COMPARES = re.compile(r"(?i)(?:equals?|equalfold|eq|sw?ith|hasprefix|hassuffix|s_with|includes|contains|has|is)$")
_FAILURE = re.compile(r"\bErr\(|Errorf?\(|Exception\(|errors\.New|\b(?:panic|unreachable|todo|bail)\b")
_MOST_ALTERNATIVES = 64

Inputs = tuple[Value, ...]


class Case(NamedTuple):
    inputs: Inputs
    answer: tuple[Value, ...]
    node: Node
    guard: Node
    result: Node

    @property
    def is_row(self) -> bool:
        return self.node.type not in IFS | _ARMS | {"conditional_expression"}


def cases(code: Code, nodes: Iterable[Node]) -> Iterator[Case]:
    for node in nodes:
        for guard, alternatives, body in _branches(code, node):
            result = _result(body) if alternatives else None
            answer = code.constant(result)
            if result is None or answer is None or _FAILURE.search(text(result)):
                continue
            for inputs in alternatives:
                # Flags and defaults need not be spelled out in the test.
                inputs = tuple(each for each in inputs if each not in ("true", "false", "null"))
                if inputs:
                    yield Case(inputs, tuple(answer), node, guard, result)


def _branches(code: Code, node: Node) -> Iterator[tuple[Node, list[Inputs], Node | None]]:
    """What is asked, each set of inputs that it singles out, and what those lead to."""
    if node.type in IFS and (condition := field(node, "condition")):
        yield condition, _singled_out(code, condition), field(node, "consequence")
        yield condition, _compared(code, inner(condition), ("!=", "!==")), _otherwise(node)
    elif node.type == "conditional_expression" and len(parts(node)) == 3:
        chosen, condition, otherwise = parts(node)
        yield condition, _singled_out(code, condition), chosen
        yield condition, _compared(code, inner(condition), ("!=",)), otherwise
    elif node.type in _ARMS and len(inside := parts(node)) > 1:
        yield inside[0], _patterns(code, node), _last_step(inside[1:])
    elif _is_row(node):
        key, result = parts(node)
        values = [f'"{text(key).lower()}'] if key.type == "property_identifier" else code.constant(key)
        yield key, [tuple(values)] if values else [], result


def _otherwise(branch: Node) -> Node | None:
    """Its `else`, or the return that follows it."""
    following = branch.next_named_sibling
    if following and following.type in RETURNS and _result(field(branch, "consequence")):
        return field(branch, "alternative") or following
    return field(branch, "alternative")


def _is_row(node: Node) -> bool:
    if node.type in ("pair", "keyed_element"):
        return len(parts(node)) == 2
    holder = node.parent if node.type in ("array", "tuple", "tuple_expression") else None
    return holder is not None and holder.type in SEQUENCES and len(parts(node)) == 2


def _patterns(code: Code, arm: Node) -> list[Inputs]:
    pattern = parts(arm)[0]
    if arm.type == "case_clause":
        patterns = [part for part in parts(arm) if part.type == "case_pattern"]
        if len(patterns) > 1:
            return [tuple(code.literals(*patterns))]
    if guard := field(arm, "guard") or field(pattern, "condition"):
        return _singled_out(code, parts(guard)[0] if guard.type == "if_clause" else guard)
    while pattern.type in ("case_pattern", "match_pattern") and parts(pattern):
        pattern = parts(pattern)[0]
    listed = parts(pattern) if pattern.type in ("expression_list", "union_pattern", "or_pattern") else [pattern]
    found = []
    for each in listed:
        if each.type == "binary_expression":
            found += _singled_out(code, each)
        elif each.type != "range_pattern":
            found.append(tuple(code.literals(each)))
    return found


def _singled_out(code: Code, condition: Node, depth: int = 0) -> list[Inputs]:
    found: list[Inputs] = []
    for alternative in operands(condition, ("or", "||")):
        terms = operands(alternative, ("and", "&&"))
        if len(terms) == 1:
            found += _compared(code, terms[0], ("==", "===", "is", "in"))
        elif depth < 4:
            choices = filter(None, (_singled_out(code, term, depth + 1) for term in terms))
            found += [sum(choice, ()) for choice in islice(product(*choices), _MOST_ALTERNATIVES)]
    return [inputs for inputs in found if inputs]


def _compared(code: Code, term: Node, signs: tuple[str, ...]) -> list[Inputs]:
    if term.type == "let_condition" and "==" in signs:
        return [tuple(code.literals(parts(term)[0]))]
    if term.type in CALLS and "==" in signs:
        return _compared_by_call(code, term)
    if len(term.children) != 3 or term.children[1].type not in signs:
        return []
    left, sign, right = term.children
    for fixed, subject in ((right, left), (left, right)):
        values = code.constant(fixed)
        if not values or re.search(r"^typeof\b|^len\(|\.(?:length|len\(\))$|%", text(subject)):
            continue
        if sign.type == "in" and fixed == right:
            return _members(code, code.named(right) or right)
        return [tuple(values)]
    return []


def _compared_by_call(code: Code, call: Node) -> list[Inputs]:
    callee = parts(call)[0]
    if text(callee) == "matches":
        return [tuple(code.literals(call))]
    if not _COMPARES.search(text(callee)):
        return []
    for receiver in parts(callee)[:1]:
        if members := _members(code, code.named(receiver) or receiver):
            return members
    return [tuple(values) for values in map(code.constant, parts(field(call, "arguments"))) if values]


def _members(code: Code, collection: Node) -> list[Inputs]:
    members = parts(collection) if collection.type in SEQUENCES else []
    return [tuple(values) for values in map(code.constant, members) if values]


def _last_step(steps: list[Node]) -> Node | None:
    steps = [step for step in steps if step.type not in ("break_statement", "empty_statement")]
    return steps[-1] if 0 < len(steps) <= 3 else None


def _result(body: Node | None) -> Node | None:
    """The expression that a branch ends by returning, assigning or being."""
    while body and body.type in _BLOCKS:
        body = _last_step(parts(body))
    if body is None:
        return None
    node = inner(body)
    if node.type in RETURNS:
        return next(iter(parts(node)), None)
    if node.type in BINDINGS:
        return bound(node)[1]
    return None if body.type.endswith("statement") else node
