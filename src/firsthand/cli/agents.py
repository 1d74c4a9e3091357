"""`firsthand agents` and `firsthand models`."""

import os
import re

import click

from firsthand import config
from firsthand.cli.common import json_option, print_json
from firsthand.config import editing
from firsthand.config.models import LEVELS, MODEL_NAME, PROFILE_NAME, ROLES, Models
from firsthand.errors import UsageError
from firsthand.hosts import HOSTS, subagents
from firsthand.hosts.setup import registry
from firsthand.hosts.setup.planning import sites
from firsthand.hosts.setup.site import shown
from firsthand.hosts.subagents import Outcome
from firsthand.text import nearest, printable

WORDS = {"written": "Wrote", "unchanged": "Up to date:", "kept": "Kept, as it is yours:"}
profile_option = click.option("--profile", default="", metavar="NAME", help="Default: the one in use.")
host_option = click.option("--host", type=click.Choice(HOSTS), help="For this host alone.")


@click.command()
@click.argument("names", metavar="[HOST]...", nargs=-1, type=click.Choice(HOSTS))
@click.option("--user", is_flag=True, help="Among your own subagents, for every project.")
@json_option
def agents(names: tuple[str, ...], user: bool, as_json: bool) -> None:
    """Write the subagents explore, resolve-uncertainty and implement. Default: for each guarded host."""
    root = None if user else config.require_root(os.getcwd())
    able = list(filter(subagents.has_definitions, HOSTS))
    guarded = [
        host.NAME
        for host in registry.hosts(able)
        if any(registry.is_installed(host, site) for site in sites(root, user))
    ]
    chosen = names or guarded or [host.NAME for host in registry.hosts(able) if host.detected()]
    if not chosen or not set(chosen) <= set(able):
        raise UsageError(f"Name a host that takes subagent definitions: {', '.join(able)}.")
    outcomes = [each for host in chosen for each in subagents.generate(host, root)]
    if as_json:
        print_json({"agents": [each._asdict() for each in outcomes]})
    else:
        _say(outcomes)


@click.group(invoke_without_command=True)
@profile_option
@host_option
@json_option
@click.pass_context
def models(context: click.Context, profile: str, host: str | None, as_json: bool) -> None:
    """Show or set each subagent's model and thinking level."""
    verb = context.invoked_subcommand
    if verb is None:
        _show(_known(profile) if profile else "", host, as_json, [])
    elif verb == "use" and (profile or host):
        raise UsageError("A profile is used on every host: firsthand models use PROFILE")
    else:  # An option counts before the verb too.
        context.default_map = {verb: {"profile": profile, "host": host} if verb == "set" else {}}
        context.default_map[verb]["as_json"] = as_json


@models.command("set")
@click.argument("role", type=click.Choice(ROLES))
@click.argument("model", required=False)
@click.option("--thinking", type=click.Choice([*LEVELS, "inherit"]))
@profile_option
@host_option
@json_option
def set_choice(
    role: str, model: str | None, thinking: str | None, profile: str, host: str | None, as_json: bool
) -> None:
    """Set a role's MODEL, its thinking level or both. `inherit` clears one."""
    if (
        not (model or thinking)
        or not re.fullmatch(MODEL_NAME, model or "x")
        or not re.fullmatch(PROFILE_NAME, profile or "x")
    ):
        raise UsageError("Give a model's name or --thinking, as in: firsthand models set explore haiku --thinking low")
    active = Models().active  # A file with a mistake is reported, not rewritten.
    keys = ("models", "profiles", profile or active, role, *(("hosts", host) if host else ()))
    values = {
        name: None if value == "inherit" else value
        for name, value in (("model", model), ("thinking", thinking))
        if value
    }
    editing.set_personal(keys, values)
    outcomes = _follow()
    _show(profile, host, as_json, outcomes)
    reached = list(dict.fromkeys(each.host for each in outcomes if each.result == "written"))
    if values.get("model") and len(reached) > 1 and not as_json:
        click.echo(f"`{model}` now applies on {', '.join(reached)}. If one lacks it, set its own with --host.")


@models.command()
@click.argument("profile")
@json_option
def use(profile: str, as_json: bool) -> None:
    """Switch to a profile."""
    editing.set_personal(("models",), {"profile": _known(profile, switching=True)})
    _show("", None, as_json, _follow())


def _known(profile: str, switching: bool = False) -> str:
    if profile not in (profiles := Models(switching).profiles):
        raise UsageError(
            f"There is no profile `{profile}`. {nearest(profile, profiles)} `models set --profile` makes one."
        )
    return profile


def _follow() -> list[Outcome]:
    """Bring up to date the definitions that exist, here and among the user's own."""
    places = dict.fromkeys((config.find_root(os.getcwd()), None))
    hosts = filter(subagents.has_definitions, HOSTS)
    found = (each for host in hosts for root in places for each in subagents.generate(host, root, only_existing=True))
    return [each for each in found if each.result != "unchanged"]


def _show(profile: str, host: str | None, as_json: bool, outcomes: list[Outcome]) -> None:
    settings = Models()
    choices = {role: settings.choice(role, host or "", profile) for role in ROLES}
    if as_json:
        rows = {role: choice._asdict() for role, choice in choices.items()}
        facts = {"profile": profile or settings.active, "active": settings.active, "profiles": settings.profiles}
        print_json({**facts, "models": rows, "agents": [each._asdict() for each in outcomes]})
        return
    click.echo(
        printable(
            f"Profile {profile or settings.active} (in use: {settings.active}; all: {', '.join(settings.profiles)})"
        )
    )
    for role, choice in choices.items():
        click.echo(f"  {role:<21}{choice.model or 'inherit':<30} thinking: {choice.thinking or 'inherit'}")
    _say(outcomes)


def _say(outcomes: list[Outcome]) -> None:
    for each in outcomes:
        click.echo(printable(f"{WORDS[each.result]} {shown(each.path)}"))
