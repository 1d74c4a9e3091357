"""The tests in a Go file. Subtests count towards the function that runs them."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from firsthand.evidence.inventory.reader import Call, Reader, Test
from firsthand.evidence.inventory.syntax import descendants, field, kinds, parts, text

_FAILS = kinds("Error Errorf Fatal Fatalf Fail FailNow")
_TEST = re.compile(r"(?!TestMain$)(?:Test|Fuzz)(?![a-z])\w*")
_HANDLE = re.compile(r"\b(\w+) +\*?testing\.(?:TB?|F|M)\b")
# Go 1.26 allows `new(value)`, which the grammar reads only as the call of some other function.
# That name is as long, so that offsets hold.
_NEW_OF_VALUE = re.compile(r"new\((?![\[*(<]|(?:map|chan|func|struct|interface)\b)")
_SET_UP = re.compile(
    r"(?:os|ioutil|io|net|http|httptest|url|json|filepath|time|tls|rand|bytes|strings)\."
    r"(?:Mkdir|Temp|Create|Write|Remove|Setenv|Unsetenv|Ch[dm]|Symlink|Getwd|Pipe|New|Listen|Abs|LoadLocation)\w*\(|\bne[wW]\("
)
_IGNORED = re.compile(r"//(?:go:build| \+build) .*(?<![!\w])ignore\b")


class File(Reader):
    grammars = ("tree_sitter_go.language",)
    literals = kinds(
        "interpreted_string_literal raw_string_literal rune_literal int_literal float_literal imaginary_literal "
        "true false"
    )
    groups = kinds("block argument_list binary_expression literal_value")
    members = kinds("selector_expression")
    calls = kinds("call_expression")
    blocks = kinds("block statement_list var_declaration var_spec_list")
    branches = kinds("if_statement")
    exits = kinds("return_statement break_statement continue_statement")
    loops: ClassVar = {"for_statement": ("right", "body")}
    bindings: ClassVar = {
        "var_spec": ("name", "value"),
        "short_var_declaration": ("left", "right"),
        "assignment_statement": ("left", "right"),
    }
    tables = kinds("literal_value")

    def __init__(self, path: str, source: str) -> None:
        super().__init__(path, _NEW_OF_VALUE.sub("neW(", source))
        typed = "\n".join({line for line in source.split("\n") if "testing." in line})
        self.handles = {"t", *_HANDLE.findall(typed)}

    def tests(self) -> Iterator[Test]:
        functions = []
        for node in self.flatten(parts(self.root)):
            if node.type in ("function_declaration", "method_declaration") and (body := field(node, "body")):
                self.helpers[text(field(node, "name"))] = body
                functions.append((node, text(field(node, "name")), body))
            elif node.type in self.bindings:
                self.bind(node, self.values)
        for node in self.flatten(parts(self.helpers.get("init"))):
            if node.type == "assignment_statement":
                self.bind(node, self.values)
        off = self._is_ignored() or self._is_bypassed()
        for node, name, body in functions:
            if _TEST.fullmatch(name):
                self.test_code.add(node)
                yield Test("", name, body, skipped=off, disabled=self.read(body).skips_always)

    def _is_ignored(self) -> bool:
        for node in self.root.children:
            if node.type != "comment":
                break
            if _IGNORED.match(text(node)):
                return True
        return False

    def _is_bypassed(self) -> bool:
        """Whether `TestMain` neither runs the tests nor hands them on."""
        if "TestMain" not in self.helpers:
            return False
        for node in descendants(self.helpers["TestMain"]):
            if self.name_of(node) in ("Run", "VerifyTestMain"):
                return False
            if node.type == "argument_list" and any(text(arg) in self.handles for arg in parts(node)):
                return False
        return True

    def helper(self, call: Call) -> Node | None:
        if call.name in self.helpers and self._is_assertion(call):
            return None
        return self.helpers.get(call.name)

    def _is_assertion(self, call: Call) -> bool:
        if call.name in _FAILS:
            return call.owner in self.handles or (call.owner not in ("fmt", "errors") and bool(call.args))
        return call.owner in ("assert", "require") and call.name != "New"

    def asserts(self, call: Call) -> int:
        if call.name in _FAILS:
            return self._is_assertion(call)
        args = call.args
        handed = len(args) > 1 and args[0].type == "identifier" and text(args[0]) in self.handles
        if not self._is_assertion(call):
            return handed  # a helper from another file can fail the test that it is handed
        if handed:
            args = args[1:]
        return call.name not in ("True", "Equal") or not self.must_pass(args, call.name == "Equal")

    def result_checks(self, block: Node) -> Iterator[tuple[Call, Call]]:
        origins: dict[str, Node] = {}
        for node in descendants(block):
            if node.type in self.bindings and (values := parts(field(node, "right"))):
                origins |= dict.fromkeys(map(text, parts(field(node, "left"))), values[0])
            elif node.type in self.calls and self._is_assertion(check := self.calls_in(node)[0]):
                checked = self._checked(check)
                if (origin := origins.get(text(checked), checked)) and origin.type in self.calls:
                    yield check, self.calls_in(origin)[0]

    def set_up_checks(self, block: Node) -> int:
        if not _SET_UP.search(text(block)):
            return 0
        return sum(bool(_SET_UP.fullmatch(self.dotted(call.node) + "(")) for _, call in self.result_checks(block))

    def _checked(self, call: Call) -> Node | None:
        """`err` in `require.NoError(t, err)` and in `if err != nil { t.Fatal(err) }`."""
        if call.name in ("NoError", "NoErrorf", "Nil", "NotNil"):
            return next((arg for arg in call.args if text(arg) not in self.handles), None)
        branch = call.node.parent
        while branch and (branch.type in self.blocks or branch.type == "expression_statement"):
            branch = branch.parent
        condition = branch and field(branch, "condition")
        if condition and text(field(condition, "right")) == "nil":
            return field(condition, "left")
        return None

    def is_subtest(self, function: Node) -> bool:
        return "testing.T" in text(field(function, "parameters"))

    def skips(self, call: Call) -> bool:
        return call.owner in self.handles and call.name in ("Skip", "Skipf", "SkipNow")

    def loop(self, node: Node) -> tuple[Node | None, Node | None]:
        if node.type == "for_statement" and (clause := node.named_children[0]).type == "range_clause":
            return field(clause, "right"), field(node, "body")
        return None, None

    def unwrap(self, node: Node) -> Node | None:
        if node.type == "expression_list":
            return node.named_child(0)
        if node.type == "composite_literal" and text(field(node, "type")).startswith(("[", "map[")):
            return field(node, "body")
        return None
