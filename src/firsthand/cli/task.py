"""`firsthand task`."""

from typing import Any

import click

from firsthand.cli.common import call_tool, caller, json_option, session_option, this_project

refactor_option = click.option(
    "--refactor", is_flag=True, help="It changes no behaviour: under strict TDD it needs no failing test."
)


@click.group()
def task() -> None:
    """Add, tick and reopen the tasks of tracked work."""


@task.command()
@click.argument("slug")
@click.argument("id", required=False)
@click.option("--title", required=True)
@refactor_option
@session_option
@json_option
def add(session: str | None, as_json: bool, **arguments: Any) -> int:
    """Add a task. Without an ID it gets the next free one."""
    return call_tool("task", {"action": "add", **arguments}, session, as_json)


@task.command()
@click.argument("slug")
@click.argument("id")
@click.option("--run", is_flag=True, help="First run the checks with no pass on today's files, but no slow one.")
@click.option("--reason", help="Why tests were weakened, or nothing changed. Shown in feature.md.")
@refactor_option
@session_option
@json_option
def check(run: bool, session: str | None, as_json: bool, **arguments: Any) -> int:
    """Tick a task. That needs a passing run on today's files."""
    if run:
        from firsthand.cli.progress import showing_progress
        from firsthand.engine.tools.task import run_missing

        with this_project() as project, showing_progress(as_json):
            if said := run_missing(project, arguments["slug"], arguments["id"], caller(session)):
                click.echo(said, err=as_json)
    return call_tool("task", {"action": "check", **arguments}, session, as_json)


@task.command()
@click.argument("slug")
@click.argument("id")
@click.option("--reason", help="Required. Recorded under Progress.")
@session_option
@json_option
def reopen(session: str | None, as_json: bool, **arguments: Any) -> int:
    """Take a tick back."""
    return call_tool("task", {"action": "reopen", **arguments}, session, as_json)


@task.command()
@click.option("--reason", required=True, help="Why the findings are right. Shown in the report.")
@session_option
@json_option
def explain(session: str | None, as_json: bool, reason: str) -> int:
    """Give a reason for weakened tests, on any route."""
    return call_tool("task", {"action": "explain", "reason": reason}, session, as_json)
