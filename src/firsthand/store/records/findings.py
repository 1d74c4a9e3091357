"""What the review of a change found."""

from typing import Literal, NamedTuple

from firsthand.store.records import memory
from firsthand.store.records.runs import Failed

# not_green: no reason gets past it.  reason: it refuses a tick until one is given.  noted: it is only told.
Level = Literal["not_green", "reason", "noted"]


class Finding(NamedTuple):
    kind: str
    level: Level
    path: str
    line: int  # in today's file; 0 if there is none to point at
    text: str  # one line without a line number, as a reason or an acceptance is kept by this text
    last_line: int = 0  # where it spans several
    before: str = ""
    after: str = ""  # of an expectation: what it was, and what it is


class Unchecked(NamedTuple):
    """A kind of finding that could not be looked for."""

    signal: str
    why: str


class OldRuns(NamedTuple):
    """What runs with everything as it was have shown. It holds for as long as the baseline does."""

    files: tuple[str, ...] = ()  # the test files that were run
    whole: bool = False  # all of them were
    unconfirmed: tuple[Failed, ...] = ()  # seen once, so they may be flaky or due to the copy


@memory("experiments:")
class Experiments(NamedTuple):
    """What running a check's tests under observation, and on other code, showed. Its subject is the runner key."""

    snapshot: str  # of the files that it holds for
    baseline: str  # names the old code: see `Change.baseline`
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    fails_on_old: tuple[Failed, ...] = ()  # tests that pass now, and fail on the old source
    failed_before: tuple[Failed, ...] = ()  # tests that fail with everything as it was, the tests too
    statements: tuple[tuple[str, int], ...] = ()  # for each file, how many changed ones were watched
    mutated: bool = False
    version: int = 1
    run: str = ""  # names the outcome of the check's own run
    finished: bool = False  # no experiment was cut short or turned off
    old_runs: OldRuns = OldRuns()


class OpenFinding(NamedTuple):
    finding: Finding
    digest: str  # of its file; it stands until that changes
    work_at: float  # when the work began in which it was found


@memory("open-findings-1:", "value")
class OpenFindings(NamedTuple):
    """Findings that needed a reason at a check's latest pass. Its subject is the runner key."""

    findings: tuple[OpenFinding, ...] = ()
