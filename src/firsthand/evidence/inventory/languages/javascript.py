"""The tests in a JavaScript or TypeScript file, for node:test, jest, vitest and bun."""

import re
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from firsthand.evidence.inventory.reader import Call, Names, Reader, Test
from firsthand.evidence.inventory.sketches import Token
from firsthand.evidence.inventory.syntax import descendants, field, inner, kinds, operands, parts, text

_SUITES = kinds("describe suite context xdescribe fdescribe")
_TESTS = kinds("test it xtest xit fit")
_OFF = kinds("skip todo failing fails skipIf todoIf runIf if xdescribe xtest xit")
_ONLY = kinds("only fit fdescribe")
_TAKE_ARGUMENTS = kinds("each for skipIf todoIf runIf if")
_MODIFIERS = _OFF | _ONLY | _TAKE_ARGUMENTS | kinds("concurrent sequential serial shuffle")
_FUNCTIONS = kinds("arrow_function function_expression function_declaration generator_function")
_STRINGS = ("string", "template_string")
_EQUALS = re.compile(r"(?:deep)?(?:[sS]trict)?[eE]qual|toBe|to(?:Strict)?Equal")
_HELPER = re.compile(r"(?:assert|expect|check|verify)[A-Z]\w*")
_FROM_ASSERT = re.compile(r"""\{([^{}]*)\}\s*(?:from\s*|=\s*require\()['"](?:node:)?assert(?:/strict)?['"]""")
_JAVASCRIPT = "tree_sitter_javascript.language"
_TYPESCRIPT, _TSX = "tree_sitter_typescript.language_typescript", "tree_sitter_typescript.language_tsx"


class _Scope(NamedTuple):
    """What a test takes from the suites and loops around it."""

    group: tuple[str, ...] = ()
    marks: frozenset[str] = frozenset()
    tables: tuple[Node, ...] = ()


Modifiers = dict[str, Node | None]  # `test.skip.each(rows)`: each word with its argument


