"""Whether a test's call now fails, or no longer does, because the source was changed to say so.

An error is an exception, a warning or a panic. The assertions that held for one outcome cannot be kept for the other.
"""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from firsthand.evidence.change.losses.code import Code
from firsthand.evidence.change.losses.reading import Files, Written
from firsthand.evidence.change.losses.stronger import calls_behind, expects_error
from firsthand.evidence.inventory.languages import language_of
from firsthand.evidence.inventory.syntax import descendants, field, parts, text

_ERROR = re.compile(r"\w+(?:Error|Warning|Exception)|panic")
_CATCHES_PANIC = re.compile(r"Panics\w*|recover|catch_unwind")
_RAISES = re.compile(r"raise|throw")
_UNWRITTEN = re.compile(r"NotImplemented|Unsupported")


class Mention(NamedTuple):
    error: str
    path: str
    inside: frozenset[str]  # the names of the functions and classes around it
    is_raised: bool


class Errors:
    def __init__(self, files: Files, code: Code) -> None:
        self.files, self.code = files, code

    def changed_for(self, old: Written, new: Written | None) -> str:
        """Names the error that accounts for what the test lost."""
        if new and new.case.cases < old.case.cases:
            return ""
        before, after = _expected(old), _expected(new) if new else set()
        if before - after:
            return self._no_longer_raised(before - after, old, new)
        if new and new.case.assertions and after - before:
            return self._now_raised(after - before, old, new)
        return ""

    def _now_raised(self, errors: set[str], old: Written, new: Written) -> str:
        """By the very calls whose results it looked at."""
        before, after = (Counter(each.error for each in side if each.is_raised) for side in self._mentions)
        lost = [call for node in old.assertions_not_in(new) for call in calls_behind(old, node)]
        results = {old.tokens(call.node) for call in lost if self.code.is_defined_today(call.name, old)}
        awaited = {error for node in filter(expects_error, new.assertions) for error in _errors_in(new, node)}
        for error in sorted(errors.intersection(awaited, after - before)):
            failing = {new.tokens(call.node) for node in _watching(new, error) for call in new.reader.calls_under(node)}
            if results and results <= failing and not _UNWRITTEN.match(error):
                return f"the same call now raises `{error}`"
        return ""

    def _no_longer_raised(self, errors: set[str], old: Written, new: Written | None) -> str:
        """Not if it only moved, or was swapped for another."""
        before, after = (Counter(each.error for each in side) for side in self._mentions)
        if after - before:
            return ""
        for error in sorted(errors.intersection(before - after)):
            if self._has_left(error, old) and not self._lost_more(error, old, new):
                return f"the `{error}` that it expected is gone too"
        return ""

    def _has_left(self, error: str, test: Written) -> bool:
        """A function that the test calls, or else the whole source."""
        before, after = (
            {(each.path, name) for each in side if each.error == error for name in each.inside}
            for side in self._mentions
        )
        if {name for _, name in before - after} & {call.name for call in test.actions}:
            return True
        return not any(self.files.mentioning(error, test.case.path, "source"))

    def _lost_more(self, error: str, old: Written, new: Written | None) -> bool:
        """Whether it also checked results of calls that were not to fail."""
        failing = {call.node for node in _watching(old, error) for call in old.reader.calls_under(node)}
        lost = old.assertions_not_in(new) if new else old.assertions
        calls = [call for node in lost for call in calls_behind(old, node) if call.node not in failing]
        return any(self.code.is_defined_today(call.name, old) for call in calls)

    @cached_property
    def _mentions(self) -> tuple[list[Mention], list[Mention]]:
        """In the changed source, as it was and as it is."""
        before: list[Mention] = []
        after: list[Mention] = []
        for file in self.files.change.of_role("source"):
            if not language_of(file.path):
                continue
            old, new = (self.files.parsed(file.path, data or b"")[0] for data in (file.old, file.new))
            if new.root.has_error:
                continue
            for reader, found in (old, before), (new, after):
                names = [node for node in descendants(reader.root) if node.type.endswith(("identifier", "constant"))]
                for node in names:
                    if _ERROR.fullmatch(text(node)) and reader.test_code.isdisjoint(around := _around(node)):
                        inside = frozenset(text(name) for each in around if (name := field(each, "name")))
                        is_raised = any(_RAISES.match(each.type) for each in around)
                        found.append(Mention(text(node), file.path, inside, is_raised))
        return before, after


def _expected(test: Written) -> set[str]:
    return _errors_in(test, test.body)


def _errors_in(test: Written, node: Node | None) -> set[str]:
    names = {word for kind, word in test.tokens(node) if kind == "name"}
    found = set(filter(_ERROR.fullmatch, names)) - {"panic"}  # a test's own panic is how it fails
    if any(map(_CATCHES_PANIC.fullmatch, names)):
        found.add("panic")
    return found


def _watching(test: Written, error: str) -> list[Node]:
    """Its statements that wait for the error."""
    statements = test.reader.flatten(parts(test.body))
    return [node for node in statements if error in _errors_in(test, node) or "catch_warnings" in test.words(node)]


def _around(node: Node) -> list[Node]:
    found = []
    while node.parent:
        node = node.parent
        found.append(node)
    return found
