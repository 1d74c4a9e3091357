"""For each verdict that is not green, what the agent can do about it."""

from firsthand.events import Caller
from firsthand.evidence.receipts import Verdict
from firsthand.evidence.standing import Standing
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
OLD_FAILURES = " If it failed before this work, the user can run `firsthand accept`."


def remedy(standing: Standing, caller: Caller) -> str:
    check, tool = standing.check, f"`{caller.tool_prefix}check`"
    command = f"`{one_line(mask(check.run), 100)}`" if check.run else "the project's whole test suite"
    folder = "the project root" if check.cwd == "." else f"{one_line(check.cwd, 40)}/"
    run = f"run {command} on its own in {folder}"
    if check.name:
        # A masked command would not work as it is shown.
        run = f"call {tool}" if "***" in command else f"call {tool}, or {run}"
    text = REMEDIES.get(standing.verdict, "")
    if standing.verdict == "unknown" and not check.name:
        text = "Ask the user to add it to firsthand.toml as a check, with a `report` or as `exit-only`."
    text = text.format(run=run, Run=run[0].upper() + run[1:], check=tool, job=standing.job)
    return text + OLD_FAILURES * standing.maybe_old