class File(Reader):
    literals = kinds("string template_string regex number true false null undefined jsx_text")
    groups = kinds("statement_block arguments binary_expression object")
    members = kinds("member_expression")
    calls = kinds("call_expression throw_statement")
    blocks = kinds("statement_block else_clause")
    branches = kinds("if_statement while_statement")
    exits = kinds("return_statement throw_statement break_statement continue_statement")
    hoisted = kinds("function_declaration generator_function_declaration")
    loops: ClassVar = {"for_in_statement": ("right", "body")}
    bindings: ClassVar = {
        "variable_declarator": ("name", "value"),
        "assignment_expression": ("left", "right"),
        "function_declaration": ("name", "body"),
    }
    tables = kinds("array template_string")
    spreads = kinds("spread_element")
    guards = kinds("try_statement")

    def __init__(self, path: str, source: str) -> None:
        # Build tools allow types in .js files and JSX in .ts files. TSX has both, but not the cast `<T>x`.
        self.grammars = (_JAVASCRIPT, _TSX)
        if path.endswith("ts"):
            self.grammars = (_TYPESCRIPT, _TSX)
        elif path.endswith("tsx"):
            self.grammars = (_TSX,)
        super().__init__(path, source)
        self.imported = {name for names in _FROM_ASSERT.findall(source) for name in re.findall(r"\w+", names)}

    def tests(self) -> Iterator[Test]:
        declared = list(self._declarations())
        focused = any(scope.marks & _ONLY for _, _, scope in declared)
        for node, modifiers, scope in declared:
            title, *others = parts(field(node, "arguments"))
            self.test_code.add(node)
            yield Test(
                " > ".join(scope.group),
                self._title(title),
                self._callback(others),
                marks=_tables(modifiers),
                tables=scope.tables,
                skipped=bool(scope.marks & _OFF) or not others or (focused and not scope.marks & _ONLY),
                disabled=not {"skip", "xtest", "xit"}.isdisjoint(modifiers),
            )

    def _declarations(self) -> Iterator[tuple[Node, Modifiers, _Scope]]:
        """Walks the code outside the tests, and notes its names on the way."""
        stack = [(self.root, _Scope())]
        while stack:
            node, scope = stack.pop()
            kind, children = node.type, node.named_children
            if kind in self.bindings:
                self._note(node)
            elif kind in self.branches and (taken := self.taken(node)) is not None:
                children = taken
            elif kind == "call_expression" and (modifiers := self._modifiers(node)):
                title, *children = parts(field(node, "arguments"))
                scope = self._enter(scope, modifiers, children)
                if _SUITES.isdisjoint(modifiers):
                    yield node, modifiers, scope
                    continue
                scope = scope._replace(group=(*scope.group, self._title(title)))
            elif kind == "call_expression" or kind in self.loops:
                table, body = self.loop(node)
                if table and body:
                    scope, children = scope._replace(tables=(*scope.tables, table)), [body]
            stack += [(child, scope) for child in reversed(children) if child.named_child_count]

    def _note(self, node: Node) -> None:
        bound: Names = {}
        self.bind(node, bound)
        for name, value in bound.items():
            if node.type == "function_declaration":
                self.helpers[name] = value
            elif value.type in _FUNCTIONS and (body := field(value, "body")):
                self.helpers[name] = body
            else:
                self.values.setdefault(name, value)

    def _modifiers(self, call: Node) -> Modifiers:
        """Nothing, unless the call declares a test or a suite."""
        found: Modifiers = {}
        node, argument = call.named_children[0], None
        while node.type != "identifier":
            if node.type == "call_expression":
                argument = field(node, "arguments")
                if argument and argument.type == "arguments":
                    argument = next(iter(parts(argument)), None)
            elif node.type in self.members and (word := self.name_of(node)) in _MODIFIERS:
                found[word], argument = argument, None
            else:
                return {}
            node = node.named_children[0]
        name, arguments = text(node), field(call, "arguments")
        if name not in _TESTS and name not in _SUITES:
            return {}
        if (
            argument
            or not arguments
            or arguments.type != "arguments"
            or self.name_of(call.children[0]) in _TAKE_ARGUMENTS
        ):
            return {}
        args = parts(arguments)
        if not args or (len(args) == 1 and args[0].type not in _STRINGS):
            return {}
        return {**found, name: None}

    def _enter(self, scope: _Scope, modifiers: Modifiers, args: list[Node]) -> _Scope:
        marks = set(modifiers)
        if self.truth(modifiers.get("skipIf")) is False:
            marks.remove("skipIf")
        if self.truth(modifiers.get("runIf")):
            marks.remove("runIf")
        for option in (option for arg in args if arg.type == "object" for option in parts(arg)):
            if self.truth(field(option, "value")) is not False:
                marks.add(text(field(option, "key") or option).strip("'\""))
        return _Scope(scope.group, scope.marks | marks, (*scope.tables, *_tables(modifiers)))

    def _callback(self, args: list[Node]) -> Node | None:
        for arg in map(inner, args):
            if arg.type in _FUNCTIONS:
                return field(arg, "body")
        if not args:
            return None
        # A function's name, or a wrapper around one: `it("adds", fakeAsync(() => ...))`.
        return self.helpers.get(text(args[-1]), args[-1])

    def _title(self, node: Node) -> str:
        title = ""
        for part in operands(node, ["+"]):
            title += self.tokens([part])[0][1][1:] if part.type in _STRINGS else "\0"
        return re.sub("\0+", "${}", title)

    def spell(self, node: Node) -> list[Token] | None:
        if node.type == "jsx_text":
            return [("name", word) for word in re.findall(r"\w+|\S", text(node))]
        if node.type == "regex":
            return [("value", text(node))]
        return super().spell(node)

    def calls_in(self, node: Node) -> list[Call]:
        if node.type == "throw_statement":
            return [Call(node, "", "throw")] if node.named_children[0].type == "new_expression" else []
        callee = node.named_children[0]
        if callee.type == "await_expression":  # how the TypeScript grammar reads `await f<T>()`
            return [Call(node, "", self.name_of(callee.named_children[0]))]
        return super().calls_in(node)

    def helper(self, call: Call) -> Node | None:
        return None if call.owner == "assert" else self.helpers.get(call.name)

    def asserts(self, call: Call) -> int:
        name, owner = call.name, call.owner
        if name == "expect" or (owner == "expect" and name in ("soft", "poll")):
            return self._expects(call)
        if name == "assert" or owner in ("assert", "strict") or (not owner and name in self.imported):
            compares = bool(_EQUALS.fullmatch(name))
            return not ((compares or name in ("assert", "ok")) and self.must_pass(call.args, compares))
        return name == "throw" or bool(_HELPER.fullmatch(name))

    def _expects(self, call: Call) -> bool:
        member = call.node.parent
        if member is None or member.type not in self.members:
            return call.name == "expect" and bool(call.owner)  # `request.expect(200)` needs no matcher
        matcher, actual = self.name_of(member), call.args[:1]
        if _EQUALS.fullmatch(matcher) and member.parent:
            return not self.must_pass(actual + parts(field(member.parent, "arguments")), compares=True)
        return not (matcher in ("toBeTruthy", "toBeDefined") and self.must_pass(actual, compares=False))

    def skips(self, call: Call) -> bool:
        return call.name in ("skip", "todo") and call.owner in ("t", "ctx", "context", "this")

    def handlers(self, node: Node) -> list[Node]:
        handler = field(node, "handler")
        if not handler or any(word in ("throw", "done", "reject", "fail") for _, word in self.tokens([handler])):
            return []
        return [handler]

    def loop(self, node: Node) -> tuple[Node | None, Node | None]:
        if node.type == "call_expression" and self.name_of(callee := node.named_children[0]) == "forEach":
            return field(callee, "object"), field(node, "arguments")
        if node.type in self.loops and text(field(node, "operator")) == "of":
            return super().loop(node)
        return None, None

    def size(self, table: Node | None) -> int | None:
        if table and table.type == "template_string":  # rows are lines, under a heading
            return len(text(table).strip("` \n").splitlines()) - 1 or None
        return super().size(table)

    def unwrap(self, node: Node) -> Node | None:
        return node.named_child(0) if node.type in ("as_expression", "satisfies_expression") else None

    def strings(self, node: Node) -> list[str]:
        """The strings and regular expressions in an expression."""
        found = [each for each in descendants(node) if each.type in (*_STRINGS, "regex")]
        return [word.removeprefix('"') for _, word in self.tokens(found)]


def _tables(modifiers: Modifiers) -> list[Node]:
    return [table for word in ("each", "for") if (table := modifiers.get(word))]
