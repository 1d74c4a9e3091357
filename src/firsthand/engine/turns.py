"""The edges of a session and of a turn, and the prompt blocks that go in there."""

import time

from firsthand.engine import activity, commits
from firsthand.engine.project import Project, open_project
from firsthand.events import BeforeTool, Caller, Decision, Event, Prompt, SessionStart, Stop, UserAnswer
from firsthand.store import first_time
from firsthand.workflow import declarations, prompt
from firsthand.workflow.features import DamagedDocument


def handle_turn(event: SessionStart | Prompt | UserAnswer | Stop, root: str) -> Decision:
    caller = event.caller
    with open_project(root) as project:
        if isinstance(event, UserAnswer) or (isinstance(event, Prompt) and event.from_user):
            declarations.hear_user(project.ledger, caller.session)
        if isinstance(event, UserAnswer):
            return Decision()
        if not caller.agent:
            project.ledger.remember("turn-edge", time.time(), caller.session)
        commits.settle(project)
        if isinstance(event, Stop):
            return _stop(project, event)
        if isinstance(event, Prompt) and (event.from_user or event.fresh):
            activity.end_turn(project, caller.session)
        if isinstance(event, SessionStart) and not caller.agent:
            project.ledger.forget("load", caller.session)
        situation = _situation(project, caller)
        state, guidance = prompt.state_block(situation), prompt.guidance_block(situation)
        always = isinstance(event, SessionStart) or event.fresh
        news = [
            text for name, text in (("state", state), ("guidance", guidance)) if project.is_news(caller, name, text)
        ]
        warnings = [text for text in project.config.warnings if first_time(root, caller.session + text)]
    notice = "\n".join(f"firsthand: {text}" for text in warnings)
    return Decision(
        blocks=prompt.blocks(situation) if always else "\n".join(news), notice=notice, footer=prompt.footer(situation)
    )


def _stop(project: Project, event: Stop) -> Decision:
    if not activity.of(project, event.caller.session)["start"]:
        return Decision()
    from firsthand.engine.stopping import at_stop

    return at_stop(project, event)


def fresh_guidance(project: Project, caller: Caller) -> Decision:
    """An unattended agent moves to the next step within one turn, so it cannot wait for the next prompt."""
    situation = _situation(project, caller)
    guidance = prompt.guidance_block(situation)
    return Decision(note=guidance * project.is_news(caller, "guidance", guidance), footer=prompt.footer(situation))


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
