"""`firsthand status`."""

from collections.abc import Iterator
from typing import Any

import click
from rich.table import Table
from rich.text import Text

from firsthand.cli.common import console, json_option, named_session, print_json, this_project
from firsthand.engine import status as facts
from firsthand.text import one_line, printable, some
from firsthand.workflow.document import BASIS_WORDS


@click.command()
@click.option("--session", metavar="ID", help="Default: the session that was last heard from.")
@json_option
def status(session: str | None, as_json: bool) -> None:
    """Show the declaration, the tasks and the evidence."""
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


def _rows(data: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    declared = data["declaration"]
    yield "Session", data["session"] + " (paused)" * data["paused"], ""
    if declared:
        yield "Declared", one_line("{intent}, {route}, {slug}: {summary}".format(**declared), 200), ""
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
        yield "Evidence", f"{name}: {check['verdict']} ({detail})", "green" if check["verdict"] == "green" else "yellow"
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
