"""Checks that a call worked, in a language where an error is a value."""

import re

from firsthand.evidence.change.losses.code import Code
from firsthand.evidence.change.losses.reading import Written
from firsthand.evidence.inventory.reader import Call
from firsthand.evidence.inventory.syntax import field, parts, text

_VERIFIES = re.compile(r"(?i)l?stat|valid|verif|check|expect|compare|assert|wait")
_TIDIES = re.compile(r"Close|Write(?:String|Field)?|Sync|Flush|Seek")


def went_with_set_up(code: Code, old: Written, new: Written) -> bool:
    """Whether all that it lost was checks of errors that it can no longer get."""
    if old.body is None or new.case.cases < old.case.cases:
        return False
    calls = [call for _, call in old.reader.result_checks(old.body)]
    needless = [call for call in calls if _is_dropped_set_up(code, old, call, new) or _returns_less(call, new)]
    return bool(needless) and new.case.assertions >= max(old.case.assertions - len(needless), 1)


def _is_dropped_set_up(code: Code, old: Written, call: Call, new: Written) -> bool:
    """A call of a library, or one that tidies up a variable that is gone. A bare name is the project's own."""
    if not call.owner or _VERIFIES.match(call.name):
        return False
    if any(_callee(each) == _callee(call) for each in new.calls):
        return False
    if _TIDIES.fullmatch(call.name) and call.owner not in new.words(new.body):
        return True
    return not code.is_defined_today(call.name, old) and not code.was_deleted(call.name)


def _returns_less(call: Call, new: Written) -> bool:
    """The compiler lets a result be left out only once the function no longer returns it."""
    return any(0 < _results(each) < _results(call) for each in new.calls if _callee(each) == _callee(call))


def _callee(call: Call) -> str:
    return text(field(call.node, "function"))


def _results(call: Call) -> int:
    statement = call.node.parent and call.node.parent.parent
    return len(parts(statement and field(statement, "left")))
