"""Assertions that pass whatever the code under test does, however their library spells them."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from firsthand.evidence.inventory.syntax import Syntax, descendants, kinds

# Without these, `assertTrue`, `IsTrue`, `be_true` and `ShouldBeTrue` are one word.
_FILLERS = re.compile(r"^(?:assert|should|must|to)?(?:is|are|be)?|(?:to|as)$")
_TRUE = kinds("true truthy that")
_FALSE = kinds("false falsy falsey refute not")
_EQUAL = frozenset({"", *kinds("eq eql equal equals same equivalent arrayequals strictequal")})
_OTHERS = kinds("null nil notnull notnil refutenil notnullvalue notequal notequals refuteequal empty notempty")


def is_vacuous(syntax: Syntax, name: str, args: Sequence[Node]) -> bool:
    """`args` start with the subject of a fluent assertion. A name that is not known here may run any code."""
    verb = _FILLERS.sub("", name.lower().replace("_", ""))
    if name.lower() == "assert":
        verb = "true"
    # The message comes first in JUnit 4, and last elsewhere.
    values = [arg for arg in args if "string" not in arg.type] or args
    if not values:
        return False
    if verb in _TRUE | _FALSE:
        return syntax.truth(values[0]) is (verb in _TRUE)
    if verb in _EQUAL and len(args) > 1:
        if syntax.same(args[0], args[1]):
            return True
        if len(args) == 3 and values[0] != args[0] and syntax.same(args[1], args[2]):
            return True
    return verb in _EQUAL | _OTHERS and all(_is_constant(syntax, arg) for arg in args)


def _is_constant(syntax: Syntax, node: Node) -> bool:
    if any(part.type in ("interpolation", "variable_name") for part in descendants(node)):
        return False
    return all(kind != "name" for kind, _ in syntax.tokens([node]))
