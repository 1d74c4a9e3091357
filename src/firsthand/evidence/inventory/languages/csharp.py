"""The tests in a C# file, for xUnit, NUnit and MSTest."""

import re
from typing import ClassVar

from tree_sitter import Node

from firsthand.evidence.inventory.classes import ClassReader, Mark, Member, mark
from firsthand.evidence.inventory.reader import Call, Names, Test
from firsthand.evidence.inventory.syntax import descendants, field, kinds, parts, text
from firsthand.evidence.inventory.vacuous import is_vacuous

_TEST = r"\w*(?:Fact|Theory|TestMethod)|Test|TestCase|TestCaseSource"
_ROW = "InlineData|TestCase|DataRow"
_PROVIDER = "MemberData|ClassData|TestCaseSource|DynamicData"
_SKIP_ARGUMENT = re.compile(r"[(,](?:Skip|Ignore|IgnoreReason|IgnoreMessage|Explicit)[=:](?!null|false)")
_ASSERTS = re.compile(r"(?:Should|Assert|Verify|Expect|Check|MustHave|MustNotHave)(?:[A-Z]\w*)?|(?:DidNot)?Received\w*")
_NO_CHECK = kinds("Pass Ignore Inconclusive Skip SkipWhen SkipUnless Multiple MultipleAsync EnterMultipleScope Warn")
_NEVER_COMPILED = re.compile(r"(?ms)^[ \t]*#if +false\b.*?^[ \t]*#(?:endif|else)\b")
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#(?:if|elif|else|endif|region|endregion|pragma|nullable)\b.*")


