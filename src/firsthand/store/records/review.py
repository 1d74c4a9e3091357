"""What is remembered about weakened tests and old failures. It belongs to the project, and outlasts each work."""

from typing import NamedTuple

from firsthand.store.records import memory
from firsthand.store.records.inventory import TestCase


@memory("owed", "value")
class WeakenedTests(NamedTuple):
    """Tests once found weakened, as they were, so that neither a commit nor a new declaration clears them."""

    tests: tuple[TestCase, ...] = ()


@memory("excused", "value")
class ExplainedFindings(NamedTuple):
    """Findings for which a tick gave a reason. They are accepted when other work begins."""

    texts: tuple[str, ...] = ()


@memory("forgiven", "value")
class AcceptedFindings(NamedTuple):
    """Findings that are never raised again."""

    texts: tuple[str, ...] = ()


@memory("accepted:", "value")
class AcceptedFailures(NamedTuple):
    """Tests that the user knows to have failed before the work. Its subject is the runner key."""

    ids: tuple[str, ...] = ()


@memory("accepted-at", "value")
class AcceptedAt(NamedTuple):
    """Runs from before this time are not compared with, as the user accepted the tests since."""

    at: float = 0


@memory("shrunk:")
class EarlierCounts(NamedTuple):
    """The counts of a run that later ones fell short of. Its subject is the runner key."""

    snapshot: str
    ran: int
    skipped: int
    deselected: int
    form: str


@memory("turned:", "array")
class TurnedGreen(NamedTuple):
    """A bent test, as only earlier releases wrote it down. Its subject is the runner key."""

    text: str
    snapshot: str
    files: tuple[str, ...]  # the finding holds until one of these changes again


class Selection(NamedTuple):
    """The tests that one call of a runner asked for."""

    family: str
    folder: str  # from the project's root
    paths: tuple[str, ...]  # as written
    filters: tuple[str, ...]
    options: tuple[str, ...] = ()  # the flags and the names of variables that may bring in more tests


class SelectedRun(NamedTuple):
    """What a receipt does not say of its run."""

    runner: str  # the key under which the receipt is kept
    at: float  # the receipt's
    selections: tuple[Selection, ...]  # none if its launcher could not be opened
    plain: bool  # nothing on the line could have rewritten its results
    checksum: int = 0  # of its command with the values that the receipt hides


@memory("selected-runs-1", "value")
class SelectedRuns(NamedTuple):
    """The latest runs of tests, oldest first."""

    runs: tuple[SelectedRun, ...] = ()
