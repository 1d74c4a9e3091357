"""`firsthand declare`."""

import sys
from typing import Any

import click

from firsthand.cli.common import call_tool, caller, json_option, session_option
from firsthand.config import require_root
from firsthand.engine import Engine
from firsthand.events import UserAnswer
from firsthand.workflow.declarations import INTENTS, ROUTES


@click.command()
@click.option("--intent", required=True, type=click.Choice(INTENTS))
@click.option("--route", type=click.Choice(ROUTES), help="Default: `inline`, or `tracked` with --task.")
@click.option("--slug", help="A plain name for the work, like fix-login. Inline work needs none.")
@click.option("--summary", help="The objective. Inline work needs none.")
@click.option("--task", "tasks", multiple=True, metavar="TITLE", help="A step of the work. Repeatable.")
@click.option("--title")
@click.option("--problem")
@click.option("--scope")
@click.option("--constraints")
@click.option("--runner", metavar="COMMAND", help="The test command, if firsthand.toml has no check. Pinned once.")
@click.option("--tdd", type=click.Choice(["strict", "off"]), help="`strict` is pinned once.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file that the work will change. Repeatable.")
@click.option("--reason", help="Why more files are declared than before. Recorded under Progress.")
@session_option
@json_option
def declare(session: str | None, as_json: bool, files: tuple[str, ...], **arguments: Any) -> int:
    """Say what the work is, before changing files."""
    who = caller(session)
    if who.session == "cli" and sys.stdin and sys.stdin.isatty():
        # A person at a terminal is the user, speaking.
        require_root(who.cwd)
        Engine().handle(UserAnswer(who))
    return call_tool("declare", {**arguments, "files": files or None}, session, as_json)
