"""The commands that people type, and the one error boundary around them."""

import importlib
import os
import sys

import click

from firsthand import __version__
from firsthand.errors import FirsthandError
from firsthand.text import printable

# By who types them: each command's name, and the module that defines it under that name. Only the module of the typed
# command is imported.
GROUPS = {
    "Commands for you": {
        "install": "install",
        "demo": "demo",
        "status": "status",
        "report": "report",
        "restore": "restore",
        "audit": "audit",
        "verify": "check",
        "accept": "check",
        "trust": "trust",
        "gates": "gates",
        "allow": "gates",
        "pause": "gates",
        "resume": "gates",
        "agents": "agents",
        "models": "agents",
        "promote": "promote",
        "explain": "explain",
        "doctor": "doctor",
        "completion": "completion",
        "uninstall": "install",
    },
    "Commands for your agent": {
        "declare": "declare",
        "check": "check",
        "task": "task",
        "read": "files",
        "seen": "files",
        "edit": "files",
        "undo": "files",
        "job": "job",
    },
    "Commands for the hosts": {"hook": "transports", "serve": "transports"},
}
COMMANDS = {name: module for group in GROUPS.values() for name, module in group.items()}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"firsthand.cli.{COMMANDS[cmd_name]}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each first sentence whole, where click would cut it at the line's end."""
        for title, names in GROUPS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(command.name or "", command.get_short_help_str(200)) for command in commands])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="firsthand")
def app() -> None:
    """Guards for coding agents that accept only what they observed."""


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status: 0 done, 1 refused or failed, 2 usage, 3 internal error."""
    try:
        status = app.main(arguments, prog_name="firsthand", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        _print_json_error("invalid_request", error.format_message(), arguments)
        return error.exit_code
    except click.Abort:
        return 130
    except FirsthandError as error:
        return _fail(error.token, str(error), error.exit_status, arguments)
    except OSError as error:
        return _fail("failed", f"{error}. Fix that and try again.", 1, arguments)
    except Exception as error:
        if os.environ.get("FIRSTHAND_DEBUG"):
            raise
        advice = "This is a bug in firsthand; FIRSTHAND_DEBUG=1 shows the traceback to report."
        return _fail("internal", f"Internal error: {error!r}. {advice}", 3, arguments)
    return status if isinstance(status, int) else 0


def _fail(token: str, message: str, status: int, arguments: list[str]) -> int:
    _print_json_error(token, message, arguments)
    print(printable(message), file=sys.stderr)
    return status


def _print_json_error(token: str, message: str, arguments: list[str]) -> None:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if "--json" in options:
        from firsthand.cli.common import print_json

        print_json({"ok": False, "error": token, "message": message})
