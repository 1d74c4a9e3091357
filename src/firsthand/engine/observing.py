"""Fingerprints around a call: they show who changed which files, also where parsing could not see it."""

import os
import time
from typing import Any, Literal

from firsthand.engine import activity, own_files, own_runs
from firsthand.engine.commands import analyse, calls_of, is_git, runs_git
from firsthand.engine.project import Project
from firsthand.engine.rulings import Ruling
from firsthand.engine.targets import changes_of
from firsthand.events import AfterTool, BeforeTool, Decision, FileWrite, OtherTool, OwnTool, Patch, Shell
from firsthand.evidence import artefacts
from firsthand.files import is_within, relative
from firsthand.shell import test_run
from firsthand.text import some
from firsthand.workflow import declarations
from firsthand.workflow.gates import Facts

# Hosts end a foreground command within ten minutes. An older record is of a call that never ran.
CALL_SECONDS = 600
LAUNCHERS = ("source", ".", "export", "uv", "poetry", "npx", "bunx")
SYNC_VERBS = ("pull", "merge", "rebase", "checkout", "switch", "reset", "sync")


def begin(project: Project, event: BeforeTool, facts: Facts, ruling: Ruling, sizes: dict[str, int]) -> None:
    """Keep what the hook after this call will need."""
    action, caller, declaration = event.action, event.caller, facts.declaration
    modes = project.modes(caller.session)
    call: dict[str, Any] = {"at": time.time(), "sizes": sizes, "runs": {}, "watch": "", "paths": [], "attribute": False}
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
        call["starts_job"] = any(each.argv[1:3] == ("job", "start") for each in calls_of(action))
        call["head"] = project.tree.head() if runs_git(action, "--amend", *SYNC_VERBS) else None
        call |= own_runs.plan(project, event, action)
    if activity.is_wanted(project, caller.session):
        call |= _expected_changes(project, event)
    if call["watch"] or call["attribute"] or call["runs"]:
        call["before"] = project.tree.snapshot()
    if call["attribute"] or call["paths"]:
        activity.begin_change(project, caller.session, call.get("before", ""))
    project.ledger.insert("calls", call, session=caller.session, call_id=event.call_id)


def finish(project: Project, event: AfterTool, call: dict[str, Any]) -> Decision:
    """Record what happened, and say what the agent and the user should hear."""
    session = event.caller.session
    decision = own_runs.record(project, event, call)
    watched = call["watch"] or call["attribute"]
    files = artefacts.changes(project, call["before"], project.tree.snapshot(), since=call["at"]) if watched else []
    if files:
        others = activity.by_others(project, session, call["at"])
        files = [file for file in files if file not in others]
    # What a pull or a checkout brings is other people's work.
    if not (runs_git(event.action, *SYNC_VERBS) and call["head"] != project.tree.head()):
        activity.add(project, session, [*call["paths"], *(files if call["attribute"] else ())])
        # An edit that leases followed has its own event.
        touched = [*(files if call["attribute"] else ()), *(path for path in call["paths"] if _is_gone(project, path))]
        if unnamed := [path for path in dict.fromkeys(touched) if path not in call["sizes"]]:
            project.record("changed", event.caller, files=unnamed[:20], count=len(unnamed))
    if call["watch"]:
        decision = decision.plus(Decision(note=_report_undeclared(project, event, call["watch"], files)))
    return decision.plus(own_files.compare(project, event, call["own"])) if "own" in call else decision


def call_under_way(project: Project, session: str, flag: Literal["protected", "starts_job"]) -> bool:
    """Whether a shell command of this session is running that `protect` holds for, or that was seen to start a job."""
    since = max(time.time() - CALL_SECONDS, project.ledger.recall("turn-edge", session) or 0)
    sql = "SELECT 1 FROM calls WHERE session = ? AND at > ? AND json_extract(data, ?)"
    return bool(project.ledger.rows(sql, session, since, f"$.{flag}"))


def _is_gone(project: Project, path: str) -> bool:
    return not os.path.lexists(os.path.join(project.root, path))


def _expected_changes(project: Project, event: BeforeTool) -> dict[str, Any]:
    """Known paths cost no fingerprint. What changes during a long test run is other people's doing."""
    changes = [
        each for each in changes_of(event) if each.kind in ("file", "remove") and is_within(each.path, project.root)
    ]
    unknown = [call for call in calls_of(event.action) if call.effect == "unknown" and call.argv[0] not in LAUNCHERS]
    testing = bool(unknown) and all(test_run(call) or call.argv[:2] == ("firsthand", "check") for call in unknown)
    vague = any(not each.exact or each.path == project.root or "*" in each.path for each in changes)
    # A stash moves everybody's changes away and back, and makes none of them the agent's.
    if all(call.effect == "reads" or is_git(call, "stash") or test_run(call) for call in calls_of(event.action)):
        vague = vague and not runs_git(event.action, "stash")
    paths = [relative(each.path, project.root) for each in changes if each.exact]
    return {"paths": paths[: activity.MOST_PATHS], "attribute": vague or (_runs_unknown_code(event) and not testing)}


def _runs_unknown_code(event: BeforeTool) -> bool:
    if not isinstance(event.action, Shell):
        return isinstance(event.action, OtherTool)
    calls = calls_of(event.action)
    # A pull or a checkout rightly brings other settings and ticks along.
    return not calls or any(call.effect == "unknown" and call.argv[0] not in ("git", "gh") for call in calls)


def _may_surprise(event: BeforeTool) -> bool:
    """Git housekeeping was understood in full. Anything else may write where parsing cannot see."""
    if not isinstance(event.action, Shell):
        return not isinstance(event.action, FileWrite | Patch)
    analysis = analyse(event.action.command)
    unknown = analysis.effect == "unknown" or any(call.effect == "unknown" for call in analysis.calls)
    return unknown or any(write.kind != "housekeeping" for write in analysis.writes)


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
