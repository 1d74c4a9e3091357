"""`firsthand job`."""

import os
import re
from contextlib import suppress
from itertools import chain
from typing import Any

import click

from firsthand.cli.common import caller, json_option, named_session, print_json, report, session_option
from firsthand.config import find_root, job_settings
from firsthand.engine.jobs import ask_gates, jobs_on, over_ssh, project_of, start_job, working_folder
from firsthand.events import Decision, ToolResult
from firsthand.jobs.backend import Sees
from firsthand.jobs.folder import Record
from firsthand.jobs.records import ACTIVE, UNENDED
from firsthand.jobs.request import JobError, Request, validate
from firsthand.jobs.summary import after_waiting, duration, outcome, summary
from firsthand.text import count, one_line, printable

LOG_BYTES = 64 << 10
job_argument = click.argument("job_id", metavar="ID")
on_option = click.option("--on", metavar="TARGET", help="An SSH or Slurm target from your config.toml.")


class Seconds(click.ParamType[float]):
    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        found = re.fullmatch(r"(\d*\.?\d+|inf)([smhd]?)", str(value))
        if found is None:
            self.fail("give seconds, or a time such as 90s, 10m, 2h or 1d.", param, ctx)
        return float(found[1]) * {"m": 60, "h": 3600, "d": 86400}.get(found[2], 1)


@click.group()
def job() -> None:
    """Run commands that outlive the agent, and report their true outcome."""


@job.command(context_settings={"allow_interspersed_args": False})
@click.option("--name", default="", help="A name to find it by.")
@on_option
@click.option("--cwd", default="", metavar="FOLDER", help="Where it runs. Over SSH, a folder there.")
@click.option("--env", "variables", multiple=True, metavar="NAME=VALUE", help="Added to your environment. Repeatable.")
@click.option("--shell", metavar="PROGRAM", help="The shell for a script. Default: bash, else sh.")
@click.option("--timeout", type=Seconds(), help="Stop it after it has run this long.")
@click.option("--grace", type=Seconds(), default="10", help="From TERM to KILL when it is stopped. Default: 10 s.")
@click.option("--gpus", type=int, default=0, metavar="N", help="Take N free GPUs.")
@click.option("--gpu", "gpu_indexes", type=int, multiple=True, metavar="INDEX", help="Take this GPU. Repeatable.")
@click.option("--cpus", type=int, default=0, metavar="N", help="On Slurm: this many CPUs.")
@click.option("--memory", "--mem", default="", metavar="SIZE", help="On Slurm: this much memory, as in 16G.")
@click.option("--partition", default="", metavar="NAME", help="On Slurm: in this partition.")
@click.option("--lock", "locks", multiple=True, metavar="NAME", help="Take this lock. Repeatable: all or none.")
@click.option("--after", multiple=True, metavar="ID", help="Wait for this job to succeed. Repeatable.")
@click.option("--no-queue", is_flag=True, help="Refuse instead of waiting for a turn.")
@click.option("--key", default="", help="A second start with this key returns the first job.")
@click.option("--wait", type=Seconds(), is_flag=False, flag_value="inf", help="Wait for its result, at most this long.")
@session_option
@json_option
@click.argument("command", nargs=-1)
def start(
    on: str | None,
    cwd: str,
    variables: tuple[str, ...],
    shell: str | None,
    no_queue: bool,
    wait: float | None,
    session: str | None,
    as_json: bool,
    **fields: Any,
) -> int:
    """Start a job. One argument after `--` is a shell script; several are an argument list."""
    if not all("=" in variable for variable in variables):
        raise JobError("invalid_request", "give each variable as --env NAME=VALUE.")
    here = _here()
    request = Request(
        cwd=working_folder(on, here, cwd),
        project=project_of(here),
        by=_who(session),
        env=dict(variable.split("=", 1) for variable in variables),
        shell=shell or ("" if on else job_settings().get("shell", "")),
        queue=not no_queue,
        **fields,
    )
    validate(request)
    decision = _gates(request, session)
    if decision.refusal:
        return report(ToolResult(decision.refusal, False, {"error": "refused", "gate": decision.gate}), as_json)
    status = start_job(jobs_on(on), request, wait or 0, on)
    for warning in filter(None, (*status["warnings"], decision.note)):
        click.echo(printable(warning), err=True)
    _show(status, summary(status), as_json, with_output=bool(wait))
    return int(bool(wait) and status["state"] not in (*ACTIVE, "succeeded"))


