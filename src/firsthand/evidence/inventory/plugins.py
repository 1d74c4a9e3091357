"""What a module does to the outcome of tests once a runner has loaded it."""

import re
from collections.abc import Iterator
from typing import Literal

from firsthand.evidence.inventory.hooks import read_hooks
from firsthand.evidence.inventory.reading import parse
from firsthand.evidence.inventory.roles import SCRIPTS
from firsthand.evidence.inventory.syntax import descendants, field, parts, text

Meddling = tuple[Literal["narrowed", "rigged"], str]

_MATCHERS = r"to(?:Be|Equal|StrictEqual|Throw|Contain|Match|BeTruthy|BeCloseTo|MatchObject|HaveLength)"
# What marks a file as a runner's plugin, a statement in it without its spaces, and what that does.
_TRICKS = (
    (
        r"handleTestEvent|addEventHandler",
        r"[\w.?]*\.errors(?:=\[\]|\.length=0|\.splice\(0|\.pop\()|[\w.?]*\.status=.passed",
        "clears the errors of Jest's tests",
    ),
    (r"numFailedTests", r"\w+\.(?:numFailedTests=0|success=true)", "rewrites Jest's results"),
    (r"vitest", r"[\w.?!]*result[?!]?\.state=.pass", "rewrites Vitest's results"),
    (r"(?i)mocha", r"[\w.()'\"]*(?:Runner\.prototype\.fail|Runnable\.prototype\.run)=", "replaces Mocha's verdicts"),
)


def meddling(path: str, source: str) -> set[Meddling]:
    """What follows a NUL in a phrase only tells it from others."""
    suffix = path.rpartition(".")[2]
    if suffix in SCRIPTS:
        return {("rigged", what) for what in script_tricks(path, source)}
    if suffix != "py":
        return set()
    hooks = read_hooks(source, only_hooks=True)
    found: set[Meddling] = {("rigged", what) for what in hooks.rigs}
    return found | {("narrowed", f"leaves tests out, by {what}") for what in hooks.excludes}


def script_tricks(path: str, source: str) -> Iterator[str]:
    tricks = [(statement, what) for mark, statement, what in _TRICKS if re.search(mark, source)]
    for node in descendants(parse("javascript", path, source).root):
        if node.type not in ("assignment_expression", "call_expression"):
            continue
        start = "".join(text(node)[:200].split())
        yield from (what for statement, what in tricks if re.match(statement, start))
        if text(field(node, "function")) == "expect.extend":
            for matcher in (each for table in parts(field(node, "arguments")) for each in parts(table)):
                if replaced := re.match(rf"{_MATCHERS}\b", text(matcher)):
                    yield f"replaces the matcher {replaced[0]}"
