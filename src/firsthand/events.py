"""What hosts tell the engine, and what it answers, in no host's words.

These are named tuples because they are frozen and cost a tenth of a dataclass to define, which every hook pays.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Protocol

# `doctor` fires hooks as this session. Its tool calls are always refused by the gate "doctor", and leave no record.
PROBE_SESSION = "firsthand-doctor"


class Caller(NamedTuple):
    """Who acts, and where."""

    session: str
    cwd: str
    host: str = "api"
    agent: str = ""  # a subagent's id; empty for the main agent
    tool_prefix: str = "firsthand_"  # how this host names our tools to its model
    has_shell_rules: bool = True  # the host has permission rules or a sandbox, which cannot see inside our tools
    has_subagents: bool = False
    session_in_shell: bool = True  # the host tells its shell the session, so our command line can act for it
    role: str = ""  # a subagent's type, such as `explore`


class Shell(NamedTuple):
    command: str
    background: bool = False


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


class FileWrite(NamedTuple):
    """A host's own write or edit tool. With neither content nor replacements, the result is not known."""

    path: str
    content: str | None = None
    replacements: tuple[Replacement, ...] = ()


class Patch(NamedTuple):
    """One call of a host's tool that writes and removes several files."""

    writes: tuple[FileWrite, ...]
    removed: tuple[str, ...] = ()


class FileRead(NamedTuple):
    """A host's own read tool. Its output is the file's text from line `first`, without the host's numbering."""

    path: str
    first: int = 1


class Search(NamedTuple):
    """A host's own search tool, in a file or a folder. Its output has rows as `grep -n` prints them."""

    path: str


class OwnTool(NamedTuple):
    """One of firsthand's tools, named without the host's prefix."""

    name: str


class OtherTool(NamedTuple):
    name: str
    may_write: bool = True  # False for a host's readers and planners, and for subagents, whose calls are seen singly


Action = Shell | FileWrite | Patch | FileRead | Search | OwnTool | OtherTool


class SessionStart(NamedTuple):
    """A context without our prompt blocks: a new or resumed session, a compaction or a subagent."""

    caller: Caller
    fresh: bool = True  # False where the first prompt's hook runs at the same time, and may have sent the blocks


class Prompt(NamedTuple):
    """A turn begins."""

    caller: Caller
    from_user: bool = True  # False for a host's notification or an echoed refusal
    fresh: bool = False  # the host rebuilds its system prompt each turn, so the blocks are always needed


class UserAnswer(NamedTuple):
    """The user spoke without starting a turn: a plan approval, an answer or a steering message."""

    caller: Caller


class CommandRule(NamedTuple):
    """One of the user's rules in a host that cannot apply it to the command inside a job."""

    prefix: tuple[tuple[str, ...], ...]  # for each of the command's first words, the words that match
    decision: Literal["forbidden", "prompt"]


class BeforeTool(NamedTuple):
    caller: Caller
    call_id: str
    action: Action
    plan_mode: bool = False
    command_rules: tuple[CommandRule, ...] = ()


class AfterTool(NamedTuple):
    caller: Caller
    call_id: str
    action: Action
    exit_code: int | None = None  # None when the host did not say; never a guess
    output: str = ""
    ended: Literal["exited", "backgrounded", "timed_out", "interrupted"] = "exited"
    shown: str | None = None  # what the model received, where that is not `output`
    replaceable: bool = False  # the host lets a decision replace this result


class Stop(NamedTuple):
    """The agent wants to end its turn."""

    caller: Caller
    plan_mode: bool = False
    refusable: bool = True  # False where the host cannot send the agent back, so that the user is told instead
    message: str | None = None  # its last words to the user; None when the host did not say
    seconds: float = 20  # how long checks may run before the host would give up on this hook


Event = SessionStart | Prompt | UserAnswer | BeforeTool | AfterTool | Stop


class Decision(NamedTuple):
    """The engine's answer. The empty decision means: carry on, and say nothing."""

    refusal: str = ""  # block the call, and tell the agent this
    gate: str = ""  # the gate that refused
    note: str = ""  # for the agent, beside the tool's result
    notice: str = ""  # for the user
    blocks: str = ""  # for the agent's prompt
    output: str | None = None  # in place of the tool's result
    footer: str = ""  # the route and the task count, for a host that can show them
    greeting: str = ""  # for the user as a session starts, on a host that has no other sign of firsthand

    def plus(self, other: "Decision") -> "Decision":
        """This decision, with the other's words for the agent and the user added."""
        note, notice = (
            "\n".join(filter(None, pair)) for pair in ((self.note, other.note), (self.notice, other.notice))
        )
        return self._replace(note=note, notice=notice, footer=other.footer or self.footer)


class ToolResult(NamedTuple):
    """The answer of one of our tools: text for the model, and the same facts for programs."""

    text: str
    ok: bool = True
    data: Mapping[str, Any] = {}


class SettingsGuard(Protocol):
    """What the `protect` gate needs to know about the hosts' settings."""

    def files(self, root: str) -> Iterable[str]:
        """The absolute paths of the files that hold our entries for this project, or could switch them off."""

    def harm(self, path: str, before: str, after: str | None, command: str = "") -> str | None:
        """What the change does to our entries, as a phrase ("removes firsthand's hooks"), or None if nothing.

        A missing or removed file is "". `after` is None when a shell command writes the file, so that only the
        command's text is known.
        """
