"""Which files an agent had looked at. A transcript cannot prove a lease, so any sight of a file counts."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator
from fnmatch import fnmatchcase

from firsthand.argv.values import is_glob
from firsthand.audit.steps import Call, place
from firsthand.events import FileRead, Search, Shell
from firsthand.gates.commands import calls_of
from firsthand.shell import Call as Program
from firsthand.shell import explain
from firsthand.shell.views import model, views

MOST_FILES, MOST_COMMANDS = 20_000, 2000
# A search's row, the title of `head`, or a diff's header.
_NAMED = re.compile(r"^(?:==> (.+) <==$|\+\+\+ b/(.+)|([^\s:][^\n:]{0,300}):(?=.))", re.MULTILINE)
# These show a file in a way that earns no lease.
_SHOWERS = ("cat", "bat", "nl", "jq", "yq", "diff", "cut", "sort", "less", "more", "type", "Get-Content", "gc")
_SHOWING_VERBS = (("git", "show"), ("git", "blame"), ("firsthand", "read"))


class Seen:
    def __init__(self) -> None:
        self._files: dict[str, None] = {}
        # Working out a command's views is slow and seldom needed, so it waits until an edit asks.
        self._commands: deque[tuple[str, str]] = deque(maxlen=MOST_COMMANDS)
        self._patterns: deque[str] = deque(maxlen=MOST_COMMANDS)

    def file(self, path: str) -> None:
        self._files[path] = None
        if len(self._files) > MOST_FILES:
            del self._files[next(iter(self._files))]

    def call(self, call: Call) -> None:
        action, programs = call.action, calls_of(call.action)
        if call.ran and isinstance(action, FileRead | Search):
            self.file(place(action.path, call.cwd))
        if call.ran and isinstance(action, Search):
            self._output(call.output, call.cwd, action.path)
        if call.ran and isinstance(action, Shell):
            self._commands.append((action.command[:4000], call.cwd))
            if any(each.argv[0] in ("grep", "rg", "egrep", "git", "head", "tail") for each in programs):
                self._output(call.output, *{place(each.cwd or ".", call.cwd) for each in programs})

    def _output(self, text: str, *folders: str) -> None:
        for name in {"".join(found) for found in _NAMED.findall(text[:50_000])}:
            for folder in folders:
                self.file(place(name, folder))

    def has(self, path: str) -> bool:
        if path not in self._files:
            name = posixpath.basename(path)
            for command, cwd in [each for each in self._commands if name in each[0] or "*" in each[0] + name]:
                self._commands.remove((command, cwd))
                self._view(command, cwd)
        if "*" in path and any(fnmatchcase(file, path) for file in self._files):
            return True
        return path in self._files or any(fnmatchcase(path, pattern) for pattern in self._patterns)

    def has_below(self, folder: str) -> bool:
        return any(file.startswith(f"{folder}/") for file in self._files)

    def _view(self, command: str, cwd: str) -> None:
        for call in explain(command).calls:
            for name in _shown(call):
                self.file(place(name, place(call.cwd or ".", cwd)))
        for view in views(command):
            for written in view.paths:
                path = place(written, place(view.cwd or ".", cwd))
                # A search of many files shows only those that it names.
                if is_glob(written) and not any(isinstance(step, model.Search) for step in view.steps[:1]):
                    self._patterns.append(path)
                else:
                    self.file(path)


def _shown(call: Program) -> Iterator[str]:
    if call.effect != "writes" and (call.argv[0] in _SHOWERS or call.argv[:2] in _SHOWING_VERBS):
        yield from (word.rpartition(":")[2] if call.argv[0] == "git" else word for word in call.argv[1:])
    elif call.argv[0].startswith(("python", "node")):
        yield from re.findall(r"""['"]([\w./-]+\.\w+)['"]""", " ".join((*call.argv, call.stdin)))
