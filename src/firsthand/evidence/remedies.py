"""For each verdict that is not green, what the agent can do about it."""

from firsthand.config import Check
from firsthand.events import Caller
from firsthand.evidence.receipts import OTHER_CHECKOUT
from firsthand.evidence.status import CheckStatus
from firsthand.evidence.weakening.review import runs_tests
from firsthand.store.records.runs import Verdict
from firsthand.text import mask, one_line

# {run} says how to run the check, {check} and {task} name our tools.
REMEDIES: dict[Verdict, str] = {
    "missing": "{Run}.",
    "stale": "{Run}.",
    "partial": "{Run}.",
    "red": "Fix that, then {run}.",
    "empty": "Make it run at least one test, then {run}.",
    "incomplete": "Find what ends it early, or ask the user for a longer `timeout`. Then {run}.",
    "error": "Install the runner or correct its options, then {run}.",
    "unknown": 'Ask the user to set `report = "junit.xml"` or `kind = "exit-only"` for it in firsthand.toml.',
    "weakened": "Restore that; or, if it is right, tick with a `reason`, or ask the user to run `firsthand accept`.",
    "running": "Call {check} with id {job} to wait for it.",
}


def remedy(status: CheckStatus, caller: Caller) -> str:
    if status.verdict == "unknown" and not status.check.name:
        return "Ask the user to add it to firsthand.toml as a check, with a `report` or as `exit-only`."
    tool = f"`{caller.tool_prefix}check`"
    run = _how_to_run(status.check, tool)
    text = REMEDIES.get(status.verdict, "").format(run=run, Run=run[0].upper() + run[1:], check=tool, job=status.job)
    if OTHER_CHECKOUT in status.why and status.check.name:
        return f"Call {tool}, which runs this checkout's code where it can."
    if OTHER_CHECKOUT in status.why or status.assessment.at("not_green"):
        return f"Give this checkout an environment of its own, with the project installed from here. Then {run}."
    if status.only_old_failures and status.suffices:
        return "A task can be ticked all the same."
    if status.only_old_failures and status.excusable:
        return f"Fix that, then {run}; or, if it is not this work's to fix, tick with a `reason`."
    if status.maybe_old and status.check.name and not (status.check.slow or status.assessment.experimented):
        text += f" {tool} also finds out whether it failed before this work."
    elif status.maybe_old:
        text += " If it failed before this work, the user can run `firsthand accept`."
    return text


def _how_to_run(check: Check, tool: str) -> str:
    if check.slow and runs_tests(check):
        return "run just the tests that bear on your change in your shell, with every test file that you changed"
    if check.slow:
        return f"ask the user to run `firsthand check {one_line(check.name, 40)}`, which is slow"
    command = f"`{one_line(mask(check.run), 100)}`" if check.run else "the project's whole test suite"
    folder = "the project root" if check.cwd == "." else f"{one_line(check.cwd, 40)}/"
    in_shell = f"run {command} on its own in {folder}"
    if not check.name:
        return in_shell
    if "***" in command:
        return f"call {tool}"  # A masked command would not work as it is shown.
    return f"call {tool}, or {in_shell}"
