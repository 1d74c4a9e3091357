"""An `apply_patch` call, as a tool's or in a shell command, in the engine's words."""

from firsthand.events import FileWrite, Patch, Replacement
from firsthand.hosts.adapter import absolute
from firsthand.shell.patch import PROGRAMS, Section, sections
from firsthand.shell.tree import MAX_BYTES


def of_text(text: str, cwd: str) -> Patch:
    writes: dict[str, FileWrite] = {}
    removed: dict[str, None] = {}
    for section in sections(text):
        if section.removed:
            removed[absolute(section.removed, cwd)] = None
        if section.written:
            path = absolute(section.written, cwd)
            writes[path] = _write(section, path, again=path in writes)
            removed.pop(path, None)
    return Patch(tuple(writes.values()), tuple(removed))


def _write(section: Section, path: str, again: bool) -> FileWrite:
    if section.kind == "add":
        return FileWrite(path, "".join(hunk.new for hunk in section.hunks))
    if section.moved_to or again:  # The hunks apply to other text than this file's.
        return FileWrite(path)
    return FileWrite(path, replacements=tuple(Replacement(*hunk) for hunk in section.hunks))


def of_command(command: str, cwd: str) -> Patch | None:
    """For a line that does nothing but apply one patch. In any other, the shell's rules find the paths."""
    if "*** Begin Patch" not in command:
        return None
    from firsthand.gates.commands import analyse
    from firsthand.locating import expand

    analysis, programs = analyse(command), PROGRAMS.split()
    calls = [call for call in analysis.calls if call.argv[:1] != ("cd",)]
    if len(calls) != 1 or calls[0].argv[0] not in programs:
        return None
    if any(write.program not in programs or write.path is None for write in analysis.writes):
        return None
    folder = expand(calls[0].cwd, cwd)
    return of_text(calls[0].argv[1] if calls[0].argv[1:] else calls[0].stdin, folder) if folder else None


def is_plain_to_the_shell_rules(text: str) -> bool:
    """Whether a command that holds this patch shows all of its paths."""
    names = "".join(section.path + section.moved_to for section in sections(text))
    return len(text.encode(errors="replace")) < MAX_BYTES // 2 and not set(names) & set("$`\\")
