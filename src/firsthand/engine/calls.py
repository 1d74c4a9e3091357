"""A tool call that may change something, from the hook before it to the hook after it."""

import os

from firsthand.config import find_root
from firsthand.engine import advice, commits, host_edits, observing, own_files
from firsthand.engine.commands import calls_of, is_git, runs_git
from firsthand.engine.destruction import destruction
from firsthand.engine.project import Project, open_project
from firsthand.engine.rulings import Ruling, rule
from firsthand.engine.tampering import tampering
from firsthand.engine.targets import Change, changes_of, file_writes, owner, targets
from firsthand.engine.turns import fresh_guidance
from firsthand.events import AfterTool, BeforeTool, Caller, Decision, FileWrite, OwnTool, SettingsGuard
from firsthand.evidence.locating import locate
from firsthand.files import is_within
from firsthand.shell import test_run
from firsthand.workflow import declarations
from firsthand.workflow.declarations import Declaration
from firsthand.workflow.features import document_name
from firsthand.workflow.gates import Facts, Finding


def before(event: BeforeTool, home: str | None, guard: SettingsGuard | None) -> Decision:
    decision, judged = ask(event, home, guard)
    for root, (facts, ruling, written) in judged.items():
        with open_project(root) as project:
            observing.begin(project, event, facts, ruling, host_edits.begin(project, event, written))
    return decision


def ask(
    event: BeforeTool, home: str | None, guard: SettingsGuard | None, leases: bool = True
) -> tuple[Decision, dict[str, tuple[Facts, Ruling, list[host_edits.Written]]]]:
    """`home` is the project of the working folder. Each project that the call touches has its say."""
    changes: dict[str, list[Change]] = {root: [] for root in _roots(event, home)}
    for change in changes_of(event):
        if root := owner(change) or home:
            changes.setdefault(root, []).append(change)
    decision, judged, inherited = Decision(), {}, None
    for root in changes:
        with open_project(root) as project:
            facts = _gather(project, event, changes[root], guard, home, inherited)
            written = host_edits.survey(project, event, changes[root]) if leases and changes[root] else []
            outgrown = advice.outside_scope(project, facts)
            ruling = rule(project, facts._replace(misplaced=host_edits.finding(written), outgrown=outgrown))
            if outgrown and ruling.decision.gate in ("", "promotion"):
                advice.note_scope_told(project, facts)
            if refusal := ruling.decision.refusal:
                rows = host_edits.rows_for(project, event, written) if ruling.decision.gate == "lease" else ""
                return ruling.decision._replace(refusal=f"{refusal}\n{rows}".rstrip("\n")), {}
        decision, judged[root] = decision.plus(ruling.decision), (facts, ruling, written)
        if root == home:
            inherited = facts.declaration
    return decision, judged


def after(event: AfterTool, home: str | None) -> Decision:
    decision = Decision() if home else own_files.lost_project(event)
    for root in _roots(event, home):
        with open_project(root) as project:
            # A call whose start we missed earns nothing.
            call = project.ledger.take_call(event.call_id, event.caller.session) or {}
            amended = call.get("head") if runs_git(event.action, "--amend") else None
            if call:
                host_edits.finish(project, event, call["sizes"])
                decision = decision.plus(observing.finish(project, event, call))
            if isinstance(event.action, OwnTool):
                decision = decision.plus(fresh_guidance(project, event.caller))
            elif commits.settle(project, runs_git(event.action, "commit"), amended):
                note = "firsthand: feature.md now names this commit. Add it to the next commit, not to this one."
                decision = decision.plus(Decision(note=note))
    return decision


def recorded_caller(call_id: str, cwd: str) -> Caller | None:
    root = find_root(cwd)
    if root is None:
        return None
    with open_project(root) as project:
        call = project.ledger.value("SELECT data FROM calls WHERE call_id = ? ORDER BY id DESC", call_id)
    return Caller(**call["caller"]) if call and "caller" in call else None


def _roots(event: BeforeTool | AfterTool, home: str | None) -> list[str]:
    """The projects in which the call runs programs or writes its file, `home` first."""
    written = {os.path.dirname(write.path) for write in file_writes(event.action)}
    folders = filter(
        None, (locate(cwd, event.caller.cwd) for cwd in {call.cwd for call in calls_of(event.action)} - {"."} | written)
    )
    return list(dict.fromkeys(filter(None, (home, *map(find_root, sorted(folders))))))


def _gather(
    project: Project,
    event: BeforeTool,
    changes: list[Change],
    guard: SettingsGuard | None,
    home: str | None,
    inherited: Declaration | None,
) -> Facts:
    own = declarations.current(project.ledger, event.caller)
    declaration = declarations.latest(own, inherited)
    missing = ""
    if own and own is declaration and own.route != "inline" and not project.features.has_document(own.slug):
        missing = document_name(own.slug)
    tampered = tampering(project, event, changes, guard)
    if event.plan_mode and isinstance(event.action, FileWrite):
        # The host keeps its plan in a file of its own, outside the project.
        changes = [change for change in changes if is_within(change.path, project.root)]
    found = targets(project, changes, look_up_ignored=declaration is None or bool(missing))
    planning = event.plan_mode and isinstance(event.action, OwnTool) and event.action.name == "edit"
    hint = "" if project.root == home else project.root
    return Facts(
        event.caller,
        declaration,
        found,
        tampered,
        missing,
        hint,
        planning=planning,
        committing=_committing(project, event),
        destroying=destruction(project, event) if project.root == (home or project.root) else None,
    )


def _committing(project: Project, event: BeforeTool) -> Finding | None:
    """`pytest && git commit` has its run still to come."""
    calls = calls_of(event.action)
    first = next((index for index, call in enumerate(calls) if is_git(call, "commit")), None)
    if first is None or project.modes(event.caller.session)["commit"] == "off":
        return None
    folder = locate(calls[first].cwd, event.caller.cwd)
    if not folder or not (is_within(folder, project.root) or is_within(project.root, folder)):
        return None
    if any(call.status_shown and (test_run(call) or call.argv[1:2] == ("check",)) for call in calls[:first]):
        return None
    from firsthand.engine.stopping import at_commit

    return at_commit(project, event.caller)
