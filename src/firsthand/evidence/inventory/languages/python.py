"""The tests that pytest or unittest would collect from a Python file."""

from collections.abc import Iterator

from tree_sitter import Node

from firsthand.evidence.inventory.languages.python_bodies import Bodies, argument
from firsthand.evidence.inventory.reader import Names, Test
from firsthand.evidence.inventory.syntax import field, inner, kinds, parts, text

_SET_UP = kinds("setUp setUpClass asyncSetUp setup_method setup_class setUpModule setup_module")
_PLAIN_BASES = kinds("object ABC Generic Protocol Exception Enum NamedTuple")
_MAX_ANCESTORS = 32


class File(Bodies):
    def tests(self) -> Iterator[Test]:
        name = self.path.rpartition("/")[2]
        self.for_pytest = name.startswith(("test_", "tests.")) or name.endswith(("_test.py", "_tests.py"))
        self.classes: dict[Node, Names] = {}
        self.marks: dict[Node, list[Node]] = {}  # the decorators of each definition
        statements = list(self._statements(self.root))
        for node in statements:
            if node.type in ("import_statement", "import_from_statement"):
                self._import(node)
        self.values = self._names(statements)
        skipped = self.run([node for node in statements if not node.type.endswith("definition")]).skips
        return self._collect(self.values, (), [], skipped)

    def _statements(self, block: Node) -> Iterator[Node]:
        """Those that may run in the block's own scope when the file is imported."""
        for node in self.flatten(parts(block)):
            if node.type in ("if_statement", "elif_clause"):
                condition = "".join(text(field(node, "condition")).split())
                never = condition.startswith("__name__==") or condition.rpartition(".")[2] == "TYPE_CHECKING"
                clauses = node.children_by_field_name("alternative")
                if not never:
                    clauses = node.children_by_field_name("consequence") + clauses
            elif node.type in ("try_statement", "with_statement"):
                clauses = sorted(parts(node), key=lambda clause: clause.type != "except_clause")
            else:
                yield node
                continue
            for clause in clauses:
                if clause.type != "with_clause":
                    yield from self._statements(clause)

    def _import(self, node: Node) -> None:
        module = text(field(node, "module_name"))
        for each in node.children_by_field_name("name"):
            name = text(field(each, "name") or each)
            self.imported[text(field(each, "alias") or each)] = f"{module}.{name}" if module else name

    def _names(self, statements: list[Node]) -> Names:
        """What each name stands for once these have run. `f.__test__ = ...` binds that dotted name."""
        names: Names = {}
        for node in statements:
            if node.type.endswith("definition"):
                definition = field(node, "definition") or node
                names[text(field(definition, "name"))] = definition
                self.marks[definition] = self.decorators(node)
            elif node.type == "assignment":
                targets, value = [], node
                while value.type == "assignment" and (right := field(value, "right")):
                    targets.append(text(field(value, "left")))
                    value = right
                by_hand = value.type == "call" and list(map(text, parts(field(value, "arguments")))) == targets
                if not by_hand:  # `f = decorator(f)` leaves the function what it was
                    names.update(dict.fromkeys(targets, value))
            elif node.type == "delete_statement":
                gone = node.named_children[0]
                for each in parts(gone) if gone.type in self.tables else [gone]:
                    names.pop(text(each), None)
        return names

    def _collect(self, names: Names, group: tuple[str, ...], marks: list[Node], skipped: bool) -> Iterator[Test]:
        scope = group, (names if group else {})
        self.scope, self.attributes = scope
        skipped = skipped or self.truth(names.get("__test__")) is False or self.may_skip(names.get("pytestmark"))
        for name, node in names.items():
            if node.type == "function_definition" and (name in _SET_UP or self.is_autouse(self.marks[node])):
                skipped = skipped or self.read(field(node, "body")).skips_always
        for name, node in names.items():
            self.scope, self.attributes = scope
            off = skipped or self.truth(names.get(f"{name}.__test__")) is False
            if node.type == "function_definition" and name.startswith("test") and (group or self.for_pytest):
                if not any(self.leaf(mark) in ("fixture", "property") for mark in self.marks[node]):
                    yield self._test(Test("::".join(group), name, field(node, "body"), skipped=off), node, marks)
            elif node.type == "class_definition" and name not in group:
                lineage, foreign = self._lineage(node)
                inherited = self._inherit(lineage)
                if foreign or (self.for_pytest and name.startswith("Test") and "__init__" not in inherited):
                    own = [mark for ancestor in lineage for mark in self.marks[ancestor]]
                    yield from self._collect(inherited, (*group, name), marks + own, off)

    def decorators(self, node: Node) -> list[Node]:
        return [each.named_children[0] for each in node.named_children if each.type == "decorator"]

    def is_autouse(self, marks: list[Node]) -> bool:
        return any(self.truth(argument(mark, "autouse")) for mark in marks)

    def _lineage(self, node: Node) -> tuple[list[Node], bool]:
        """A class and its ancestors in this file, and whether one from elsewhere may make it a `TestCase`."""
        lineage, foreign = [node], False
        for ancestor in lineage:
            for base in parts(field(ancestor, "superclasses")):
                known = self.values.get(self.dotted(base))
                if known and known.type == "class_definition" and known != ancestor:
                    if known not in lineage and len(lineage) < _MAX_ANCESTORS:
                        lineage.append(known)
                elif base.type != "keyword_argument":
                    foreign |= self.leaf(field(base, "value") or base) not in _PLAIN_BASES
        return lineage, foreign

    def _inherit(self, lineage: list[Node]) -> Names:
        inherited: Names = {}
        for ancestor in reversed(lineage):
            if ancestor not in self.classes:
                self.classes[ancestor] = self._names(list(self._statements(ancestor.named_children[-1])))
            for name, member in self.classes[ancestor].items():
                if ancestor == lineage[0] or member.type != "class_definition":
                    inherited[name] = member
        return inherited

    def _test(self, test: Test, node: Node, inherited_marks: list[Node]) -> Test:
        marks = inherited_marks + self.marks[node]
        skipped = test.skipped or any(map(self.may_skip, marks))
        disabled = skipped and any(map(self.disables, marks))
        if self.read(test.body).skips_always:
            calls = (call for call in map(inner, parts(test.body)) if call.type == "call")
            disabled = disabled or any(self.skips(self.calls_in(call)[0]) and self.disables(call) for call in calls)
        parameters = [each for each in parts(field(node, "parameters")) if text(each) != "self"]
        self.test_code.add(node.parent if self.marks[node] and node.parent else node)
        tables = [table for mark in marks if (table := self._parameters(mark))]
        return test._replace(marks=self.marks[node] + parameters, tables=tables, skipped=skipped, disabled=disabled)

    def _parameters(self, mark: Node) -> Node | None:
        if self.leaf(mark) == "parametrize":
            return argument(mark, "argvalues", 1)
        return argument(mark, "input", 0) if self.dotted(mark) == "parameterized.expand" else None
