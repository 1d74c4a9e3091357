"""A transcript's records in no host's words, and what its readers share."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, cast

from firsthand.events import Action, FileRead, FileWrite, OwnTool, Patch
from firsthand.gates.disk import Disk
from firsthand.store.records.sessions import Declaration, Route

Record = dict[str, Any]
MOST_PENDING = 256


class Turn(NamedTuple):
    """The user spoke."""


class Reply(NamedTuple):
    """The model answered, so the turn is a real one."""

    line: int = 0
    text: str = ""  # what it told the user; empty if it only thought or called a tool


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
    words: tuple[str, ...] = ()  # the intent and route given to our own `declare`

    def given(self, arguments: Record) -> "Call":
        """In a session that firsthand guarded, its own `read` and `edit` are reads and edits like any other."""
        match self.action:
            case OwnTool("read"):
                return self._replace(action=FileRead(arguments["path"]))
            case OwnTool("edit"):
                return self._replace(action=Patch(tuple(FileWrite(one["path"]) for one in arguments.get("edits", ()))))
            case OwnTool("declare"):
                return self._replace(words=(arguments.get("intent", ""), arguments.get("route", "")))
        return self


class Delegation(NamedTuple):
    """A subagent's work belongs here. It may be in a file of its own."""

    agent: str


Step = Turn | Reply | Mention | Call | Delegation


class Unknown(Exception):
    """A record of a type that the reader has never heard of."""


class Reader:
    host: str
    cwd = ""  # where the session began
    here = ""  # and where it is now
    subagent = False

    def __init__(self) -> None:
        self.pending: dict[str, Call] = {}  # by id: the calls whose results are still to come
        self.nested: Counter[str] = Counter()  # how many of each subagent's calls this transcript itself held

    def steps(self, record: Record, line: int) -> Iterator[Step]:
        raise NotImplementedError

    def identify(self, record: Record) -> int | None:
        """A number that only this record's copies share, as in a resumed or forked session. Asked once, in order."""
        raise NotImplementedError

    def move(self, folder: str | None) -> None:
        self.here = folder or self.here
        self.cwd = self.cwd or self.here

    def await_result(self, call_id: str, call: Call) -> Iterator[Call]:
        """Yields a call that will get none."""
        if call_id in self.pending or len(self.pending) >= MOST_PENDING:
            yield self.pending.pop(call_id if call_id in self.pending else next(iter(self.pending)))
        self.pending[call_id] = call._replace(ended=False)


def text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if isinstance(part, dict) and type(part.get("text")) is str)
    return content if isinstance(content, str) else ""


@lru_cache(maxsize=512)
def place(path: str, cwd: str = "/") -> str:
    """An absolute path on the transcript's machine, which may have run Windows. The disk here is never asked."""
    return Disk().locate(path, cwd) or cwd


def declared(words: list[str]) -> Declaration:
    """By these words of `declare`. With none, it is the declaration that binds the agent least."""
    route = next((route for route in ("tracked", "forge") if route in words), "inline")
    return Declaration("read-only" if "read-only" in words else "change", cast(Route, route), "", "")
