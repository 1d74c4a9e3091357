"""What gates judge beside the hosts' events, and what they answer."""

from typing import Literal, NamedTuple

from firsthand.config import Check
from firsthand.events import Caller
from firsthand.store.records.features import Feature, Task
from firsthand.store.records.sessions import Intent
from firsthand.text import clip, mask

MAX_MESSAGE = 500


class Declaring(NamedTuple):
    caller: Caller
    intent: Intent


class Ticking(NamedTuple):
    caller: Caller
    feature: Feature
    task: Task
    reason: str = ""


class RunEnded(NamedTuple):
    caller: Caller
    check: Check


class Committed(NamedTuple):
    """A command of the agent's has made a commit."""

    caller: Caller


class UnplacedEdit(NamedTuple):
    """Our `edit` tool cannot tell which lines are meant."""

    caller: Caller
    why: str
    shows_rows: bool


class UserCommand(NamedTuple):
    """One of the user's own verbs is running, with an agent's session in its environment."""

    caller: Caller
    verb: str


Request = Declaring | Ticking | RunEnded | Committed | UnplacedEdit | UserCommand


class Memo(NamedTuple):
    """A record that the engine saves for the session once a finding is delivered. `World.recall` returns it."""

    record: tuple[object, ...]
    subject: str = ""


class Finding(NamedTuple):
    seen: str
    remedy: str
    occasion: str = ""  # a warning is repeated only when this or the remedy changes
    blocks: bool = True  # False for a suggestion, which is a warning even where its gate is on
    certain: bool = True  # False if it rests on something that the world does not know; it then refuses nothing
    binding: bool = False  # the call cannot be carried out, so no mode or allowance lets it through
    for_user: bool = False  # the user hears the warning too
    memo: Memo | None = None


class Objection(NamedTuple):
    gate: str
    finding: Finding
    result: Literal["refused", "warn", "off", "allowed"]

    @property
    def message(self) -> str:
        """What was seen gives way, so that the remedy always arrives whole."""
        head, remedy = f"firsthand/{self.gate}: ", self.finding.remedy
        room = max(60, MAX_MESSAGE - len(head) - len(remedy) - 2)
        return mask(f"{head}{clip(self.finding.seen, room)}. {remedy}")