@job.command()
@job_argument
@on_option
@session_option
@json_option
def status(job_id: str, on: str | None, session: str | None, as_json: bool) -> int:
    """Show a job's state."""
    found = jobs_on(on, job_id, _sees(session)).status(job_id)
    details = "".join(f"\n  {name:<9}{one_line(found[name], 300)}" for name in ("command", "cwd", "log") if found[name])
    _show(found, summary(found) + details, as_json)
    return int(found["state"] == "unreachable")


@job.command()
@job_argument
@on_option
@click.option("--timeout", type=Seconds(), help="Give up after this long. The job runs on.")
@click.option("--pattern", metavar="REGEX", help="Until a line of the log matches.")
@click.option("--port", type=int, help="Until the job holds this loopback port.")
@session_option
@json_option
def wait(
    job_id: str,
    on: str | None,
    timeout: float | None,
    pattern: str | None,
    port: int | None,
    session: str | None,
    as_json: bool,
) -> int:
    """Wait for a job's end, a pattern or a port. Exits 0 only if the job succeeded, or that came true."""
    try:
        compiled = re.compile(pattern) if pattern else None
    except re.error as error:
        raise JobError("invalid_request", f"the pattern is not a regular expression: {error}.") from error
    found = jobs_on(on, job_id, _sees(session, own=True)).wait(job_id, timeout, compiled, port)
    text, success = after_waiting(found, bool(pattern or port))
    _show(found, text, as_json, with_output=not success)
    return int(not success)


@job.command()
@job_argument
@on_option
@click.option("--tail", type=int, metavar="LINES", help="Only the last lines.")
@click.option("--cursor", type=int, help="Read on from an earlier answer's cursor, or from 0.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the job ends.")
@click.option(
    "--max-bytes", type=click.IntRange(16, 1 << 30), default=LOG_BYTES, help="The size budget. Default: 64 KiB."
)
@session_option
@json_option
def logs(
    job_id: str,
    on: str | None,
    tail: int | None,
    cursor: int | None,
    follow: bool,
    max_bytes: int,
    session: str | None,
    as_json: bool,
) -> None:
    """Print a job's output as plain text: its end, unless a cursor is given."""
    jobs = jobs_on(on, job_id, _sees(session))
    found = jobs.status(job_id)
    first = jobs.logs(job_id, max_bytes, tail, cursor)
    if first.earlier and (tail is None or len(first.text.splitlines()) < tail) and not as_json:
        click.echo("[the end of a longer log; --cursor 0 reads from the start]", err=True)
    for excerpt in chain([first], jobs.follow(job_id, first.cursor, max_bytes) if follow else ()):
        if not as_json:
            click.echo(excerpt.text, nl=False)
        elif excerpt.text or excerpt is first:
            print_json({**found, **excerpt._asdict()})
    if as_json and follow and found["state"] in UNENDED:
        print_json({**jobs.status(job_id), **excerpt._replace(text="")._asdict()})
    if first.more and not follow and not as_json:
        click.echo(f"[--cursor {first.cursor} reads on]", err=True)


@job.command()
@job_argument
@on_option
@click.option("--reason", default="", help="Recorded with the result.")
@click.option("--grace", type=Seconds(), help="From TERM to KILL. Default: the job's own.")
@session_option
@json_option
def cancel(job_id: str, on: str | None, reason: str, grace: float | None, session: str | None, as_json: bool) -> int:
    """Stop a job and everything that it started."""
    found = jobs_on(on, job_id, _sees(session, own=True)).cancel(job_id, _who(session), reason, grace)
    _show(found, summary(found), as_json)
    return int(found["state"] in UNENDED or bool(found["leftovers"]))


