"""What an ecosystem does for a run that is watched. The base class is for a runner of which nothing is known."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from firsthand.evidence.change.statements import Statement
from firsthand.evidence.resolving import Step
from firsthand.runners.reports import Report

Environment = dict[str, str]
Probes = Mapping[str, Sequence[Statement]]  # changed source files, each with the statements to watch, if any


class Unproven(Exception):
    """Why a run in a copy would show nothing, as a phrase for the user. Whatever serves a trial may raise it."""


class Watch(NamedTuple):
    """One run, and what is to be found out from it."""

    root: str  # the user's project
    tree: str  # where it runs: `root`, or a copy of that
    notes: str  # an empty private folder, for what the run is given and what it notes
    probes: Probes
    earlier: Sequence[Step] = ()  # for a run in a copy, the check's steps before this one, such as a build


class Trace(NamedTuple):
    """Paths are the project's."""

    loaded: frozenset[str]  # the files of code, tests and ignored ones too, that the run loaded from its own tree
    elsewhere: Mapping[str, str]  # the changed files that it loaded from another place, each with that place
    ran: Mapping[str, frozenset[int]]  # for each file whose statements were watched, the `line` of those that ran


class Outcome(NamedTuple):
    """Of a run in a copy. With `unproven`, it shows nothing."""

    report: Report
    ran: Mapping[str, frozenset[int]]
    unproven: str = ""  # why it is not known to have run the copy's files to the end
    loaded: frozenset[str] = frozenset()
    seconds: float = 0
    timed_out: bool = False  # at the run's own limit, not at the budget's


class Ecosystem:
    language = ""  # as in `inventory.languages`
    suffixes: tuple[str, ...] = ()  # of its source files

    def watch(self, watch: Watch, step: Step, env: Environment) -> Environment:
        """The environment in which the check's own run is traced. Writes only to `notes`."""
        return env

    def prepare(self, watch: Watch, step: Step, env: Environment) -> Environment:
        """Make a run of the bare step in the copy load the copy's code, and trace it. Never writes to `root`.

        It is called before each run. The files of `watch.probes` are then restored; all else that it made is kept.
        """
        return env

    def command(self, watch: Watch, step: Step, words: Sequence[str]) -> Sequence[str]:
        """After `prepare`, the last say on the words that start the run in the copy."""
        return words

    def trace(self, watch: Watch) -> Trace | None:
        """After a run. None if it left no notes."""
        return None

    def narrowed(self, step: Step, test_files: Sequence[str]) -> Sequence[str]:
        """The step's words for running only these files, given from the step's folder; or else all of its tests."""
        return step.call.argv

    def imported(self, root: str, step: Step) -> frozenset[str]:
        """For a run that left no trace, the project's files that its tests can be read to load."""
        return frozenset()

    def found_elsewhere(self, root: str, step: Step, env: Environment, paths: Sequence[str]) -> Mapping[str, str]:
        """Those of the changed files that a run without `watch` would load from another checkout, each with the place.

        It serves the agent's own runs, in a hook: it only reads files, and names a file only if it is sure.
        """
        return {}
