"""The text that `apply_patch` takes: which files it names, and what it does to each."""

import re
from typing import Literal, NamedTuple

PROGRAMS = "apply_patch applypatch"
# Codex accepts a header with spaces around it, so a line of context that looks like one is taken for one.
_HEADER = r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)"
_KINDS: dict[str, Literal["add", "update", "delete"]] = {
    "Add File": "add",
    "Update File": "update",
    "Delete File": "delete",
}


class Hunk(NamedTuple):
    """Whole lines, context included. With no old lines, the new ones go to the end of the file."""

    old: str
    new: str


class Section(NamedTuple):
    kind: Literal["add", "update", "delete"]
    path: str
    hunks: tuple[Hunk, ...] = ()
    moved_to: str = ""

    @property
    def written(self) -> str:
        return "" if self.kind == "delete" else self.moved_to or self.path

    @property
    def removed(self) -> str:
        return self.path if self.path != self.written else ""


def sections(text: str) -> list[Section]:
    """Lenient: a patch that Codex will reject still names the files that it was meant for."""
    found: list[tuple[Section, list[str]]] = []
    for line in text.replace("\r\n", "\n").split("\n"):
        header = re.fullmatch(_HEADER, line.strip()) if "*** " in line else None
        if header and header[1] in _KINDS:
            found.append((Section(_KINDS[header[1]], header[2].strip()), []))
        elif header and found:
            found[-1] = found[-1][0]._replace(moved_to=header[2].strip()), found[-1][1]
        elif found:
            found[-1][1].append(line)
    return [section._replace(hunks=_hunks(lines)) for section, lines in found]


def _hunks(lines: list[str]) -> tuple[Hunk, ...]:
    groups: list[list[str]] = [[]]
    for line in lines:
        if line.rstrip() == "*** End Patch":
            break
        if line.startswith(("@@", "*** End of File")):
            groups.append([])
        else:
            groups[-1].append(line)
    return tuple(Hunk(_side(group, "-"), _side(group, "+")) for group in groups if any(group))


def _side(lines: list[str], sign: str) -> str:
    """An empty line is context, unless it only sets the hunk off from what follows."""
    last = max(index for index, line in enumerate(lines) if line)
    return "".join(f"{line[1:]}\n" for line in lines[: last + 1] if line[:1] in (sign, " ", ""))
