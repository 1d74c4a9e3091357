"""Noticing afterwards that a script changed firsthand's own files, which `protect` could not see coming."""

import os
import time
from contextlib import suppress

from firsthand.config import CONFIG_NAME, Config, find_root
from firsthand.engine import saving
from firsthand.engine.project import CALL_SECONDS, Project
from firsthand.errors import FirsthandError
from firsthand.events import AfterTool, Decision
from firsthand.evidence import spare
from firsthand.git.finding import holding
from firsthand.store.folder import state_path
from firsthand.store.ledger import open_ledger
from firsthand.store.records import calls
from firsthand.store.records.calls import OwnFiles
from firsthand.store.records.hooks import Tampered
from firsthand.text import mask


def survey(project: Project, slug: str) -> OwnFiles:
    unobserved = []
    with suppress(FirsthandError):
        if feature := slug and project.features.load(slug):
            unobserved = [task.id for task in feature.tasks if task.tick and task.tick.basis == "elsewhere"]
    modes = {gate: setting.mode for gate, setting in project.config.gates.items()}
    return OwnFiles(slug, mask(repr((project.config.checks, modes))), tuple(unobserved))


def compare(project: Project, event: AfterTool, before: OwnFiles) -> Decision:
    now, found = survey(project, before.slug), []
    if now.settings != before.settings:
        found.append(f"the checks or gates in {CONFIG_NAME} changed")
    found += [f"{task} was ticked in feature.md" for task in now.unobserved if task not in before.unobserved]
    if not found:
        return Decision()
    seen = f"{' and '.join(found[:3])} while a command of the agent ran"
    project.log(Tampered(seen), event.caller)
    return Decision(note=f"firsthand/protect: {seen}. Tell the user why.", notice=f"firsthand: {seen}. Review that.")


def lost_project(event: AfterTool) -> Decision:
    """There is no project here now. Say so if there was one when this very call began."""
    folder = holding(os.path.join(state_path(""), "ledger.sqlite"), event.caller.cwd)
    if folder is None:
        return _lost_with_records(event)
    with open_ledger(folder) as ledger:
        if not calls.take(ledger, event.caller.session, event.call_id):
            return Decision()
    return _unguarded()


def _lost_with_records(event: AfterTool) -> Decision:
    """As after `git clean -x` where firsthand.toml is not committed. The new ledger sees that it is said once."""
    root = spare.holding(event.caller.cwd)
    if root is None or find_root(root) or time.time() - spare.Spare(root).used_at() > CALL_SECONDS:
        return Decision()
    with open_ledger(root) as ledger:
        loss = saving.after_lost_records(Project(root, Config((), {}), ledger), event)
    return loss.plus(_unguarded()) if loss.notice else loss


def _unguarded() -> Decision:
    seen = f"the agent's last command took {CONFIG_NAME} away, so nothing is guarded until it is back"
    return Decision(note=f"firsthand/protect: {seen}. Bring it back.", notice=f"firsthand: {seen}.")
