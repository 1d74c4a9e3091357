"""`firsthand gates`, `allow`, `pause` and `resume`: the user's hand on the gates."""

import click

from firsthand import config
from firsthand.cli.common import json_option, named_session, print_json, report, this_project
from firsthand.config.editing import set_gates
from firsthand.config.gates import GATES
from firsthand.engine.status import latest_session
from firsthand.errors import FirsthandError
from firsthand.events import ToolResult
from firsthand.store.records.sessions import Allowance, Paused
from firsthand.store.records.timeline import AllowanceGiven, GateSet, GatesPaused, GatesResumed
from firsthand.text import printable

NAMES = list(config.GATE_DEFAULTS)
whose_session = click.option("--session", metavar="ID", help="Default: the session that was last heard from.")


@click.command()
@click.argument("mode", required=False, type=click.Choice(config.MODES))
@click.argument("gate", required=False, type=click.Choice([*NAMES, "all"]), metavar="[GATE|all]")
@click.option("--user", "personal", is_flag=True, help="Set it in your own config.toml, for every project.")
@json_option
def gates(mode: config.Mode | None, gate: str | None, personal: bool, as_json: bool) -> None:
    """Show each gate's mode and where it was set, or set one."""
    if mode and not gate:
        raise click.UsageError(f"Name a gate, or `all`: firsthand gates {mode} GATE")
    with this_project("gates" if mode else "") as project:
        if mode and gate:
            set_gates(project.root, NAMES if gate == "all" else [gate], mode, personal)
            project.ledger.log(GateSet(gate, mode))
        settings = config.load(project.root)
        rows = {
            each.name: {
                **settings.gates[each.name]._asdict(),
                "allowed_once": project.ledger.load(Allowance, each.name) is not None,
                "refuses": each.refuses,
            }
            for each in GATES
            if each.default
        }
        session = named_session(None) or latest_session(project)
        paused = session if session and project.is_paused(session) else None
    if as_json:
        print_json({"gates": rows, "paused": paused, "warnings": settings.warnings})
        return
    for name, row in rows.items():
        once = "  (its next refusal is allowed)" if row["allowed_once"] else ""
        click.echo(printable(f"{name:<12}{row['mode']:<6}{row['source']}{once}"))
    for line in [*settings.warnings, *([f"All are paused for session {paused}."] if paused else [])]:
        click.echo(printable(line))


@click.command()
@click.argument("gate", type=click.Choice(NAMES), metavar="GATE")
@json_option
def allow(gate: str, as_json: bool) -> int:
    """Let a gate's next refusal through, once."""
    with this_project("allow") as project:
        project.ledger.save(Allowance(), gate)
        project.ledger.log(AllowanceGiven(gate))
    return report(ToolResult(f"The next refusal by `{gate}` will be let through, once.", data={"gate": gate}), as_json)


@click.command()
@whose_session
@json_option
def pause(session: str | None, as_json: bool) -> int:
    """Turn the gates off for one session."""
    return report(_set_paused("pause", session), as_json)


@click.command()
@whose_session
@json_option
def resume(session: str | None, as_json: bool) -> int:
    """Turn a paused session's gates on again."""
    return report(_set_paused("resume", session), as_json)


def _set_paused(verb: str, option: str | None) -> ToolResult:
    paused = verb == "pause"
    with this_project(verb) as project:
        session = named_session(option) or latest_session(project)
        if session is None:
            raise FirsthandError("No session has been seen in this project yet. Start the agent, or give --session.")
        project.ledger.save(Paused(paused), session=session)
        project.ledger.log(GatesPaused() if paused else GatesResumed(), session)
    text = f"The gates are back for session {session}."
    if paused:
        text = f"The gates are paused for session {session}. `firsthand resume` ends that."
    return ToolResult(text, data={"session": session, "paused": paused})
