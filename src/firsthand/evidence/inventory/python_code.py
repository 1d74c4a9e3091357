"""Python syntax trees as tokens, and what can be known of an expression without running it."""

import ast
import warnings
from collections.abc import Collection, Iterable

from firsthand.evidence.inventory.sketches import Token

Function = ast.FunctionDef | ast.AsyncFunctionDef


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def tokens(nodes: Iterable[ast.AST], without: Collection[ast.AST] = ()) -> list[Token]:
    found: list[Token] = []
    stack: list[object] = [*reversed([*nodes])]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            found.append(("name", node))
        elif isinstance(node, list):
            if node:
                stack += [..., *node[::-1]]
        elif node is ...:
            found.append(("syntax", "end"))
        elif isinstance(node, ast.Constant):
            found.append(("value", _spell(node.value)))
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and isinstance(node.operand, ast.Constant):
            found.append(("value", "-" + _spell(node.operand.value)))
        elif isinstance(node, ast.AST) and not (isinstance(node, ast.expr_context) or node in without or _is_doc(node)):
            found.append(("syntax", type(node).__name__))
            stack += [getattr(node, field, None) for field in reversed(node._fields)]
    return found


def _spell(value: object) -> str:
    return hex(value) if type(value) is int else repr(value)  # `repr` refuses very long integers


def _is_doc(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def dotted(node: ast.AST | None) -> str:
    """`a.b.c` for that name or a call of it."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Call):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.value if isinstance(node, ast.Attribute) else node.func
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


def leaf(node: ast.AST | None) -> str:
    return dotted(node).rpartition(".")[2]


def same(left: ast.expr, right: ast.expr) -> bool:
    """Whether two expressions must be equal. Two calls of one function need not be."""
    if type(left) is not type(right) or (spelled := tokens([left])) != tokens([right]):
        return False
    return ("syntax", "Call") not in spelled


def truth(node: ast.expr) -> bool | None:
    """The value of a condition, if it is always the same."""
    match node:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple(items) | ast.List(items) if not any(isinstance(item, ast.Starred) for item in items):
            return bool(items)
        case ast.Lambda():
            return True
        case ast.UnaryOp(ast.Not(), operand):
            return None if (known := truth(operand)) is None else not known
        case ast.BoolOp(op, values):
            decisive, parts = isinstance(op, ast.Or), [truth(value) for value in values]
            return decisive if decisive in parts else None if None in parts else not decisive
        case ast.Compare(left, [ast.Eq() | ast.Is() | ast.LtE() | ast.GtE()], [right]) if same(left, right):
            return True
        case ast.Compare(ast.Constant(first), [ast.Eq() | ast.NotEq() as relation], [ast.Constant(second)]):
            return (first == second) == isinstance(relation, ast.Eq)
    return None
