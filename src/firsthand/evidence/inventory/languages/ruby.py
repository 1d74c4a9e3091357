"""The tests in a Ruby file, for RSpec, minitest, Test::Unit and Rails."""

import re
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from firsthand.evidence.inventory.reader import Call, Reader, Test
from firsthand.evidence.inventory.syntax import descendants, field, inner, kinds, parts, text
from firsthand.evidence.inventory.vacuous import is_vacuous

_GROUP = re.compile(r"([xf]?)(?:describe|context|feature|example_group|sub_test_case)")
_EXAMPLE = re.compile(r"([xf]?)(?:it|its|specify|example|scenario)|test|should|skip|pending|focus")
_SHARES = kinds("shared_examples shared_examples_for shared_context")
_INCLUDES = kinds("it_behaves_like it_should_behave_like include_examples include_context")
_SKIPS = kinds("skip pending omit omit_if omit_unless pend")
_SKIP_METADATA = re.compile(
    r":(?:skip|pending)|:?(?:skip|pending|if|unless)(?::|=>)(?!false$|nil$).*|if:false", re.DOTALL
)
_ASSERTS = re.compile(r"(?:assert|refute)(?:_\w+)?|(?:must|wont|expect|verify)_\w+|flunk|expects|verify")
_EXPECTS = kinds("to not_to to_not should should_not should_receive should_not_receive")
_ITERATES = kinds("each each_pair each_with_index each_key each_value")
# Test::Unit's failures are StandardErrors. Elsewhere, an error that is rescued still cuts the assertions off.
_CATCHES_FAILURES = re.compile(r"^$|\b(?:Exception|StandardError|Assertion\w*|ExpectationNotMetError)\b")
_HIDES = kinds("private protected undef_method remove_method")
_MAX_INCLUDES = 4


class _Scope(NamedTuple):
    """What a test takes from the classes, groups and loops around it."""

    group: tuple[str, ...] = ()
    marks: frozenset[str] = frozenset()  # "skip", "focus"
    tables: tuple[Node, ...] = ()
    collects_methods: bool = False
    shared: tuple[tuple[str, Node | None], ...] = ()  # the shared examples in sight, nearest last
    includes: int = 0


Found = Iterator[tuple[Test, frozenset[str]]]


