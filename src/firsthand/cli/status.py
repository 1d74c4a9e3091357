"""`firsthand status`."""

import json
import os
import select
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click
from rich.table import Table
from rich.text import Text

from firsthand.cli.common import console, json_option, named_session, print_json, this_project
from firsthand.config import find_root
from firsthand.engine import status as facts
from firsthand.text import one_line, printable, some
from firsthand.workflow.document import BASIS_WORDS


@click.command()
@click.option("--session", metavar="ID", help="Default: the session that was last heard from.")
@click.option("--line", "as_line", is_flag=True, help="Only the line that ends a turn, as for a status line.")
@json_option
def status(session: str | None, as_line: bool, as_json: bool) -> None:
    """Show the declaration, the tasks and the evidence."""
    if as_line and not as_json:
        _print_line(session)
        return
    with this_project() as project:
        data = facts.status(project, named_session(session) or facts.latest_session(project) or "cli")
    if as_json:
        print_json(data)
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text, style in _rows(data):
        table.add_row(label, Text(printable(text), style))
    console().print(table)


def _print_line(session: str | None) -> None:
    """A status line is shown in every folder, so outside a project it is empty."""
    if find_root(os.getcwd()) is None:
        return
    with this_project() as project:
        session = session or _session_on_stdin() or named_session(None) or facts.latest_session(project) or "cli"
        click.echo(facts.status_line(project, session))


def _session_on_stdin() -> str | None:
    """Claude Code pipes JSON to its status line. Other callers may leave stdin open, so this never waits."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if not os.isatty(0) and select.select([0], [], [], 0)[0]:
            return str(json.loads(os.read(0, 1 << 20))["session_id"])
    return None


def _rows(data: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    declared = data["declaration"]
    yield "In short", data["line"].removeprefix("firsthand: "), ""
    yield "Session", f"{data['session']} (paused)" if data["paused"] else data["session"], ""
    if declared:
        work = "{intent}, {route}, {slug}: {summary}".format(**declared)
        yield "Declared", one_line(work.removesuffix(": "), 200), ""
    else:
        yield "Declared", "nothing", "dim"
    for feature in data["features"]:
        tasks = feature["tasks"]
        yield "Tasks", f"{feature['slug']}: {sum(task['done'] for task in tasks)} of {len(tasks)} ticked", ""
        if "error" in feature:
            yield "", feature["error"], "red"
        # Finished work of other days would push today's off the screen.
        if (declared and declared["slug"] == feature["slug"]) or not all(task["done"] for task in tasks):
            yield from map(_task_row, tasks)
    for check in data["evidence"]:
        name = one_line(check["run"], 80) or "any test command"
        detail = check["why"] or "it passed on these files"
        if check["by_summary"] and not check["why"]:
            detail += ", by its summary"
        verdict = check["verdict"]
        if verdict == "weakened" and set(check["weakened"]) <= set(data["settled"]):
            verdict, detail = "green", "it passed on these files, and its findings are settled"
        yield "Evidence", f"{name}: {verdict} ({detail})", "green" if verdict == "green" else "yellow"
        for each in check["unchecked"]:
            if each["signal"] == "weakened":
                yield "", f"not compared: {each['why']}", "yellow"
    for text in data["settled"]:
        yield "Settled", one_line(text, 240), ""
    for line in data["review"]:
        yield "Review", line, ""
    for command in dict.fromkeys(each["command"] for each in data["failing"]):
        names = [each["id"] for each in data["failing"] if each["command"] == command]
        yield "Failing", f"{some(names, 8, 200)}, in `{one_line(command, 80)}`", "red"
    if data["undeclared"]:
        yield "Undeclared", some(data["undeclared"], 8), "yellow"
    for warning in data["warnings"]:
        yield "Warning", warning, "yellow"


def _task_row(task: dict[str, Any]) -> tuple[str, str, str]:
    title = f"{task['id']}: {one_line(task['title'], 100)}"
    if not task["done"]:
        return "", f"[ ] {title}", ""
    style = "green" if task["basis"] == "observed" else "yellow"
    return "", f"[x] {title} ({BASIS_WORDS[task['basis']]}, {task['commit']})", style
