"""The settings, as values."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from firsthand.config.gates import Mode
from firsthand.config.patterns import matches

FORMAT_VERSION = 1


class Check(NamedTuple):
    name: str
    run: str
    also: tuple[str, ...] = ()
    cwd: str = "."
    paths: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    timeout: float = 1800
    report: str = ""
    kind: Literal["test", "exit-only"] = "test"
    slow: bool = False

    def covers(self, path: str) -> bool:
        """Whether a change to this project file can change the check's outcome."""
        if path in ("firsthand.toml", self.report):
            return False
        return (not self.paths or matches(self.paths, path)) and not matches(self.ignore, path)


# Stands for "any recognised test command" while no runner is pinned.
UNPINNED = Check(name="", run="")


class GateSetting(NamedTuple):
    mode: Mode
    source: str


class ReviewSettings(NamedTuple):
    budget: float = 5  # for the extra runs together, in plain runs of the check
    extra_runs: bool = True


class Config(NamedTuple):
    checks: tuple[Check, ...]
    gates: Mapping[str, GateSetting]
    warnings: tuple[str, ...] = ()
    stop_inline: bool = False  # `stop` sends the agent back on the inline route too
    anchors: bool = False  # proven views come back as anchored rows
    strict_views: bool = False  # `lease` also refuses edits of unseen lines
    delegate: tuple[int, int] = (0, 0)  # the characters read, or files written, that make `delegate` speak
    review: ReviewSettings = ReviewSettings()
    stop_run: bool = False  # the user lets firsthand run the approved checks at a stop; no project has a say