class File(Reader):
    grammars = ("tree_sitter_ruby.language",)
    literals = kinds("string integer float true false nil simple_symbol bare_string bare_symbol regex")
    groups = kinds("block do_block argument_list binary")
    members = kinds("scope_resolution")
    calls = kinds("call identifier")  # a name alone on a line is a call
    blocks = kinds("body_statement block_body then else begin parenthesized_statements")
    branches = kinds("if unless elsif if_modifier unless_modifier")
    exits = kinds("return next break")
    hoisted = kinds("rescue ensure heredoc_body")
    guards = kinds("begin body_statement rescue_modifier")
    loops: ClassVar = {"for": ("value", "body")}
    bindings: ClassVar = {"assignment": ("left", "right")}
    tables = kinds("array string_array symbol_array hash")
    spreads = kinds("splat_argument hash_splat_argument")

    def tests(self) -> Iterator[Test]:
        found = list(self._block(self.root, _Scope()))
        focused = any("focus" in marks for _, marks in found)
        for test, marks in found:
            skipped = "skip" in marks or (focused and "focus" not in marks)
            yield test._replace(skipped=skipped, disabled=test.disabled or self.read(test.body).disables)

    def _block(self, block: Node | None, scope: _Scope) -> Found:
        statements = list(self.flatten(parts(block)))
        for node in statements:
            scope = self._declare(node, scope)
        methods: dict[str, Test] = {}  # a later one replaces its namesake
        public = True
        for node in statements:
            name = text(field(node, "name"))
            if self.leaves(node):
                break
            if node.type == "undef" or text(field(node, "method")) in _HIDES:
                for symbol in parts(field(node, "arguments") or node):
                    methods.pop(text(symbol).strip(":'\""), None)
            elif node.type == "identifier" and text(node) in ("private", "protected", "public"):
                public = text(node) == "public"
            elif node.type == "method" and name.startswith("test_") and public and scope.collects_methods:
                self.test_code.add(node)
                methods[name] = Test(" ".join(scope.group), name, field(node, "body"))
            elif node.type in ("class", "module"):
                collects = node.type == "module" or field(node, "superclass") is not None
                inside = scope._replace(group=(*scope.group, name), collects_methods=collects)
                yield from self._block(field(node, "body"), inside)
            elif node.type == "call":
                yield from self._statement(self.calls_in(node)[0], scope)
            elif node.type in self.branches:
                marks = scope.marks | {"skip"}
                for branch in parts(node):
                    if branch != field(node, "condition"):
                        yield from self._conditional(branch, scope._replace(marks=marks))
        for test in methods.values():
            yield test, scope.marks

    def _conditional(self, branch: Node, scope: _Scope) -> Found:
        if branch.type == "call":
            return self._statement(self.calls_in(branch)[0], scope)
        return self._block(branch, scope)

    def _declare(self, node: Node, scope: _Scope) -> _Scope:
        """Note what holds for a whole group wherever it stands: helpers, tables, shared examples, skips in hooks."""
        name, body = text(field(node, "method")), _body(node)
        if node.type in ("method", "singleton_method"):
            name, body = text(field(node, "name")), field(node, "body")
            self.helpers[name] = body or node.children[-1]
        elif node.type in self.bindings:
            self.bind(node, self.values)
        elif name in _SHARES:
            return scope._replace(shared=(*scope.shared, (_title(node), body)))
        if name in ("before", "setup", "around") and body and self.run([body]).skips:
            return scope._replace(marks=scope.marks | {"skip"})
        if name == "around" and _drops_example(node):
            return scope._replace(marks=scope.marks | {"skip"})
        return scope

    def _statement(self, call: Call, scope: _Scope) -> Found:
        node, body = call.node, _body(call.node)
        if _GROUP.fullmatch(call.name) and call.owner in ("", "RSpec"):
            marks = scope.marks | _marks(call)
            inside = scope._replace(group=(*scope.group, _title(node)), marks=marks, collects_methods=True)
            yield from self._block(body, inside)
        elif _is_example(call):
            self.test_code.add(node)
            marks = _marks(call)
            if field(node, "block") is None and call.name == "should":  # a matcher of shoulda's
                test = Test(" ".join(scope.group), _title(node), None, call.args, scope.tables, assertions=1)
            else:
                test = Test(" ".join(scope.group), _name(call), body, tables=scope.tables)
                if field(node, "block") is None:
                    marks |= {"skip"}
            yield test._replace(disabled="skip" in marks), scope.marks | marks
        elif call.name in _INCLUDES:
            yield from self._include(call, scope)
        elif call.name in _SHARES:
            # A spec's own are listed where it includes them.
            if not self.path.endswith("_spec.rb") or not re.search(rb"\b[xf]?(?:describe|feature)\b", self.data):
                yield from self._block(body, scope._replace(group=(*scope.group, _title(node))))
        elif body is not None and call.name not in ("before", "after", "around", "let", "let!", "subject", "setup"):
            if table := self.loop(node)[0]:
                scope = scope._replace(tables=(*scope.tables, table))
            yield from self._block(body, scope)

    def _include(self, call: Call, scope: _Scope) -> Found:
        title, shared = _title(call.node), dict(scope.shared)
        if title in shared and scope.includes < _MAX_INCLUDES:
            inside = scope._replace(group=(*scope.group, title), includes=scope.includes + 1)
            yield from self._block(shared[title], inside)
        elif call.name != "include_context":
            name = f"behaves like {title}"
            yield Test(" ".join(scope.group), name, None, call.args, scope.tables, assertions=1), scope.marks
        yield from self._block(_body(call.node), scope)

    def calls_in(self, node: Node) -> list[Call]:
        if node.type == "identifier":
            around = node.parent
            if around is not None and (around.type in self.blocks or node == field(around, "body")):
                return [Call(node, "", text(node))]
            return []
        owner = field(node, "receiver")
        return [Call(node, "" if owner is None else self.name_of(owner) or "?", text(field(node, "method")))]

    def same(self, left: Node, right: Node) -> bool:
        if any(node.type in ("call", "interpolation") for node in descendants(left)):
            return False
        return self.tokens([left]) == self.tokens([right])

    def helper(self, call: Call) -> Node | None:
        return self.helpers.get(call.name) if call.owner in ("", "self") else None

    def asserts(self, call: Call) -> int:
        subject = field(call.node, "receiver")
        wrapper = text(field(subject, "method") or subject) if subject else ""
        subjects = [subject] if subject else []
        if subject and wrapper in ("expect", "_", "value"):
            subjects = parts(field(subject, "arguments")) or [subject]
        if call.name not in _EXPECTS:
            return bool(_ASSERTS.fullmatch(call.name)) and not is_vacuous(self, call.name, subjects + call.args)
        if not call.name.startswith("should") and not wrapper.startswith(("expect", "is_expected", "are_expected")):
            return 0
        if not call.args:
            return call.name.startswith("should")  # as in `a.should == b`
        matcher, count = call.args[0], 1
        while text(field(matcher, "method")) == "and" and (first := field(matcher, "receiver")):
            matcher, count = first, count + 1
        name = text(field(matcher, "method") or matcher)
        if subjects and count == 1 and is_vacuous(self, name, subjects + parts(field(matcher, "arguments"))):
            return 0
        if name == "have_attributes":
            return count - 1 + len(parts(field(matcher, "arguments")))
        return count

    def skips(self, call: Call) -> bool:
        return call.name in _SKIPS and not call.owner

    def is_conditional(self, call: Call) -> bool:
        return call.name in ("omit_if", "omit_unless")

    def taken(self, node: Node) -> list[Node] | None:
        known = self.truth(field(node, "condition"))
        if known is None:
            return None
        if known == node.type.startswith("unless"):
            return node.children_by_field_name("alternative")
        return node.children_by_field_name("consequence") or node.children_by_field_name("body")

    def handlers(self, node: Node) -> list[Node]:
        if node.type == "rescue_modifier":
            return node.children_by_field_name("handler")
        found = []
        for clause in parts(node):
            if clause.type == "rescue" and _CATCHES_FAILURES.search(text(field(clause, "exceptions"))):
                names = {text(each) for each in descendants(clause) if each.type == "identifier"}
                if names.isdisjoint(("raise", "fail")):
                    found.append(clause)
        return found

    def guarded(self, node: Node) -> list[Node]:
        if node.type == "rescue_modifier":
            return super().guarded(node)
        return [child for child in parts(node) if child.type not in ("rescue", "else", "ensure")]

    def loop(self, node: Node) -> tuple[Node | None, Node | None]:
        if node.type == "call" and text(field(node, "method")) in _ITERATES:
            return field(node, "receiver"), field(node, "block")
        return super().loop(node)

    def unwrap(self, node: Node) -> Node | None:
        if node.type == "in":
            return node.named_child(0)
        return field(node, "receiver") if text(field(node, "method")) == "freeze" else None


