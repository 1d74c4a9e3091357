"""What the body of a Python test checks, and whether it gets that far."""

import ast
import re
from collections.abc import Iterable, Mapping

from firsthand.evidence.inventory.python_code import Function, dotted, leaf, same, tokens, truth
from firsthand.evidence.inventory.sketches import Token
from firsthand.evidence.inventory.tally import MAX_COUNT, MAX_HELPER_DEPTH, Body

_ASSERTS = re.compile(r"_?(?:assert|check_|verify_|expect_)\w*|fail(?:(?:If|Unless)\w*)?|raises|warns|deprecated_call")
_SKIPS = frozenset({"skip", "xfail", "importorskip", "skipTest", "SkipTest"})
_EQUALS = re.compile(r"assert(?:_\w*equal|(?!Not)\w*Equals?|Is)")
_CATCH_ALL = frozenset({"AssertionError", "Exception", "BaseException"})


class Bodies:
    """Reads the functions of one file, each once."""

    def __init__(self, names: Mapping[str, ast.AST], imported: Mapping[str, str]) -> None:
        self.names, self.imported = names, imported
        self.known: dict[tuple[ast.AST, int], Body] = {}
        self.spelled: dict[ast.AST, list[Token]] = {}
        self.depth = 0

    def words(self, tables: Iterable[ast.AST]) -> list[Token]:
        """The first literals of each table."""
        found = []
        for table in tables:
            if table not in self.spelled:
                self.spelled[table] = [token for token in tokens([table]) if token[0] == "value"][:500]
            found += self.spelled[table]
        return found

    def read(self, function: Function, members: Mapping[str, ast.AST]) -> Body:
        key = function, id(members)
        if key not in self.known and self.depth < MAX_HELPER_DEPTH:
            self.known[key] = Body()  # what a recursive call adds
            self.depth += 1
            walk = Walk(self, members)
            walk.body.assertions = min(walk.block(function.body, top=True), MAX_COUNT)
            self.depth -= 1
            self.known[key] = walk.body
        return self.known.get(key) or Body()

    def rows(self, node: ast.AST | None, *scopes: Mapping[str, ast.AST]) -> int | None:
        """The length of a table, if the file shows it."""
        for _ in range(8):
            match node:
                case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                    if any(isinstance(item, ast.Starred) for item in items):
                        return None
                    return sum(not self._skipped_row(item) for item in items)
                case ast.Dict(keys):
                    return None if None in keys else len(keys)
                case ast.Call(ast.Attribute(table, "items" | "keys" | "values"), []):
                    node = table
                case ast.Call(ast.Name("enumerate" | "sorted" | "list" | "tuple"), [table]):
                    node = table
                case ast.Name(name) | ast.Attribute(ast.Name("self" | "cls"), name):
                    node = next((scope[name] for scope in (*scopes, self.names) if name in scope), None)
                case _:
                    break
        return None

    def _skipped_row(self, row: ast.expr) -> bool:
        return isinstance(row, ast.Call) and any(self.marks_skip(k.value) for k in row.keywords if k.arg == "marks")

    def marks_skip(self, mark: ast.AST | None) -> bool:
        """Whether a decorator, or a value of `pytestmark`, may keep a test from counting."""
        if isinstance(mark, ast.Name) and isinstance(self.names.get(mark.id), ast.expr):
            mark = self.names[mark.id]
        for item in mark.elts if isinstance(mark, ast.List | ast.Tuple) else [mark]:
            name = self.imported.get(dotted(item), dotted(item)).rpartition(".")[2]
            condition = truth(item.args[0]) if isinstance(item, ast.Call) and item.args else None
            if (name.lower(), condition) in (("skipif", False), ("skipunless", True), ("xfail", False)):
                continue
            if name.startswith("skip") or name in ("xfail", "expectedFailure"):
                return True
        return False

    def disables(self, node: ast.AST) -> bool:
        """Whether a decorator, or a statement of a test, skips it whatever the platform or the packages."""
        node = node.value if isinstance(node, ast.Expr) else node
        if isinstance(node, ast.Name) and isinstance(self.names.get(node.id), ast.expr):
            node = self.names[node.id]
        name = self.imported.get(dotted(node), dotted(node)).rpartition(".")[2]
        condition = truth(node.args[0]) if isinstance(node, ast.Call) and node.args else None
        return name in ("skip", "skipTest") or (name.lower(), condition) in (("skipif", True), ("skipunless", False))

    def is_skip(self, call: ast.AST | None) -> bool:
        owner, _, name = self.imported.get(dotted(call), dotted(call)).rpartition(".")
        owner = self.imported.get(owner, owner)
        return name in _SKIPS and (owner == "pytest" or name not in ("skip", "xfail"))


