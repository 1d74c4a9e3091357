"""Whether one assertion says all that several did."""

import re
from collections import Counter

from tree_sitter import Node

from firsthand.evidence.change.losses.reading import Written, unquoted
from firsthand.evidence.inventory.reader import Call
from firsthand.evidence.inventory.sketches import sketch, unpack
from firsthand.evidence.inventory.syntax import text

_INSPECTS = re.compile(r"len|isinstance|type|str|get|keys|is_empty|is_some|is_ok|unwrap")
_OF_SHAPE = re.compile(r"(?i)\b(?:len|length|toHaveLength|isinstance|NotNil|toBeDefined|is not None)\b")
_EQUALITY = re.compile(r"==|(?<!Not)Equal|assert_eq|\beq\b")
_LOOSE = re.compile(r"\bor\b|\|\||\bnot\b|\bANY\b|expect\.any|Containing")
_WHOLE = re.compile(r"[\[{]|==\s*\w*\(")
_EXPECTS_ERROR = re.compile(
    r"[\w.]*\b(?:raises|warns|assert(?:Raises|Warns)\w*|throws|rejects)\(|.*\.toThrow", re.DOTALL
)
_OF_FAILURE = re.compile(r"[\w.]*\bfail\(|assert False|raise |.*\b(?:exit_code|returncode) (?:== 1|!= 0)")


def is_stronger(old: Written, new: Written) -> bool:
    """Whether a whole value or an expected error, from the same calls, holds all that the lost assertions did."""
    lost, gained = old.assertions_not_in(new), new.assertions_not_in(old)
    if errors := [node for node in gained if expects_error(node)]:
        lost = [node for node in lost if not _OF_FAILURE.match(text(node))]
    gained = [node for node in gained if node in errors or _compares_whole(node)]
    if not gained or new.case.cases < old.case.cases or not new.case.assertions:
        return False
    still_made = {new.tokens(call.node) for call in new.actions}
    if not all(old.tokens(call.node) in still_made for node in lost for call in calls_behind(old, node)):
        return False
    looked_at = {word for node in gained for word in _subjects(new, node)}
    if any(looked_at.isdisjoint(_subjects(old, node)) for node in lost if _OF_SHAPE.search(text(node))):
        return False
    said = Counter(unquoted(word) for node in gained for _, word in new.tokens(node))
    expected = Counter(unquoted(word) for node in lost for word in _expected(old, node))
    return expected <= said


def expects_error(assertion: Node) -> bool:
    return bool(_EXPECTS_ERROR.match(text(assertion)))


def _with_values(test: Written, assertion: Node) -> list[Node]:
    """It, and what its variables were set to."""
    named = test.words(assertion)
    bound = test.bound(test.body).items()
    return [assertion, *(value for names, value in bound if named.intersection(re.findall(r"\w+", names)))]


def calls_behind(test: Written, assertion: Node) -> list[Call]:
    """Those whose results it looks at."""
    nodes = {call.node for node in _with_values(test, assertion) for call in test.reader.calls_under(node)}
    return [call for call in test.actions if call.node in nodes and not _INSPECTS.fullmatch(call.name)]


def _subjects(test: Written, assertion: Node) -> frozenset[str]:
    names = [token for node in _with_values(test, assertion) for token in test.tokens(node) if token[0] == "name"]
    return unpack(sketch([token for token in names if not _INSPECTS.fullmatch(token[1])])).words


def _compares_whole(assertion: Node) -> bool:
    code = re.sub(r"\w\[[^\]]*\]", "", text(assertion))
    return bool(_EQUALITY.search(code) and _WHOLE.search(code) and not (_LOOSE.search(code) or _OF_SHAPE.search(code)))


def _expected(test: Written, assertion: Node) -> list[str]:
    """Its last literal that is no index or argument, or else its last name. A whole value shows its own shape."""
    if _OF_SHAPE.search(text(assertion)):
        return []
    tokens = test.reader.tokens([assertion], {call.node for call in test.actions})
    indexes = {at + 1 for at in range(1, len(tokens)) if tokens[at][1] == "[" and tokens[at - 1][0] == "name"}
    values = [word for at, (kind, word) in enumerate(tokens) if kind == "value" and at not in indexes]
    return values or [word for kind, word in test.tokens(assertion) if kind == "name"][-1:]
