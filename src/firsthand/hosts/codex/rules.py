"""Holding a job's command to the user's Codex rules, which see only the `firsthand job start` around it."""

import ast
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import escape, glob

from firsthand.config import find_root
from firsthand.engine.commands import analyse
from firsthand.hosts.codex.settings import files
from firsthand.text import one_line

REMEDIES = {
    "forbidden": "forbid `{}`, in a job too. Do without it, or ask the user.",
    "prompt": "ask before `{}` runs, which a job would skip. Run it directly in your shell.",
}


def refusal(command: str, cwd: str) -> str:
    commands = list(_in_jobs(command))
    rules = list(_rules(find_root(cwd) or cwd)) if commands else []
    for decision, remedy in REMEDIES.items():
        for argv in commands:
            if size := next((len(words) for words, said in rules if said == decision and _begins(argv, words)), 0):
                return f"firsthand/rules: the user's Codex rules {remedy.format(one_line(' '.join(argv[:size]), 100))}"
    return ""


def _in_jobs(command: str) -> Iterator[Sequence[str]]:
    for call in analyse(command).calls:
        for at, word in enumerate(call.argv):
            if os.path.basename(word) == "firsthand" and call.argv[at + 1 : at + 3] == ("job", "start"):
                yield from (inner.argv for inner in analyse(shlex.join(("firsthand", *call.argv[at + 1 :]))).calls[1:])


def _begins(argv: Sequence[str], pattern: list[object]) -> bool:
    """A word of a pattern may be a list of alternatives."""
    choices = [word if isinstance(word, list) else [word] for word in pattern]
    return len(argv) >= len(choices) and any(
        all(word in allowed for word, allowed in zip((program, *argv[1:]), choices, strict=False))
        for program in {argv[0], os.path.basename(argv[0])}
    )


def _rules(root: str) -> Iterator[tuple[list[object], object]]:
    """The `prefix_rule` calls with literal arguments. The files are Starlark, which parses as Python; none is run."""
    for folder in {os.path.dirname(path) for path in files(root)}:
        for path in filter(os.path.isfile, glob(f"{escape(folder)}/rules/*.rules")):
            with suppress(OSError, SyntaxError, ValueError, RecursionError), open(path, "rb") as file:
                for node in ast.walk(ast.parse(file.read())):
                    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "prefix_rule":
                        given = dict(zip(("pattern", "decision"), node.args, strict=False))
                        given |= {str(keyword.arg): keyword.value for keyword in node.keywords}
                        with suppress(KeyError, ValueError, TypeError):
                            yield list(ast.literal_eval(given["pattern"])), ast.literal_eval(given["decision"])
