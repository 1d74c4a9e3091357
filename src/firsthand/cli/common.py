"""Options and output that the commands share. A command's return value, if it is a number, is its exit status."""

import json
import os
from typing import TYPE_CHECKING, Any

import click

from firsthand.events import Caller, ToolResult
from firsthand.text import printable

if TYPE_CHECKING:
    from rich.console import Console

HOST_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "PI_SESSION_ID")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
session_option = click.option(
    "--session", metavar="ID", help="The agent's session. Default: FIRSTHAND_SESSION, the host's variable, or `cli`."
)


def host_session() -> str | None:
    """The session of the host whose shell started this process."""
    return next(filter(None, map(os.environ.get, HOST_SESSION_VARIABLES)), None)


def named_session(option: str | None) -> str | None:
    return option or os.environ.get("FIRSTHAND_SESSION") or host_session()


def caller(session: str | None) -> Caller:
    return Caller(named_session(session) or "cli", os.getcwd(), host="cli", tool_prefix="firsthand ")


def print_json(data: Any) -> None:
    click.echo(json.dumps(data))


def console() -> "Console":
    """A console on which users' text stays text: style it with `rich.text.Text`, after `printable`."""
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def report(result: ToolResult, as_json: bool) -> int:
    if as_json:
        print_json({"ok": result.ok, "message": result.text, **result.data})
    else:
        click.echo(printable(result.text), err=not result.ok)
    return 0 if result.ok else 1
