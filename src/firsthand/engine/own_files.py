"""Noticing afterwards that a script changed firsthand's own files, which `protect` could not see coming."""

import os
from contextlib import suppress
from typing import Any

from firsthand.config import CONFIG_NAME
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError
from firsthand.events import AfterTool, Decision
from firsthand.store.folder import state_path
from firsthand.store.ledger import open_ledger
from firsthand.text import mask


def survey(project: Project, slug: str) -> dict[str, Any]:
    """The settings in force, and the ticks of this work that nothing here observed."""
    unobserved = []
    with suppress(FirsthandError):
        if feature := slug and project.features.load(slug):
            unobserved = [task.id for task in feature.tasks if task.tick and task.tick.basis == "elsewhere"]
    modes = {gate: setting.mode for gate, setting in project.config.gates.items()}
    return {"slug": slug, "settings": mask(repr((project.config.checks, modes))), "unobserved": unobserved}


def compare(project: Project, event: AfterTool, before: dict[str, Any]) -> Decision:
    now = survey(project, before["slug"])
    found = [f"the checks or gates in {CONFIG_NAME} changed"] * (now["settings"] != before["settings"])
    found += [f"{task} was ticked in feature.md" for task in now["unobserved"] if task not in before["unobserved"]]
    if not found:
        return Decision()
    seen = f"{' and '.join(found[:3])} while a command of the agent ran"
    project.record("tampered", event.caller, seen=seen)
    return Decision(note=f"firsthand/protect: {seen}. Tell the user why.", notice=f"firsthand: {seen}. Review that.")


def lost_project(event: AfterTool) -> Decision:
    """There is no project here now. Say so if there was one when this very call began."""
    folder = os.path.realpath(event.caller.cwd)
    while not os.path.isfile(os.path.join(state_path(folder), "ledger.sqlite")):
        if folder == os.path.dirname(folder) or os.path.lexists(os.path.join(folder, ".git")):
            return Decision()
        folder = os.path.dirname(folder)
    with open_ledger(folder) as ledger:
        if not ledger.take_call(event.call_id, event.caller.session):
            return Decision()
    seen = f"the agent's last command took {CONFIG_NAME} away, so nothing is guarded until it is back"
    return Decision(note=f"firsthand/protect: {seen}. Bring it back.", notice=f"firsthand: {seen}.")
