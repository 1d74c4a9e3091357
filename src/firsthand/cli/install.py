"""`firsthand install` and `firsthand uninstall`."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from firsthand import config
from firsthand.cli.common import json_option, print_json
from firsthand.cli.first_checks import Choice, choose_checks, try_checks
from firsthand.cli.stop_consent import offer_runs_at_stop
from firsthand.errors import UsageError
from firsthand.files import locked
from firsthand.hosts import HOSTS
from firsthand.hosts.claude import install as claude
from firsthand.hosts.setup import git, registry
from firsthand.hosts.setup.changes import Plan, backup_folder
from firsthand.hosts.setup.planning import plan_install, plan_uninstall, remaining, sites
from firsthand.hosts.setup.site import project_root, shown
from firsthand.names import real_path
from firsthand.text import printable

hosts_argument = click.argument("names", metavar="[HOST]...", nargs=-1)
user_option = click.option("--user", is_flag=True, help="Use your own settings, which apply to every project.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


@click.command()
@hosts_argument
@user_option
@dry_run_option
@click.option("--try", "trial", is_flag=True, help="Run the checks once, and show their counts and time.")
@click.option("--status-line", is_flag=True, help="Add a status line to Claude Code, unless you have one.")
@json_option
def install(names: tuple[str, ...], user: bool, dry_run: bool, trial: bool, status_line: bool, as_json: bool) -> None:
    """Guard this project's agents. HOST: pi, claude, codex, gemini, opencode, dsh, copilot. Default: all found."""
    if trial and dry_run:
        raise UsageError("--try runs the checks, which a dry run does not. Use one of the two.")
    chosen = registry.hosts(names) if names else _detected()
    root = _root(user)
    say = _silent if as_json else _say
    ask = sys.stdin.isatty() and sys.stdout.isatty() and not (as_json or dry_run)
    choice = choose_checks(root, ask, say) if root else Choice({})
    site = sites(root, user)[0]
    if ask and claude in chosen and not status_line and claude.lacks_status_line(site):
        status_line = click.confirm("Show firsthand's status line under Claude Code's prompt?", default=True)
    with _turn(dry_run):
        plan = plan_install(chosen, root, user, choice.text, status_line)
        if not dry_run:
            plan.apply()
    if root and choice.approved and not dry_run:
        config.approve_checks(root)

    obstacles = {host.TITLE: list(host.obstacles(root)) for host in chosen}
    warnings = [line for lines in obstacles.values() for line in lines]
    steps = [step for host in chosen for step in host.next_steps(site._replace(status_line=status_line))]
    steps += choice.notes
    if root and not git.is_shared(config.config_path(root)):
        steps.append("Commit firsthand.toml, so that `git clean` or `git stash -u` cannot take it away.")
    if root is None:
        steps.append("firsthand acts only where there is a firsthand.toml. Run `firsthand install` in each project.")
    for line in _describe(plan, dry_run):
        say(line)
    tried = []
    if root and choice.checks and choice.approved:
        is_offered = ask and bool(choice.text)  # only guesses need trying
        if trial or (is_offered and click.confirm("Run the checks once now, to see that they work?", default=True)):
            tried = try_checks(root, is_offered, as_json, say)
        elif choice.text and not ask:
            steps.append("`firsthand check` shows whether the checks work.")
        if ask:
            offer_runs_at_stop(say)
    if as_json:
        facts = {"checks": choice.checks, "tried": tried, "warnings": warnings, "next_steps": steps}
        print_json(_facts(plan, chosen, root, user, dry_run) | facts)
    if dry_run:
        say("This was a dry run: nothing changed.")
    else:
        verb = "Installed" if plan.changes else "Already installed"
        hindered = [title for title, lines in obstacles.items() if lines]
        where = f" on {_listed(hindered)}" if 0 < len(hindered) < len(obstacles) else ""
        say(f"\n{verb} for {_listed(list(obstacles))}{f', but not working yet{where}:' if warnings else '. Next:'}")
    for line in (*warnings, *choice.notes) if dry_run else (*warnings, *steps, "`firsthand doctor` tests the hooks."):
        say(f"  - {line}")


@click.command()
@hosts_argument
@user_option
@dry_run_option
@json_option
def uninstall(names: tuple[str, ...], user: bool, dry_run: bool, as_json: bool) -> None:
    """Remove firsthand's entries from the agents' settings, and nothing else."""
    chosen = registry.hosts(names or HOSTS)
    root = _root(user)
    with _turn(dry_run):
        plan = plan_uninstall(chosen, root, user)
        left = remaining(plan, root)
        if not dry_run:
            plan.apply()
    notes = [
        f"{host.TITLE} is still guarded {'in this project' if site.root else 'by your own settings'}: "
        f"`firsthand uninstall {host.NAME}{'' if site.root else ' --user'}` removes that."
        for host, site in left
    ]
    if root and plan.changes and not left:
        kept = []
        if plan.text(os.path.join(root, "firsthand.toml")) is not None:
            kept.append("firsthand.toml")
        if os.path.isdir(os.path.join(root, ".firsthand")):
            kept.append(".firsthand/")
        if kept:
            notes.append(f"Kept {' and '.join(kept)}, for you to delete or keep.")
    if as_json:
        print_json(_facts(plan, chosen, root, user, dry_run) | {"notes": notes})
        return
    if dry_run:
        outcome = "This was a dry run: nothing changed."
    else:
        outcome = "Uninstalled. Restart any agent that is running." if plan.changes else "Nothing to remove."
    for line in (*_describe(plan, dry_run), outcome, *notes):
        _say(line)


def _listed(titles: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(titles[:-1]), titles[-1])))


def _detected() -> list[registry.Host]:
    found = [host for host in registry.hosts() if host.detected()]
    if not found:
        raise UsageError(f"Found no coding agent. Name yours: `firsthand install {'|'.join(HOSTS)}`.")
    return found


def _root(user: bool) -> str | None:
    root = project_root(os.getcwd(), anywhere=not user)
    if root is None and not user:
        raise UsageError(f"{os.getcwd()} cannot be a project. Run this in a project's folder, or add --user.")
    if root and (real_path(config.user_folder()) + os.sep).startswith(root + os.sep):
        raise UsageError(f"Backups of your settings would land inside {root}. Set FIRSTHAND_HOME to another folder.")
    return root


@contextmanager
def _turn(dry_run: bool) -> Iterator[None]:
    """Installs in different projects edit the same files in the home folder, so they take turns."""
    if dry_run:
        yield
        return
    os.makedirs(config.user_folder(), mode=0o700, exist_ok=True)
    with locked(os.path.join(config.user_folder(), "install.lock"), timeout=60):
        yield


def _describe(plan: Plan, dry_run: bool) -> Iterator[str]:
    width = max((len(shown(change.path)) for change in plan.changes), default=0)
    for change in plan.changes:
        action = f"would {change.action}" if dry_run else f"{change.action}d"
        yield f"  {action}  {shown(change.path):{width}}  {', '.join(change.what)}"
    if any(change.backup for change in plan.changes):
        yield f"Backups: {shown(backup_folder())}"


def _facts(plan: Plan, chosen: Sequence[registry.Host], root: str | None, user: bool, dry_run: bool) -> dict[str, Any]:
    return {
        "ok": True,
        "root": root,
        "level": "user" if user else "project",
        "dry_run": dry_run,
        "hosts": [host.NAME for host in chosen],
        "changes": [{"path": c.path, "action": c.action, "backup": c.backup} for c in plan.changes],
    }


def _say(line: str) -> None:
    click.echo(printable(line))


def _silent(line: str) -> None:
    """JSON output has the same facts."""
