"""One project, opened for one event: its settings, ledger, files and features."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from firsthand import config
from firsthand.config import UNPINNED, Check, Mode
from firsthand.events import Caller
from firsthand.evidence.context import Context
from firsthand.evidence.tree import Tree
from firsthand.store.ledger import Ledger, open_ledger
from firsthand.store.records import calls
from firsthand.store.records.features import Feature
from firsthand.store.records.sessions import Paused, Told, TurnEdge
from firsthand.workflow.features import Features

# Hosts end a foreground command within ten minutes. An older record is of a call that never ran.
CALL_SECONDS = 600


class Project(Context):
    def __init__(self, root: str, settings: config.Config, ledger: Ledger) -> None:
        super().__init__(root, ledger)
        self.config = settings

    @cached_property
    def tree(self) -> Tree:
        checks = self.config.checks or (UNPINNED,)
        return Tree(self.root, self.state, lambda path: any(check.covers(path) for check in checks))

    @cached_property
    def features(self) -> Features:
        return Features(self.root, self.ledger, self.config.checks)

    def is_paused(self, session: str) -> bool:
        return (self.ledger.load(Paused, session=session) or Paused()).is_paused

    def modes(self, session: str) -> dict[str, Mode]:
        paused = self.is_paused(session)
        return {gate: "off" if paused else setting.mode for gate, setting in self.config.gates.items()}

    def runners(self, feature: Feature | None) -> tuple[Check, ...]:
        """What can prove this feature's tasks."""
        if checks := self.config.checks:
            return tuple(check for check in checks if not check.slow or _may_be_needed(check, checks)) or checks
        return (Check("", feature.runner),) if feature and feature.runner else (UNPINNED,)

    def all_runners(self) -> tuple[Check, ...]:
        """Receipts belong to the project, so a run is held against the runners of all its features."""
        return self.config.checks or (*(Check("", runner) for runner in self.features.runners()), UNPINNED)

    def calls_under_way(self, session: str) -> list[calls.PendingCall]:
        edge = self.ledger.load(TurnEdge, session=session) or TurnEdge()
        return calls.begun_since(self.ledger, session, max(time.time() - CALL_SECONDS, edge.at))

    def log(self, event: tuple[object, ...], caller: Caller) -> None:
        self.ledger.log(event, caller.session, caller.agent)

    def is_news(self, caller: Caller, subject: str, text: str) -> bool:
        """Whether this agent has yet to be told this."""
        return self.ledger.update(Told(text), subject, session=caller.session, agent=caller.agent)


def _may_be_needed(slow: Check, checks: tuple[Check, ...]) -> bool:
    """Whether it may be the only test check for some file."""
    from firsthand.evidence.weakening.review import runs_tests

    def covers_as_much(other: Check) -> bool:
        return other.paths in ((), slow.paths) and set(other.ignore) <= set(slow.ignore)

    quick = [other for other in checks if not other.slow and runs_tests(other)]
    return runs_tests(slow) and not any(map(covers_as_much, quick))


@contextmanager
def open_project(root: str) -> Iterator[Project]:
    settings = config.load(root)
    with open_ledger(root) as ledger:
        yield Project(root, settings, ledger)
