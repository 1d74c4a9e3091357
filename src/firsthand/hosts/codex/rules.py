"""Reading the user's Codex rules. The files are Starlark, which parses as Python; none is run."""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from firsthand.config import find_root
from firsthand.events import CommandRule
from firsthand.hosts.codex.settings import files


def read_rules(cwd: str) -> Iterator[CommandRule]:
    """The `prefix_rule` calls with literal arguments that forbid a command or ask about it."""
    for folder in {os.path.dirname(path) for path in files(find_root(cwd) or cwd)}:
        for path in filter(os.path.isfile, glob(f"{escape(folder)}/rules/*.rules")):
            with suppress(OSError, SyntaxError, ValueError, RecursionError), open(path, "rb") as file:
                for node in ast.walk(ast.parse(file.read())):
                    if isinstance(node, ast.Call) and (rule := _rule(node)):
                        yield rule


def _rule(call: ast.Call) -> CommandRule | None:
    if getattr(call.func, "id", "") != "prefix_rule":
        return None
    given = dict(zip(("pattern", "decision"), call.args, strict=False))
    given |= {str(keyword.arg): keyword.value for keyword in call.keywords}
    try:
        pattern, decision = ast.literal_eval(given["pattern"]), ast.literal_eval(given["decision"])
        # A word of a pattern may be a list of alternatives.
        prefix = tuple(tuple(word) if isinstance(word, list) else (word,) for word in pattern)
    except (KeyError, ValueError, TypeError):
        return None
    return CommandRule(prefix, decision) if decision in ("forbidden", "prompt") else None
