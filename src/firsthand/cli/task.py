"""`firsthand task`."""

from typing import Any

import click

from firsthand.cli.common import call_tool, json_option, session_option


@click.group()
def task() -> None:
    """Add, tick and reopen the tasks of tracked work."""


@task.command()
@click.argument("slug")
@click.argument("id", required=False)
@click.option("--title", required=True)
@session_option
@json_option
def add(session: str | None, as_json: bool, **arguments: Any) -> int:
    """Add a task. Without an ID it gets the next free one."""
    return call_tool("task", {"action": "add", **arguments}, session, as_json)


@task.command()
@click.argument("slug")
@click.argument("id")
@click.option("--reason", help="Shown beside the tick in feature.md.")
@session_option
@json_option
def check(session: str | None, as_json: bool, **arguments: Any) -> int:
    """Tick a task. That needs a passing run on today's files."""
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
