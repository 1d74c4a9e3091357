"""Finding the commit that holds a ticked task's work."""

from contextlib import suppress

from firsthand.config import CONFIG_NAME
from firsthand.engine.project import Project
from firsthand.store.records.features import PENDING, Feature, SettledAt, Tick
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


def as_committed(project: Project, feature: Feature) -> Feature:
    """The feature as the next hook will save it, with the commits that have come to hold its tasks."""
    head = project.tree.head()
    if head is None or project.ledger.load(SettledAt) == SettledAt(head):
        return feature
    return _settled(project, feature, head, None)


def settle(project: Project, just_committed: bool = False, amended: str | None = None) -> None:
    """In the ledger, replace `pending-commit`, or a commit that was just amended, where a new HEAD holds the work."""
    features = project.features
    slugs = features.slugs() if amended and just_committed else features.awaiting_commit()
    head = project.tree.head() if slugs else None
    if head is None or project.ledger.load(SettledAt) == SettledAt(head):
        return
    now = project.tree.snapshot() if just_committed else None
    for slug in filter(features.has_document, slugs):
        with suppress(DamagedDocument):
            if feature := features.load(slug):
                renamed = _renamed(feature, amended, head) if amended and just_committed else feature
                _save_ticks(project, feature, _settled(project, renamed, head, now))
    project.ledger.save(SettledAt(head))


def _save_ticks(project: Project, before: Feature, after: Feature) -> None:
    """Asking git took time, in which another agent may have changed the feature."""
    replaced = {old: new for old, new in zip(before.tasks, after.tasks, strict=True) if old != new}
    if not replaced:
        return
    with project.ledger.transaction():
        feature = project.features.load(before.slug) or before
        project.features.save_commits(before.slug, [replaced[task] for task in feature.tasks if task in replaced])


def _renamed(feature: Feature, old: str, new: str) -> Feature:
    for task in feature.tasks:
        if task.tick and task.tick.commit == old[:SHORT]:
            feature = feature.updating(task._replace(tick=task.tick._replace(commit=new[:SHORT])))
    return feature


def _settled(project: Project, feature: Feature, head: str, now: str | None) -> Feature:
    """A file has landed when HEAD holds it as it was at the tick, or as later work on this feature left it."""
    pending = {task: tick for task in feature.tasks if (tick := task.tick) and tick.snapshot and tick.commit == PENDING}
    states = {tick.snapshot: tick.at for tick in pending.values()}
    if now:
        states[now] = float("inf")
    missing = {snapshot: project.tree.uncommitted(snapshot) for snapshot in states}
    for task, tick in pending.items():
        waiting = set(tick.uncommitted or missing[tick.snapshot] or ())
        for snapshot, at in states.items():
            absent = missing[snapshot]
            if at < tick.at or absent is None:
                continue
            undone = _undone(project, feature, snapshot, waiting) if at > tick.at else set()
            waiting &= undone.union(absent)
        if not waiting and (tick.uncommitted or missing[tick.snapshot] is not None):
            feature = feature.updating(task._replace(tick=tick._replace(commit=head[:SHORT], uncommitted=())))
    return feature


def _undone(project: Project, feature: Feature, snapshot: str, files: set[str]) -> set[str]:
    """Work that was all reverted or stashed matches HEAD too, without being in it."""
    from firsthand.evidence.work import stored

    work = stored(project, feature.slug)
    changed = work and project.tree.changed(work.snapshot, snapshot)
    return files if not changed or files.isdisjoint(changed) else set()
