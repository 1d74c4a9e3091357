"""Finding the commit that holds a ticked task's work."""

from contextlib import suppress

from firsthand.config import CONFIG_NAME
from firsthand.engine.project import Project
from firsthand.workflow.feature import PENDING, Feature, Tick
from firsthand.workflow.features import DamagedDocument

SHORT = 12
MAX_FILES = 1000


def with_commit(project: Project, start: str, tick: Tick) -> Tick:
    """Name the commit, or keep the files to wait for."""
    head, uncommitted = project.tree.head(), project.tree.uncommitted(tick.snapshot)
    work = set(project.tree.changed(start, tick.snapshot) or ())
    if head is None or uncommitted is None:
        return tick._replace(uncommitted=tuple(sorted(work)[:MAX_FILES]))
    waiting = [path for path in uncommitted if path != CONFIG_NAME and (path in work or not work)]
    return tick._replace(uncommitted=tuple(waiting[:MAX_FILES])) if waiting else tick._replace(commit=head[:SHORT])


def settle(project: Project, just_committed: bool = False, amended: str | None = None) -> bool:
    """Replace `pending-commit`, or a commit that was just amended, wherever a new HEAD holds the work.

    Return whether a document changed.
    """
    amended = amended if just_committed else None
    slugs = project.features.slugs() if amended else project.features.awaiting_commit()
    head = project.tree.head() if slugs else None
    if head is None or project.ledger.recall("settled") == head:
        return False
    now = project.tree.snapshot() if just_committed else None
    changed = False
    with project.ledger.transaction():
        project.ledger.remember("settled", head)
        for slug in filter(project.features.has_document, slugs):
            with suppress(DamagedDocument):
                if feature := project.features.load(slug):
                    settled = _settled(project, _renamed(feature, amended, head), head, now)
                    if settled != feature:
                        project.features.save(settled)
                        changed = True
    return changed


def _renamed(feature: Feature, old: str | None, new: str) -> Feature:
    for task in feature.tasks:
        if old and task.tick and task.tick.commit == old[:SHORT]:
            feature = feature.ticking(task.id, task.tick._replace(commit=new[:SHORT]))
    return feature


def _settled(project: Project, feature: Feature, head: str, now: str | None) -> Feature:
    """A file has landed when HEAD holds it as it was at the tick, or as later work on this feature left it."""
    pending = {
        task.id: tick for task in feature.tasks if (tick := task.tick) and tick.snapshot and tick.commit == PENDING
    }
    states = {tick.snapshot: tick.at for tick in pending.values()} | ({now: float("inf")} if now else {})
    missing = {snapshot: project.tree.uncommitted(snapshot) for snapshot in states}
    for task_id, tick in pending.items():
        waiting = set(tick.uncommitted or missing[tick.snapshot] or ())
        for snapshot, at in states.items():
            if at >= tick.at and (absent := missing[snapshot]) is not None:
                waiting &= set(absent) | (_undone(project, feature, snapshot, waiting) if at > tick.at else set())
        if not waiting and (tick.uncommitted or missing[tick.snapshot] is not None):
            feature = feature.ticking(task_id, tick._replace(commit=head[:SHORT], uncommitted=()))
    return feature


def _undone(project: Project, feature: Feature, snapshot: str, files: set[str]) -> set[str]:
    """Work that was all reverted or stashed matches HEAD too, without being in it."""
    from firsthand.evidence.work import stored

    work = stored(project, feature.slug)
    changed = work and project.tree.changed(work.snapshot, snapshot)
    return files if not changed or files.isdisjoint(changed) else set()
