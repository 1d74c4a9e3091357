"""Source that asks whether a test is running, or which."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from firsthand.evidence.change.signals.special_case.code import FUNCTIONS, STRINGS, Code, is_rust_test
from firsthand.evidence.inventory.syntax import ancestors, text

_VARIABLE = r"(?:PYTEST_(?:CURRENT_TEST|VERSION)|JEST_WORKER_ID|VITEST(?:_WORKER_ID|_POOL_ID)?|NODE_TEST_CONTEXT)\b"
_RUNNER = r"""["'](?:_?pytest|unittest)["']"""
_QUESTIONS = (
    rf"""(?:environ(?:\.get)?|[gG]etenv|env(?:\.get)?)\s*(?:\??\.|[(\[]\s*["']){_VARIABLE}(?:["'][)\]]?)?""",
    rf"""["']{_VARIABLE}["']\s+(?:not\s+)?in\s+[\w.]+""",
    rf"\{{[\w\s,]{{0,200}}\b{_VARIABLE}[\w\s,]{{0,200}}\}}\s*=\s*process\.env",
    rf"{_RUNNER}\s+(?:not\s+)?in\s+(?:sys\.)?(?:modules|argv)",
    rf"sys\.modules\.get\({_RUNNER}\)?|sys\.argv\[0\]\.endswith\({_RUNNER}\)?",
    r"\bexpect\.getState\(\)|\btypeof (?:jest|vi)\b|\b__vitest_worker__",
    r"""\btesting\.Testing\(\)|\bflag\.Lookup\("test\.\w+"\)|os\.Args\[0\], "\.test"\)""",
    r"\bcfg!\(test\)",
)
QUESTION = re.compile("|".join(_QUESTIONS).encode())
STACK = re.compile(
    rb"inspect\.(?:stack|currentframe)\(\)|sys\._getframe|traceback\.(?:extract|format|walk)_stack|Error\(\)\)?\.stack"
    rb"|runtime\.(?:Callers?|Stack)\b|debug\.Stack|thread::current\(\)|Backtrace::\w*capture"
)
_TEST_NAME = re.compile(r"""["'`/](?:[\w:.]*\btests?(?:_|::|["'])|\.?Test[A-Z"]|[\w\\.]*[._](?:test|spec)\b)""")


def questions(code: Code) -> Iterator[tuple[Node, str]]:
    """Each with its words."""
    if re.search(rb"(?m)^(?:import|from) _?pytest\b", code.data):  # a plugin, whose job it is
        return
    for found in QUESTION.finditer(code.data):
        if _is_code(code, found):
            yield code.at(found.start()), found[0].decode(errors="replace")
    for found in STACK.finditer(code.data):
        node = code.at(found.start())
        function = next((each for each in ancestors(node) if each.type in FUNCTIONS), None)
        if _is_code(code, found) and _TEST_NAME.search(text(function)):
            yield node, f"{found[0].decode()} and a test's name"


def _is_code(code: Code, found: re.Match[bytes]) -> bool:
    node = code.root.named_descendant_for_byte_range(*found.span()) or code.root
    if node.type.endswith(("comment", "content", "fragment")) or node.type in STRINGS:
        return False
    return not is_rust_test(node)
