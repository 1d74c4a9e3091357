"""Keeping a feature in the ledger and its feature.md in step.

The document travels with git, so it decides which tasks there are. Only the ledger can say that a tick was observed.
"""

import os
import re
from collections.abc import Iterable

from firsthand.config import OWN_FOLDER, Check
from firsthand.errors import FirsthandError, StateError
from firsthand.files import write_in_project
from firsthand.store.folder import refuse_link
from firsthand.store.ledger import Ledger
from firsthand.store.records import features as records
from firsthand.store.records.features import Feature, Task, Tick
from firsthand.text import decode, mask
from firsthand.workflow import document

MAX_BYTES = 4 << 20


class DamagedDocument(FirsthandError):
    def __init__(self, name: str, defects: list[str]) -> None:
        more = f"\n- and {len(defects) - 4} more" if len(defects) > 4 else ""
        listed = "".join(f"\n- {defect}" for defect in defects[:4])
        super().__init__(f"{name} is damaged and was left as it is:{listed}{more}\nRepair it, then try again.")


def document_name(slug: str) -> str:
    return f"{OWN_FOLDER}/{slug}/feature.md"


class Features:
    def __init__(self, root: str, ledger: Ledger, checks: Iterable[Check]) -> None:
        self._root, self._ledger = root, ledger
        self._checks = [check._replace(run=mask(check.run)) for check in checks]

    def has_document(self, slug: str) -> bool:
        return os.path.isfile(os.path.join(self._root, document_name(slug)))

    def is_damaged(self, slug: str) -> bool:
        try:
            self.load(slug)
        except DamagedDocument:
            return True
        return False

    def slugs(self) -> list[str]:
        """Of the features that have a document."""
        return sorted(filter(self.has_document, os.listdir(os.path.join(self._root, OWN_FOLDER))))

    def runners(self) -> list[str]:
        return records.runners(self._ledger)

    def awaiting_commit(self) -> list[str]:
        return records.awaiting_commit(self._ledger)

    def load(self, slug: str) -> Feature | None:
        stored = records.load(self._ledger, slug)
        text = self._read(slug)
        if text is None:
            return stored
        reader = document.Reader(slug, text)
        if reader.version > document.FORMAT_VERSION:
            raise StateError(
                f"{document_name(slug)} is from a newer firsthand and was left untouched. Upgrade this one."
            )
        if reader.defects:
            raise DamagedDocument(document_name(slug), reader.defects)
        if stored is None:
            return reader.feature
        return _merge(
            reader.feature._replace(tasks=tuple(self._vouch(slug, task) for task in reader.feature.tasks)), stored
        )

    def save(self, feature: Feature) -> None:
        """Call it last in the transaction that loaded the feature: a file that cannot be written then undoes it all."""
        records.save(self._ledger, feature)
        self._keep_ticks(feature.slug, feature.tasks)
        before = self._read(feature.slug)
        if feature.route == "inline" and before is None:
            return
        text = document.render(feature, self._checks)
        if before and "\r\n" in before:
            text = text.replace("\n", "\r\n")
        if len(text.encode()) > MAX_BYTES:
            raise FirsthandError(f"{document_name(feature.slug)} would pass the limit of 4 MiB. Declare another slug.")
        if before is None or _without_commits(text) != _without_commits(before):
            path = self._path(feature.slug)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_in_project(path, text.encode())

    def save_commits(self, slug: str, tasks: list[Task]) -> None:
        """In the ledger alone. To write the document would dirty the tree that was just committed."""
        self._keep_ticks(slug, tasks)
        if stored := records.load(self._ledger, slug):
            for task in tasks:
                stored = stored.updating(task)
            records.save(self._ledger, stored)

    def _keep_ticks(self, slug: str, tasks: Iterable[Task]) -> None:
        for task in tasks:
            if task.tick and task.tick.basis != "elsewhere":
                self._ledger.update(task.tick, _tick_text(slug, task))

    def _vouch(self, slug: str, task: Task) -> Task:
        """A tick in the document is ours only if we once wrote that very tick, on this branch or another."""
        ours = task.tick and self._ledger.load(Tick, _tick_text(slug, task))
        return task._replace(tick=ours) if ours else task

    def _path(self, slug: str) -> str:
        path = os.path.join(self._root, document_name(slug))
        refuse_link(os.path.dirname(path))
        refuse_link(path)
        return path

    def _read(self, slug: str) -> str | None:
        try:
            with open(self._path(slug), "rb") as file:
                raw = file.read(MAX_BYTES + 1)
        except FileNotFoundError:
            return None
        if len(raw) > MAX_BYTES:
            raise DamagedDocument(document_name(slug), ["it is over the limit of 4 MiB"])
        try:
            return decode(raw, "strict")
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            raise DamagedDocument(document_name(slug), [f"line {line} is not UTF-8"]) from error


def _merge(read: Feature, stored: Feature) -> Feature:
    merged = read._replace(
        runner=stored.runner or read.runner,
        strict=stored.strict or read.strict,
    )
    present = {task.id for task in read.tasks}
    for task in stored.tasks:
        if task.id not in present:
            merged = merged.noting(f"{task.id} left the document: {task.title}")
    return merged


def _without_commits(text: str) -> str:
    """A commit's id alone is no cause to write the document."""
    return re.sub(r"(?m)^  - Commit: .*$", "", text)


def _tick_text(slug: str, task: Task) -> str:
    return "\n".join((slug, task.id, task.title, *(task.tick.lines if task.tick else ())))
