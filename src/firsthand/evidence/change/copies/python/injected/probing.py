"""Before Python 3.12: compile the watched files with a probe ahead of each statement. The result is never cached."""

from __future__ import annotations

import builtins
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from mmap import mmap
    from types import CodeType
    from typing import Any

# Libraries that read a function's bytecode would trip over a probe.
_READS_BYTECODE = rb"\b(?:numba|[nv]?jit|dis|bytecode|co_code|co_names|co_consts|pony|torch\.compile|_dynamo)\b"


def start(plan: dict[str, Any], marks: mmap, watched: Callable[[str], str | None], probed: set[CodeType]) -> None:
    """Adds the code of each module that it compiles to `probed`."""
    name = f"_{__package__}__"
    setattr(builtins, name, marks)
    plain = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        try:
            path = watched(self.path) if type(self) is SourceFileLoader else None
            code = path and _with_probes(self.get_data(self.path), self.path, plan["statements"][path], name)
        except Exception:
            code = None  # If the file is at fault, Python says so below.
        if not code:
            return plain(self, fullname)
        probed.add(code)
        return code

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def _with_probes(source: bytes, file: str, statements: Sequence[Sequence[int]], name: str) -> CodeType | None:
    import ast
    import re

    if re.search(_READS_BYTECODE, source):
        return None
    waiting = {(line, column): mark for line, column, _, mark in statements}

    def with_probe(statement: ast.stmt) -> list[ast.stmt]:
        mark = waiting.pop((statement.lineno, statement.col_offset), None)
        if mark is None:
            return [statement]
        # The name is gone while Python shuts down, and in a process that is sent a pickled function.
        probe = ast.parse(f"try: {name}[{mark}] = 1\nexcept NameError: pass").body[0]
        for node in ast.walk(probe):
            vars(node).update(lineno=statement.lineno, end_lineno=statement.lineno, col_offset=0, end_col_offset=0)
        return [probe, statement]

    module = ast.parse(source, file)
    for node in list(ast.walk(module)):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                block[:] = [each for statement in block for each in with_probe(statement)]
    if waiting:
        return None
    return compile(module, file, "exec", dont_inherit=True)
