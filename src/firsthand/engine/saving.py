"""Saving uncommitted files before a call, and saying afterwards what it took that was not this agent's."""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from firsthand.engine import activity
from firsthand.engine.project import Project
from firsthand.engine.world import LiveWorld
from firsthand.errors import StateError
from firsthand.events import Action, AfterTool, BeforeTool, Caller, Decision, OwnTool, Shell
from firsthand.evidence import artefacts, keeping
from firsthand.gates.commands import analyse, calls_of, is_git, moves_head, runs_git
from firsthand.gates.targets import file_writes
from firsthand.store.records import saved
from firsthand.store.records.calls import PendingCall
from firsthand.store.records.saved import Version
from firsthand.text import one_line, some

TOOLS_THAT_RUN_CHECKS = ("check",)  # `edit` and `job` ask the gates themselves, and are saved for then
IN_PLACE_EDITORS = ("sed", "perl", "patch")
LEFTOVER = r"\.(?:log|tmp|pid|orig|rej|sw[po])$|(?:^|/)nohup\.out$"


def may_write(action: Action) -> bool:
    return not isinstance(action, OwnTool) or action.name in TOOLS_THAT_RUN_CHECKS


def before(world: LiveWorld, event: BeforeTool) -> Decision:
    if not may_write(event.action):
        return Decision()
    with world.project.ledger.if_writable():
        decision = _keep(world.project, event.caller, world.state)
        keeping.follow_modes(world.project)
        with suppress(StateError, OSError):
            keeping.keep_spare(world.project)
        return decision
    return Decision()


def after(project: Project, event: AfterTool, call: PendingCall, snapshot: str) -> Decision:
    session, ledger = event.caller.session, project.ledger
    decision = _keep(project, event.caller, lambda: snapshot)
    begun, ended = saved.begun_since(ledger, call.at), saved.ended_since(ledger, call.at)
    if not begun and not ended:
        return decision

    changed = {version.path for version in begun + ended}
    named = set(activity.among(changed, call.paths))
    unclaimed = changed - activity.by_others(project, session, call.at)
    is_vague = call.attribute or not activity.is_wanted(project, session) or moves_head(event.action)
    keeping.claim(project, session, call.at, named | unclaimed if is_vague else named)

    # Tests may delete files too. What changes beside a write that was understood in full is somebody else's doing.
    discards = runs_git(event.action, "reset", "restore", "checkout", "clean") or _drops_stash(event.action)
    reached = named | unclaimed if is_vague or discards or _runs_programs(event.action) else named
    replaced = [version for version in ended if version.value and version.path in reached]
    return decision.plus(_report(project, event, replaced))


def after_lost_records(project: Project, event: AfterTool) -> Decision:
    """For a call that is not on record. It may have removed the ledger, and uncommitted files with it."""
    if not may_write(event.action) or not keeping.has_lost_records(project):
        return Decision()
    now = time.time()
    decision = _keep(project, event.caller, project.tree.snapshot)
    return decision.plus(_report(project, event, saved.ended_since(project.ledger, now)))


def after_own_edit(project: Project, session: str, began: float, paths: list[str]) -> None:
    """The edit is made, and must not seem to have failed. The hook before the next call tells of any fault."""
    with suppress(StateError, OSError), project.ledger.if_writable():
        keeping.keep(project, keeping.snapshot_after_writing(project, paths))
        keeping.claim(project, session, began, set(paths))


def _keep(project: Project, caller: Caller, snapshot: Callable[[], str]) -> Decision:
    """A fault here is told once, and leaves the gates at work."""
    try:
        reasons = keeping.keep(project, snapshot())
    except (StateError, OSError) as error:
        problem = f"Uncommitted files are not being saved. {one_line(str(error), 300)}"
    else:
        if not reasons:
            return Decision()
        why = "; ".join(dict.fromkeys(reasons.values()))
        problem = f"No copy is kept of {some(sorted(reasons))} ({why}), so `firsthand restore` cannot bring that back."
    if project.is_news(caller._replace(agent=""), "saving", problem):
        return Decision(notice=f"firsthand: {problem}")
    return Decision()


def _runs_programs(action: Action) -> bool:
    return isinstance(action, OwnTool) or any(call.effect == "unknown" for call in calls_of(action))


def _report(project: Project, event: AfterTool, replaced: list[Version]) -> Decision:
    if not replaced:
        return Decision()
    from firsthand.evidence import losses

    session, edited = event.caller.session, _only_edits(event.action)
    taken = losses.taken(project, replaced, edited)
    # Calls that overlap cannot tell their losses apart, so they share a number.
    number = max((version.call for version in taken), default=0) or max((each.id for each in taken), default=0)
    taken_ids = {version.id for version in taken}
    with project.ledger.transaction():
        for version in replaced:
            call = number if version.id in taken_ids else version.call
            saved.put(project.ledger, version._replace(ended_by=session, call=call))

    lost = [
        version for version in _made_by_people(project, taken) if losses.holds_others_work(project, version, session)
    ]
    if lost and runs_git(event.action, "commit", "stash") and not _drops_stash(event.action):
        stored = set(losses.in_git(project, lost))
        lost = [version for version in lost if version not in stored]
    if not lost:
        return Decision()
    files = some(sorted(version.path for version in lost), 5)
    way_back = f"`firsthand restore --call {number}` brings it back."
    if no_copy := [version.path for version in lost if not version.digest]:
        way_back = f"There is no copy of {some(no_copy)}."
        if len(no_copy) < len(lost):
            way_back += f" `firsthand restore --call {number}` brings back the rest."
    return Decision(
        note=f"firsthand: this call deleted or discarded uncommitted work that was not yours: {files}. {way_back}",
        notice=f"firsthand: the agent deleted or discarded uncommitted work that was not its own: {files}. {way_back}",
    )


def _drops_stash(action: Action) -> bool:
    return any(is_git(call, "stash") and not {"drop", "clear"}.isdisjoint(call.argv) for call in calls_of(action))


def _only_edits(action: Action) -> bool:
    if isinstance(action, Shell):
        analysis = analyse(action.command)
        in_place = all(write.program in IN_PLACE_EDITORS for write in analysis.writes)
        return bool(analysis.writes) and in_place and not _runs_programs(action)
    writes = file_writes(action)
    return bool(writes) and all(write.replacements for write in writes)


def _made_by_people(project: Project, versions: Iterable[Version]) -> list[Version]:
    """Not the logs, reports and scratch files that programs leave."""
    by_path = {version.path: version for version in versions if not re.search(LEFTOVER, version.path)}
    left_by_runs = artefacts.left_by_runs(project, list(by_path))
    return [each for path, each in by_path.items() if path not in left_by_runs and not artefacts.is_report(path)]
