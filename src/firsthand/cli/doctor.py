"""`firsthand doctor`."""

import os

import click

from firsthand.cli.common import json_option, print_json
from firsthand.config import find_root
from firsthand.errors import FirsthandError
from firsthand.hosts.setup.health import examine
from firsthand.text import count, printable

COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@json_option
def doctor(as_json: bool) -> int:
    """Fire the installed hooks, and say when an agent last used them."""
    root = find_root(os.getcwd())
    if root is None:
        raise FirsthandError(
            "There is no firsthand.toml here or above, so nothing is guarded. Run `firsthand install`."
        )
    findings, events = examine(root)
    problems = sum(finding.status == "problem" for finding in findings)
    if as_json:
        last = {host: {"time": time, "session": session} for host, (time, session) in events.items()}
        print_json({"ok": not problems, "root": root, "findings": [f._asdict() for f in findings], "last_events": last})
    else:
        for subject in dict.fromkeys(finding.subject for finding in findings):
            click.secho(subject, bold=True)
            for _, status, text in (finding for finding in findings if finding.subject == subject):
                click.echo(f"  {click.style(f'{status:7}', fg=COLOURS[status])}  {printable(text)}")
        click.echo(f"Found {count(problems, 'problem')}." if problems else "Found no problem.")
    return 1 if problems else 0
