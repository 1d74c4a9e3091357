"""`firsthand read`, `edit`, `undo` and `seen`."""

import json
import os
import sys

import click

from firsthand.cli.common import call_tool, caller, json_option, report, session_option
from firsthand.errors import UsageError
from firsthand.events import ToolResult
from firsthand.text import decode


@click.command()
@click.argument("path")
@click.option("--lines", multiple=True, metavar="A-B", help="A window, or several: 10-20,35,90-. Repeatable.")
@session_option
@json_option
def read(path: str, lines: tuple[str, ...], session: str | None, as_json: bool) -> int:
    """Print a file as anchored rows, and lease them."""
    return call_tool("read", {"path": path, "lines": ",".join(lines)}, session, as_json, verbatim=True)


@click.command()
@click.option("--literal", is_flag=True, help="Accept text that looks like anchored rows.")
@session_option
@json_option
def edit(literal: bool, session: str | None, as_json: bool) -> int:
    """Apply {"edits": [...]} from standard input to leased lines, all or nothing."""
    example = '{"edits": [{"path": "a.py", "from": "42kq", "text": "return y"}]}'
    try:
        arguments = None if sys.stdin.isatty() else json.loads(decode(sys.stdin.buffer.read(), "strict"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"Standard input is not JSON in UTF-8: {error}. Send it like {example}") from error
    if not isinstance(arguments, dict):
        raise UsageError(f"Send an object on standard input, like {example}")
    return call_tool("edit", {"literal": literal, **arguments}, session, as_json, verbatim=True)


@click.command()
@click.argument("path")
@session_option
@json_option
def undo(path: str, session: str | None, as_json: bool) -> int:
    """Take back the last `edit` of a file, unless the file has changed since."""
    return call_tool("edit", {"undo": path}, session, as_json)


@click.command()
@click.argument("path")
@click.option("--agent", default="", metavar="ID", help="A subagent of the session.")
@session_option
@json_option
def seen(path: str, agent: str, session: str | None, as_json: bool) -> int:
    """Show which lines of a file the agent has leased, in today's numbers."""
    from firsthand.engine.disk import root_of_file
    from firsthand.engine.leasing import editor_of
    from firsthand.engine.project import open_project

    who, full = caller(session)._replace(agent=agent), os.path.abspath(path)
    with open_project(root_of_file(full, who.cwd)) as project:
        editor = editor_of(project, who)
        name = editor.names_of([full]).get(full)
        with editor.turn():
            lines = editor.store.get(name, editor.load(name)).seen if name and editor.store.stored(name) else []
    text = (
        ", ".join(f"{first}-{last}" for first, last in lines) or f"Session {who.session} has leased no line of {path}."
    )
    return report(ToolResult(text, data={"path": name or path, "lines": lines}), as_json)
