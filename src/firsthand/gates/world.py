"""All that a gate may ask. This world knows nothing; each subclass answers what it can find out.

None, or an empty answer, means unknown. No answer changes anything.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from firsthand.config import Check, Config, Mode
from firsthand.events import SettingsGuard
from firsthand.gates.disk import Disk
from firsthand.gates.targets import Target
from firsthand.shell.analysis import Loses
from firsthand.store.records import Record
from firsthand.store.records.features import Feature, Task
from firsthand.store.records.sessions import Declaration

if TYPE_CHECKING:
    from firsthand.evidence.failures import StandingFailure
    from firsthand.evidence.status import CheckStatus
    from firsthand.gates.outcome import Outcome
    from firsthand.store.records.runs import Verdict


class OthersWork(NamedTuple):
    """The project's uncommitted files that this agent did not change. Paths are from the project's root.

    In another repository they are that one's files, with absolute paths.
    """

    top: str  # of the work tree
    tracked: Sequence[str] = ()
    untracked: Sequence[str] = ()


class Uncommitted(NamedTuple):
    """An uncommitted file. The last two kinds hold changes both by this agent and by somebody else, in that order."""

    whose: Literal["mine", "user", "other_agent", "theirs_then_mine", "mine_then_theirs"]
    kept: bool  # there is a copy that `firsthand restore` could bring back


class Loss(NamedTuple):
    """Something that a call would take away or write over. Paths are absolute."""

    path: str
    loses: Loses
    source: str = ""  # what is copied there
    spared: tuple[str, ...] = ()  # patterns, as in a .gitignore
    text: str = ""  # what is written there, as far as that is known


# ignored, outside: and not the agent's.  unkept: uncommitted, and not in the store.
# repository: uncommitted in another one.  history: a repository with commits that were never pushed.
Why = Literal["ignored", "outside", "unkept", "repository", "history"]


class Unkept(NamedTuple):
    """Somebody's work that nothing could bring back."""

    path: str
    why: Why


class Misplaced(NamedTuple):
    """An edit that would not land on what the agent saw."""

    path: str
    why: str
    digest: str = ""  # of the file's contents
    has_pasted_rows: bool = False


class World:
    """One project, as it stands for one event."""

    def __init__(
        self,
        root: str,
        config: Config,
        disk: Disk | None = None,
        targets: Sequence[Target] = (),
        guard: SettingsGuard | None = None,
    ) -> None:
        self.root, self.config, self.disk = root, config, disk or Disk()
        self.targets = targets  # what the call would change in this project
        self.guard = guard
        self.is_home = True  # False if the caller works in another project and only reaches into this one
        self.is_elsewhere = False  # the caller's working folder is not in this project
        self.settings_damaged = False  # firsthand.toml cannot be read, so `config` is the user's own settings

    # What the user and the agent have said.

    def mode(self, gate: str) -> Mode:
        return self.config.gates[gate].mode

    def has_allowance(self, gate: str) -> bool:
        return False

    def declaration(self) -> Declaration | None:
        return None

    def recall(self, kind: type[Record], subject: str = "") -> Record | None:
        """A record of this session."""
        return None

    def is_in_protected_call(self) -> bool:
        """Whether a shell command of this session is running that `protect` holds for."""
        return False

    # The declared work.

    def feature(self, slug: str) -> Feature | None:
        return None

    def has_document(self, slug: str) -> bool | None:
        return None

    def is_document_damaged(self, slug: str) -> bool:
        return False

    # Files. Paths are from the project's root.

    def ignored(self, paths: Iterable[str]) -> set[str]:
        return set()

    def misplaced_edits(self) -> list[Misplaced]:
        return []

    def others_work(self, folder: str) -> OthersWork | None:
        """What git could discard when it runs in this absolute folder."""
        return None

    def uncommitted_files(self) -> Mapping[str, Uncommitted] | None:
        """Each that exists and is not ignored."""
        return None

    def unstaged(self, paths: list[str]) -> list[str]:
        return paths

    def is_branch(self, name: str, folder: str) -> bool | None:
        """Or a tag."""
        return None

    def changed_in_session(self) -> Sequence[str]:
        """By this agent."""
        return ()

    def changed_in_turn(self) -> list[str]:
        """By this agent, and not put back."""
        return []

    def changed_since_commit(self) -> list[str]:
        """By this agent."""
        return []

    def added_and_uncommitted(self) -> list[str]:
        """The files that this agent created, and that HEAD lacks."""
        return []

    def head(self) -> str:
        return ""

    def state(self) -> str:
        """An id of the files as they are now."""
        return ""

    # What no copy is kept of. Paths and folders are absolute.

    def unkept(self, losses: Iterable[Loss]) -> list[Unkept]:
        """The first few."""
        return []

    def made(self, path: str) -> bool:
        """Whether this agent created the file or folder."""
        return False

    def made_repository(self, folder: str) -> bool:
        return False

    def made_elsewhere(self) -> Sequence[str]:
        """Its databases, volumes and the like, as `shell.hazards.creations` names them."""
        return ()

    def only_in_stash(self, folder: str, names: Sequence[str]) -> list[str] | None:
        """The files with others' changes that only these stashes hold, or else any stash. None if there is no such."""
        return None

    def only_on_branches(self, folder: str, names: Sequence[str]) -> dict[str, int]:
        """For each of these branches that is not the agent's, how many commits are nowhere else, if any."""
        return {}

    def conflicts(self, folder: str) -> Mapping[str, Literal["untouched", "edited"]]:
        return {}

    # Runs.

    def checks(self) -> Sequence[Check]:
        """Those that can prove the declared work."""
        return self.config.checks

    def run_after(self, check: Check, paths: set[str]) -> "tuple[Verdict, str]":
        """How the latest whole run since these files changed ended, and why it is not green."""
        return "missing", "has not passed since"

    def latest_verdicts(self, check: Check, most: int, since: float = 0) -> "list[Verdict]":
        """Newest first."""
        return []

    def outcome(self) -> "Outcome":
        """What is known of the work on today's files."""
        from firsthand.gates.outcome import Outcome

        return Outcome()

    # The work whose task is being ticked.

    def statuses(self) -> "list[CheckStatus]":
        """Of the checks that cover what the work changed."""
        return []

    def standing_failures(self) -> "list[StandingFailure]":
        """The tests that failed on today's files, under any command, and have not passed since."""
        return []

    def changed_in_work(self) -> list[str]:
        return []

    def changed_since_tick(self) -> list[str]:
        return []

    def was_green(self) -> bool:
        """Whether the tests also passed on earlier files of this work."""
        return False

    def fair_failure(self, task: Task) -> tuple[str, str]:
        """A test that failed, and then passed because the source changed; or else why there is none."""
        return "", "no test was seen to fail"
