"""Whether only comments or layout changed since a check passed."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from firsthand.config import Check
from firsthand.evidence import outlines
from firsthand.evidence.context import Context
from firsthand.evidence.inventory.languages import language_of
from firsthand.evidence.inventory.reading import parse, source_text
from firsthand.evidence.receipts import runner_key
from firsthand.git.history import History
from firsthand.store.contents import Contents
from firsthand.store.records.runs import CodeAtPass, Receipt

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_FILES = 100
# Comments that a compiler or a runner obeys, and those that hold an example which is run.
_OBEYED = (
    r"^#!|^//go:|\+build|@\w+-environment|@jsx|coding[:=]|frozen_string_literal"
    r"|@dataProvider|@test\b|^//[/!]|Output:"
)
_VERBATIM = r"string|template|heredoc|char|regex|text|sigil"
_LISTS = r"argument|parameter|list|array|object|dictionary|literal_value|named_imports"


def code_at(context: Context, snapshot: str) -> CodeAtPass | None:
    """Keep the code that git could not give back. None if there is too much of it."""
    paths = [path for path in outlines.uncommitted(context, snapshot) if language_of(path)]
    if len(paths) > MOST_FILES:
        return None
    contents, kept = Contents(context.state), {}
    for path in paths:
        data = outlines.contents(context, path)
        kept[path] = "" if data is None else contents.keep(data)
    return CodeAtPass(snapshot, context.tree.head(), kept)


def is_cosmetic(context: Context, check: Check, run: Receipt, changed: list[str]) -> bool:
    """`changed` are the covered files that differ from those of the run."""
    then = context.ledger.load(CodeAtPass, runner_key(check))
    if then is None or then.snapshot != run.snapshot or len(changed) > MOST_FILES or not all(map(language_of, changed)):
        return False
    committed = [path for path in changed if path not in then.kept]
    old: dict[str, bytes | None] = {}
    if then.commit and committed:
        old |= History(context.root).contents(then.commit, committed)
    old |= {path: Contents(context.state).get(then.kept[path]) for path in changed if then.kept.get(path)}
    return all(same_code(path, old.get(path), outlines.contents(context, path)) for path in changed)


def same_code(path: str, old: bytes | None, new: bytes | None) -> bool:
    """Equal bytes mean that something else changed, such as the executable bit."""
    name = language_of(path)
    if not name or old is None or new is None or old == new:
        return False
    before, after = (parse(name, path, source_text(data)).root for data in (old, new))
    return not (before.has_error or after.has_error) and list(_shape(before)) == list(_shape(after))


def _shape(root: "Node") -> Iterator[tuple[int, str, bytes]]:
    """Each node with its depth, which holds what brackets and indentation mean."""
    stack = [(root, 0)]
    while stack:
        node, depth = stack.pop()
        if "comment" in node.type:
            if re.search(_OBEYED, (node.text or b"").decode(errors="replace")):
                yield 0, node.type, node.text or b""
        elif node.child_count and not re.search(_VERBATIM, node.type):
            yield depth, node.type, b""
            stack += [(child, depth + 1) for child in reversed(node.children)]
        elif not _is_layout(node):
            yield depth, node.type, node.text or b""


def _is_layout(node: "Node") -> bool:
    if node.type == "," and node.parent and re.search(_LISTS, node.parent.type):
        following = node.next_sibling
        return following is not None and following.type in (")", "]", "}")
    return node.type in ("\n", "line_continuation")
