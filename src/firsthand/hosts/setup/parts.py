"""The kinds of thing that an install puts into a file. Each maps the file's text to new text; None is no file.

A part notes in its `memo` what it cannot tell from the text later, and still works if the memo was lost.
"""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from firsthand.errors import UsageError
from firsthand.hosts.setup import jsonedit
from firsthand.hosts.setup.entries import MARK, listed
from firsthand.hosts.setup.jsonedit import Path, lookup

Memo = dict[str, Any]


class Part(Protocol):
    path: str
    what: str

    def present(self, text: str | None) -> bool:
        """Whether anything of ours is there, up to date or not."""

    def put(self, text: str | None, memo: Memo) -> str: ...

    def take(self, text: str | None, memo: Memo) -> str | None: ...


class Entry(NamedTuple):
    container: tuple[str, ...]
    key: str | None  # None for an element of a list
    value: Any


def hook_entry(event: str, handler: dict[str, Any], matcher: str | None = None) -> Entry:
    group = {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}
    return Entry(("hooks", event), None, group)


def parse(path: str, text: str | None) -> dict[str, Any]:
    try:
        data = jsonedit.loads(text or "")
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Fix it and try again.") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path}: a value is too deep or too long to read. Fix it and try again.") from None
    if not isinstance(data, dict):
        raise UsageError(f"{path}, line 1: settings must be a JSON object, `{{...}}`. Fix it and try again.")
    return data


@dataclass
class JsonEntries:
    """Our entries in a JSON file that belongs to the user."""

    path: str
    what: str
    wanted: Sequence[Entry]
    find: Callable[[Any], list[Path]]  # our objects, from this or any earlier install; words are found by value

    def present(self, text: str | None) -> bool:
        return "firsthand" in (text or "") and bool(self.find(parse(self.path, text)))

    def put(self, text: str | None, memo: Memo) -> str:
        data = parse(self.path, text)
        found = self.find(data)
        objects = sum(not isinstance(entry.value, str) for entry in self.wanted)
        if text and len(found) == objects and all(_holds(data, entry) for entry in self.wanted):
            return text
        if found:
            text = self.take(text, memo)
        if text is None:
            memo.clear()
            text, ours = "{}\n", True
        elif not jsonedit.plain(text).strip():
            memo["[]"] = ""
            text, ours = text + ("\n{}" if "/" in text.rpartition("\n")[2] else "{}"), True
        else:
            ours = False
        if theirs := [entry.value for entry in self.wanted if _holds(jsonedit.loads(text), entry)]:
            memo["theirs"] = theirs
        for entry in self.wanted:
            text = self._add(text, entry, {} if ours else memo)
        return text

    def take(self, text: str | None, memo: Memo) -> str | None:
        if not self.present(text):
            return text
        theirs = memo.pop("theirs", [])
        while text is not None and (paths := self._removable(jsonedit.loads(text), theirs)):
            text = self._remove(text, paths[-1], memo)
        return text

    def _removable(self, data: Any, theirs: list[Any]) -> list[Path]:
        paths = self.find(data)
        for container, _, value in self.wanted:
            if isinstance(value, str) and value not in theirs and value in listed(data, *container):
                paths.append((*container, listed(data, *container).index(value)))
        return paths

    def _add(self, text: str, entry: Entry, memo: Memo) -> str:
        data = jsonedit.loads(text)
        if _holds(data, entry):
            return text
        path, key, value = entry
        while path and not (isinstance(parent := lookup(data, *path[:-1]), dict) and path[-1] in parent):
            path, key, value = path[:-1], path[-1], [value] if key is None else {key: value}
        container = lookup(data, *path)
        if not isinstance(container, list if key is None else dict):
            kind = "a list" if key is None else "an object"
            raise UsageError(f"{self.path}: `{'.'.join(path)}` must be {kind}. Fix it and try again.")
        if key is not None and key in container:
            raise UsageError(f"{self.path}: `{'.'.join((*path, key))}` is not firsthand's. Rename it and try again.")
        if not container:
            memo[json.dumps(path)] = jsonedit.source(text, path)
        return jsonedit.add(text, path, key, value)

    def _remove(self, text: str, path: Path, memo: Memo) -> str | None:
        """Remove one entry, and the containers that were made to hold it."""
        while True:
            text, path = jsonedit.remove(text, path), path[:-1]
            if lookup(jsonedit.loads(text), *path):
                return text
            now = _squeezed(jsonedit.source(text, path))
            original = memo.pop(json.dumps(path), None)
            if original is not None and now == (_squeezed(original) or "{}"):
                return jsonedit.replace(text, path, original)
            if now not in ("{}", "[]"):
                return text
            if not path:
                return text if os.path.islink(self.path) or _squeezed(text) != "{}" else None


def _holds(data: Any, entry: Entry) -> bool:
    if entry.key is None:
        return entry.value in listed(data, *entry.container)
    return bool(lookup(data, *entry.container, entry.key) == entry.value)


def _squeezed(text: str) -> str:
    return "".join(text.split())


@dataclass
class OwnFile:
    """A file that is ours from first to last. One of its first two lines holds `MARK`."""

    path: str
    what: str
    text: str

    def present(self, text: str | None) -> bool:
        return MARK in "".join((text or "").split("\n", 2)[:2])

    def put(self, text: str | None, memo: Memo) -> str:
        if text is not None and not self.present(text):
            raise UsageError(f"{self.path} was not written by firsthand. Move it away and try again.")
        return text if text and text.replace("\r\n", "\n") == self.text else self.text

    def take(self, text: str | None, memo: Memo) -> str | None:
        return None if self.present(text) else text


@dataclass
class Lines:
    """Whole lines of ours. They go first in the file, so that its last line needs no newline."""

    path: str
    what: str
    lines: str

    def present(self, text: str | None) -> bool:
        return self.lines in (text or "")

    def put(self, text: str | None, memo: Memo) -> str:
        if text is None:
            memo["created"] = True
            return self.lines
        bom = "\ufeff" if text.startswith("\ufeff") else ""
        return text if self.present(text) else bom + self.lines + text.removeprefix(bom)

    def take(self, text: str | None, memo: Memo) -> str | None:
        if text is None or not self.present(text):
            return text
        text = text.replace(self.lines, "")
        return None if not text and memo.pop("created", False) else text
