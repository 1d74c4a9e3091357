"""The tests that pytest or unittest would collect from a Python file."""

import ast
from collections.abc import Iterator

from firsthand.evidence.inventory.model import Outline, TestCase
from firsthand.evidence.inventory.python_bodies import Bodies, Walk
from firsthand.evidence.inventory.python_code import Function, dotted, leaf, parse, tokens, truth
from firsthand.evidence.inventory.sketches import code_digest, sketch
from firsthand.evidence.inventory.tally import MAX_COUNT

Names = dict[str, ast.AST]

_SET_UP = ("setUp", "setUpClass", "asyncSetUp", "setup_method", "setup_class", "setUpModule", "setup_module")
_PLAIN_BASES = frozenset({"object", "ABC", "Generic", "Protocol", "Exception", "Enum", "NamedTuple"})
_MAX_ANCESTORS = 32


def read(path: str, text: str) -> Outline:
    tree = parse(text)
    module = _Module(path, tree)
    tests = tuple(module.collect())
    return Outline(tests, code_digest(tokens(tree.body, without=module.prints)))


def _statements(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Those that may run in the block's own scope."""
    for node in block:
        if isinstance(node, ast.If):
            known = False if _is_main(node.test) or leaf(node.test) == "TYPE_CHECKING" else truth(node.test)
            yield from _statements((node.body if known is not False else []) + (node.orelse if not known else []))
        elif isinstance(node, ast.Try):
            handled = [statement for handler in node.handlers for statement in handler.body]
            yield from _statements([*handled, *node.body, *node.orelse, *node.finalbody])
        elif isinstance(node, ast.With):
            yield from _statements(node.body)
        else:
            yield node


def _is_main(test: ast.expr) -> bool:
    return isinstance(test, ast.Compare) and dotted(test.left) == "__name__" and isinstance(test.ops[0], ast.Eq)


def _bindings(block: list[ast.stmt]) -> Names:
    """What each name stands for once the block has run. `f.__test__ = ...` binds that dotted name."""
    names: Names = {}
    for node in _statements(block):
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names[name] = node
            case ast.Assign([ast.Name(name)], ast.Call(_, [ast.Name(wrapped)])) if name == wrapped:
                pass  # a decorator, applied by hand
            case ast.Assign(targets, value):
                names.update((dotted(target), value) for target in targets)
            case ast.AnnAssign(target, _, ast.expr() as value):
                names[dotted(target)] = value
            case ast.Delete(targets):
                for gone in targets:
                    names.pop(dotted(gone), None)
    return names


def _is_off(value: ast.AST | None) -> bool:
    return isinstance(value, ast.expr) and truth(value) is False


class _Module:
    def __init__(self, path: str, tree: ast.Module) -> None:
        self.path, self.tree = path, tree
        name = path.rpartition("/")[2]
        self.for_pytest = name.startswith(("test_", "tests.")) or name.endswith(("_test.py", "_tests.py"))
        self.names = _bindings(tree.body)
        self.bodies = Bodies(self.names, dict(self._imports()))
        self.prints: dict[ast.AST, tuple[str, str]] = {}
        self.members: dict[ast.ClassDef, Names] = {}
        self.scopes: list[Names] = [{}]  # kept alive, as `Bodies` knows them by identity

    def _imports(self) -> Iterator[tuple[str, str]]:
        for node in _statements(self.tree.body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((alias.asname or alias.name, prefix + alias.name) for alias in node.names)

    def collect(self) -> Iterator[TestCase]:
        top = Walk(self.bodies, {})
        top.block(node for node in _statements(self.tree.body) if not isinstance(node, Function | ast.ClassDef))
        return self._scope(self.names, (), [], top.body.skips)

    def _scope(self, names: Names, group: tuple[str, ...], marks: list[ast.expr], skipped: bool) -> Iterator[TestCase]:
        members = names if group else self.scopes[0]
        skipped = skipped or _is_off(names.get("__test__")) or self.bodies.marks_skip(names.get("pytestmark"))
        skipped = skipped or any(
            self.bodies.read(node, members).skips_always
            for name, node in names.items()
            if isinstance(node, Function) and (name in _SET_UP or _is_autouse(node))
        )
        for name, node in names.items():
            off = skipped or _is_off(names.get(f"{name}.__test__"))
            if isinstance(node, Function) and name.startswith("test") and (group or self.for_pytest):
                if not any(leaf(mark) in ("fixture", "property") for mark in node.decorator_list):
                    yield self._test(node, group, members, marks, off)
            elif isinstance(node, ast.ClassDef) and name not in group:
                inherited, lineage, foreign = self._inherit(node)
                if foreign or (self.for_pytest and name.startswith("Test") and "__init__" not in inherited):
                    own = [mark for ancestor in lineage for mark in ancestor.decorator_list]
                    yield from self._scope(inherited, (*group, name), marks + own, off)

    def _inherit(self, node: ast.ClassDef) -> tuple[Names, list[ast.ClassDef], bool]:
        """Its members, its ancestors in this file, and whether one from elsewhere may make it a `TestCase`."""
        lineage, foreign = [node], False
        for ancestor in lineage:
            for base in ancestor.bases:
                known = self.names.get(dotted(base))
                if not isinstance(known, ast.ClassDef) or known is ancestor:
                    foreign |= leaf(base.value if isinstance(base, ast.Subscript) else base) not in _PLAIN_BASES
                elif known not in lineage and len(lineage) < _MAX_ANCESTORS:
                    lineage.append(known)
        inherited: Names = {}
        for ancestor in reversed(lineage):
            if ancestor not in self.members:
                self.members[ancestor] = _bindings(ancestor.body)
            own = self.members[ancestor].items()
            inherited.update(item for item in own if ancestor is node or not isinstance(item[1], ast.ClassDef))
        self.scopes.append(inherited)
        return inherited, lineage, foreign

    def _test(
        self, node: Function, group: tuple[str, ...], members: Names, marks: list[ast.expr], skipped: bool
    ) -> TestCase:
        body = self.bodies.read(node, members)
        marks = marks + node.decorator_list
        cases, open_ended = body.rows, body.open_ended
        tables = [table for mark in marks if (table := _table(mark))]
        for table in tables:
            rows = self.bodies.rows(table, members)
            cases, open_ended = min(cases * (1 if rows is None else rows), MAX_COUNT), open_ended or rows is None
        if node not in self.prints:
            code = tokens([*node.decorator_list, *(a for a in node.args.args if a.arg != "self"), *node.body])
            # Rows that moved to a named table are still this test's words.
            named = [self.names[t.id] for t in tables if isinstance(t, ast.Name) and t.id in self.names]
            self.prints[node] = code_digest(code), sketch(code + self.bodies.words(named))
        digest, sketched = self.prints[node]
        skipped = skipped or body.skips or _returns_early(node) or any(map(self.bodies.marks_skip, marks))
        calls = [each for each in node.body if isinstance(each, ast.Expr) and self.bodies.is_skip(each.value)]
        disabled = skipped and any(map(self.bodies.disables, [*marks, *calls]))
        place = "::".join(group)
        return TestCase(
            self.path, place, node.name, digest, body.assertions, cases, skipped, sketched, open_ended, disabled
        )


def _table(mark: ast.expr) -> ast.expr | None:
    if not isinstance(mark, ast.Call):
        return None
    if leaf(mark) == "parametrize":
        return next(iter([*mark.args[1:], *(k.value for k in mark.keywords if k.arg == "argvalues")]), None)
    return mark.args[0] if dotted(mark) == "parameterized.expand" and mark.args else None


def _is_autouse(node: Function) -> bool:
    calls = (mark for mark in node.decorator_list if isinstance(mark, ast.Call))
    return any(k.arg == "autouse" and truth(k.value) for call in calls for k in call.keywords)


def _returns_early(node: Function) -> bool:
    for statement in node.body[:-1]:
        if isinstance(statement, ast.If) and truth(statement.test):
            statement = statement.body[-1]
        if isinstance(statement, ast.Return):
            return True
    return False
