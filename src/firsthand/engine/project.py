"""One project, opened for one event: its settings, ledger, files and features."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from firsthand import config
from firsthand.config import UNPINNED, Check, Mode
from firsthand.events import Caller
from firsthand.evidence.context import Context
from firsthand.store.ledger import Ledger, open_ledger
from firsthand.workflow.feature import Feature
from firsthand.workflow.features import Features


class Project(Context):
    def __init__(self, root: str, settings: config.Config, ledger: Ledger) -> None:
        super().__init__(root, ledger)
        self.config = settings

    @cached_property
    def features(self) -> Features:
        return Features(self.root, self.ledger, self.config.checks)

    def is_paused(self, session: str) -> bool:
        return bool(self.ledger.recall("paused", session))

    def modes(self, session: str) -> dict[str, Mode]:
        paused = self.is_paused(session)
        return {gate: "off" if paused else setting.mode for gate, setting in self.config.gates.items()}

    def runners(self, feature: Feature | None) -> tuple[Check, ...]:
        """What can prove this feature's tasks."""
        if checks := self.config.checks:
            return tuple(check for check in checks if not check.slow) or checks
        return (Check("", feature.runner),) if feature and feature.runner else (UNPINNED,)

    def all_runners(self) -> tuple[Check, ...]:
        """Receipts belong to the project, so a run is held against the runners of all its features."""
        return self.config.checks or (*(Check("", runner) for runner in self.features.runners()), UNPINNED)

    def record(self, kind: str, caller: Caller, **data: object) -> None:
        self.ledger.record(kind, caller.session, caller.agent, **data)

    def is_news(self, caller: Caller, subject: str, text: str) -> bool:
        """Whether this agent has yet to be told this."""
        return self.ledger.remember(f"told:{subject}", text, caller.session, caller.agent)


@contextmanager
def open_project(root: str) -> Iterator[Project]:
    settings = config.load(root)
    with open_ledger(root) as ledger:
        yield Project(root, settings, ledger)
