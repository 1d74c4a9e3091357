"""Which lines of a file a shell command spelled out, as in a heredoc, `sed -i` or a script that replaces text.

Only the report asks. They earn no lease, as the agent does not know where in the file they landed.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from zlib import crc32

from firsthand.engine.leasing import editor_of
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError
from firsthand.events import Caller
from firsthand.leases import spans
from firsthand.leases.alignment import Block, align_texts
from firsthand.leases.text import Text
from firsthand.store.records.leases import LinesTyped

MOST_FILES = 20
MOST_SEARCHED = 20_000_000  # characters of the command, times lines of the file


def checksum(line: str) -> int:
    return crc32(line.strip().encode(errors="replace"))


def note(project: Project, caller: Caller, command: str, names: Iterable[str]) -> None:
    """Before the leases follow the change, as they hold what the agent last saw."""
    editor, found = editor_of(project, caller), {}
    paths = [os.path.join(project.root, name) for name in names][:MOST_FILES]
    for name in editor.names_of(paths).values():
        with suppress(FirsthandError):
            new, lease = editor.load(name), editor.store.stored(name)
            old = editor.store.snapshots.get(lease.digest) if lease else None
            typed = _typed(command, old or Text(b""), new, lease.seen if lease else [])
            if checksums := sorted(set(map(checksum, typed))):
                found[name] = checksums
    if found:
        project.log(LinesTyped(found), caller)


def _typed(command: str, old: Text, new: Text, seen: list[spans.Span]) -> Iterator[str]:
    unescaped = command.replace("\\", "")
    words = {*_words(command), *_words(re.sub(r"\\[bnt]", " ", command))}
    command_lines = {line.strip() for line in unescaped.split("\n")}
    can_search = len(command) * len(new) <= MOST_SEARCHED
    for before, number in _changed(old, new):
        line = new.shown(number)
        whole = line.strip().replace("\\", "")
        if whole and (whole in command_lines or (can_search and whole in unescaped)):
            yield line
        elif before and spans.covers(seen, before, before):
            was, now = Counter(_words(old.shown(before))), Counter(_words(line))
            differing = (now - was) or (was - now)
            if differing and differing.keys() <= words:
                yield line


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|\S", text)


def _changed(old: Text, new: Text) -> Iterator[tuple[int, int]]:
    """Each changed line's old number, or 0 if it took no one line's place, and its new number."""
    old_end = new_end = 1
    for block in [*align_texts(old, new), Block(len(old) + 1, len(new) + 1, 0)]:
        in_place = block.old - old_end == block.new - new_end
        for number in range(new_end, block.new):
            yield (number - new_end + old_end if in_place else 0), number
        old_end, new_end = block.old + block.size, block.new + block.size
