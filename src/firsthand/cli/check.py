"""`firsthand check`, `verify` and `accept`."""

from typing import Any

import click

from firsthand.cli.common import call_tool, caller, json_option, report, session_option, this_project
from firsthand.events import ToolResult
from firsthand.text import count, some


@click.command()
@click.argument("name", required=False)
@click.option("--wait", type=click.FloatRange(0), metavar="SECONDS", help="Answer with an id if it takes longer.")
@click.option("--id", metavar="ID", help="Wait for a run that is under way, and start none.")
@session_option
@json_option
def check(session: str | None, as_json: bool, **arguments: Any) -> int:
    """Run the project's checks, or one by name. Exits 0 only for green."""
    return call_tool("check", arguments, session, as_json)


@click.command()
@click.option("--base", metavar="REF", help="Compare the tests with where this branch left REF. Default: HEAD.")
@click.option("--allow-weakened", is_flag=True, help="Only report weakened tests, once a reviewer has agreed to them.")
@json_option
def verify(base: str | None, allow_weakened: bool, as_json: bool) -> int:
    """Run every check again and inspect the ticks, for CI and pre-commit. Exits 0 only for green."""
    from firsthand.engine.verifying import verify

    with this_project() as project:
        return report(verify(project, caller(None), base, allow_weakened), as_json)


@click.command()
@json_option
def accept(as_json: bool) -> int:
    """Adopt today's tests, and the failures from before the work, as the baseline."""
    from firsthand.engine import proving
    from firsthand.evidence.accepting import accept

    with this_project("accept") as project:
        done = accept(proving.review(project, None), project.all_runners())
        project.ledger.record("accepted", "", **{name: found[:100] for name, found in done.items()})
    lines = ["Today's tests are the baseline.", *(f"Accepted: {text}" for text in done["weakenings"])]
    for name, words in (
        ("failures", "Accepted {} from before the work"),
        ("new_failures", "Did not accept {} from during it"),
    ):
        if done[name]:
            lines.append(f"{words.format(count(len(done[name]), 'failure'))}: {some(done[name], 10, 100)}")
    if not done["failures"] and not done["new_failures"]:
        lines.append("No failure is on record. If some tests already fail, run `firsthand check`, then accept again.")
    return report(ToolResult("\n".join(lines), data=done), as_json)
