"""The tests in a Rust file."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar

from tree_sitter import Node

from firsthand.evidence.inventory.reader import Call, Names, Reader, Test
from firsthand.evidence.inventory.syntax import descendants, field, kinds, parts, text

_TEST = re.compile(r"(?:\w+::)*(?:test|rstest|test_case|wasm_bindgen_test|quickcheck)(?:\(.*)?", re.DOTALL)
_ROW = re.compile(r"(?:case|test_case)(?:::\w+)?\(")
_ONLY_IN_TESTS = re.compile(r"cfg\((?:test\)|all\(test,)")
_ASSERTS = re.compile(r"(?:(?:debug_|prop_)?assert\w*|panic|unreachable)!|assert\w*|unwrap_err|expect_err")
_ALWAYS_TRUE = re.compile(r"true(?:\|\|.*)?|.*\|\|true|!false|([^()]+)==\1")
_TEST_ATTRIBUTE = re.compile(r"#\[(?:\w+::)*test\b")
_NAMES_A_TEST = re.compile(r".\s*[a-z_]\w*\s*(?:,|=>|:(?!:))")
_BARE_RETURN = re.compile(r"\{(?:[^{}]*;)?\s*return(?: Ok\(\(\)\))?;?\s*\}")
_KEEPS_ROWS = kinds("iter into_iter iter_mut enumerate copied cloned clone rev to_vec")

Attributes = dict[Node, str]  # each with its text, without spaces


class File(Reader):
    grammars = ("tree_sitter_rust.language",)
    literals = kinds("string_literal raw_string_literal char_literal integer_literal float_literal boolean_literal")
    groups = kinds("block arguments token_tree binary_expression")
    members = kinds("field_expression")
    calls = kinds("call_expression macro_invocation token_tree")
    blocks = kinds("block else_clause")
    branches = kinds("if_expression while_expression")
    exits = kinds("return_expression break_expression continue_expression")
    hoisted = kinds("function_item struct_item enum_item impl_item const_item static_item use_declaration")
    loops: ClassVar = {"for_expression": ("value", "body")}
    bindings: ClassVar = {
        "let_declaration": ("pattern", "value"),
        **dict.fromkeys(("const_item", "static_item"), ("name", "value")),
    }
    tables = kinds("array_expression token_tree")

    def tests(self) -> list[Test]:
        # The code under test may assert too, but that is no part of a test.
        in_tests = "tests/" in self.path or self.path.endswith("tests.rs")
        self.macros: Names = {}
        self.makers: dict[Node | None, Node | None] = {}  # for the body of a test that a macro names, its definition
        found = list(self._module(self.root, (), False, in_tests))
        return list(map(self._with_macro_assertions, found))

    def _module(self, block: Node | None, group: tuple[str, ...], off: bool, in_tests: bool) -> Iterator[Test]:
        attributes: Attributes = {}
        for node in self.flatten(parts(block)):
            if node.type == "inner_attribute_item":
                off = off or _disables(_squeeze(node)[3:-1])
                continue
            if node.type == "attribute_item":
                attributes[node] = _squeeze(node)[2:-1]
                continue
            name, body = text(field(node, "name")), field(node, "body")
            for_tests = any(map(_ONLY_IN_TESTS.match, attributes.values()))
            is_test = node.type == "function_item" and any(map(_TEST.fullmatch, attributes.values()))
            skipped = off or any(map(_disables, attributes.values()))
            if is_test or for_tests:
                self.test_code.update(attributes, [node])
            if node.type == "function_item" and body and (in_tests or for_tests):
                self.helpers[name] = body
            if is_test:
                yield _test(Test("::".join(group), name, body, skipped=skipped), attributes)
            elif node.type == "macro_definition":
                self.macros[name] = node
            elif node.type == "macro_invocation":
                made = Test("::".join(group), "", node.named_children[-1], skipped=skipped)
                for test in self._made_by_macro(node, made, in_tests or for_tests):
                    self.test_code.add(node)
                    yield test
            elif node.type == "mod_item":
                yield from self._module(body, (*group, name), skipped, in_tests or for_tests)
            elif node.type in self.bindings:
                self.bind(node, self.values)
            attributes = {}

    def _made_by_macro(self, node: Node, test: Test, in_tests: bool) -> Iterator[Test]:
        """Test functions written inside a macro call, or tests that its arguments name."""
        tokens = node.named_children[-1]
        if _TEST_ATTRIBUTE.search(text(tokens)):
            yield from _functions_among(tokens.children, test)
            return
        name = text(field(node, "macro")).rpartition("::")[2]
        if definition := self.macros.get(name):
            if not _TEST_ATTRIBUTE.search(text(definition)):
                return
            test = test._replace(skipped=test.skipped or "#[ignore" in text(definition))
        elif not (in_tests or "test" in name):
            return
        if len(parts(tokens)) < 2 or not _NAMES_A_TEST.match(text(tokens)):
            return
        rows = _arguments(tokens)
        if all(len(row) > 2 and text(row[1]) in (":", "=>") for row in rows):
            made = [test._replace(name=text(row[0]), body=row[-1]) for row in rows]
        else:
            made = [test._replace(name=text(parts(tokens)[0]))]
        self.makers |= dict.fromkeys((each.body for each in made), definition)
        yield from made

    def _with_macro_assertions(self, test: Test) -> Test:
        """A macro from another file is taken to make one."""
        if test.body not in self.makers:
            return test
        definition = self.makers[test.body]
        return test._replace(assertions=self.read(definition).assertions if definition else 1)

    def ways_out(self, test: Test) -> list[Node]:
        """Also a panic that is expected, or caught and dropped: a failed assertion is one."""
        found = super().ways_out(test) + [mark for mark in test.marks if "should_panic" in text(mark)]
        code = text(test.body)
        if test.body and test.body.type == "token_tree":  # which has no statements
            found += [node for node in descendants(test.body) if _BARE_RETURN.fullmatch(text(node))]
        if "catch_unwind" in code and "resume_unwind" not in code:
            catches = [call.node for call in self.calls_under(test.body) if call.name == "catch_unwind"]
            found += [node for node in catches if self.checks_under(node) and not _must_be_ok(node, code)]
        return found

    def calls_in(self, node: Node) -> list[Call]:
        if node.type == "call_expression":
            callee = node.named_children[0]
            if callee.type == "scoped_identifier":
                return [Call(node, "", text(field(callee, "name")))]
            return super().calls_in(node)
        # A macro's arguments are bare tokens, in which a call is a name before brackets.
        found, name = [], ""
        for child in node.children:
            if child.type == "token_tree" and name:
                found.append(Call(child, "", name))
            if child.type in ("identifier", "scoped_identifier"):
                name = text(child).rpartition("::")[2]
            elif child.type == "!" and name:
                name += "!"
            else:
                name = ""
        return found

    def asserts(self, call: Call) -> int:
        if call.name not in ("assert!", "assert_eq!"):
            return bool(_ASSERTS.fullmatch(call.name))
        first, second, *_ = [*("".join(map(_squeeze, each)) for each in _arguments(call.node)), "", ""]
        if call.name == "assert!":
            return not _ALWAYS_TRUE.fullmatch(first)
        return first != second or "(" in first

    def unwrap(self, node: Node) -> Node | None:
        if node.type == "macro_invocation" and text(field(node, "macro")) == "vec":
            return node.named_children[-1]
        if node.type == "call_expression" and self.calls_in(node)[0].name in _KEEPS_ROWS:
            return field(node.named_children[0], "value")
        return field(node, "value") if node.type == "reference_expression" else None

    def rows(self, table: Node) -> list[Node]:
        return [row[0] for row in _arguments(table)]


def _test(test: Test, attributes: Attributes) -> Test:
    rows = [node for node, spelled in attributes.items() if _ROW.match(spelled)]
    panics = [node for node, spelled in attributes.items() if spelled.startswith("should_panic")]
    ignored = any(spelled.partition("=")[0] == "ignore" for spelled in attributes.values())
    return test._replace(marks=rows + panics, cases=len(rows) or 1, assertions=len(panics), disabled=ignored)


def _functions_among(tokens: list[Node], made: Test) -> Iterator[Test]:
    attributes: Attributes = {}
    name = ""
    for before, token in pairwise(tokens):
        if text(before) == "#":
            attributes[token] = _squeeze(token)[1:-1]
        elif text(before) == "fn":
            name = text(token)
        elif name and text(token).startswith("{"):
            if any(map(_TEST.fullmatch, attributes.values())):
                skipped = made.skipped or any(map(_disables, attributes.values()))
                yield _test(made._replace(name=name, body=token, skipped=skipped), attributes)
            attributes, name = {}, ""


def _must_be_ok(catch: Node, code: str) -> bool:
    """Whether the test fails if `catch_unwind` caught something."""
    result = catch
    if catch.parent and catch.parent.type == "let_declaration":
        result = field(catch.parent, "pattern") or catch
    spelled = re.escape(text(result))
    return bool(re.search(rf"{spelled}\s*\.(?:unwrap|expect)\(|assert!\(\s*[\w:]*{spelled}\s*\.is_ok\(", code))


def _disables(attribute: str) -> bool:
    if attribute.startswith("cfg_attr("):
        return ",ignore" in attribute
    return attribute.partition("=")[0] == "ignore" or (attribute.startswith("cfg(") and attribute != "cfg(test)")


def _squeeze(node: Node) -> str:
    if node.type.endswith("literal"):
        return text(node)
    return "".join(text(node).split())


def _arguments(brackets: Node) -> list[list[Node]]:
    """What commas separate."""
    found: list[list[Node]] = [[]]
    for child in brackets.children[1:-1]:
        if child.type == ",":
            found.append([])
        elif not child.is_extra:
            found[-1].append(child)
    return [each for each in found if each]