class File(ClassReader):
    grammars = ("tree_sitter_c_sharp.language",)
    literals = kinds(
        "string_literal verbatim_string_literal raw_string_literal character_literal integer_literal real_literal "
        "boolean_literal null_literal"
    )
    groups = kinds("block argument_list binary_expression initializer_expression")
    members = kinds("member_access_expression member_binding_expression")
    calls = kinds("invocation_expression")
    blocks = kinds("block arrow_expression_clause")
    hoisted = kinds("local_function_statement")
    loops: ClassVar = {"foreach_statement": ("right", "body")}
    bindings: ClassVar = {"variable_declarator": ("name", "")}
    tables = kinds("initializer_expression collection_expression")
    catches_failures = r"^catch\s*$|\b(?:Exception|Xunit\w*Exception|Assert\w*Exception|(?:Equal|True)Exception)\b"
    runs_first = r"(?:OneTime)?SetUp|(?:Test|Class)Initialize"

    def __init__(self, path: str, source: str) -> None:
        # Which symbols a build defines is not known, so every branch is read. Two branches may not parse in a row.
        source = _NEVER_COMPILED.sub("", source)
        super().__init__(path, _DIRECTIVE.sub("", source))
        if self.root.has_error and "#el" in source:
            first_branches = re.sub(r"(?ms)^[ \t]*#el(?:se|if)\b.*?^[ \t]*#endif\b", "", source)
            super().__init__(path, _DIRECTIVE.sub("", first_branches))

    def marks(self, node: Node) -> list[Mark]:
        found = []
        for each in (each for child in parts(node) if child.type == "attribute_list" for each in parts(child)):
            if each.type == "attribute":
                made = mark(each, field(each, "name"), each.named_child(1) if each.named_child_count > 1 else None)
                found.append(made._replace(name=made.name.removesuffix("Attribute")))
        return found

    def turns_off(self, mark: Mark) -> bool:
        if mark.name in ("Ignore", "Explicit", "Platform", "OSCondition"):
            return True
        return bool(
            re.fullmatch(r"\w*(?:Fact|Theory)|TestFixture", mark.name) and _SKIP_ARGUMENT.search(mark.arguments)
        )

    def test(self, method: Member, owner: Member) -> Test | None:
        if not method.marked(_TEST):
            return None
        if method.marked(r"\w*TestMethod"):
            may_be_marked_elsewhere = owner.modifiers & {"abstract", "partial"}
            if "public" not in method.modifiers or not (owner.marked(r"\w*TestClass") or may_be_marked_elsewhere):
                return None
        rows, providers, expected = method.marked(_ROW), method.marked(_PROVIDER), method.marked("ExpectedException")
        running = [row for row in rows if not _SKIP_ARGUMENT.search(row.arguments)]
        has_result = any("ExpectedResult=" in each.arguments for each in method.marks)
        marks = [each.node for each in (*rows, *providers, *expected)]
        test = Test("", method.name, field(method.node, "body"), marks, assertions=len(expected) + has_result)
        test = test._replace(skipped=bool(rows) and not running)
        test = self._with_values(test, method)
        names = [re.sub(r'^\((?:nameof\(|")?(\w*).*', r"\1", each.arguments) for each in providers]
        return self.with_rows(test, len(running), names)

    def _with_values(self, test: Test, method: Member) -> Test:
        """NUnit takes cases from the attributes of parameters too."""
        marks = [each for parameter in parts(field(method.node, "parameters")) for each in self.marks(parameter)]
        sources = [each.node for each in marks if each.name in ("Values", "ValueSource", "Range", "Random")]
        return test._replace(marks=[*test.marks, *sources], open_ended=bool(sources))

    def declare(self, member: Node) -> None:
        if member.type != "property_declaration":
            super().declare(member)
        elif value := field(member, "value") or next((n for n in descendants(member) if n.type in self.blocks), None):
            self.values[text(field(member, "name"))] = value

    def bind(self, node: Node, names: Names) -> None:
        name, *rest = parts(node)
        if rest:
            names[text(name)] = rest[-1]

    def name_of(self, node: Node) -> str:
        if node.type in self.members:
            node = node.named_children[-1]
        if node.type == "generic_name":
            node = node.named_children[0]
        return super().name_of(node)

    def receiver(self, node: Node) -> Node | None:
        if node.type == "invocation_expression":
            return field(node, "function")
        if node.type == "conditional_access_expression":
            return field(node, "condition")
        return field(node, "expression")

    def calls_in(self, node: Node) -> list[Call]:
        callee = node.named_children[0]
        if callee.type == "conditional_access_expression":
            return [Call(node, "?", self.name_of(callee.named_children[-1]))]
        if callee.type not in self.members:
            return [Call(node, "", self.name_of(callee))]
        owner = callee.children[0]
        return [Call(node, (owner.type != "." and self.name_of(owner)) or "?", self.name_of(callee))]

    def asserts(self, call: Call) -> int:
        args = self.arguments(call)
        if call.owner.endswith("Assert"):
            if call.name in _NO_CHECK or self.only_reports(call):
                return 0
            if call.name == "That" and len(args) > 1 and "string" not in args[1].type:
                return not self._meets(args[0], args[1])
            return not is_vacuous(self, call.name, args)
        if should := next((each for each in self.chain(call) if each.name == "Should"), None):  # FluentAssertions
            return not call.name.startswith("Should") and not is_vacuous(self, call.name, self._subject(should) + args)
        if call.name == "Should":
            return 0
        if call.name.startswith("Should"):  # Shouldly
            return not is_vacuous(self, call.name, self._subject(call) + args)
        return call.owner == "Should" or bool(_ASSERTS.fullmatch(call.name))

    def _subject(self, call: Call) -> list[Node]:
        return call.node.named_children[0].named_children[:1] or [call.node]

    def _meets(self, subject: Node, constraint: Node) -> bool:
        """Whether a value always meets an NUnit constraint."""
        if constraint.type not in self.calls:
            return is_vacuous(self, text(constraint).replace(".", ""), [subject])
        call = self.calls_in(constraint)[0]
        return call.owner == "Is" and is_vacuous(self, call.name, [subject, *self.arguments(call)])

    def skips(self, call: Call) -> bool:
        if call.owner == "Assert":
            return call.name.startswith(("Ignore", "Inconclusive", "Skip"))
        return call.owner in ("Assume", "Skip")

    def is_conditional(self, call: Call) -> bool:
        return call.name not in ("Ignore", "Inconclusive", "Skip")

    def leaves(self, node: Node) -> str:
        if node.type in self.calls and self.calls_in(node)[0][1:] == ("Assert", "Pass"):
            return "return"
        return super().leaves(node)

    def unwrap(self, node: Node) -> Node | None:
        if node.type == "return_statement" or node.type.endswith("creation_expression"):
            return next((each for each in reversed(parts(node)) if each.type != "argument_list"), None)
        return None

    def size(self, table: Node | None) -> int | None:
        if any(text(row).startswith("..") for row in parts(table)):
            return None
        return super().size(table)
