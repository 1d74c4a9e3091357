"""Asking the gates that only make suggestions."""

import os

from firsthand.config import Check
from firsthand.engine.disk import DISK
from firsthand.engine.project import Project, open_project
from firsthand.engine.rulings import enforce
from firsthand.engine.world import LiveWorld
from firsthand.events import AfterTool, Caller, Decision
from firsthand.gates.judging import judge
from firsthand.gates.model import RunEnded
from firsthand.gates.targets import targets_of
from firsthand.store.records.leases import latest_edit
from firsthand.store.records.sessions import ContextLoad


def after_call(event: AfterTool, root: str) -> Decision:
    """Count what has passed through this context, and let `delegate` say when that is much."""
    caller = event.caller
    shown = event.output if event.shown is None else event.shown
    written = [target.path for target in targets_of(event, DISK) if target.kind == "file" and target.exact]
    with open_project(root) as project, project.ledger.transaction():
        load = project.ledger.load(ContextLoad, session=caller.session) or ContextLoad()
        if load.told:
            return Decision()
        if edit := latest_edit(project.ledger, caller.session):
            written += [os.path.join(root, name) for name in edit.files]
        load = ContextLoad(load.read + len(shown), tuple(dict.fromkeys((*load.written, *written))))
        project.ledger.save(load, session=caller.session)
        return enforce(project, caller, judge(event, LiveWorld(project, caller))).decision


def after_run(project: Project, caller: Caller, check: Check) -> str:
    return enforce(project, caller, judge(RunEnded(caller, check), LiveWorld(project, caller))).decision.note
