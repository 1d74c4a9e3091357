"""The part of `firsthand install` that chooses a project's checks and tries them."""

import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import click

from firsthand import config
from firsthand.cli.common import caller
from firsthand.config import CONFIG_NAME, Check
from firsthand.detect import Proposal, example_command, find_checks, is_readable
from firsthand.hosts.setup.changes import Plan
from firsthand.hosts.setup.starter import SlowChecks, starter_text
from firsthand.text import mask, printable

SLOW_SECONDS = 60.0
Say = Callable[[str], None]


class Choice(NamedTuple):
    checks: dict[str, str]  # as shown
    text: str = ""  # for a new firsthand.toml
    approved: bool = True
    notes: tuple[str, ...] = ()


def choose_checks(root: str, ask: bool, say: Say) -> Choice:
    say(f"Project: {root}")
    if os.path.lexists(config.config_path(root)):
        return _existing(root, ask, say)
    found = find_checks(root)
    notes = list(found.notes)
    held_back = [each for each in found.proposals if each.held_back]
    notes += [f"`{each.check.run}` is only a comment in {CONFIG_NAME}, as {each.held_back}." for each in held_back]
    suites = [each for each in found.proposals if not each.held_back and not each.is_lint]
    lints = [each for each in found.proposals if not each.held_back and each.is_lint]

    if ask:
        asked = suites or [Proposal(Check("test", ""))]
        suites = [answer for each in asked if (answer := _ask_for_command(root, each))]
    else:
        for each in suites:
            say(f"Test command{_where(each.check)}: {mask(each.check.run)}")
    for each in lints:
        say(f"Lint or type check{_where(each.check)}: {each.check.run}")
    if not suites:
        say(f"No test command found: {CONFIG_NAME} gets an example to fill in.")
        # With lint alone, every task could be ticked without a test.
        held_back += [each._replace(held_back="there is no test check yet") for each in lints]
        held_back.insert(0, Proposal(Check("test", example_command(root)), held_back="this is only an example"))
        lints = []
    if lints and ask and not click.confirm("Must these pass too before a task is ticked?", default=True):
        held_back += [each._replace(held_back="you left it out") for each in lints]
        lints = []
    shown = {each.check.name: mask(each.check.run) for each in suites + lints}
    return Choice(shown, starter_text(root, suites + lints + held_back), notes=tuple(notes))


def _existing(root: str, ask: bool, say: Say) -> Choice:
    settings = config.load(root)
    checks = {check.name: mask(check.run) for check in settings.checks}
    for line in (*settings.warnings, *(f"Check `{name}`: {run}" for name, run in checks.items())):
        say(line)
    if ask and checks:
        return Choice(checks, approved=click.confirm("May firsthand run these checks for an agent?", default=True))
    return Choice(checks)


def _where(check: Check) -> str:
    return "" if check.cwd == "." else f" in {check.cwd}"


def _ask_for_command(root: str, proposal: Proposal) -> Proposal | None:
    check = proposal.check
    question = printable(f"Test command{_where(check)} (- for none)")
    command = click.prompt(question, default=check.run, show_default=bool(check.run)).strip()
    if command in ("", "-"):
        return None
    if command == check.run:
        return proposal
    check = check._replace(run=command)
    return Proposal(check._replace(kind="test" if is_readable(root, check) else "exit-only"))


def try_checks(root: str, may_edit: bool, as_json: bool, say: Say) -> list[dict[str, Any]]:
    """Run each check that a tick needs. With `may_edit`, the user is asked about one that takes long."""
    from firsthand.cli.progress import showing_progress
    from firsthand.engine import proving
    from firsthand.engine.project import open_project
    from firsthand.evidence.checks import check_jobs

    rows, slow, user = [], [], caller(None)
    with open_project(root) as project:
        for check in project.config.checks:
            if check.slow:
                say(f"Not trying `{check.name}`, which is slow: `firsthand check {check.name}` runs it.")
                continue
            say(f"\nTrying `{check.name}`: {mask(check.run)}")
            began = time.monotonic()
            with showing_progress(as_json):
                proving.run(project, [check], user, SLOW_SECONDS)
            answer = proving.answer(project, [check], user)
            is_slow = answer.data["verdict"] == "running"
            if is_slow and may_edit and _wants_slow(check):
                check_jobs(project.state).cancel(answer.data["id"], user.session, "it was marked slow")
                slow.append(check.name)
                continue
            if is_slow:
                with showing_progress(as_json):
                    proving.run(project, [check], user, None)  # joins the run that is under way
                answer = proving.answer(project, [check], user)
            seconds = time.monotonic() - began
            rows.append(answer.data["checks"][0] | {"seconds": round(seconds, 1), "slow": is_slow})
            headline, *details = answer.text.splitlines()
            say(f"{headline} ({seconds:.1f} s)")
            if not answer.ok:
                for line in (*details, f"If the command is wrong, change [checks.{check.name}] in {CONFIG_NAME}."):
                    say(line)
            if is_slow and not may_edit:
                say(f"Each tick waits for it. To avoid that, add slow = true to [checks.{check.name}].")
    if slow:
        _mark_slow(root, slow)
        say(f"Marked as slow in {CONFIG_NAME}: {', '.join(slow)}")
    return rows


def _wants_slow(check: Check) -> bool:
    question = f"`{check.name}` has run for {SLOW_SECONDS:g} s. Stop it and mark it slow, so that no tick waits for it?"
    return click.confirm(question, default=True)


def _mark_slow(root: str, names: list[str]) -> None:
    plan = Plan()
    plan.put([SlowChecks(root, names=names)])
    plan.apply()
    config.approve_checks(root)
