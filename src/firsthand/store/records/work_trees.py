"""How a session's declaration in one work tree of a repository bears on another."""

from typing import NamedTuple

from firsthand.store.records import memory


@memory("carried-over")
class CarriedOver(NamedTuple):
    """The session's declaration here was taken from the main checkout, where it was made at this time."""

    at: float


@memory("declared-for")
class DeclaredFor(NamedTuple):
    """The agent stayed in this project, and declared for another work tree."""

    root: str
    at: float


@memory("worked-in-1", "value")
class WorkedIn(NamedTuple):
    """The other work trees that the session's calls reached from this one, since a turn last ended."""

    roots: tuple[str, ...] = ()
