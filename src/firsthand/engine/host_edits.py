"""Leases around a write that firsthand does not make itself: the `lease` gate before it, and what it earns after."""

import os
from contextlib import suppress
from typing import NamedTuple

from firsthand.engine.commands import analyse, calls_of
from firsthand.engine.leasing import desk_of
from firsthand.engine.project import Project
from firsthand.engine.targets import Change, action_on
from firsthand.errors import FirsthandError
from firsthand.events import AfterTool, BeforeTool, FileWrite, Shell
from firsthand.evidence.locating import expand
from firsthand.leases import foreign, rows, spans
from firsthand.leases.desk import Desk
from firsthand.leases.edits import Unsure
from firsthand.leases.foreign import Look
from firsthand.leases.lease import Lease
from firsthand.leases.spans import Span
from firsthand.leases.text import Text
from firsthand.shell.line_edits import line_edits
from firsthand.text import one_line
from firsthand.workflow.gates import Finding

MOST_FILES = 20


class Written(NamedTuple):
    """A leasable file that a call is about to change."""

    name: str
    text: Text
    lease: Lease
    look: Look
    doubt: Unsure | None


def survey(project: Project, event: BeforeTool, changes: list[Change]) -> list[Written]:
    desk, found = desk_of(project, event.caller), []
    paths = [change.path for change in changes if change.exact and change.kind == "file"][:MOST_FILES]
    for path, name in desk.names_of(paths).items():
        with suppress(FirsthandError):
            text = desk.load(name) if os.path.lexists(path) else Text(b"")
            lease = desk.book.get(name, text)
            look = _look(desk, event, path, text, lease) if text.data else Look()
            doubt = look.wrong
            if look.unseen and project.config.strict_views and not doubt:
                doubt = Unsure(f"you have not seen lines {rows.spelled(list(look.unseen[:3]))}", list(look.unseen))
            found.append(Written(name, text, lease, look, doubt))
    return found


def finding(written: list[Written]) -> Finding | None:
    for each in written:
        if each.doubt:
            remedy = "Look at today's lines, then make the edit again."
            return Finding(f"in {one_line(each.name, 120)}, {each.doubt}", remedy, each.name + each.text.digest)
    return None


def rows_for(project: Project, event: BeforeTool, written: list[Written]) -> str:
    """Only for a refusal that the agent will read, as this leases them."""
    desk = desk_of(project, event.caller)
    return "\n".join(desk.show_again(each.name, each.text, each.lease, [each.doubt]) for each in written if each.doubt)


def begin(project: Project, event: BeforeTool, written: list[Written]) -> dict[str, int]:
    """Bring the leases up to date, so that whatever changes next is the agent's own doing. Return the files' sizes."""
    book = desk_of(project, event.caller).book
    for name, text, lease, look, _ in written:
        book.put(name, text, lease)
        if look.unseen:
            project.record("unseen-edit", event.caller, path=name, lines=look.unseen[:20])
    return {each.name: len(each.text.data) for each in written}


def finish(project: Project, event: AfterTool, sizes: dict[str, int]) -> None:
    desk = desk_of(project, event.caller)
    for name, size in sizes.items():
        action = action_on(event, os.path.join(project.root, name))
        with suppress(FirsthandError), project.ledger.transaction():
            text, lease = desk.load(name), desk.book.stored(name)
            old = desk.book.snapshots.get(lease.digest) if lease else None
            if lease and lease.digest != text.digest:
                desk.book.note_edit(name, lease)
            if (
                isinstance(action, FileWrite)
                and action.replacements
                and lease
                and old is not None
                and foreign.follow(old, text, lease, action)
            ):
                desk.book.put(name, text, lease)
                continue
            lease = lease or Lease(text.digest)
            if lease.digest != text.digest:
                foreign.follow_unknown(old, text, lease)
            lease.show(_authored(action, text, size), len(text), anchored=False)
            desk.book.put(name, text, lease)


def _authored(action: object, text: Text, size: int) -> list[Span]:
    """The lines that the agent spelled out itself: the whole file, or all that was added to its end."""
    source = action.command if isinstance(action, Shell) else getattr(action, "content", None) or ""
    spelled = source.replace("\r\n", "\n").encode(errors="replace")
    for start in (len(text.bom), size):
        part = text.data[start:].replace(b"\r\n", b"\n").removesuffix(b"\n")
        whole_lines = start == len(text.bom) or text.data[start - 1 : start] == b"\n"
        if (
            part
            and whole_lines
            and (part in spelled if isinstance(action, Shell) else part == spelled.removesuffix(b"\n"))
        ):
            return spans.merged([(text.data.count(b"\n", 0, start) + 1, len(text))])
    return []


def _look(desk: Desk, event: BeforeTool, path: str, text: Text, lease: Lease) -> Look:
    action = action_on(event, path)
    if isinstance(action, FileWrite):
        if action.content is not None:
            return foreign.at_overwrite(text, lease)
        return foreign.at_replacements(text, lease, action.replacements, desk.book.snapshots)
    calls = calls_of(action)
    for call in calls:
        files, numbers = line_edits(call)
        if any(os.path.realpath(expand(file, event.caller.cwd, call.cwd) or "/") == path for file in files):
            # Only the first: a later `sed` on the same line counts on this one's changes.
            return (
                foreign.at_line_numbers(text, lease, numbers)
                if numbers
                else Look(unseen=[(1, len(text))] * (not lease.runs))
            )
    typed = isinstance(action, Shell) and all(
        call.argv == ("cat",) or call.argv[0] in ("echo", "printf", "cd") for call in calls
    )
    if (
        typed
        and isinstance(action, Shell)
        and {write.program for write in analyse(action.command).writes} == {">"}
        and "$(" not in action.command
    ):
        return foreign.at_overwrite(text, lease)
    return Look()
