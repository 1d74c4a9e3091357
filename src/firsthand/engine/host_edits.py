"""Leases around a write that firsthand does not make itself: the `lease` gate before it, and what it earns after."""

import os
from contextlib import suppress
from typing import NamedTuple

from firsthand.engine.disk import DISK
from firsthand.engine.leasing import editor_of
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError
from firsthand.events import AfterTool, BeforeTool, FileWrite, Shell
from firsthand.gates.commands import analyse, calls_of
from firsthand.gates.targets import Target, action_on
from firsthand.leases import foreign, rows, slips, spans
from firsthand.leases.editor import Editor
from firsthand.leases.edits import Pasted, Unsure
from firsthand.leases.foreign import Look
from firsthand.leases.lease import Lease
from firsthand.leases.spans import Span
from firsthand.leases.text import Text
from firsthand.locating import expand
from firsthand.names import real_path
from firsthand.shell.sed import line_edits
from firsthand.store.records.leases import UnseenEdit

MOST_FILES = 20


class Written(NamedTuple):
    """A leasable file that a call is about to change."""

    name: str
    text: Text
    look: Look
    doubt: Unsure | None

    @property
    def has_pasted_rows(self) -> bool:
        return isinstance(self.doubt, Pasted)


def survey(project: Project, event: BeforeTool, targets: list[Target]) -> list[Written]:
    editor, found = editor_of(project, event.caller), []
    paths = [target.path for target in targets if target.exact and target.kind == "file"][:MOST_FILES]
    for path, name in editor.names_of(paths).items():
        with suppress(FirsthandError):
            text = editor.load(name) if os.path.lexists(path) else Text(b"")
            lease = editor.store.get(name, text)
            look = _look(editor, event, path, text, lease) if text.data else Look()
            doubt = Pasted() if _pastes_rows(action_on(event, path, DISK), text) else look.wrong
            if look.unseen and project.config.strict_views and not doubt:
                doubt = Unsure(f"you have not seen lines {rows.spelled(list(look.unseen[:3]))}", list(look.unseen))
            found.append(Written(name, text, look, doubt))
    return found


def rows_for(project: Project, event: BeforeTool, written: list[Written]) -> str:
    """Only for a refusal that the agent will read, as this leases them."""
    editor = editor_of(project, event.caller)
    return "\n".join(editor.show_again(each.name, each.text, [each.doubt]) for each in written if each.doubt)


def begin(project: Project, event: BeforeTool, written: list[Written]) -> dict[str, int]:
    """Bring the leases up to date, so that whatever changes next is the agent's own doing. Return the files' sizes."""
    store = editor_of(project, event.caller).store
    for name, text, look, _ in written:
        store.refresh(name, text)
        if look.unseen:
            project.log(UnseenEdit(name, list(look.unseen[:20])), event.caller)
    return {each.name: len(each.text.data) for each in written}


def finish(project: Project, event: AfterTool, sizes: dict[str, int]) -> None:
    editor = editor_of(project, event.caller)
    for name, size in sizes.items():
        with suppress(FirsthandError):
            _follow_write(editor, action_on(event, os.path.join(project.root, name), DISK), name, size)


def _follow_write(editor: Editor, action: object, name: str, size: int) -> None:
    text, earlier = editor.load(name), editor.store.stored(name)
    if earlier and earlier.digest != text.digest:
        editor.store.note_edit(name, earlier)

    def follow(lease: Lease) -> None:
        old = editor.store.snapshots.get(lease.digest)
        if old is None or not isinstance(action, FileWrite) or not foreign.follow(old, text, lease, action):
            foreign.follow_unknown(old, text, lease)

    authored = _authored(action, text, size)
    editor.store.update(name, text, lambda lease: lease.show(authored, len(text), anchored=False), follow)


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


def _pastes_rows(action: object, text: Text) -> bool:
    if not isinstance(action, FileWrite):
        return False
    return slips.has_pasted_rows("\n".join([action.content or "", *(each.new for each in action.replacements)]), text)


def _look(editor: Editor, event: BeforeTool, path: str, text: Text, lease: Lease) -> Look:
    action = action_on(event, path, DISK)
    if isinstance(action, FileWrite):
        if action.content is not None:
            return foreign.at_overwrite(text, lease)
        return foreign.at_replacements(text, lease, action.replacements, editor.store.snapshots)
    calls = calls_of(action)
    for call in calls:
        files, numbers = line_edits(call)
        if any(real_path(expand(file, event.caller.cwd, call.cwd) or "/") == path for file in files):
            # Only the first: a later `sed` on the same line counts on this one's changes.
            if numbers:
                return foreign.at_line_numbers(text, lease, numbers)
            return Look() if lease.runs else Look(unseen=[(1, len(text))])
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