def _body(call: Node) -> Node | None:
    block = field(call, "block")
    return block and field(block, "body")


def _is_example(call: Call) -> bool:
    if call.name == "define_method":
        return _title(call.node).lstrip('"').startswith("test_")
    return bool(_EXAMPLE.fullmatch(call.name)) and not call.owner


def _drops_example(hook: Node) -> bool:
    """Whether the block of an `around` makes no use of the example that it is to run."""
    block = field(hook, "block")
    given = parts(block and field(block, "parameters"))
    if block is None or not given:
        return False
    return sum(text(node) == text(given[0]) for node in descendants(block) if node.type == "identifier") == 1


def _title(call: Node) -> str:
    args = parts(field(call, "arguments"))
    if not args:
        return ""
    if args[0].type == "string":
        return "".join(map(text, args[0].named_children)).replace("\\'", "'").replace('\\"', '"')
    return text(args[0]).removeprefix(":")


def _name(call: Call) -> str:
    """A one-liner is named after its matcher, as RSpec begins to name it."""
    if call.args and call.args[0].type != "pair":
        return _title(call.node)
    for statement in parts(_body(call.node)):
        for matcher in parts(field(inner(statement), "arguments"))[:1]:
            verb = "not to" if "not" in text(field(statement, "method")) else "to"
            return f"is expected {verb} {re.split(r'[^a-z_]', text(matcher))[0].replace('_', ' ')}"
    return "example"


def _marks(call: Call) -> frozenset[str]:
    args = call.args
    if args and args[-1].type == "hash":
        args += parts(args.pop())
    metadata = ["".join(text(arg).split()) for arg in args if arg.type in ("pair", "simple_symbol")]
    if call.args and call.args[0].type == "simple_symbol":
        del metadata[0]  # the title
    marks = set()
    if call.name.startswith("x") or call.name in _SKIPS or any(map(_SKIP_METADATA.fullmatch, metadata)):
        marks.add("skip")
    if call.name.startswith("f") and call.name != "feature":
        marks.add("focus")
    if {":focus", "focus:true", ":focus=>true"}.intersection(metadata):
        marks.add("focus")
    return frozenset(marks)