@job.command("list")
@on_option
@click.option("--all", "everywhere", is_flag=True, help="Of every project. That is the default outside one.")
@click.option("--project", metavar="FOLDER", help="Of this project.")
@click.option("--name", help="With this name.")
@click.option("--limit", type=click.IntRange(0), default=50, help="How many ended jobs. Default: 50.")
@session_option
@json_option
def list_jobs(
    on: str | None,
    everywhere: bool,
    project: str | None,
    name: str | None,
    limit: int,
    session: str | None,
    as_json: bool,
) -> None:
    """List this project's jobs, newest first."""
    root = None if everywhere else project_of(project) if project else find_root(_here())
    found = jobs_on(on, sees=_sees(session)).list(root, name, limit)
    if as_json:
        print_json({"jobs": found})
        return
    if not found:
        click.echo("No jobs. --all lists those of every project." if root else "No jobs.")
        return
    rows = [("ID", "STATE", "TIME", "NAME", "COMMAND")] + [
        (each["id"], outcome(each), duration(each), one_line(each["name"], 30), one_line(each["command"], 60))
        for each in found
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@job.command()
@on_option
@json_option
def gc(on: str | None, as_json: bool) -> int:
    """Remove ended jobs that are past their age or the size budget."""
    done = jobs_on(on).collect()
    text = f"Removed {count(len(done['removed']), 'job')}, freeing {done['freed_bytes'] / (1 << 20):.1f} MiB."
    return report(ToolResult(text, data=done), as_json)


@job.command()
@click.argument("name")
@json_option
def setup(name: str, as_json: bool) -> int:
    """Put the runner on an SSH target, or bring it to this version. Its jobs are kept."""
    from firsthand.config.targets import target

    chosen = target(name)
    if not chosen.ssh:
        return report(ToolResult(f"{name} is on this machine, and needs no runner.", data={"target": name}), as_json)
    done = over_ssh(chosen).setup()
    text = f"{name} has runner {done['runner']} in {done['folder']}, on Python {done['python']}."
    return report(ToolResult("\n".join([text, *done["warnings"]]), data={"target": name, **done}), as_json)


def _here() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise JobError("invalid_request", "the current folder has been removed. Change to one that exists.") from None


def _who(session: str | None) -> str:
    named = named_session(session)
    return f"agent {named}" if named else f"user {_user()}"


def _sees(session: str | None, own: bool = False) -> Sees:
    """The notice is the agent's. A person uses it up only by awaiting or ending a job of their `own`."""
    is_agent = named_session(session) is not None
    return lambda status: is_agent or (own and status["started_by"].startswith("user "))


def _user() -> str:
    return os.environ.get("USER") or os.environ.get("USERNAME") or os.path.basename(os.path.expanduser("~"))


def _gates(request: Request, session: str | None) -> Decision:
    """The user's own jobs pass no gate. An agent's were judged by the hook, unless a script starts them."""
    root, named = find_root(os.getcwd()), named_session(session)
    if root is None or named is None:
        return Decision()
    from firsthand.engine.project import open_project
    from firsthand.hosts.guard import HostSettings

    with open_project(root) as project:
        if any(call.starts_job for call in project.calls_under_way(named)):
            return Decision()
    return ask_gates(request.command, request.cwd, caller(session), HostSettings())


def _show(found: Record, text: str, as_json: bool, with_output: bool = False) -> None:
    ended = with_output and found["state"] not in UNENDED
    excerpt = None
    with suppress(JobError):  # A link that breaks just now must not hide the outcome.
        excerpt = jobs_on(None, found["id"]).logs(found["id"], 4000, tail=20) if ended else None
    output = excerpt and excerpt.text
    if as_json:
        print_json(found if output is None else {**found, "output": output})
        return
    click.echo(printable(text))
    if excerpt and excerpt.earlier:
        click.echo(f"[the log's end; `firsthand job logs {found['id']}` has more]", err=True)
    click.echo(output or "", nl=bool(output and not output.endswith("\n")))
