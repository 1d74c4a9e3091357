"""The tests in a Java file, for JUnit 3, 4 and 5 and TestNG."""

import re
from typing import ClassVar

from tree_sitter import Node

from firsthand.evidence.inventory.classes import ClassReader, Mark, Member, mark
from firsthand.evidence.inventory.reader import Call, Test
from firsthand.evidence.inventory.syntax import descendants, field, kinds, parts, text
from firsthand.evidence.inventory.vacuous import is_vacuous

_TEST = r"\w*Test|TestFactory|TestTemplate|Theory|Property"
_LIFECYCLE = r"(?:Before|After)\w*|DataProvider|Factory"
_ASSERTS = re.compile(
    r"(?:assert|verify)\w*|(?:check|expect|compare(?!To))[A-Z]\w*|fail\w*|expect|andExpect\w*|should\w*"
)
_FLUENT = re.compile(r"assertThat\w*|assertWithMessage|then(?:Thrown\w+|Code)?")
# The links of an AssertJ or Truth chain that check nothing.
_DESCRIBES = re.compile(
    r"as(?:[A-Z]\w*)?|describedAs|that|(?:using|ignoring|overriding|extracting|flatExtracting|filteredOn)\w*"
    r"|withFailMessage|withRepresentation|hasMessageThat|hasCauseThat|and|assertThat|log|all|ifValidationFails|ifError"
)
_MAKES_TABLE = kinds("of asList newArrayList")


