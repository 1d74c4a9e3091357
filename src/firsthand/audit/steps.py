"""A transcript's records in no host's words, and what its readers share."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from firsthand.events import Action, FileRead, FileWrite, OwnTool, Patch

Record = dict[str, Any]
MOST_PENDING = 256


class Turn(NamedTuple):
    """The user spoke."""


class Reply(NamedTuple):
    """The model answered, so the turn is a real one."""


class Mention(NamedTuple):
    """The host showed the agent a file unasked, as it does for one that the user names with an `@`."""

    path: str


class Call(NamedTuple):
    line: int
    action: Action
    cwd: str
    agent: str = ""
    ran: bool = True  # False if it was denied, or if a tool other than the shell failed
    exit_code: int | None = None
    output: str = ""
    ended: bool = True  # False if it was cut short, went to the background, or has no result


class Delegation(NamedTuple):
    """A subagent's work belongs here. It may be in a file of its own."""

    agent: str


Step = Turn | Reply | Mention | Call | Delegation


class Unknown(Exception):
    """A record of a type that the reader has never heard of."""


class Reader(Protocol):
    host: str
    cwd: str  # where the session began
    subagent: bool
    pending: "Pending"

    def steps(self, record: Record, line: int) -> Iterator[Step]: ...


class Pending(dict[str, Call]):
    """Calls whose results are still to come."""

    def add(self, call_id: str, call: Call) -> Iterator[Call]:
        """Yields those that will get none."""
        if call_id in self or len(self) >= MOST_PENDING:
            yield self.pop(call_id if call_id in self else next(iter(self)))
        self[call_id] = call._replace(ended=False)

    def drain(self) -> Iterator[Call]:
        while self:
            yield self.pop(next(iter(self)))


def text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if isinstance(part, dict) and type(part.get("text")) is str)
    return content if isinstance(content, str) else ""


@lru_cache(maxsize=512)
def place(path: str, cwd: str = "/") -> str:
    """An absolute path on the transcript's machine, which may have run Windows. The disk here is never asked."""
    if re.match(r"[A-Za-z]:[\\/]", path):
        path = f"/{path[0].lower()}/" + path[3:].replace("\\", "/")
    elif path.startswith(("~", "$TMPDIR")):
        path = "/" + path.replace("$TMPDIR", "tmp", 1)
    return posixpath.normpath(posixpath.join(cwd, re.sub(r"^\$(PWD|ROOT)\b", ".", path)))


def own_tool(name: str, arguments: Record) -> Action:
    """In a session that firsthand guarded, its own `read` and `edit` are reads and edits like any other."""
    if name == "read":
        return FileRead(arguments["path"])
    if name == "edit":
        return Patch(tuple(FileWrite(item["path"]) for item in arguments.get("edits", ())))
    return OwnTool(name)
