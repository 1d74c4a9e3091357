"""Which files an agent changed, in this turn and in its session. Its subagents' changes are its own."""

import json
from collections.abc import Iterable
from typing import Any

from firsthand.engine.project import Project

MOST_PATHS = 2000


def is_wanted(project: Project, session: str) -> bool:
    modes = project.modes(session)
    checked = any(check.run for check in project.all_runners())
    return modes["destructive"] != "off" or (checked and (modes["stop"], modes["commit"]) != ("off", "off"))


def of(project: Project, session: str) -> dict[str, Any]:
    """`start` is the snapshot before the turn's first change; `states` those that the agent was sent back for.

    `first` is the snapshot before its first change since the last commit, and that commit.
    """
    blank = {"first": [], "start": "", "turn": [], "session": [], "latest": [], "states": []}
    return dict(project.ledger.recall("changed", session) or blank)


def begin_change(project: Project, session: str, snapshot: str = "") -> None:
    if not of(project, session)["start"]:
        snapshot, head = snapshot or project.tree.snapshot(), project.tree.head()
        with project.ledger.transaction():
            record = of(project, session)
            first = record["first"] if record["first"][1:] == [head] else [snapshot, head]
            project.ledger.remember(
                "changed", {**record, "first": first, "start": record["start"] or snapshot}, session
            )


def add(project: Project, session: str, paths: Iterable[str]) -> None:
    """A folder stands for everything in it."""
    if new := list(paths):
        with project.ledger.transaction():
            record = of(project, session)
            for scope in ("turn", "session"):
                record[scope] = list(dict.fromkeys([*new, *record[scope]]))[:MOST_PATHS]
            project.ledger.insert(
                "memory", {**record, "latest": new[:MOST_PATHS]}, session=session, agent="", key="changed"
            )


def by_others(project: Project, session: str, since: float) -> set[str]:
    """What other sessions have reported as theirs since that time."""
    rows = project.ledger.rows(
        "SELECT data FROM memory WHERE key = 'changed' AND at > ? AND session != ?", since, session
    )
    return {path for (data,) in rows for record in [json.loads(data)] for path in (*record["turn"], *record["latest"])}


def end_turn(project: Project, session: str) -> None:
    record = of(project, session)
    if record["start"]:
        project.ledger.remember("changed", {**record, "start": "", "turn": [], "states": []}, session)


def among(files: Iterable[str], paths: Iterable[str]) -> list[str]:
    exact = set(paths)
    folders = tuple(f"{path}/" for path in exact)
    return [file for file in files if file in exact or file.startswith(folders)]
