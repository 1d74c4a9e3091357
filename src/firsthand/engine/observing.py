"""Fingerprints around a call: they show who changed which files, also where parsing could not see it."""

import os
import time
from collections.abc import Iterable
from itertools import pairwise

from firsthand.engine import activity, authorship, background, own_files, own_runs, saving
from firsthand.engine.disk import DISK
from firsthand.engine.project import Project
from firsthand.engine.rulings import Ruling
from firsthand.engine.world import LiveWorld
from firsthand.events import Action, AfterTool, BeforeTool, Decision, FileWrite, OtherTool, OwnTool, Patch, Shell
from firsthand.evidence import artefacts, keeping
from firsthand.files import is_within, relative
from firsthand.gates.commands import analyse, calls_of, is_git, moves_head, runs_git
from firsthand.gates.targets import targets_of
from firsthand.runners import test_run
from firsthand.shell import Call
from firsthand.store.records import calls
from firsthand.store.records.calls import PendingCall
from firsthand.store.records.hooks import FilesChanged, UndeclaredChange
from firsthand.text import some
from firsthand.workflow import declarations

LAUNCHERS = ("source", ".", "export", "uv", "poetry", "npx", "bunx")


def begin(world: LiveWorld, event: BeforeTool, ruling: Ruling) -> None:
    """Keep what the hook after this call will need."""
    project, action, caller, declaration = world.project, event.action, event.caller, world.declaration()
    call = PendingCall(time.time(), {}, {})
    if world.written:
        from firsthand.engine import host_edits

        call = call._replace(sizes=host_edits.begin(project, event, world.written))
    waived = {objection.gate for objection in ruling.waived if objection.finding.blocks}

    if isinstance(action, OwnTool):
        call = call._replace(caller=caller)
    elif not waived and _may_surprise(event):
        call = call._replace(watch=_watching_gate(world))

    if world.mode("protect") != "off" and "protect" not in waived and _runs_unknown_code(event):
        call = call._replace(own=own_files.survey(project, declaration.slug if declaration else ""))

    if isinstance(action, Shell):
        call = own_runs.plan(project, event, action, call)._replace(
            protected=world.mode("protect") == "on" and "protect" not in waived,
            starts_job=any(each.argv[1:3] == ("job", "start") for each in calls_of(action)),
        )
        if moves_head(action) or runs_git(action, "commit", "--amend"):
            call = call._replace(head=project.tree.head())
        if git_calls := _git_calls(action):
            from firsthand.evidence.lineage import before_git

            before_git(project, [each.argv for each in git_calls], declaration.slug if declaration else "")
            _note_weakening(project, event)

    if activity.is_wanted(project, caller.session):
        call = _expect_changes(project, event, call)
    if call.watch or call.attribute or call.runs:
        call = call._replace(before=world.state())
    if call.attribute or call.paths:
        activity.begin_change(project, caller.session, world.state())
    authorship.before_call(project, world, event)
    calls.save(project.ledger, caller.session, event.call_id, call)


def finish(project: Project, event: AfterTool, call: PendingCall) -> Decision:
    """Record what happened, and say what the agent and the user should hear."""
    authorship.after_call(project, event, call)
    if call.sizes:
        from firsthand.engine import host_edits

        _note_typed(project, event, call.sizes)
        host_edits.finish(project, event, call.sizes)
    if _git_calls(event.action):
        _after_git(project, event, call)
    decision = own_runs.record(project, event, call)
    files: list[str] = []
    if saving.may_write(event.action) or call.watch or call.attribute:
        snapshot = _snapshot_after(project, event.action, call)
        decision = decision.plus(saving.after(project, event, call, snapshot))
        files = _changed_during(project, event.caller.session, call, snapshot)
    if not (moves_head(event.action) and call.head != project.tree.head()):
        _attribute(project, event, call, files if call.attribute else [])
    _note_weakening(project, event)
    if runs_git(event.action, "commit") and project.modes(event.caller.session)["commit"] != "off":
        from firsthand.engine.committing import after_commit

        decision = decision.plus(after_commit(project, event, call))
    if call.watch:
        decision = decision.plus(Decision(note=_report_undeclared(project, event, call.watch, files)))
    background.after_call(project, event, call)
    if call.own:
        decision = decision.plus(own_files.compare(project, event, call.own))
    return decision


