"""`firsthand explain`: what a command line does, without running it."""

import json
import sys
from typing import Any

import click

from firsthand import runners, shell
from firsthand.argv.values import join
from firsthand.cli.common import json_option, print_json
from firsthand.shell.views import View, views
from firsthand.text import decode, mask, one_line


@click.command()
@click.argument("command", required=False)
@click.option("--jsonl", is_flag=True, help='Answer each line of {"command": ...} on standard input with a line.')
@json_option
def explain(command: str | None, jsonl: bool, as_json: bool) -> int:
    """Say whether a shell command reads, writes or is unknown. It is never run."""
    if jsonl == (command is not None):
        raise click.UsageError("Give one quoted COMMAND, or --jsonl.")
    if command is None:
        return _answer_lines()
    analysis = shell.explain(command)
    if as_json:
        print_json(_fields(analysis, views(command)))
    else:
        click.echo("\n".join(one_line(mask(row), 300) for row in _rows(analysis, views(command))))
    return 0


def _answer_lines() -> int:
    status = 0
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            entry = json.loads(decode(line, "surrogateescape"))
        except (ValueError, RecursionError):
            entry = None
        command = entry.get("command") if isinstance(entry, dict) else None
        if isinstance(command, str):
            print_json(_fields(shell.explain(command), views(command)))
        else:
            problem = f'line {number} is not a JSON object with a string "command"'
            print_json({**_fields(shell.Analysis("unknown", problem), ()), "error": problem})
            status = 1
    return status


def _path(write: shell.Write) -> str | None:
    return join(write.cwd, write.path)


def _fields(analysis: shell.Analysis, shows: tuple[View, ...]) -> dict[str, Any]:
    return {
        "effect": analysis.effect,
        "reason": analysis.reason,
        "writes": list(dict.fromkeys(filter(None, map(_path, analysis.writes)))),
        "views": [view.describe() for view in shows],
        "exit_hidden": analysis.exit_hidden,
    }


def _rows(analysis: shell.Analysis, shows: tuple[View, ...]) -> list[str]:
    rows = [f"{analysis.effect}: {analysis.reason}"]
    for write in analysis.writes:
        target = f" {_path(write) or 'at a path that is not known'}" if write.kind in ("file", "remove") else ""
        rows.append(f"- {write.kind}{target} ({write.program})")
    for view in shows:
        paths = (join(view.cwd, path) or path for path in view.paths or ".")
        rows.append(f"- shows lines of {', '.join(paths)}")
    for call in analysis.calls:
        run = runners.test_run(call)
        if run and run.runs_tests:
            status = "is the line's own" if call.status_shown else f"is hidden by {call.hidden_by}"
            rows.append(f"- test run ({run.family}): its exit status {status}")
    return rows
