"""Which files an agent changed, in this turn and in its session. Its subagents' changes are its own."""

from collections.abc import Iterable

from firsthand.engine import authorship
from firsthand.engine.project import Project
from firsthand.store.records.sessions import EARLIER_TURN, Activity, SentBack, activity_of_others

MOST_PATHS = 2000


def is_wanted(project: Project, session: str) -> bool:
    modes = project.modes(session)
    checked = any(check.run for check in project.all_runners())
    return modes["destructive"] != "off" or (checked and (modes["stop"], modes["commit"]) != ("off", "off"))


def of(project: Project, session: str) -> Activity:
    return project.ledger.load(Activity, session=session) or Activity()


def begin_change(project: Project, session: str, snapshot: str = "") -> None:
    if of(project, session).start:
        return
    snapshot, head = snapshot or project.tree.snapshot(), project.tree.head()
    with project.ledger.transaction():
        activity = of(project, session)
        if activity.first[1:] != (head,):
            activity = activity._replace(first=(snapshot, head))
        project.ledger.save(activity._replace(start=activity.start or snapshot), session=session)


def add(project: Project, session: str, paths: Iterable[str]) -> None:
    new = tuple(paths)
    if not new:
        return

    def in_front_of(older: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*new, *older)))[:MOST_PATHS]

    with project.ledger.transaction():
        old = of(project, session)
        activity = old._replace(turn=in_front_of(old.turn), session=in_front_of(old.session), latest=in_front_of(()))
        project.ledger.save(activity, session=session)


def by_others(project: Project, session: str, since: float) -> set[str]:
    """What other sessions have reported as theirs since that time."""
    return {path for other in activity_of_others(project.ledger, session, since) for path in other.turn + other.latest}


def end_turn(project: Project, session: str) -> None:
    authorship.end_turn(project, session)
    activity = of(project, session)
    if activity.start:
        project.ledger.save(activity._replace(start="", turn=()), session=session)
    if returns := project.ledger.load(SentBack, session=session):
        project.ledger.save(returns, EARLIER_TURN, session=session)
        project.ledger.delete(SentBack, session=session)


def among(files: Iterable[str], paths: Iterable[str]) -> list[str]:
    exact = set(paths)
    folders = tuple(f"{path}/" for path in exact)
    return [file for file in files if file in exact or file.startswith(folders)]
