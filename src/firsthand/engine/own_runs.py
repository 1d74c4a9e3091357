"""The agent's own runs of a check, in its shell, judged from what the host hands on."""

import re
from typing import Any

from firsthand.config import Check
from firsthand.engine import advice
from firsthand.engine.commands import analyse, calls_of, is_git
from firsthand.engine.project import Project
from firsthand.engine.targets import changes_of, targets
from firsthand.events import AfterTool, BeforeTool, Decision, Shell
from firsthand.evidence import receipts
from firsthand.evidence.matching import Match, match
from firsthand.evidence.receipts import Receipt, runner_key
from firsthand.files import relative
from firsthand.shell import Analysis, explain, test_run

SWAPPED = Match("elsewhere", "the same line changed project files before and after it")
ENDINGS = {"timed_out": "it timed out", "interrupted": "it was interrupted"}
UNDOING = ("checkout", "restore", "stash", "reset", "apply")


def plan(project: Project, event: BeforeTool, shell: Shell) -> dict[str, Any]:
    runs = {}
    for check in project.all_runners():
        if found := match(check, shell.command, analyse(shell.command), event.caller.cwd, project.root):
            from firsthand.evidence.verdicts import report_files

            runs[runner_key(check)] = [
                SWAPPED if _swaps_files(project, event, shell) else found,
                report_files(project.root, check),
            ]
    if not runs or not _edits_first(shell):
        return {"runs": runs}
    edited = [relative(each.path, project.root) for each in changes_of(event) if each.exact]
    return {"runs": runs, "edited": edited}


def record(project: Project, event: AfterTool, call: dict[str, Any]) -> Decision:
    note = ""
    for check in project.all_runners() if call["runs"] else ():
        if runner_key(check) in call["runs"] and isinstance(event.action, Shell):
            found, reports = call["runs"][runner_key(check)]
            found = Match(*found)
            receipt = _receipt(project, check, found, event, event.action, call["before"], reports)
            if "edited" in call:
                during = tuple(path for path in receipt.during if path not in call["edited"])
                receipt = receipt._replace(during=during, edited_first=True)
            receipts.record(project.ledger, check, receipt._replace(session=event.caller.session))
            note = advice.after_run(project, event.caller, check) or note
            if found.flaw == "hidden" and project.ledger.remember("told:hidden", True, event.caller.session):
                way = f"`{event.caller.tool_prefix}check` gives a short summary" if check.name else "Run it on its own"
                note = f"firsthand: that test run cannot tick a task, as {found.why}. {way}."
    return Decision(note=note)


def _halves(shell: Shell) -> tuple[Analysis, Analysis] | None:
    """The line before its only test run, and from there on. A redirection is no call, so only the text orders it."""
    calls = calls_of(shell)
    places = [index for index, call in enumerate(calls) if test_run(call)]
    at = shell.command.rfind(calls[places[0]].argv[0]) if len(places) == 1 else -1
    if at <= 0:
        return None
    head, tail = explain(f"{shell.command[:at]}true"), explain(shell.command[at:])
    return (head, tail) if [call.argv for call in tail.calls] == [call.argv for call in calls[places[0] :]] else None


def _edits_first(shell: Shell) -> bool:
    """In `sed -i ... && pytest` the fingerprints differ, but the edit was over before the tests began."""
    halves = _halves(shell)
    if not halves or re.search(r"(?<![&>|])&(?![&>])", shell.command):
        return False
    head, tail = halves
    return head.effect != "reads" and not tail.writes and all(call.effect == "reads" for call in tail.calls[1:])


def _swaps_files(project: Project, event: BeforeTool, shell: Shell) -> bool:
    """`git stash && pytest && git stash pop` tests other files than those that both fingerprints see."""
    steps = "".join("g" if is_git(call, *UNDOING) else call.effect[0] for call in calls_of(shell))
    written = [{each.path for each in half.writes if each.kind == "file"} for half in _halves(shell) or ()]
    if not re.search("[wg].*u.*[wg]|u.*u.*g", steps) and not (written and written[0] & written[1]):
        return False
    return any(target.place == "project" for target in targets(project, changes_of(event), look_up_ignored=True))


def _receipt(
    project: Project,
    check: Check,
    found: Match,
    event: AfterTool,
    shell: Shell,
    before: str,
    reports: dict[str, list[int]],
) -> Receipt:
    from firsthand.evidence.verdicts import Run, imitates_results, receipt_of

    unseen = Receipt(shell.command, "unknown", flaw=found.why, whole=found.flaw in ("", "hidden"), snapshot=before)
    if found.flaw == "elsewhere":
        return unseen
    if shell.background or event.ended == "backgrounded":
        return unseen._replace(verdict="running", flaw="it went to the background")
    if event.ended != "exited":
        return unseen._replace(verdict="incomplete", flaw=ENDINGS[event.ended])
    if check.kind == "test" and imitates_results(calls_of(shell)):
        return unseen._replace(flaw="the line prints test results of its own")
    code = None if found.flaw else event.exit_code
    direct = not re.search(r"\||(?<!2)>|>(?!&1)", shell.command)
    receipt = receipt_of(project, check, Run(shell.command, code, [event.output], before, reports, direct))
    flaw = found.why or "the host did not report its exit status" * (code is None)
    if not flaw and not direct and receipt.verdict in ("unknown", "incomplete") and not code:
        flaw = "its results were not in the output"
    return receipt._replace(flaw=flaw, whole=unseen.whole)
