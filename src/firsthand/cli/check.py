"""`firsthand check`, `verify` and `accept`."""

import os
from typing import Any

import click

from firsthand.cli.common import call_tool, caller, json_option, report, session_option, this_project
from firsthand.cli.progress import showing_progress
from firsthand.events import ToolResult
from firsthand.text import count, printable, some

mutate_option = click.option(
    "--mutate", is_flag=True, help="Also undo and alter the changed statements, and name those that no test misses."
)


@click.command()
@click.argument("name", required=False)
@click.option("--tick", multiple=True, metavar="TASK", help="Tick this task, like T1, on a pass. Repeatable.")
@click.option("--reason", help="Why tests were weakened, or nothing changed.")
@click.option("--wait", type=click.FloatRange(0), metavar="SECONDS", help="Answer with an id if it takes longer.")
@click.option("--id", metavar="ID", help="Wait for a run that is under way, and start none.")
@click.option("--cancel", is_flag=True, help="Cancel the runs that are under way, or the one with this name or id.")
@mutate_option
@session_option
@json_option
def check(session: str | None, as_json: bool, **arguments: Any) -> int:
    """Run the project's checks, or one by name. A slow one needs its name. Exits 0 only for green."""
    with showing_progress(as_json):
        return call_tool("check", arguments, session, as_json)


@click.command()
@click.option("--base", metavar="REF", help="Compare the tests and the checks with where this branch left REF.")
@click.option("--allow-weakened", is_flag=True, help="Only report weakened tests and checks, once a reviewer agreed.")
@click.option("--sarif", type=click.Path(dir_okay=False), metavar="FILE", help="Write the findings there as SARIF 2.1.")
@click.option("--github", is_flag=True, help="In GitHub Actions: annotate the lines, and write the job summary.")
@mutate_option
@json_option
def verify(base: str | None, allow_weakened: bool, sarif: str | None, github: bool, mutate: bool, as_json: bool) -> int:
    """Run every check again and inspect the ticks, for CI and pre-commit. Exits 0 only for green."""
    from firsthand.engine.verifying import verify

    if github and (as_json or not os.environ.get("GITHUB_STEP_SUMMARY")):
        raise click.UsageError("--github is for a step of GitHub Actions, and does not go with --json.")
    if sarif and not os.path.isdir(os.path.dirname(sarif) or "."):
        raise click.UsageError(f"There is no folder for {printable(sarif)}. Make it first.")
    with this_project() as project, showing_progress(as_json):
        result = verify(project, caller(None), base, allow_weakened, mutate)
        if sarif or github:
            from firsthand.cli.publishing import publish

            result = publish(project.root, result, allow_weakened, sarif, github)
        return report(result, as_json)


@click.command()
@json_option
def accept(as_json: bool) -> int:
    """Adopt today's tests, and the failures from before the work, as the baseline."""
    from firsthand.engine import proving
    from firsthand.evidence import accepting, recording

    with this_project("accept") as project:
        recording.record_baseline(project, None)
        done = accepting.accept(proving.review(project, None), project.all_runners())
    lines = ["Today's tests are the baseline.", *(f"Accepted: {text}" for text in done.weakenings)]
    old, new = done.failures, done.new_failures
    if old:
        lines.append(f"Accepted {count(len(old), 'failure')} from before the work: {some(old, 10, 100)}")
    if new:
        lines.append(f"Did not accept {count(len(new), 'failure')} from during it: {some(new, 10, 100)}")
    if not old and not new:
        lines.append("No failure is on record. If some tests already fail, run `firsthand check`, then accept again.")
    return report(ToolResult("\n".join(lines), data=done._asdict()), as_json)