class Walk:
    """One pass over the statements of a function that can be reached."""

    def __init__(self, file: Bodies, members: Mapping[str, ast.AST]) -> None:
        self.file, self.members = file, members
        self.body = Body()
        self.tables: dict[str, ast.AST] = {}
        self.returned = False

    def block(self, statements: Iterable[ast.stmt], top: bool = False) -> int:
        count = 0
        for statement in statements:
            count += self._statement(statement, top)
            if isinstance(statement, ast.Return | ast.Raise | ast.Continue | ast.Break) or (top and self.returned):
                break
        return count

    def _statement(self, node: ast.stmt, top: bool) -> int:
        match node:
            case ast.Assert(test):
                return _conditions(test) + self._calls([test])
            case ast.Return(value):
                self.returned |= top
                return self._calls([value])
            case ast.Raise(error):
                self.body.skips |= self.file.is_skip(error)
                self.body.skips_always |= top and self.file.is_skip(error)
                return int(leaf(error) in ("AssertionError", "failureException"))
            case ast.Expr(ast.Call() as call) if top and self.file.is_skip(call):
                self.body.skips = self.body.skips_always = True
                return 0
            case ast.If(test, body, orelse) if (known := truth(test)) is not None:
                return self.block(body if known else orelse, top)
            case ast.While(test, _, orelse) if truth(test) is False:
                return self.block(orelse)
            case ast.For(_, table, body, orelse):
                count, rows = self.block(body), self.file.rows(table, self.tables, self.members)
                if count:
                    self.body.repeat(rows)
                return (0 if rows == 0 else count) + self._calls([table]) + self.block(orelse)
            case ast.Try(body, handlers, orelse, final) | ast.TryStar(body, handlers, orelse, final):
                count = self.block(body)
                handled = [self.block(handler.body) for handler in handlers]
                if any(_swallows(handler) and not own for handler, own in zip(handlers, handled, strict=True)):
                    count = 0
                return count + sum(handled) + self.block(orelse) + self.block(final)
            case ast.With(items, body):
                count, managers = self.block(body, top), [item.context_expr for item in items]
                return self._calls(managers) + (0 if any(map(_suppresses, managers)) else count)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                self.tables[name] = value
        return self._parts(node)

    def _parts(self, node: ast.AST) -> int:
        count = 0
        for _, value in ast.iter_fields(node):
            items = value if isinstance(value, list) else [value]
            if items and isinstance(items[0], ast.stmt):
                count += self.block(items)
            elif items and isinstance(items[0], ast.match_case):
                count += sum(self.block(case.body) for case in items)
            else:
                count += self._calls(items)
        return count

    def _calls(self, nodes: Iterable[object]) -> int:
        roots = (node for node in nodes if isinstance(node, ast.AST) and not isinstance(node, ast.Name | ast.Constant))
        return sum(self._call(node) for root in roots for node in ast.walk(root) if isinstance(node, ast.Call))

    def _call(self, call: ast.Call) -> int:
        match call.func:
            case ast.Name(name):
                helper = self.file.names.get(name)
            case ast.Attribute(ast.Name("self" | "cls"), name):
                helper = self.members.get(name)
            case ast.Attribute(_, name):
                helper = None
            case _:
                return 0
        if isinstance(helper, Function):
            return self.body.call(self.file.read(helper, self.members))
        if name in _SKIPS or name in self.file.imported:
            self.body.skips |= self.file.is_skip(call)
        return int(bool(_ASSERTS.fullmatch(name)) and not _must_pass(name, call.args))


def _conditions(test: ast.expr) -> int:
    """`assert a and b` checks as much as two statements do."""
    parts = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
    return sum(truth(part) is not True for part in parts)


def _must_pass(name: str, args: list[ast.expr]) -> bool:
    if name in ("assertTrue", "assertFalse") and args:
        return truth(args[0]) is (name == "assertTrue")
    return len(args) > 1 and bool(_EQUALS.fullmatch(name)) and same(args[0], args[1])


def _swallows(handler: ast.ExceptHandler) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    if not any(kind is None or leaf(kind) in _CATCH_ALL for kind in caught):
        return False
    return not any(isinstance(node, ast.Raise) for node in ast.walk(handler))


def _suppresses(manager: ast.expr) -> bool:
    return (
        isinstance(manager, ast.Call)
        and leaf(manager) == "suppress"
        and any(leaf(kind) in _CATCH_ALL for kind in manager.args)
    )