def _snapshot_after(project: Project, action: Action, call: PendingCall) -> str:
    """A host's write tool names all that it changes, so the rest of the project need not be walked."""
    is_named = isinstance(action, FileWrite | Patch) and 0 < len(call.paths) < activity.MOST_PATHS
    if is_named and not (call.watch or call.attribute):
        return keeping.snapshot_after_writing(project, call.paths)
    return project.tree.snapshot()


def _git_calls(action: Action) -> list[Call]:
    return [call for call in calls_of(action) if call.argv[0] == "git" and call.effect != "reads"]


def _after_git(project: Project, event: AfterTool, call: PendingCall) -> None:
    from firsthand.evidence.lineage import after_git

    git_calls, folders = _git_calls(event.action), set()
    for each in git_calls:
        moves = [value for flag, value in pairwise(each.argv) if flag == "-C"]
        folder = DISK.locate(os.path.join(each.cwd or ".", *moves), event.caller.cwd)
        if folder and os.path.isdir(folder):
            folders.add(folder)
    declaration = declarations.current(project.ledger, event.caller)
    after_git(project, [each.argv for each in git_calls], call.at, declaration.slug if declaration else "", folders)


def _watching_gate(world: LiveWorld) -> str:
    """The gate that would have refused a write, had the command shown it."""
    declaration = world.declaration()
    if declaration and declaration.intent == "change":
        return ""
    gate = "authorize" if declaration else "classify"
    return "" if world.mode(gate) == "off" else gate


def _note_weakening(project: Project, event: BeforeTool | AfterTool) -> None:
    """Once a weakening is committed, only a record of it outlasts a new declaration.

    Both hooks look, as one line can weaken a test before it commits, or declare other work afterwards.
    """
    if runs_git(event.action, "commit") and activity.of(project, event.caller.session).session:
        from firsthand.evidence.recording import record_weakened_tests

        record_weakened_tests(project, declarations.slug_of_change(declarations.current(project.ledger, event.caller)))


def _changed_during(project: Project, session: str, call: PendingCall, snapshot: str) -> list[str]:
    if not (call.watch or call.attribute):
        return []
    files = artefacts.changes(project, call.before, snapshot, since=call.at)
    others = activity.by_others(project, session, call.at) if files else set()
    return [file for file in files if file not in others]


def _attribute(project: Project, event: AfterTool, call: PendingCall, found: list[str]) -> None:
    activity.add(project, event.caller.session, [*call.paths, *found])
    removed = [path for path in call.paths if not os.path.lexists(os.path.join(project.root, path))]
    # An edit that leases followed has its own event.
    if unnamed := tuple(path for path in dict.fromkeys(found + removed) if path not in call.sizes):
        project.log(FilesChanged(unnamed[:20], len(unnamed)), event.caller)
        _note_typed(project, event, unnamed)


def _note_typed(project: Project, event: AfterTool, paths: Iterable[str]) -> None:
    if isinstance(event.action, Shell):
        from firsthand.engine import typed_lines

        typed_lines.note(project, event.caller, event.action.command, paths)


def _expect_changes(project: Project, event: BeforeTool, call: PendingCall) -> PendingCall:
    """What changes during a long test run is other people's doing."""
    root, programs = project.root, calls_of(event.action)
    targets = [
        each for each in targets_of(event, DISK) if each.kind in ("file", "remove") and is_within(each.path, root)
    ]
    unknown = [each for each in programs if each.effect == "unknown" and each.argv[0] not in LAUNCHERS]
    testing = bool(unknown) and all(test_run(each) or each.argv[:2] == ("firsthand", "check") for each in unknown)
    vague = any(not each.exact or each.path == root or "*" in each.path for each in targets)
    # A stash moves everybody's changes away and back, and makes none of them the agent's.
    if all(each.effect == "reads" or is_git(each, "stash") or test_run(each) for each in programs):
        vague = vague and not runs_git(event.action, "stash")
    paths = tuple(relative(each.path, root) for each in targets if each.exact)
    attribute = vague or (_runs_unknown_code(event) and not testing)
    return call._replace(paths=paths[: activity.MOST_PATHS], attribute=attribute)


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
    project.log(UndeclaredChange(tuple(files[:100]), len(files)), caller)
    seen = f"firsthand/{gate}: {some(files, 5)} changed while this ran"
    if declaration:
        return f"{seen}, but the intent is read-only. Tell the user."
    return (
        f"{seen}, but nothing is declared. Call `{caller.tool_prefix}declare` with intent `change`, or tell the user."
    )