class File(ClassReader):
    grammars = ("tree_sitter_java.language",)
    literals = kinds(
        "string_literal character_literal decimal_integer_literal hex_integer_literal decimal_floating_point_literal "
        "true false null_literal"
    )
    groups = kinds("block argument_list binary_expression array_initializer")
    members = kinds("field_access")
    calls = kinds("method_invocation assert_statement")
    blocks = kinds("block")
    loops: ClassVar = {"enhanced_for_statement": ("value", "body")}
    bindings: ClassVar = {"variable_declarator": ("name", "value")}
    tables = kinds("array_initializer argument_list")
    catches_failures = r"\b(?:Throwable|Error|Assertion\w*Error|ComparisonFailure)\b"
    runs_first = r"Before\w*|setUp"

    def marks(self, node: Node) -> list[Mark]:
        modifiers = [each for child in parts(node) if child.type == "modifiers" for each in parts(child)]
        return [mark(each, field(each, "name"), field(each, "arguments")) for each in modifiers]

    def turns_off(self, mark: Mark) -> bool:
        if mark.name == "Test":
            return bool(re.search(r"\benabled=(?!true)|\binvocationCount=0", mark.arguments))
        return bool(re.fullmatch(r"Ignore|Disabled\w*|Enabled(?:If|On|For|In)\w*", mark.name))

    def test(self, method: Member, owner: Member) -> Test | None:
        if not self._is_collected(method, owner):
            return None
        sources = method.marked(r"\w+Sources?")
        expected = [each for each in method.marked("Test") if re.search(r"\bexpected(?:Exceptions)?=", each.arguments)]
        marks = [each.node for each in (*sources, *expected)]
        test = Test("", method.name, field(method.node, "body"), marks, assertions=len(expected))
        rows, providers = 0, []
        for source in sources:
            if source.name == "MethodSource":
                providers += re.findall(r'"(.*?)"', source.arguments) or [method.name]
            elif source.name in ("ValueSource", "CsvSource", "NullSource", "EmptySource", "NullAndEmptySource"):
                rows += _rows(source)
            else:
                test = test._replace(open_ended=True)
        for each in method.marked("Test"):
            providers += map(self._provider, re.findall(r'dataProvider="(.*?)"', each.arguments))
        return self.with_rows(test, rows, providers)

    def _is_collected(self, method: Member, owner: Member) -> bool:
        if method.modifiers & {"private", "static"} or method.marked(_LIFECYCLE):
            return False
        around = owner.node.parent
        is_inner = around is not None and around.type == "class_body" and owner.node.type == "class_declaration"
        if is_inner and not owner.modifiers & {"static", "abstract"} and not owner.marked("Nested|RunWith"):
            return False
        if method.marked("(?:Parameterized|Repeated)?Test"):
            return text(field(method.node, "type")) == "void"
        if method.marked(_TEST):
            return True
        if "public" not in method.modifiers:
            return False
        if owner.marked("Test"):  # TestNG
            return True
        # JUnit 3 goes by name. A base class from another file is taken for a TestCase unless a later JUnit is in use.
        bases = self.bases(owner)
        is_junit3 = re.search(r"\bTestCase\b", bases) or (bases and not re.search(rb"org\.(?:junit|testng)", self.data))
        return bool(is_junit3) and method.name.startswith("test") and not parts(field(method.node, "parameters"))

    def _provider(self, label: str) -> str:
        """The method behind the name of a TestNG data provider."""
        for name, (method, *_) in self.methods.items():
            if any(each.name == "DataProvider" and f'"{label}"' in each.arguments for each in self.marks(method)):
                return name
        return label

    def receiver(self, node: Node) -> Node | None:
        return field(node, "object")

    def calls_in(self, node: Node) -> list[Call]:
        if node.type == "assert_statement":
            return [Call(node, "", "assert")]
        owner = self.receiver(node)
        return [Call(node, "" if owner is None else self.name_of(owner) or "?", text(field(node, "name")))]

    def asserts(self, call: Call) -> int:
        if call.name == "assert":
            return not is_vacuous(self, "assert", parts(call.node))
        args = call.args
        chain = self.chain(call)
        if start := next(filter(self._starts_chain, chain), None):
            if any(each.name == "extract" for each in (call, *chain)):  # REST Assured's checks end there
                return 0
            return not _DESCRIBES.fullmatch(call.name) and not is_vacuous(self, call.name, [*start.args, *args])
        if self._starts_chain(call) or call.name == "assertAll" or self.only_reports(call):
            return 0
        if call.name == "assertThat" and args and args[-1].type == "method_invocation":  # Hamcrest
            matcher = args[-1]
            return not is_vacuous(self, text(field(matcher, "name")), [args[-2], *parts(field(matcher, "arguments"))])
        return bool(_ASSERTS.fullmatch(call.name)) and not is_vacuous(self, call.name, args)

    def _starts_chain(self, call: Call) -> bool:
        if call.name == "then" and call.owner == "?" and call.args:
            return False  # Mockito's `when(...).then(...)`
        return bool(_FLUENT.fullmatch(call.name)) and len(call.args) < 2

    def skips(self, call: Call) -> bool:
        return bool(re.fullmatch(r"assum(?:e[A-Z]\w*|ingThat)", call.name)) or (
            call.name == "abort" and call.owner in ("", "Assumptions")
        )

    def is_conditional(self, call: Call) -> bool:
        known = [self.truth(arg) for arg in call.args if arg.type != "string_literal"]
        return call.name != "abort" and (call.name == "assumeFalse") not in known

    def loop(self, node: Node) -> tuple[Node | None, Node | None]:
        if node.type == "method_invocation" and text(field(node, "name")) == "forEach":
            return self.receiver(node), field(node, "arguments")
        return super().loop(node)

    def unwrap(self, node: Node) -> Node | None:
        if node.type == "array_creation_expression":
            return field(node, "value")
        if node.type == "return_statement":
            return node.named_child(0)
        if node.type != "method_invocation":
            return None
        call = self.calls_in(node)[0]
        if call.name in ("stream", "iterator") and not call.args:
            return self.receiver(node)
        if call.name not in _MAKES_TABLE:
            return None
        if len(call.args) == 1 and call.args[0].type in ("array_creation_expression", "identifier"):
            return call.args[0]
        return field(node, "arguments")


def _rows(source: Mark) -> int:
    for node in descendants(source.node):
        if node.type == "element_value_array_initializer" and "nullValues={" not in text(node.parent).replace(" ", ""):
            return len(parts(node))
        if node.type == "string_literal" and text(node).startswith('"""'):
            return len(re.findall(r"(?m)^\s*[^#\s]", text(node)[3:-3]))
    return 2 if source.name == "NullAndEmptySource" else 1
