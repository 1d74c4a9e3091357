"""Planning changes to several files, then making all of them or none, with backups."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from firsthand.config import user_folder
from firsthand.errors import FirsthandError, StateError, UsageError
from firsthand.files import write_atomic, write_in_project
from firsthand.hosts.setup.parts import Memo, Part, parse
from firsthand.owners import give_like

BACKUPS_KEPT = 10  # of each file


def read(path: str) -> str | None:
    """The exact text of a file, or None. Bytes that are not UTF-8 survive a round trip."""
    if not os.path.exists(path):
        if os.path.islink(path):
            raise UsageError(f"{path} is a link that leads nowhere. Fix or remove it and try again.")
        return None
    if not os.path.isfile(path):
        raise UsageError(f"{path} is not a regular file. Move it away and try again.")
    with open(path, "rb") as file:
        data = file.read()
    if b"\0" in data[:4]:
        raise UsageError(f"{path}, line 1: not UTF-8 (it may be UTF-16). Save it as UTF-8 and try again.")
    return data.decode(errors="surrogateescape")


def read_or_empty(path: str) -> str:
    """For a file that the host skips if it cannot read it."""
    try:
        return read(path) or ""
    except (UsageError, OSError):
        return ""


def read_json(path: str) -> dict[str, Any]:
    return parse(path, read(path))


@dataclass
class PlannedChange:
    path: str
    before: str | None
    after: str | None
    what: list[str] = field(default_factory=list)
    backup: str | None = None

    @property
    def action(self) -> str:
        if self.before is None:
            return "create"
        return "remove" if self.after is None else "update"


class Plan:
    """Changes that exist only in memory until `apply`."""

    def __init__(self) -> None:
        self._changes: dict[str, PlannedChange] = {}
        self._record_file = os.path.join(user_folder(), "installs.json")
        self._memos: dict[str, Memo] = {}
        self._folders: list[str] = []  # those that an install created
        with suppress(OSError, ValueError, TypeError, KeyError), open(self._record_file, "rb") as file:
            record = json.load(file)
            self._memos = {path: dict(memo) for path, memo in dict(record["files"]).items()}
            self._folders = list(map(str, record["folders"]))

    @property
    def changes(self) -> list[PlannedChange]:
        return [change for change in self._changes.values() if change.after != change.before]

    def text(self, path: str) -> str | None:
        """What the file will hold."""
        return self._change(path).after

    def put(self, parts: Iterable[Part]) -> None:
        for part in parts:
            self._set(part, part.put(self.text(part.path), self._memo(part)))

    def take(self, parts: Iterable[Part]) -> None:
        for part in parts:
            self._set(part, part.take(self.text(part.path), self._memo(part)))

    def apply(self) -> None:
        changes = self.changes
        if not changes:
            return
        for change in changes:
            change.backup = _back_up(change)
        done: list[PlannedChange] = []
        try:
            for change in changes:
                if read(change.path) != change.before:
                    raise StateError(f"Another program just changed {change.path}. Try again.")
                self._write(change.path, change.after)
                done.append(change)
                if read(change.path) != change.after:
                    raise StateError(f"{change.path} did not read back as written. Close the agent and try again.")
            self._drop_folders(changes)
            self._save_record()
        except BaseException:
            for change in reversed(done):
                with suppress(OSError, FirsthandError):
                    self._write(change.path, change.before)
            self._drop_folders(changes)
            raise

    def _change(self, path: str) -> PlannedChange:
        real = os.path.realpath(path)
        if real not in self._changes:
            text = read(path)
            self._changes[real] = PlannedChange(path, text, text)
        return self._changes[real]

    def _memo(self, part: Part) -> Memo:
        return self._memos.setdefault(os.path.realpath(part.path), {})

    def _set(self, part: Part, text: str | None) -> None:
        change = self._change(part.path)
        if text != change.after and part.what not in change.what:
            change.what.append(part.what)
        change.after = text

    def _write(self, path: str, text: str | None) -> None:
        if text is None:
            os.unlink(path)
            return
        folder, missing = os.path.dirname(path), []
        while not os.path.lexists(folder):
            missing.append(folder)
            folder = os.path.dirname(folder)
        self._folders += missing
        os.makedirs(os.path.dirname(path), exist_ok=True)
        for made in missing:
            give_like(made, folder)
        # Hosts go on to keep credentials in their JSON files.
        write_in_project(path, text.encode(errors="surrogateescape"), 0o600 if path.endswith(".json") else 0o666)

    def _drop_folders(self, changes: list[PlannedChange]) -> None:
        for folder in sorted(set(self._folders), reverse=True):
            if any(change.path.startswith(folder + os.sep) for change in changes):
                with suppress(OSError):
                    os.rmdir(folder)
        self._folders = sorted(set(filter(os.path.isdir, self._folders)))

    def _save_record(self) -> None:
        memos = {path: memo for path, memo in self._memos.items() if memo and os.path.exists(path)}
        record: dict[str, Any] = {"files": memos, "folders": self._folders}
        os.makedirs(user_folder(), mode=0o700, exist_ok=True)
        write_atomic(self._record_file, json.dumps(record, indent=1).encode(), 0o600)


def backup_folder() -> str:
    return os.path.join(user_folder(), "backups")


def _back_up(change: PlannedChange) -> str | None:
    if change.before is None:
        return None
    folder = backup_folder()
    os.makedirs(user_folder(), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    stem = f"{os.path.basename(change.path).lstrip('.')}.{hashlib.sha256(os.fsencode(change.path)).hexdigest()[:8]}."
    seconds, fraction = divmod(time.time_ns(), 10**9)
    backup = os.path.join(folder, f"{stem}{time.strftime('%Y%m%dT%H%M%S', time.gmtime(seconds))}.{fraction:09}")
    write_atomic(backup, change.before.encode(errors="surrogateescape"), 0o600)
    # The oldest stays too: it is the file as it was before firsthand ever touched it.
    for name in sorted(name for name in os.listdir(folder) if name.startswith(stem))[1 : 1 - BACKUPS_KEPT]:
        os.unlink(os.path.join(folder, name))
    return backup
