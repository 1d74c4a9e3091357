"""The tests in a PHP file, for PHPUnit and Pest."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import ClassVar

from tree_sitter import Node

from firsthand.evidence.inventory.classes import ClassReader, Mark, Member, mark
from firsthand.evidence.inventory.reader import Call, Test
from firsthand.evidence.inventory.syntax import field, inner, kinds, parts, text
from firsthand.evidence.inventory.vacuous import is_vacuous

_TAG = re.compile(r"(?m)(?:^|\*)[ \t]*@(\w+)[ \t]*([^\s*]*)")
_ASSERTS = re.compile(r"_?assert\w*|fail|(?:expect|setExpected)(?!NotToPerform)[A-Z]\w*|should(?:Not)?(?:Have|Be)\w+")
_MOCK_COUNTS = kinds("once twice times never shouldNotReceive")
_CLOSURES = kinds("anonymous_function anonymous_function_creation_expression arrow_function")
_OFF = re.compile(r"skip\w*|todo|only(?:On\w+|Locally)|markTest(?:Skipped|Incomplete)")


class File(ClassReader):
    grammars = ("tree_sitter_php.language_php",)
    literals = kinds("string encapsed_string integer float boolean null")
    groups = kinds("compound_statement arguments binary_expression array_creation_expression")
    members = kinds("member_access_expression variable_name qualified_name relative_scope")
    variables = kinds("variable_name")
    calls = kinds(
        "function_call_expression member_call_expression nullsafe_member_call_expression scoped_call_expression"
    )
    blocks = kinds("compound_statement colon_block else_clause")
    exits = kinds("return_statement throw_expression break_statement continue_statement")
    bindings: ClassVar = {"assignment_expression": ("left", "right")}
    loops: ClassVar = {"foreach_statement": ("", "body")}
    tables = kinds("array_creation_expression")
    catches_failures = r"\b(?:Throwable|Exception|AssertionFailedError|ExpectationFailedException)\b"
    runs_first = r"setUp(?:BeforeClass)?|[bB]efore(?:Class)?"

    def tests(self) -> Iterator[Test]:
        statements = list(self.flatten(parts(self.root)))
        for node in statements:
            if node.type == "function_definition":
                self.methods[text(field(node, "name"))].append(node)
        yield from super().tests()
        pest = list(self._pest(statements, (), set()))
        focused = any("only" in links for _, links in pest)
        for test, links in pest:
            off = any(map(_OFF.fullmatch, links)) or (focused and "only" not in links)
            yield test._replace(skipped=off, disabled=self.read(test.body).disables)

    def marks(self, node: Node) -> list[Mark]:
        attributes = [each for group in parts(field(node, "attributes")) for each in parts(group)]
        found = [mark(each, each.named_child(0), field(each, "parameters")) for each in attributes]
        if comment := _doc_comment(node):
            found += [Mark(name, comment, value) for name, value in _TAG.findall(text(comment))]
        return found

    def turns_off(self, mark: Mark) -> bool:
        return mark.name.lower().startswith("requires")

    def test(self, method: Member, owner: Member) -> Test | None:
        is_case = self.bases(owner) or owner.node.type == "trait_declaration"
        if not is_case or method.modifiers & {"private", "protected"}:
            return None
        if not (method.name.startswith("test") or method.marked("[tT]est")):
            return None
        rows = method.marked("TestWith(?:Json)?")
        expected = method.marked(r"expectedException\w*")
        test = Test("", method.name, field(method.node, "body"), [row.node for row in rows], assertions=len(expected))
        count = len(rows)
        for each in method.marked("testWith"):
            count += len(re.findall(r"(?m)(?:@testWith|^\s*\*)\s+\[", text(each.node)))
        providers = [each.arguments.strip("()'\"") for each in method.marked(r"[dD]ataProvider\w*")]
        return self.with_rows(test, count, providers)

    def _pest(
        self, statements: list[Node], group: tuple[str, ...], around: set[str]
    ) -> Iterator[tuple[Test, set[str]]]:
        """Each test, with the names of the calls chained to it and to the groups around it."""
        chains = []
        for node in statements:
            if node.type in self.calls:
                last = self.calls_in(node)[0]
                chains.append([*reversed(self.chain(last)), last])
        for first, *links in chains:
            if first.name == "beforeEach":
                around = around | {link.name for link in links}
                if self.read(self._closure(first)).skips:
                    around = around | {"skip"}
            elif first.name == "dataset" and len(args := self.arguments(first)) > 1:
                self.values[text(args[0])[1:-1]] = self._closure(first) or args[1]
        for first, *links in chains:
            if first.owner or first.name not in ("describe", "it", "test", "todo") or not first.args:
                continue
            title, body = text(self.arguments(first)[0])[1:-1].replace("\\'", "'"), self._closure(first)
            names = around | {first.name, *(link.name for link in links)}
            if first.name == "describe":
                yield from self._pest(list(self.flatten(parts(body))), (*group, title), names)
                continue
            self.test_code.add([first, *links][-1].node)
            if body is None and not links:
                names.add("todo")
            checks = sum(link.name.startswith("throws") and link.name != "throwsNoExceptions" for link in links)
            checks += sum(map(self.asserts, links))
            marks = [each for link in links if not _OFF.fullmatch(link.name) for each in link.args]
            tables = [self._dataset(arg) for link in links if link.name == "with" for arg in self.arguments(link)]
            yield Test(" > ".join(group), title, body, marks, tables, assertions=checks), names

    def _closure(self, call: Call) -> Node | None:
        return next((field(arg, "body") for arg in self.arguments(call) if arg.type in _CLOSURES), None)

    def _dataset(self, node: Node) -> Node:
        return self.values.get(text(node)[1:-1], node)

    def receiver(self, node: Node) -> Node | None:
        return field(node, "object") or field(node, "scope")

    def name_of(self, node: Node) -> str:
        if node.type in ("relative_scope", "name", "variable_name", "qualified_name"):
            return text(node).lstrip("$").rpartition("\\")[2]
        return ""

    def calls_in(self, node: Node) -> list[Call]:
        owner = self.receiver(node)
        if owner is None:
            return [Call(node, "", self.name_of(node.named_children[0]))]
        return [Call(node, self.name_of(owner) or "?", text(field(node, "name")))]

    def asserts(self, call: Call) -> int:
        args = self.arguments(call)
        if re.match("to[A-Z]", call.name):
            starts = [each for each in self.chain(call) if each.name in ("expect", "and")]
            return bool(starts) and not is_vacuous(self, call.name, self.arguments(starts[0]) + args)
        if call.name == "expects":
            return not any(text(arg).endswith("any()") for arg in args)
        if call.name in _MOCK_COUNTS:
            return call.owner == "?" or call.name == "shouldNotReceive"
        if self.only_reports(call) or (call.name == "assert" and not call.owner):  # the latter narrows a type
            return 0
        return bool(_ASSERTS.fullmatch(call.name)) and not is_vacuous(self, call.name, args)

    def skips(self, call: Call) -> bool:
        return call.name in ("markTestSkipped", "markTestIncomplete")

    def taken(self, node: Node) -> list[Node] | None:
        if node.type == "if_statement" and self.truth(field(node, "condition")):
            return node.children_by_field_name("body")
        return super().taken(node)

    def loop(self, node: Node) -> tuple[Node | None, Node | None]:
        if node.type not in self.loops:
            return None, None
        return parts(node)[0], field(node, "body")

    def unwrap(self, node: Node) -> Node | None:
        if node.type == "return_statement" and parts(node):
            return inner(parts(node)[0])
        return None

    def size(self, table: Node | None) -> int | None:
        if any(text(row).startswith("...") for row in parts(table)):
            return None
        return super().size(table)


def _doc_comment(node: Node) -> Node | None:
    """The last one before its name. Attributes and plain comments may stand on either side."""
    comments: list[Node] = []
    sibling = node.prev_sibling
    while sibling is not None and sibling.type == "comment":
        comments.insert(0, sibling)
        sibling = sibling.prev_sibling
    comments += takewhile(lambda child: child.type != "name", node.children)
    return next((each for each in reversed(comments) if text(each).startswith("/**")), None)
