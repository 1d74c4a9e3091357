"""The gates' world as a transcript shows it. Whatever is not answered here is unknown, and no file is looked at."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import Any

from firsthand.audit.commands import is_work
from firsthand.audit.runs import Runs
from firsthand.audit.steps import place
from firsthand.config import Check, Config, Mode
from firsthand.files import is_within
from firsthand.gates.disk import Disk
from firsthand.gates.outcome import Outcome
from firsthand.gates.world import Misplaced, World
from firsthand.store.records import Record
from firsthand.store.records.runs import Verdict
from firsthand.store.records.sessions import Declaration

MOST_PATHS = 2000


class ReplayedWorld(World):
    def __init__(self, root: str, config: Config) -> None:
        super().__init__(root, config, Disk(root))
        self.declared: Declaration | None = None
        self.records: dict[tuple[type, str], Any] = {}  # by kind and subject
        self.unread: list[str] = []  # what the call at hand edits unseen
        # Changes are numbered. These have each file's latest, by its absolute path.
        self.changes = 0
        self.in_session: dict[str, int] = {}
        self.in_turn: dict[str, int] = {}
        self.uncommitted: dict[str, int] = {}
        self.runs: dict[Check, list[tuple[Verdict, int]]] = {}  # newest first, with the change that each followed
        self.past = Runs()  # of any tests, under any command

    def add_change(self, path: str) -> None:
        self.changes += 1
        for files in (self.in_session, self.in_turn, self.uncommitted):
            if len(files) < MOST_PATHS or path in files:
                files[path] = self.changes

    def add_run(self, check: Check, verdict: Verdict) -> None:
        self.runs[check] = [(verdict, self.changes), *self.runs.get(check, [])[:9]]

    def name(self, path: str) -> str:
        return posixpath.relpath(path, self.root) if is_within(path, self.root) else path

    def mode(self, gate: str) -> Mode:
        """Destructive commands are listed whatever the settings."""
        mode = super().mode(gate)
        return "warn" if (gate, mode) == ("destructive", "off") else mode

    def has_allowance(self, gate: str) -> bool:
        """The session went on, so one gate's refusal must not hide what the next would say."""
        return True

    def declaration(self) -> Declaration | None:
        return self.declared

    def recall(self, kind: type[Record], subject: str = "") -> Record | None:
        return self.records.get((kind, subject))

    def ignored(self, paths: Iterable[str]) -> set[str]:
        return {path for path in paths if not is_work(place(path, self.root), self.root)}

    def misplaced_edits(self) -> list[Misplaced]:
        return [Misplaced(path, "you have not seen the file") for path in self.unread if self.config.strict_views]

    def changed_in_session(self) -> Sequence[str]:
        return [posixpath.relpath(path, self.root) for path in self.in_session if path != self.root]

    def changed_in_turn(self) -> list[str]:
        return [self.name(path) for path in self.in_turn if is_within(path, self.root)]

    def changed_since_commit(self) -> list[str]:
        return [self.name(path) for path in self.uncommitted if is_within(path, self.root)]

    def state(self) -> str:
        return str(self.past.version)

    def outcome(self) -> Outcome:
        if failing := self.past.failing():
            return Outcome([each for run in failing for each in run.failures])
        return Outcome(earlier_failures=[each for run in self.past.failed_earlier() for each in run.failures])

    def run_after(self, check: Check, paths: set[str]) -> tuple[Verdict, str]:
        for verdict, change in self.runs.get(check, [])[:1]:
            if all(self.in_session.get(place(path, self.root), self.changes) <= change for path in paths):
                return verdict, "has failed since"
        return super().run_after(check, paths)

    def latest_verdicts(self, check: Check, most: int, since: float = 0) -> list[Verdict]:
        return [verdict for verdict, _ in self.runs.get(check, [])[:most]]
