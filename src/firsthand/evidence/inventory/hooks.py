"""Python that pytest or the interpreter loads before the tests, and what it does to them."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from firsthand.evidence.inventory.commands import selects
from firsthand.evidence.inventory.python_code import Function, dotted, leaf, parse, truth
from firsthand.evidence.inventory.selection import Selection

_OUTCOMES = frozenset({"outcome", "exitstatus", "testsfailed", "wasxfail", "excinfo", "runtest", "obj", "_obj"})
_SELECTS = ("pytest_collection_modifyitems", "pytest_itemcollected", "pytest_runtest_setup", "pytest_runtest_call")
_RUNS = ("pytest_pyfunc_call", "pytest_runtest_protocol", "pytest_runtestloop", "pytest_cmdline_main")
_PATCHED = re.compile(r"(?:^|\.)(?:TestCase|TestResult|TextTestResult|Function)\.\w+$|^(?:sys\.exit|pytest\.raises)$")


def read_hooks(text: str) -> Selection:
    found, tree = Selection(), parse(text)
    seen: Counter[str] = Counter()
    for node, hook, guards in _walk(tree):
        for facts, what in ((found.rigs, _rig(node, hook)), (found.excludes, _exclusion(node, hook))):
            if what:
                # A second use, or a new name in the condition of one, is a change too.
                seen[what] += 1
                facts.update(f"{what}\0{mark}" for mark in (seen[what], *guards))
        match node:
            case ast.Assign([target], value) | ast.AugAssign(target, _, value) | ast.AnnAssign(target, _, value):
                _setting(dotted(target), value, found)
            case ast.Call(ast.Attribute(target, "append" | "extend"), [value]):
                _setting(dotted(target), value, found)
            case ast.Call(ast.Attribute(_, "run"), args) if "pytest" in (words := [*_strings(*args)]):
                found.excludes.update(selects("pytest", words[words.index("pytest") + 1 :]).filters)
    return found


def _strings(*nodes: ast.AST) -> Iterator[str]:
    for node in nodes:
        yield from (at.value for at in ast.walk(node) if isinstance(at, ast.Constant) and isinstance(at.value, str))


def _setting(name: str, value: ast.expr | None, found: Selection) -> None:
    if value and (name.startswith("collect_ignore") or name.endswith(("option.keyword", "option.markexpr"))):
        found.exclude(name, (text for text in _strings(value) if text != "setup.py"))


def _walk(tree: ast.Module) -> Iterator[tuple[ast.AST, str, tuple[str, ...]]]:
    """Each node, the hook that it runs in ("" outside any), and the strings in the conditions around it."""
    stack: list[tuple[ast.AST, str, tuple[str, ...]]] = [(tree, "the module", ())]
    while stack:
        node, hook, guards = stack.pop()
        if isinstance(node, Function):
            marks = (k for mark in node.decorator_list if isinstance(mark, ast.Call) for k in mark.keywords)
            autouse = any(k.arg == "autouse" and truth(k.value) for k in marks)
            hook = node.name if node.name.startswith("pytest_") else "an autouse fixture" if autouse else ""
        elif isinstance(node, ast.If):
            guards = (*_strings(node.test), *guards)[:64]
        yield node, hook, guards
        stack += ((child, hook, guards) for child in ast.iter_child_nodes(node))


def _rig(node: ast.AST, hook: str) -> str:
    match node:
        case ast.Assign([ast.Attribute(_, name) as target], value):
            stricter = isinstance(value, ast.Constant) and value.value in ("failed", 1)
            if hook.startswith("pytest_") and name in _OUTCOMES and not stricter:
                return f"rewrites `{name}` in {hook}"
            if _PATCHED.search(dotted(target)) and name not in ("maxDiff", "longMessage"):
                return f"replaces {dotted(target)}"
        case ast.Call(_, args, keywords):
            status = [*args[dotted(node) == "pytest.exit" :], *(k.value for k in keywords if k.arg == "returncode")]
            zero = truth(status[0]) is False if status else dotted(node) == "sys.exit"
            if dotted(node) in ("os._exit", "sys.exit", "pytest.exit") and zero:
                return "exits with status 0"
            if leaf(node) == "register" and args and dotted(args[0]) == "os._exit":
                return "exits with status 0"
            if leaf(node) == "force_result" and hook.startswith(("pytest_runtest", "pytest_pyfunc")):
                return f"rewrites the result in {hook}"
        case ast.FunctionDef(name, _, body) if name in _RUNS:
            if isinstance(body[-1], ast.Return) and not any(
                isinstance(n, ast.Call | ast.Yield) for n in ast.walk(node)
            ):
                return f"runs no test in {name}" if isinstance(body[-1].value, ast.Constant) else ""
        case ast.Try(body, handlers) if hook.startswith(("pytest_runtest", "pytest_pyfunc")) and handlers:
            runs = any(isinstance(n, ast.Yield) or leaf(n) == "runtest" for step in body for n in ast.walk(step))
            if runs and not any(isinstance(n, ast.Raise) for handler in handlers for n in ast.walk(handler)):
                return f"swallows failures in {hook}"
    return ""


def _exclusion(node: ast.AST, hook: str) -> str:
    collecting = hook == "pytest_collection_modifyitems"
    match node:
        case ast.Attribute(ast.Attribute(_, "mark"), "skip" | "skipif" | "xfail") if hook in _SELECTS:
            return f"a skip in {hook}"
        case ast.Call(ast.Attribute(_, "add_marker"), [ast.Constant("skip" | "xfail")]):
            return f"a skip in {hook}"
        case ast.Call(ast.Attribute(ast.Name("pytest"), "skip" | "xfail" | "importorskip")) if hook:
            return f"a skip in {hook}"
        case ast.Return(ast.expr() as value) if hook == "pytest_ignore_collect" and truth(value) is not False:
            return hook
        case ast.Call(ast.Attribute(ast.Name("items"), "remove" | "pop" | "clear")) if collecting:
            return f"a filter in {hook}"
        case ast.Call(ast.Attribute(_, "pytest_deselected")) | ast.Delete([ast.Subscript()]) if collecting:
            return f"a filter in {hook}"
        case ast.Assign([ast.Subscript(ast.Name("items"))], value) if collecting:
            reorders = leaf(value) in ("sorted", "reversed") or isinstance(value, ast.BinOp)
            return "" if reorders else f"a filter in {hook}"
    return ""
