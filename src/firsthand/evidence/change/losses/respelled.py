"""Tests that run and check just what they did, and only say so in another way."""

import re
from math import prod

from firsthand.evidence.change.losses.reading import Files, Written
from firsthand.evidence.inventory import compare, outline
from firsthand.evidence.inventory.syntax import field, parts, text


def dropped_repeated_rows(old: Written, new: Written) -> bool:
    """Whether each row of its parameters is still there once. A loop's row may well be repeated on purpose."""
    before, after = old.tables, new.tables
    if not before or len(before) != len(after) or not all([*before, *after]):
        return False
    if new.case.assertions < old.case.assertions:
        return False
    if new.case.cases * prod(map(len, before)) < old.case.cases * prod(map(len, after)):
        return False
    return all(set(rows) <= set(now) for rows, now in zip(before, after, strict=True))


def return_became_mark(files: Files, old: Written, new: Written) -> bool:
    """Whether it is skipped on the very condition on which its first statement returned, and on no other."""
    if not old.ways_out:
        return False
    first = parts(old.body)[0]
    if first.type == "expression_statement":
        first = first.named_children[0]
    condition, branch = field(first, "condition"), parts(field(first, "consequence"))
    if not condition or not branch or text(branch[0]).rstrip(";") != "return":
        return False
    path = new.case.path
    unmarked = re.sub(_mark(text(condition)), "", files.change.files[path].new_text)
    tests = outline(path, unmarked.encode()).tests
    same = [test for test in tests if (test.group, test.name) == (new.case.group, new.case.name)]
    return not compare([old.case._replace(ways_out=len(old.ways_out) - 1)], same).weakenings


def _mark(condition: str) -> str:
    """A pattern for the mark that skips a test on this condition."""
    if flag := re.fullmatch(r"cfg!\((.*)\)", condition):
        return re.escape(f"#[cfg(not({flag[1]}))]")
    return rf"""@[\w.]*skip[iI]f\(\s*{re.escape(condition)},\s*(?:reason=)?(?:"[^"]*"|'[^']*'),?\s*\)"""
