"""Fingerprints around a call: they turn a test run into a receipt, and show changes that parsing could not see."""

import re
import time
from typing import Any, Literal

from firsthand.config import Check
from firsthand.engine import own_files
from firsthand.engine.commands import analyse
from firsthand.engine.project import Project
from firsthand.engine.rulings import Ruling
from firsthand.engine.targets import changes_of, targets
from firsthand.events import AfterTool, BeforeTool, Decision, OwnTool, Shell
from firsthand.evidence import receipts
from firsthand.evidence.matching import Match, match
from firsthand.evidence.receipts import Receipt, runner_key
from firsthand.text import some
from firsthand.workflow import declarations
from firsthand.workflow.gates import Facts

# Hosts end a foreground command within ten minutes. An older record is of a call that never ran.
CALL_SECONDS = 600
SWAPPED = Match("elsewhere", "the same line changed project files before and after it")
ENDINGS = {
    "backgrounded": "it went to the background",
    "timed_out": "it timed out",
    "interrupted": "it was interrupted",
}


def begin(project: Project, event: BeforeTool, facts: Facts, ruling: Ruling) -> None:
    """Keep what the hook after this call will need."""
    action, caller, declaration = event.action, event.caller, facts.declaration
    modes = project.modes(caller.session)
    call: dict[str, Any] = {"runs": {}, "watch": ""}
    if isinstance(action, OwnTool):
        call["caller"] = caller._asdict()
    elif not ruling.waived and _may_surprise(event):
        gate = "authorize" if declaration else "classify"
        if modes[gate] != "off" and not (declaration and declaration.intent == "change"):
            call["watch"] = gate
    if modes["protect"] != "off" and not facts.tampering and _runs_unknown_code(event):
        call["own"] = own_files.survey(project, declaration.slug if declaration else "")
    if isinstance(action, Shell):
        call["protected"] = modes["protect"] == "on" and not facts.tampering
        call["starts_job"] = any(each.argv[1:3] == ("job", "start") for each in analyse(action.command).calls)
        call["head"] = project.tree.head() if "--amend" in action.command else None
        for check in project.all_runners():
            if found := match(check, action.command, analyse(action.command), caller.cwd, project.root):
                call["runs"][runner_key(check)] = SWAPPED if _swaps_files(project, event, action) else found
    if call["watch"] or any(not found.flaw for found in call["runs"].values()):
        call["before"] = project.tree.snapshot()
    project.ledger.insert("calls", call, session=caller.session, call_id=event.call_id)


def finish(project: Project, event: AfterTool, call: dict[str, Any]) -> Decision:
    """Record what happened, and say what the agent and the user should hear."""
    before = call.get("before", "")
    after = before and project.tree.snapshot()
    notes = []
    for check in project.all_runners() if call["runs"] else ():
        if runner_key(check) in call["runs"] and isinstance(event.action, Shell):
            found = Match(*call["runs"][runner_key(check)])
            receipts.record(project.ledger, check, _receipt(project, check, found, event, event.action, before, after))
            if found.flaw == "hidden" and project.ledger.remember("told:hidden", True, event.caller.session):
                notes.append(f"firsthand: that test run cannot tick a task, as {found.why}. Run it on its own.")
    if call["watch"] and before != after:
        notes.append(_report_undeclared(project, event, call["watch"], project.tree.changed(before, after) or []))
    decision = Decision(note="\n".join(filter(None, notes)))
    return decision.plus(own_files.compare(project, event, call["own"])) if "own" in call else decision


def call_under_way(project: Project, session: str, flag: Literal["protected", "starts_job"]) -> bool:
    """Whether a shell command of this session is running that `protect` holds for, or that was seen to start a job."""
    since = max(time.time() - CALL_SECONDS, project.ledger.recall("turn-edge", session) or 0)
    sql = "SELECT 1 FROM calls WHERE session = ? AND at > ? AND json_extract(data, ?)"
    return bool(project.ledger.rows(sql, session, since, f"$.{flag}"))


def _runs_unknown_code(event: BeforeTool) -> bool:
    if not isinstance(event.action, Shell):
        return not isinstance(event.action, OwnTool)
    analysis = analyse(event.action.command)
    # A pull or a checkout rightly brings other settings and ticks along.
    unknown = [call for call in analysis.calls if call.effect == "unknown" and call.argv[0] not in ("git", "gh")]
    return bool(unknown) or not analysis.calls


def _may_surprise(event: BeforeTool) -> bool:
    """Git housekeeping was understood in full. Anything else may write where parsing cannot see."""
    if not isinstance(event.action, Shell):
        return True
    analysis = analyse(event.action.command)
    unknown = analysis.effect == "unknown" or any(call.effect == "unknown" for call in analysis.calls)
    return unknown or any(write.kind != "housekeeping" for write in analysis.writes)


def _swaps_files(project: Project, event: BeforeTool, shell: Shell) -> bool:
    """`git stash && pytest && git stash pop` tests other files than those that both fingerprints see."""
    effects = "".join(call.effect[0] for call in analyse(shell.command).calls)
    if not re.search("w.*u.*w", effects):
        return False
    return any(target.place == "project" for target in targets(project, changes_of(event), look_up_ignored=True))


def _receipt(
    project: Project, check: Check, found: Match, event: AfterTool, shell: Shell, before: str, after: str
) -> Receipt:
    receipt = Receipt(shell.command, "green", "", after, event.exit_code, event.caller.session)
    ended = "backgrounded" if shell.background else event.ended
    if found.flaw:
        return receipt._replace(verdict="partial" if found.flaw == "partial" else "unknown", why=found.why)
    if ended != "exited":
        return receipt._replace(verdict="incomplete", why=ENDINGS[ended])
    if event.exit_code is None:
        return receipt._replace(verdict="unknown", why="the host did not report its exit status")
    if event.exit_code != 0:
        return receipt._replace(verdict="red", why=f"failed with exit status {event.exit_code}")
    if changed := receipts.differences(project.tree, check, before, after):
        return receipt._replace(verdict="stale", why=f"is stale: {some(changed, 2)} changed while it ran")
    return receipt


def _report_undeclared(project: Project, event: AfterTool, gate: str, files: list[str]) -> str:
    caller = event.caller
    declaration = declarations.current(project.ledger, caller)
    if not files or (declaration and declaration.intent == "change"):
        return ""
    project.record("undeclared", caller, files=files[:100], count=len(files))
    seen = f"firsthand/{gate}: {some(files, 5)} changed while this ran"
    if declaration:
        return f"{seen}, but the intent is read-only. Tell the user."
    return (
        f"{seen}, but nothing is declared. Call `{caller.tool_prefix}declare` with intent `change`, or tell the user."
    )
