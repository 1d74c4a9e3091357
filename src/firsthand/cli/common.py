"""Options and output that the commands share. A command's return value, if it is a number, is its exit status."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from firsthand.errors import FirsthandError
from firsthand.events import Caller, ToolResult
from firsthand.text import printable

if TYPE_CHECKING:
    from rich.console import Console

    from firsthand.engine.project import Project

HOST_SESSION_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "PI_SESSION_ID",
    "CODEX_SESSION_ID",
    "DSH_FIRSTHAND_SESSION_ID",  # in a subagent's shell, where dsh's own variable names the subagent
    "DSH_SESSION_ID",
    "COPILOT_AGENT_SESSION_ID",
)
HOST_MARKS = {"gemini": "GEMINI_CLI", "opencode": "OPENCODE"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
session_option = click.option(
    "--session", metavar="ID", help="The agent's session. Default: FIRSTHAND_SESSION, the host's variable, or `cli`."
)


def host_session() -> str | None:
    """The session of the host whose shell started this process."""
    return next(filter(None, map(os.environ.get, HOST_SESSION_VARIABLES)), None)


def _marked_session(root: str) -> str | None:
    """A host that only marks its shell is taken to be in the session of its last event."""
    from firsthand.store import last_events

    marked = [host for host, variable in HOST_MARKS.items() if os.environ.get(variable)]
    return next((session for host, (_, session) in last_events(root).items() if host in marked), None)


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


def report(result: ToolResult, as_json: bool, verbatim: bool = False) -> int:
    """`verbatim` text is a file's, which a program must get as it is. A terminal never does."""
    if as_json:
        print_json({"ok": result.ok, "message": result.text, **result.data})
    else:
        raw = verbatim and not sys.stdout.isatty() and not sys.stderr.isatty()
        click.echo(result.text.encode(errors="replace") if raw else printable(result.text), err="error" in result.data)
    return 0 if result.ok else {"invalid_request": 2, "internal": 3}.get(result.data.get("error", ""), 1)


def call_tool(name: str, arguments: dict[str, Any], session: str | None, as_json: bool, verbatim: bool = False) -> int:
    from firsthand.engine import Engine
    from firsthand.hosts.guard import HostSettings

    return report(Engine(HostSettings()).call_tool(name, arguments, caller(session)), as_json, verbatim)


@contextmanager
def this_project(users_verb: str = "") -> "Iterator[Project]":
    """The project of the working folder. `protect` is asked about a user's verb, as a script may have hidden it."""
    from firsthand.config import require_root
    from firsthand.engine.project import open_project

    with open_project(require_root(os.getcwd())) as project:
        if users_verb:
            _refuse_to_agents(project, users_verb)
        yield project


def _refuse_to_agents(project: "Project", verb: str) -> None:
    from firsthand.engine.rulings import enforce
    from firsthand.engine.world import LiveWorld
    from firsthand.gates.judging import judge
    from firsthand.gates.model import UserCommand

    if session := host_session() or _marked_session(project.root):
        agent = caller(session)
        ruling = enforce(project, agent, judge(UserCommand(agent, verb), LiveWorld(project, agent)))
        if ruling.decision.refusal:
            raise FirsthandError(ruling.decision.refusal)
