"""What tells the things that an agent made from those that it found."""

from typing import NamedTuple

from firsthand.store.records import memory


@memory("made")
class Made(NamedTuple):
    """For a session, with its subagents. Each list has its newest entry last."""

    spans: tuple[tuple[float, float], ...] = ()  # from when to when its calls ran
    running_since: float = 0  # it has left something running in this turn
    found: tuple[str, ...] = ()  # others' files that it edited, which may have put a new file in their place
    stashed: tuple[str, ...] = ()  # files that held others' work when it ran `git stash`, as absolute paths
    applied: tuple[str, ...] = ()  # the stashes whose changes it brought back
    elsewhere: tuple[str, ...] = ()  # databases, volumes and the like, as `shell.hazards.creations` names them
