"""The edges of a session and of a turn, and the prompt blocks that go in there."""

import os
import time

from firsthand.config import find_root
from firsthand.engine import activity, commits
from firsthand.engine.project import Project, open_project
from firsthand.events import BeforeTool, Caller, Decision, Event, Prompt, SessionStart, Stop, UserAnswer
from firsthand.store import first_time
from firsthand.store.records import runs
from firsthand.store.records.sessions import ContextLoad, SentBack, TurnEdge
from firsthand.store.records.work_trees import WorkedIn
from firsthand.text import one_line
from firsthand.workflow import declarations, prompt
from firsthand.workflow.features import DamagedDocument


def handle_turn(event: SessionStart | Prompt | UserAnswer | Stop, root: str) -> Decision:
    caller = event.caller
    with open_project(root) as project:
        if isinstance(event, UserAnswer) or (isinstance(event, Prompt) and event.from_user):
            declarations.hear_user(project.ledger, caller.session)
        if isinstance(event, UserAnswer):
            return Decision()
        began = project.ledger.load(TurnEdge, session=caller.session) or TurnEdge()
        if not caller.agent:
            project.ledger.save(TurnEdge(time.time()), session=caller.session)
        commits.settle(project)
        if isinstance(event, Stop):
            return _stop_everywhere(project, event, began.at)
        if isinstance(event, Prompt) and (event.from_user or event.fresh):
            activity.end_turn(project, caller.session)
        if isinstance(event, SessionStart) and not caller.agent:
            project.ledger.delete(ContextLoad, session=caller.session)
        situation = _situation(project, caller)
        state, guidance = prompt.state_block(situation), prompt.guidance_block(situation)
        news = [
            text for name, text in (("state", state), ("guidance", guidance)) if project.is_news(caller, name, text)
        ]
        warnings = [text for text in project.config.warnings if first_time(root, caller.session + text)]
    notice = "\n".join(f"firsthand: {text}" for text in warnings)
    blocks = prompt.blocks(situation) if event.fresh else "\n".join(news).strip()
    greeting = prompt.greeting(situation) if isinstance(event, SessionStart) and not caller.agent else ""
    return Decision(blocks=blocks, notice=notice, footer=prompt.footer(situation), greeting=greeting)


def _stop_everywhere(home: Project, event: Stop, began: float) -> Decision:
    """Each work tree that the agent reached with a `cd` has its own runs, and so its own line."""
    visited = home.ledger.load(WorkedIn, session=event.caller.session)
    if visited is None:
        return _stop(home, event, began)
    roots = [root for root in visited.roots if find_root(root) == root]
    event = event._replace(seconds=event.seconds / (len(roots) + 1))
    lines = Decision()
    for root in roots:
        with open_project(root) as project:
            there = _stop(project, event._replace(caller=event.caller._replace(cwd=root)), began)
        place = one_line(os.path.relpath(root, home.root), 60)
        if there.refusal:
            return there.plus(lines)._replace(refusal=f"{there.refusal} That is in `{place}`.")
        lines = lines.plus(Decision(notice=there.notice.replace("firsthand: ", f"firsthand: in {place}: ", 1)))
    home.ledger.delete(WorkedIn, session=event.caller.session)
    return _stop(home, event, began).plus(lines)


def _stop(project: Project, event: Stop, began: float) -> Decision:
    """Most turns are questions, and end here."""
    ledger, session = project.ledger, event.caller.session
    saw_failure = runs.failed_since(ledger, session, began) or ledger.load(SentBack, session=session) is not None
    if not (saw_failure or activity.of(project, session).start):
        return Decision()
    from firsthand.engine.stopping import at_stop

    return at_stop(project, event, saw_failure)


def fresh_guidance(project: Project, caller: Caller) -> Decision:
    """An unattended agent moves to the next step within one turn, so it cannot wait for the next prompt."""
    situation = _situation(project, caller)
    guidance = prompt.guidance_block(situation)
    if not project.is_news(caller, "guidance", guidance):
        guidance = ""
    return Decision(note=guidance, footer=prompt.footer(situation))


def answer_probe(event: Event, root: str | None) -> Decision:
    if root is None or not isinstance(event, BeforeTool):
        return Decision()
    with open_project(root):
        return Decision(refusal="firsthand/doctor: the hook reached the engine. Nothing to do.", gate="doctor")


def _situation(project: Project, caller: Caller) -> prompt.Situation:
    declaration = declarations.current(project.ledger, caller)
    feature, damaged = None, False
    try:
        feature = project.features.load(declaration.slug) if declaration else None
    except DamagedDocument:
        damaged = True
    modes = project.modes(caller.session)
    return prompt.Situation(modes, declaration, feature, project.runners(feature), damaged, caller.tool_prefix)
