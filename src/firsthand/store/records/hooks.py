"""The events that hooks add to the timeline: what the gates said, and what changed."""

from typing import NamedTuple

from firsthand.store.records import event


@event("refused")
class Refused(NamedTuple):
    gate: str
    message: str


@event("warn")
class Warned(NamedTuple):
    gate: str
    message: str


@event("allowed")
class LetThrough(NamedTuple):
    """A refusal that the user had allowed once."""

    gate: str
    message: str


@event("changed")
class FilesChanged(NamedTuple):
    """By a command, where no lease followed it. Only the first few are named."""

    files: tuple[str, ...]
    count: int  # type: ignore[assignment]


@event("undeclared")
class UndeclaredChange(NamedTuple):
    """Files changed while a call ran, and no change was declared. Only the first few are named."""

    files: tuple[str, ...]
    count: int  # type: ignore[assignment]


@event("unverified")
class EndedUnverified(NamedTuple):
    """A turn ended on changes that no passing run followed."""

    seen: str


@event("tampered")
class Tampered(NamedTuple):
    """firsthand's own files changed while a command of the agent ran."""

    seen: str
