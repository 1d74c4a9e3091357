"""The agent's own runs of a check, in its shell, judged from what the host hands on."""

import re
from typing import Any

from firsthand.config import Check
from firsthand.engine.commands import analyse, calls_of
from firsthand.engine.project import Project
from firsthand.engine.targets import changes_of, targets
from firsthand.events import AfterTool, BeforeTool, Decision, Shell
from firsthand.evidence import receipts
from firsthand.evidence.matching import Match, match
from firsthand.evidence.receipts import Receipt, runner_key

SWAPPED = Match("elsewhere", "the same line changed project files before and after it")
ENDINGS = {"timed_out": "it timed out", "interrupted": "it was interrupted"}


def plan(project: Project, event: BeforeTool, shell: Shell) -> dict[str, Any]:
    runs = {}
    for check in project.all_runners():
        if found := match(check, shell.command, analyse(shell.command), event.caller.cwd, project.root):
            from firsthand.evidence.verdicts import report_files

            runs[runner_key(check)] = [
                SWAPPED if _swaps_files(project, event) else found,
                report_files(project.root, check),
            ]
    return {"runs": runs}


def record(project: Project, event: AfterTool, call: dict[str, Any]) -> Decision:
    note = ""
    for check in project.all_runners() if call["runs"] else ():
        if runner_key(check) in call["runs"] and isinstance(event.action, Shell):
            found, reports = call["runs"][runner_key(check)]
            found = Match(*found)
            receipt = _receipt(project, check, found, event, event.action, call["before"], reports)
            receipts.record(project.ledger, check, receipt._replace(session=event.caller.session))
            if found.flaw == "hidden" and project.ledger.remember("told:hidden", True, event.caller.session):
                advice = (
                    f"`{event.caller.tool_prefix}check` gives a short summary" if check.name else "Run it on its own"
                )
                note = f"firsthand: that test run cannot tick a task, as {found.why}. {advice}."
    return Decision(note=note)


def _swaps_files(project: Project, event: BeforeTool) -> bool:
    """`git stash && pytest && git stash pop` tests other files than those that both fingerprints see."""
    if not re.search("w.*u.*w", "".join(call.effect[0] for call in calls_of(event.action))):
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
    from firsthand.evidence.reports import read_output
    from firsthand.evidence.verdicts import Run, receipt_of

    unseen = Receipt(shell.command, "unknown", flaw=found.why, whole=found.flaw in ("", "hidden"), snapshot=before)
    if found.flaw == "elsewhere":
        return unseen
    if shell.background or event.ended == "backgrounded":
        return unseen._replace(verdict="running", flaw="it went to the background")
    if event.ended != "exited":
        return unseen._replace(verdict="incomplete", flaw=ENDINGS[event.ended])
    printed = [" ".join(call.argv[1:]) + "\n" for call in calls_of(shell) if call.argv[0] in ("echo", "printf")]
    if printed and check.kind == "test" and (imitation := read_output(printed)) and imitation.passed:
        return unseen._replace(flaw="the line prints test results of its own")
    code = None if found.flaw else event.exit_code
    direct = not re.search(r"\||(?<!2)>|>(?!&1)", shell.command)
    receipt = receipt_of(project, check, Run(shell.command, code, [event.output], before, reports, direct))
    flaw = found.why or "the host did not report its exit status" * (code is None)
    if not flaw and not direct and receipt.verdict in ("unknown", "incomplete") and not code:
        flaw = "its results were not in the output"
    return receipt._replace(flaw=flaw, whole=unseen.whole)
