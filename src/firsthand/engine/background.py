"""A command that goes on in the background can change files after its last hook. Each later event looks."""

import time

from firsthand.engine import activity
from firsthand.engine.project import Project, open_project
from firsthand.events import AfterTool, Caller, Decision, Event, OwnTool, Prompt, Shell, Stop
from firsthand.evidence import artefacts
from firsthand.gates.commands import calls_of
from firsthand.store import marks
from firsthand.store.records.calls import PendingCall
from firsthand.store.records.hooks import UndeclaredChange
from firsthand.store.records.sessions import BackgroundWatch
from firsthand.text import some
from firsthand.workflow import declarations

MOST_TOLD = 2000


def after_call(project: Project, event: AfterTool, call: PendingCall) -> None:
    """Begin to watch, or go on from here: what changed during a call is that call's to answer for."""
    caller = event.caller
    if call.watch and (call.starts_job or _goes_on(project, event, call)):
        _save(project, caller, BackgroundWatch(call.watch, project.tree.snapshot(), time.time()))
        marks.set_watching(project.root, caller, True)
    elif not isinstance(event.action, OwnTool) and (watch := _load(project, caller)):
        _save(project, caller, watch._replace(snapshot=project.tree.snapshot()))


def report(event: Event, root: str) -> Decision:
    """The watch ends with a declared change, or at the user's next prompt: they edit files too."""
    caller = event.caller
    with open_project(root) as project:
        watch, declaration = _load(project, caller), declarations.current(project.ledger, caller)
        is_declared = declaration is not None and declaration.intent == "change"
        if watch is None or is_declared or project.modes(caller.session)[watch.gate] == "off":
            marks.set_watching(root, caller, False)
            return Decision()
        if isinstance(event, Prompt) and event.from_user:
            marks.set_watching(root, caller, False)
        files = _untold(project, caller, watch)
        if not files:
            return Decision()
        _save(
            project, caller, watch._replace(told=(*watch.told, *files)[-MOST_TOLD:], snapshot=project.tree.snapshot())
        )
        project.log(UndeclaredChange(tuple(files[:100]), len(files)), caller)
    why = "the intent is read-only" if declaration else "nothing is declared"
    seen = f"{some(files, 5)} changed after a command went to the background, but {why}."
    if isinstance(event, Stop):
        return Decision(notice=f"firsthand: {seen}")
    way_out = "tell the user"
    if declaration is None:
        way_out = f"call `{caller.tool_prefix}declare` with intent `change`, or tell the user"
    return Decision(note=f"firsthand/{watch.gate}: {seen} If the command did that, {way_out}.")


def _goes_on(project: Project, event: AfterTool, call: PendingCall) -> bool:
    if not isinstance(event.action, Shell):
        return False
    if event.action.background or event.ended in ("backgrounded", "timed_out"):
        return True
    programs = calls_of(event.action)
    if any(each.hidden_by.startswith("`&`") for each in programs):
        return True
    if all(each.effect != "unknown" for each in programs):
        return False
    from firsthand.engine.orphans import any_since

    return any_since(call.at, project.root)


def _untold(project: Project, caller: Caller, watch: BackgroundWatch) -> list[str]:
    files = artefacts.changes(project, watch.snapshot, project.tree.snapshot(), since=watch.at)
    known = {*watch.told, *activity.of(project, caller.session).turn}
    known |= activity.by_others(project, caller.session, watch.at)
    return [file for file in files if file not in known]


def _load(project: Project, caller: Caller) -> BackgroundWatch | None:
    if not marks.is_watching(project.root, caller):
        return None
    return project.ledger.load(BackgroundWatch, session=caller.session, agent=caller.agent)


def _save(project: Project, caller: Caller, watch: BackgroundWatch) -> None:
    project.ledger.save(watch, session=caller.session, agent=caller.agent)
