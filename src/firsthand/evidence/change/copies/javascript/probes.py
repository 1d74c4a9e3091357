"""Calls put into a copy's text, by which a file reports that it was loaded and which of its statements ran.

No line moves, and what is put in stands between marks, so that it can be taken out before the next run.
"""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from tree_sitter import Node

from firsthand.evidence.change.copies.javascript.packages import SUFFIXES
from firsthand.evidence.change.copies.model import Watch
from firsthand.evidence.change.statements import Statement, is_expression
from firsthand.evidence.inventory.reading import parse, source_text
from firsthand.evidence.inventory.syntax import kinds, parts

LOG = "log"
_OPEN, _CLOSE = "/*<firsthand*/", "/*firsthand>*/"
_LISTS = kinds("program statement_block switch_case switch_default")
# A declaration, so that it is there from the start. A child process with an emptied environment has no `reads.cjs`.
_REPORTER = """
// @ts-ignore
function NAME(n) { var g = globalThis, p = g.process, seen = NAME.seen || (NAME.seen = {}), line = "INDEX " + n; \
if (seen[n]) return; try { var note = g.__firsthand || p.__firsthand; if (note) note(line); \
else (p.getBuiltinModule ? p.getBuiltinModule("fs") : p.mainModule.require("fs")).appendFileSync(LOG, line + "\\n"); \
seen[n] = true; } catch (_) {} }
"""
_LOADED = -1


def insert(watch: Watch) -> None:
    for index, path in _probed(watch):
        file = Path(watch.tree, path)
        source = re.sub(f"(?s){re.escape(_OPEN)}.*?{re.escape(_CLOSE)}", "", source_text(file.read_bytes()))
        mode = file.stat().st_mode
        file.unlink()  # it may share its contents with the user's file
        file.write_bytes(_with_probes(path, source, watch.probes[path], index, os.path.join(watch.notes, LOG)))
        file.chmod(mode)


def results(watch: Watch, notes: Collection[str]) -> tuple[set[str], dict[str, frozenset[int]]]:
    """The files that were loaded, and for each file the lines on which every watched statement ran."""
    loaded, ran = set(), {}
    for index, path in _probed(watch):
        if f"{index} {_LOADED}" in notes:
            loaded.add(path)
        statements = watch.probes[path]
        missed = {each.line for number, each in enumerate(statements) if f"{index} {number}" not in notes}
        ran[path] = frozenset({each.line for each in statements} - missed)
    return loaded, ran


def _probed(watch: Watch) -> Iterator[tuple[int, str]]:
    for index, path in enumerate(watch.probes):
        is_code = path.endswith(SUFFIXES) and not re.search(r"\.d\.[cm]?ts$", path)
        if is_code and os.path.isfile(os.path.join(watch.tree, path)):
            yield index, path


def _with_probes(path: str, source: str, statements: Sequence[Statement], index: int, log: str) -> bytes:
    name, syntax = f"__firsthand{index}", parse("javascript", path, source)
    data = syntax.data
    reporter = _REPORTER.replace("NAME", name).replace("INDEX", str(index)).replace("LOG", json.dumps(log))
    openings, closings = [(_start(syntax.root, len(data)), f";{name}({_LOADED});")], []
    for number, statement in enumerate(statements):
        node, before, after = _wrapping(statement.node, f"{name}({number})")
        openings.append((node.start_byte, before))
        if after:
            closings.append((node.end_byte, after))
    # At one place, the inner statement closes first, and all close before the next opens.
    insertions = sorted([*reversed(closings), *openings, (len(data), reporter)], key=lambda each: each[0])
    pieces, done = [], 0
    for offset, code in insertions:
        if offset == len(data):
            code = "\n" + code  # the file may end in a comment
        pieces += [data[done:offset], f"{_OPEN}{code}{_CLOSE}".encode()]
        done = offset
    return b"".join(pieces)


def _start(program: Node, end: int) -> int:
    """After the shebang, the comments that may hold pragmas, and directives such as "use strict"."""
    for node in parts(program):
        is_directive = node.type == "expression_statement" and parts(node)[0].type == "string"
        if node.type != "hash_bang_line" and not is_directive:
            return node.start_byte
    return end


def _wrapping(node: Node, call: str) -> tuple[Node, str, str]:
    """What to put the call around, and the text before and after that."""
    if is_expression(node):
        return node, f"({call}, ", ")"
    while node.parent and node.parent.type in ("export_statement", "labeled_statement"):
        node = node.parent
    if node.parent and node.parent.type in _LISTS:
        return node, f"{call};", ""
    return node, f"{{{call};", "}"
