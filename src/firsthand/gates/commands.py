"""Both hooks of a call ask about the same command line, so the last few answers are kept."""

from functools import lru_cache

from firsthand.argv.options import Options
from firsthand.events import Action, Shell
from firsthand.shell import Call, explain

SYNC_VERBS = ("pull", "merge", "rebase", "checkout", "switch", "reset", "sync")

analyse = lru_cache(maxsize=8)(explain)


def calls_of(action: Action) -> tuple[Call, ...]:
    return analyse(action.command).calls if isinstance(action, Shell) else ()


def is_git(call: Call, *words: str) -> bool:
    """Whether it calls git or gh, to change something, with one of these words."""
    return call.effect != "reads" and call.argv[0] in ("git", "gh") and not set(words).isdisjoint(call.argv[1:])


def git_options(call: Call) -> Options:
    """Those before the subcommand, which is the first operand. Another program has none."""
    from firsthand.shell.rules.git import GLOBAL

    return Options(call.argv[1:] if call.argv[0] == "git" else (), GLOBAL, in_order=True)


def runs_git(action: Action, *words: str) -> bool:
    return any(is_git(call, *words) for call in calls_of(action))


def moves_head(action: Action) -> bool:
    """What such a command brings into the files is other people's work."""
    return runs_git(action, *SYNC_VERBS)
