"""Turning what an agent was shown into leases."""

import os
from functools import cache, partial

from firsthand.config import find_root
from firsthand.engine.project import Project, open_project
from firsthand.errors import FirsthandError
from firsthand.events import AfterTool, Caller, Decision, FileRead, Search, Shell
from firsthand.gates.commands import calls_of
from firsthand.leases import proof, rows, spans
from firsthand.leases.editor import Editor
from firsthand.leases.lease import Lease
from firsthand.leases.proof import Row
from firsthand.leases.store import LeaseStore
from firsthand.leases.text import Text, load
from firsthand.names import real_path
from firsthand.store.ledger import open_ledger

MOST_FILES = 200
# Past about this, hosts cut a result or put it in a file.
MAX_ANCHORED = 28_000


def editor_of(project: Project, caller: Caller) -> Editor:
    return Editor(project.root, LeaseStore(project.ledger, caller.session, caller.agent), project.tree.ignored)


def recover(root: str, caller: Caller) -> None:
    """Take back a batch of edits that a crash cut short, before the agent meets half of it."""
    with open_project(root) as project, editor_of(project, caller).turn():
        pass


def earn(event: AfterTool, home: str | None) -> Decision:
    """Lease the lines that the output is proven to show. The output stays as it is, unless anchors are asked for."""
    shown = event.output if event.shown is None else event.shown
    texts = cache(_text)
    found = _prove(event, home, shown, texts) if shown else []
    by_root: dict[str, dict[str, list[Row]]] = {}
    roots = cache(lambda path: find_root(os.path.dirname(real_path(path))))
    for row in found:
        if root := roots(row.path) or home:
            by_root.setdefault(root, {}).setdefault(row.path, []).append(row)
    output = None
    for root, files in by_root.items():
        with open_project(root) as project:
            editor = editor_of(project, event.caller)
            names = editor.names_of(list(files)[:MOST_FILES])
            leased = {path: text for path in names if (text := texts(path))}
            if project.config.anchors and event.replaceable and len(by_root) == 1:
                output = _anchored(shown, [row for row in found if row.path in leased], leased, names)
            lines = {
                names[path]: (text, spans.of_lines(row.line for row in files[path])) for path, text in leased.items()
            }
            for name, (text, seen) in lines.items():
                editor.store.update(name, text, partial(Lease.show, shown=seen, total=len(text), anchored=bool(output)))
            if lines:
                editor.store.note_read(lines)
    return Decision(output=output)


def _text(path: str) -> Text | None:
    try:
        return load(path, "")
    except (FirsthandError, ValueError):
        return None


def _prove(event: AfterTool, home: str | None, shown: str, texts: proof.Loader) -> list[Row]:
    action, caller, cwd = event.action, event.caller, event.caller.cwd
    if isinstance(action, FileRead):
        return proof.of_excerpt(os.path.join(cwd, action.path), action.first, shown, texts)
    if isinstance(action, Search):
        return proof.of_search(os.path.join(cwd, action.path), cwd, shown, texts)
    if not isinstance(action, Shell) or action.background or event.ended == "backgrounded":
        return []
    if home and any(call.argv[0] in ("cd", "pushd") for call in calls_of(action)):
        from firsthand.store.records.sessions import StartedIn

        with open_ledger(home) as ledger:
            started = ledger.load(StartedIn, session=caller.session, agent=caller.agent)
        if started and started.call_id == event.call_id:
            cwd = started.folder
    return proof.of_command(action.command, cwd, shown, texts)


def _anchored(shown: str, found: list[Row], texts: dict[str, Text], names: dict[str, str]) -> str | None:
    """The output with each proven line as an anchored row. None if that cannot be done, as for a hex dump."""
    if not found or any(row.at is None for row in found):
        return None
    lines, at = [], {row.at: row for row in found}
    last: Row | None = None
    in_order = True
    for index, line in enumerate(shown.split("\n")):
        if row := at.get(index):
            if not line.rstrip().endswith(texts[row.path].shown(row.line).rstrip()):
                return None  # It was asked for in another form, as by `cat -A`.
            if last is None or last.path != row.path:
                lines.append(names[row.path])
            in_order &= last is None or last.path != row.path or last.line < row.line
            line, last = rows.row(texts[row.path], row.line), row
        lines.append(line)
    if not in_order:
        lines.insert(0, "[these rows are not in the file's order]")
    text = "\n".join(lines)
    return text if len(text) <= MAX_ANCHORED else None
