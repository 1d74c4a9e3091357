"""What the processes of a run are told, and what they tell. Both are files in the watch's private folder."""

import marshal
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from firsthand.evidence.change.copies.model import Environment, Watch
from firsthand.evidence.change.copies.python.installs import import_path
from firsthand.evidence.change.copies.python.redirects import Redirects
from firsthand.evidence.change.statements import Statement

_MARSHAL_VERSION = 4  # every Python 3 in use reads it

# Any Python may start under a run, so the syntax is also that of Python 2.
_START = """\
import sys
if sys.version_info >= (3, 9) and not hasattr(sys, {package!r}):
    setattr(sys, {package!r}, True)
    sys.path.insert(0, {folder!r})
    try:
        import marshal
        with open({plan!r}, "rb") as file:
            plan = marshal.load(file)
        if plan["moves"]:
            from {package}.redirecting import Redirector
            Redirector(plan).start()
        from {package}.tracing import Tracer
        Tracer(plan).start()
    except Exception:
        pass
    sys.path.remove({folder!r})
    for name in [name for name in sys.modules if name.startswith({package!r})]:
        del sys.modules[name]  # out of reach of libraries that patch every module
"""
# Only one `sitecustomize` is loaded, so ours hands over to the user's. If there is none, `site` says nothing.
_SITECUSTOMIZE = """\
import sys
exec({start!r}, {{}})
sys.path[:] = [entry for entry in sys.path if entry != {folder!r}]
ours = sys.modules.pop("sitecustomize")
import sitecustomize
"""


def write_plan(watch: Watch, redirects: Redirects, venv: str = "") -> str:
    """Returns the source that starts the tracing in a process."""
    folder = os.path.join(watch.notes, "site")
    package = f"_firsthand_{os.urandom(4).hex()}"  # A watched run may itself run firsthand.
    injected = os.path.join(os.path.dirname(__file__), "injected")
    shutil.copytree(injected, os.path.join(folder, package), ignore=shutil.ignore_patterns("__pycache__"))
    statements: dict[str, list[tuple[int, int, int, int]]] = {}
    for mark, (path, each) in enumerate(_watched(watch)):
        start, end = each.node.start_point, each.node.end_point
        statements.setdefault(path, []).append((each.line, start.column, end.row + 1, mark))
    plan = {
        "notes": watch.notes,
        "tree": watch.tree,
        "venv": venv,
        "statements": statements,
        "installed_as": {path: os.path.join("-packages", import_path(watch.root, path)) for path in statements},
        "moves": redirects.moves,
        "generated": redirects.generated,
    }
    Path(watch.notes, "plan").write_bytes(marshal.dumps(plan, _MARSHAL_VERSION))
    Path(watch.notes, "marks").write_bytes(bytes(sum(map(len, statements.values())) + 1))
    start_source = _START.format(package=package, folder=folder, plan=os.path.join(watch.notes, "plan"))
    customize = _SITECUSTOMIZE.format(start=start_source, folder=folder)
    Path(folder, "sitecustomize.py").write_text("# coding: utf-8\n" + customize, encoding="utf-8")
    return start_source


def with_tracing(watch: Watch, env: Environment) -> Environment:
    folders = [os.path.join(watch.notes, "site"), env.get("PYTHONPATH", "")]
    return env | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


def read_log(notes: str) -> dict[str, list[str]]:
    """By kind, in the order in which it was noted."""
    log = Path(notes, "log")
    entries: dict[str, list[str]] = {}
    for entry in os.fsdecode(log.read_bytes()).split("\0")[:-1] if log.exists() else ():
        kind, _, text = entry.partition(" ")
        entries.setdefault(kind, []).append(text)
    return entries


def lines_run(watch: Watch, log: Mapping[str, list[str]]) -> dict[str, frozenset[int]]:
    """A file is left out if a statement may have run where that could not be seen."""
    marks = Path(watch.notes, "marks").read_bytes()
    unrun: dict[str, set[int]] = {}
    for mark, (path, statement) in enumerate(_watched(watch)):
        unrun.setdefault(path, set())
        if not marks[mark]:
            unrun[path].add(statement.line)
    ran = {}
    for path, lines in unrun.items():
        unseen = "escaped" in log or log.get("blind", []).count(path) > log.get("sighted", []).count(path)
        if not (lines and unseen):
            ran[path] = frozenset(each.line for each in watch.probes[path]) - lines
    return ran


def _watched(watch: Watch) -> Iterator[tuple[str, Statement]]:
    for path, statements in watch.probes.items():
        if path.endswith(".py"):
            yield from ((path, each) for each in statements)
