"""Notes which files a process loads and which of the watched statements it runs.

Each statement has a byte in a file that all processes map, so a mark outlasts `fork`, `os._exit` and a kill. From
Python 3.12 on, `sys.monitoring` sets it. Before that, the watched files are compiled with a probe ahead of each
statement, as `settrace` is slow and coverage.py takes it over. No fault here may reach the project's code.
"""

from __future__ import annotations

import os
import sys
from _io import FileIO
from mmap import mmap
from os.path import abspath, basename, dirname, join, realpath

from .children import escapes

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

_STANDARD_LIBRARY = dirname(os.__file__) + os.sep
_SPAWNS = ("subprocess.Popen", "os.posix_spawn", "os.exec", "os.system")
_EVENTS = frozenset(["exec", *_SPAWNS])
_FREE_TOOLS = (4, 3)  # the others are set aside for debuggers, coverage and profilers


class Tracer:
    def __init__(self, plan: dict[str, Any]) -> None:
        """`plan` is written by `notes.py`."""
        self._plan = plan
        self._names = {basename(path) for path in plan["statements"]}
        self._seen: set[str] = set()
        self._probed: set[CodeType] = set()
        self._lines: dict[str, dict[int, list[int]]] = {}  # by a code's file name, the marks that each line sets
        self._tool: int | None = None
        self._knows_runner = False
        with FileIO(join(plan["notes"], "marks"), "r+") as file:
            self._marks = mmap(file.fileno(), 0)

    def start(self) -> None:
        if self._names and sys.version_info[:2] < (3, 12):
            from . import probing

            probing.start(self._plan, self._marks, self._watched, self._probed)

        def hear(event: str, args: tuple[Any, ...]) -> None:
            if event in _EVENTS:
                try:
                    self._hear(event, args)
                except Exception:
                    return

        sys.addaudithook(hear)
        self._note("began", sys.executable)

    def _note(self, kind: str, text: str) -> None:
        with FileIO(join(self._plan["notes"], "log"), "a") as file:
            file.write(os.fsencode(f"{kind} {text}\0"))

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "exec":
            self._load(args[0])
        elif program := escapes(event, args, self._plan):
            self._note("escaped", program)

    def _load(self, code: CodeType) -> None:
        name = code.co_filename
        if name.startswith("<") or (name.startswith(_STANDARD_LIBRARY) and "-packages" not in name):
            return
        if name not in self._seen:
            self._seen.add(name)
            self._note("loaded", abspath(name))
        if not self._knows_runner and ("_pytest" in sys.modules or "unittest" in sys.modules):
            self._knows_runner = True
            self._note("runner", sys.executable)
        path = self._watched(name)
        if path is None or code in self._probed:
            return
        self._note("blind", path)
        lines: dict[int, list[int]] = {}
        self._lines[name] = lines
        for first, _, last, mark in self._plan["statements"][path]:
            for line in range(first, last + 1):
                lines.setdefault(line, []).append(mark)
        if hasattr(sys, "monitoring"):
            self._monitor(code)
            self._note("sighted", path)
        else:
            self._trace_lines(path)

    def _watched(self, name: str) -> str | None:
        """An installed copy with the same contents is as good as the file itself."""
        if basename(name) not in self._names:
            return None
        real = realpath(name)
        paths: list[str] = list(self._plan["statements"])
        for path in paths:
            own, installed = realpath(join(self._plan["tree"], path)), self._plan["installed_as"][path]
            if real == own or (real.endswith(installed) and _read(real) == _read(own)):
                return path
        return None

    def _mark(self, code: CodeType, line: int) -> None:
        for mark in self._lines.get(code.co_filename, {}).get(line, ()):
            self._marks[mark] = 1

    def _monitor(self, code: CodeType) -> None:
        monitoring = vars(sys)["monitoring"]

        def on_line(code: CodeType, line: int) -> object:
            self._mark(code, line)
            return monitoring.DISABLE

        if self._tool is None:
            self._tool = next(tool for tool in _FREE_TOOLS if monitoring.get_tool(tool) is None)
            monitoring.use_tool_id(self._tool, "firsthand")
            monitoring.register_callback(self._tool, monitoring.events.LINE, on_line)
        codes = [code]
        for each in codes:
            monitoring.set_local_events(self._tool, each, monitoring.events.LINE)
            codes += [inner for inner in each.co_consts if isinstance(inner, type(code))]

    def _trace_lines(self, path: str) -> None:
        """For a file without probes, such as a script. It counts only if nothing took `settrace` over."""
        import atexit
        import threading

        def at_exit() -> None:
            if sys.gettrace() == self._on_event and os.path.isdir(self._plan["notes"]):
                self._note("sighted", path)

        if sys.gettrace() is None:
            threading.settrace(self._on_event)
            sys.settrace(self._on_event)
        if sys.gettrace() == self._on_event:
            atexit.register(at_exit)

    def _on_event(self, frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code.co_filename not in self._lines:
            return None
        if event == "line":
            self._mark(frame.f_code, frame.f_lineno)
        return self._on_event


def _read(path: str) -> bytes:
    with FileIO(path) as file:
        return file.readall()
