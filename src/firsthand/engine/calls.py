"""A tool call that may change something, from the hook before it to the hook after it."""

import os
from contextlib import ExitStack, suppress

from firsthand import config
from firsthand.config import Config, find_root
from firsthand.config.gates import GATES
from firsthand.config.loading import default_gates
from firsthand.engine import commits, observing, own_files, saving, work_trees
from firsthand.engine.disk import DISK
from firsthand.engine.project import open_project
from firsthand.engine.rulings import enforce, refusal
from firsthand.engine.turns import fresh_guidance
from firsthand.engine.world import LiveWorld
from firsthand.errors import FirsthandError
from firsthand.events import AfterTool, BeforeTool, Caller, Decision, OwnTool, SettingsGuard
from firsthand.gates.commands import calls_of, runs_git
from firsthand.gates.judging import judge
from firsthand.gates.targets import Target, file_writes, targets_of
from firsthand.gates.world import World
from firsthand.git import finding
from firsthand.store.folder import state_path
from firsthand.store.ledger import open_ledger
from firsthand.store.records import calls


def before(event: BeforeTool, home: str | None, guard: SettingsGuard | None) -> Decision:
    """`home` is the project of the working folder."""
    return _ask_projects(event, home, guard, observe=True)


def ask(event: BeforeTool, home: str | None, guard: SettingsGuard | None, leases: bool = True) -> Decision:
    """For a call that firsthand makes itself, which no hook follows."""
    return _ask_projects(event, home, guard, observe=False, leases=leases)


def _ask_projects(
    event: BeforeTool, home: str | None, guard: SettingsGuard | None, observe: bool, leases: bool = True
) -> Decision:
    """Each project that the call touches has its say, before any prepares for it."""
    projects = _targets_by_project(event, home)
    if not projects:
        return _outside_projects(event)
    decision, inherited, judged = Decision(), None, []
    with ExitStack() as opened:
        for root, targets in projects.items():
            project = opened.enter_context(open_project(root))
            opened.enter_context(project.tree.at_one_moment())
            if root == home:
                work_trees.carry_over(project, event.caller)
            world = LiveWorld(project, event.caller, targets, guard)
            world.is_home, world.is_elsewhere, world.inherited = home in (root, None), root != home, inherited
            world.leased_call = event if leases else None
            # First, as a gate may ask what has a copy, and whose it is.
            saved = saving.before(world, event)
            ruling = enforce(world.project, event.caller, judge(event, world))
            ruling = ruling._replace(decision=ruling.decision.plus(saved))
            if ruling.decision.gate == "lease":
                from firsthand.engine.host_edits import rows_for

                rows = rows_for(world.project, event, world.written)
                return ruling.decision._replace(refusal=f"{ruling.decision.refusal}\n{rows}".rstrip("\n"))
            if ruling.decision.refusal:
                return ruling.decision
            decision = decision.plus(ruling.decision)
            judged.append((world, ruling))
            if root == home:
                inherited = world.declaration()
        if observe:
            for world, ruling in judged:
                observing.begin(world, event, ruling)
    return decision


def _outside_projects(event: BeforeTool) -> Decision:
    """Only a gate that is no setting holds there."""
    world = World(event.caller.cwd, Config((), {}), DISK)
    objections = judge(event, world, [gate for gate in GATES if gate.default is None])
    return refusal(objections[0]) if objections else Decision()


def without_records(event: BeforeTool, guard: SettingsGuard | None) -> Decision:
    """After a fault: what the guarded gates refuse in a world that knows only the disk and the settings."""
    home = find_root(event.caller.cwd)
    for root, targets in _targets_by_project(event, home).items():
        world = World(root, Config((), default_gates()), DISK, targets, guard)
        world.is_home = home in (root, None)
        try:
            world.config = config.load(root)
        except FirsthandError:
            with suppress(FirsthandError):
                world.config = config.load_personal()
                world.settings_damaged = True
        for objection in judge(event, world, [gate for gate in GATES if gate.guarded]):
            if objection.result == "refused":
                return refusal(objection)
    return Decision()


def after(event: AfterTool, home: str | None) -> Decision:
    decision = Decision() if home else own_files.lost_project(event)
    for root in _roots(event, home):
        with open_project(root) as project, project.tree.at_one_moment():
            amended = None
            # A call whose start we missed earns nothing.
            if call := calls.take(project.ledger, event.caller.session, event.call_id):
                decision = decision.plus(observing.finish(project, event, call))
                amended = call.head if runs_git(event.action, "--amend") else None
                if root != home:
                    work_trees.note_visit(project, event.caller, since=call.at)
            else:
                decision = decision.plus(saving.after_lost_records(project, event))
            if isinstance(event.action, OwnTool):
                decision = decision.plus(fresh_guidance(project, event.caller))
            else:
                commits.settle(project, runs_git(event.action, "commit"), amended)
    return decision


def recorded_caller(call_id: str, cwd: str) -> Caller | None:
    """`cwd` is the server's, which stays where it is when the agent enters another work tree."""
    for root in filter(None, map(find_root, dict.fromkeys((cwd, *finding.work_trees(cwd))))):
        if os.path.isdir(state_path(root)):
            with open_ledger(root) as ledger:
                if call := calls.by_id(ledger, call_id):
                    return call.caller
    return None


def _targets_by_project(event: BeforeTool, home: str | None) -> dict[str, list[Target]]:
    """`home` comes first, and answers for what lies in no project."""
    found: dict[str, list[Target]] = {root: [] for root in _roots(event, home)}
    for target in targets_of(event, DISK):
        # Removing a whole project, such as a work tree, is a matter for the project around it.
        is_removed = target.kind == "remove" and target.exact
        if root := find_root(os.path.dirname(target.path) if is_removed else target.path) or home:
            found.setdefault(root, []).append(target)
    return found


def _roots(event: BeforeTool | AfterTool, home: str | None) -> list[str]:
    """The projects in which the call runs programs or writes its file, `home` first."""
    written = {os.path.dirname(write.path) for write in file_writes(event.action)}
    entered = {call.cwd for call in calls_of(event.action)} - {"."}
    folders = filter(None, (DISK.locate(folder, event.caller.cwd) for folder in entered | written))
    return list(dict.fromkeys(filter(None, (home, *map(find_root, sorted(folders))))))
