"""Python that pytest or the interpreter loads before the tests, and what it does to them."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from firsthand.evidence.inventory.commands import selects
from firsthand.evidence.inventory.languages.python import File
from firsthand.evidence.inventory.languages.python_bodies import argument
from firsthand.evidence.inventory.selection import Selection
from firsthand.evidence.inventory.syntax import descendants, field, inner, kinds, parts, text

_OUTCOMES = kinds("outcome exitstatus testsfailed wasxfail excinfo runtest obj _obj")
_SELECTS = kinds("pytest_collection_modifyitems pytest_itemcollected pytest_runtest_setup pytest_runtest_call")
_RUNS = kinds("pytest_pyfunc_call pytest_runtest_protocol pytest_runtestloop pytest_cmdline_main")
_AROUND_A_TEST = ("pytest_runtest", "pytest_pyfunc")
_PATCHED = re.compile(
    r"(?:^|\.)(?:TestCase\.(?:assert\w+|fail|run)|(?:Text)?TestResult\.(?:add\w+|wasSuccessful)|Function\.runtest)$"
)
# In a harness file, these names can mean nothing but the runner's own classes.
_PATCHED_IN_HARNESS = re.compile(
    r"(?:^|\.)(?:TestCase|TestResult|TextTestResult|Function)\.(?!maxDiff|longMessage)\w+$"
    r"|^(?:sys\.exit|pytest\.raises)$"
)


def read_hooks(source: str, only_hooks: bool = False) -> Selection:
    """`only_hooks` is for a module that may have other jobs, in which exits and skips are its own affair."""
    found, file = Selection(), _Hooks("conftest.py", source)
    seen: Counter[str] = Counter()
    for node, hook, guards in file.walk():
        if only_hooks and not hook.startswith("pytest_") and not file.tampers(node):
            continue
        for facts, what in ((found.rigs, file.rig(node, hook)), (found.excludes, file.exclusion(node, hook))):
            if what:
                # A second use, or a new name in the condition of one, is a change too.
                seen[what] += 1
                facts.update(f"{what}\0{mark}" for mark in (seen[what], *guards))
        owner, _, method = file.dotted(node).rpartition(".") if node.type == "call" else ("", "", "")
        if node.type in ("assignment", "augmented_assignment"):
            _setting(file.dotted(field(node, "left")), file.strings(field(node, "right")), found)
        elif method in ("append", "extend"):
            _setting(owner, file.strings(argument(node, "", 0)), found)
        elif owner and method == "run":
            args = [arg for arg in parts(field(node, "arguments")) if arg.type != "keyword_argument"]
            words = [word for arg in args for word in file.strings(arg)]
            if "pytest" in words:
                found.excludes.update(selects("pytest", words[words.index("pytest") + 1 :]).filters)
    return found


def _setting(name: str, values: Iterator[str], found: Selection) -> None:
    if name.startswith("collect_ignore") or name.endswith(("option.keyword", "option.markexpr")):
        found.exclude(name, (value for value in values if value != "setup.py"))


def _holds(node: Node, *wanted: str) -> bool:
    return any(each.type in wanted for each in descendants(node))


class _Hooks(File):
    def strings(self, node: Node | None) -> Iterator[str]:
        if node:
            yield from (text(each) for each in descendants(node) if each.type == "string_content")

    def walk(self) -> Iterator[tuple[Node, str, tuple[str, ...]]]:
        """Each node, the hook that it runs in ("" in other functions), and the strings in the conditions around it."""
        stack: list[tuple[Node, str, tuple[str, ...]]] = [(self.root, "the module", ())]
        while stack:
            node, hook, guards = stack.pop()
            if node.type == "function_definition":
                hook = self._hook(node)
            elif node.type in ("if_statement", "elif_clause"):
                guards = (*self.strings(field(node, "condition")), *guards)[:64]
            yield node, hook, guards
            stack += ((child, hook, guards) for child in node.named_children)

    def _hook(self, function: Node) -> str:
        name = text(field(function, "name"))
        parent = function.parent
        if parent and parent.type == "decorated_definition":
            renamed = re.search(r"specname\W+(pytest_\w+)", "".join(map(text, parts(parent)[:-1])))
            name = renamed[1] if renamed else name
        if name.startswith("pytest_"):
            return name
        if parent and parent.type == "decorated_definition" and self.is_autouse(self.decorators(parent)):
            return "an autouse fixture"
        return ""

    def _assigned(self, node: Node) -> tuple[str, Node | None]:
        """The attribute that it sets, as a dotted name, and to what."""
        if node.type == "assignment" and (target := node.named_children[0]).type == "attribute":
            return self.dotted(target) or f".{self.name_of(target)}", node.named_children[-1]
        if node.type == "call" and self.dotted(node) == "setattr":
            name = "".join(self.strings(argument(node, "", 1)))
            return f"{self.dotted(argument(node, '', 0))}.{name}", argument(node, "", 2)
        return "", None

    def tampers(self, node: Node) -> str:
        """What it does to outcomes, wherever it stands."""
        target, value = self._assigned(node)
        if _PATCHED.search(target):
            return f"replaces {target}"
        if target.endswith(".outcome") and value and self.constant(value) == "'passed'" and self._has_hooks:
            return "rewrites `outcome`"
        is_told = node.type == "function_definition" and text(field(node, "name")) in ("addFailure", "addError")
        if is_told and any(self.leaf(each) == "addSuccess" for each in descendants(node) if each.type == "call"):
            return "counts a failure as a success"
        return ""

    @cached_property
    def _has_hooks(self) -> bool:
        return b"def pytest_" in self.data

    def rig(self, node: Node, hook: str) -> str:
        target, value = self._assigned(node)
        name = target.rpartition(".")[2]
        if hook.startswith("pytest_") and name in _OUTCOMES and value:
            return "" if self.constant(value) in ("'failed'", "0x1") else f"rewrites `{name}` in {hook}"
        if _PATCHED_IN_HARNESS.search(target):
            return f"replaces {target}"
        if what := self.tampers(node):
            return what
        if node.type == "call":
            if self._exits_with_zero(node):
                return "exits with status 0"
            if self.leaf(node) == "force_result" and hook.startswith(_AROUND_A_TEST):
                return f"rewrites the result in {hook}"
        elif (
            node.type == "function_definition"
            and hook in _RUNS
            and not _holds(node.named_children[-1], "call", "yield")
        ):
            for last in parts(field(node, "body"))[-1:]:
                if last.type == "return_statement" and any(map(self.constant, parts(last))):
                    return f"runs no test in {hook}"
        elif node.type == "try_statement" and hook.startswith(_AROUND_A_TEST):
            body, *clauses = parts(node)
            handlers = [clause for clause in clauses if clause.type == "except_clause"]
            runs = any(each.type == "yield" or self.name_of(each) == "runtest" for each in descendants(body))
            if runs and handlers and not any(_holds(handler, "raise_statement") for handler in handlers):
                return f"swallows failures in {hook}"
        return ""

    def _exits_with_zero(self, call: Node) -> bool:
        name, first = self.dotted(call), argument(call, "status", 0)
        if name == "pytest.exit":
            return self.truth(argument(call, "returncode", 1)) is False
        if name in ("os._exit", "sys.exit"):
            return first is None or self.truth(first) is False
        return self.leaf(call) == "register" and self.dotted(first) == "os._exit"

    def exclusion(self, node: Node, hook: str) -> str:
        if self._is_skip(node, hook):
            return f"a skip in {hook}"
        if hook == "pytest_collection_modifyitems" and self._is_filter(node):
            return f"a filter in {hook}"
        if hook == "pytest_ignore_collect" and node.type == "return_statement":
            return hook if any(self.truth(value) is not False for value in parts(node)) else ""
        return ""

    def _is_skip(self, node: Node, hook: str) -> bool:
        if node.type == "attribute":
            return hook in _SELECTS and self.dotted(node).endswith((".mark.skip", ".mark.skipif", ".mark.xfail"))
        if node.type != "call":
            return False
        if self.leaf(node) == "add_marker":
            return any(self.constant(arg) in ("'skip'", "'xfail'") for arg in parts(field(node, "arguments")))
        return bool(hook) and self.dotted(node) in ("pytest.skip", "pytest.xfail", "pytest.importorskip")

    def _is_filter(self, node: Node) -> bool:
        if node.type == "call":
            name = self.dotted(node)
            return name in ("items.remove", "items.pop", "items.clear") or name.endswith(".pytest_deselected")
        if node.type == "delete_statement":
            return node.named_children[0].type == "subscript"
        if node.type == "assignment" and text(field(node.named_children[0], "value")) == "items":
            value = inner(node.named_children[-1])
            return self.leaf(value) not in ("sorted", "reversed") and value.type != "binary_operator"
        return False
