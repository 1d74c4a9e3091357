"""Whether an agent made something that no fingerprint covers: a file is its own if born during one of its calls."""

import os
import struct
import sys
import time
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from firsthand.engine.disk import DISK
from firsthand.engine.project import Project
from firsthand.events import AfterTool, BeforeTool, OwnTool, Shell
from firsthand.gates.commands import analyse, calls_of, is_git, runs_git
from firsthand.gates.world import World
from firsthand.store.records.calls import PendingCall
from firsthand.store.records.made import Made

if TYPE_CHECKING:
    from firsthand.git.unshared import Stash

MOST_SPANS = 100
MOST_NAMES = 500
MOST_STASHES = 5
CLOCK_TICK = 0.01  # The kernel stamps files by a clock that may be this far behind.
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800


def of(project: Project, session: str) -> Made:
    return project.ledger.load(Made, session=session) or Made()


def was_at_work(made: Made, at: float, precision: float = 0) -> bool:
    """`at` may have been rounded down by up to `precision`."""
    if made.running_since and at + precision >= made.running_since:
        return True
    return any(start - precision <= at <= end for start, end in made.spans)


def changed_last(made: Made, path: str) -> bool:
    try:
        return was_at_work(made, os.lstat(path).st_mtime)
    except OSError:
        return False


def has_made(made: Made, path: str) -> bool:
    """And, if it is a file, nobody else has changed it since."""
    if path in made.found or not (made.spans or made.running_since):
        return False
    try:
        status = os.lstat(path)
    except OSError:
        return False
    born = _birth(path, status)
    # An unpacked or copied file may claim an older change than its birth.
    is_unchanged = os.path.isdir(path) or status.st_mtime <= born or was_at_work(made, status.st_mtime)
    return is_unchanged and was_at_work(made, born)


def has_made_branch(made: Made, top: str, branch: str) -> bool:
    """Git's own times have only whole seconds, and its files may have been rewritten since; so both must agree."""
    from firsthand.git.unshared import branch_log

    log, times = branch_log(top, branch)
    return has_made(made, log) and all(was_at_work(made, at, precision=1) for at in times)


def others_changes(made: Made, stash: "Stash") -> list[str]:
    """The files with others' changes that only this stash holds. The agent may have stashed those itself."""
    from firsthand.git.unshared import loose_object, only_in

    if stash.id in made.applied:
        return []
    paths, file = only_in(stash), loose_object(stash.top, stash.id)
    if was_at_work(made, stash.at, precision=1) and (has_made(made, file) or not os.path.exists(file)):
        return [path for path in paths if os.path.normpath(os.path.join(stash.top, path)) in made.stashed]
    return paths


def before_call(project: Project, world: World, event: BeforeTool) -> None:
    session = event.caller.session
    edited = [each.path for each in world.targets if each.kind == "file" and os.path.isfile(each.path)]
    found: list[str] = []
    stashed: list[str] = []
    if edited:
        made, ignored = of(project, session), world.ignored(edited)
        found = [path for path in edited if path in ignored and path not in made.found and not has_made(made, path)]
    for folder in _stashing_in(event):
        if work := world.others_work(folder):
            stashed += [os.path.normpath(os.path.join(world.root, path)) for path in (*work.tracked, *work.untracked)]
    if found or stashed:
        with project.ledger.transaction():
            made = of(project, session)
            made = made._replace(found=_joined(made.found, found), stashed=_joined(made.stashed, stashed))
            project.ledger.save(made, session=session)


def after_call(project: Project, event: AfterTool, call: PendingCall) -> None:
    action, session = event.action, event.caller.session
    applied: list[str] = []
    elsewhere: list[str] = []
    if runs_git(action, "stash") and runs_git(action, "pop", "apply"):
        from firsthand.git import unshared

        stashes = (stash for folder in _stashing_in(event) for stash in unshared.stashes(folder)[:MOST_STASHES])
        applied = [stash.id for stash in stashes if not unshared.only_in(stash)]
    # A database client that reads a script goes on after an error.
    if isinstance(action, Shell) and event.exit_code == 0 and "already exists" not in event.output:
        from firsthand.shell.hazards import creations

        elsewhere = list(creations(analyse(action.command)))
    start = call.at - CLOCK_TICK
    with project.ledger.transaction():
        made = _with_span(of(project, session), start)
        made = made._replace(applied=_joined(made.applied, applied), elsewhere=_joined(made.elsewhere, elsewhere))
        if not made.running_since and (call.starts_job or _leaves_running(event)):
            made = made._replace(running_since=start)
        project.ledger.save(made, session=session)


def end_turn(project: Project, session: str) -> None:
    made = of(project, session)
    if made.running_since:
        project.ledger.save(_with_span(made, made.running_since)._replace(running_since=0), session=session)


def _stashing_in(event: BeforeTool | AfterTool) -> set[str]:
    folders = (DISK.locate(call.cwd, event.caller.cwd) for call in calls_of(event.action) if is_git(call, "stash"))
    return set(filter(None, folders))


def _leaves_running(event: AfterTool) -> bool:
    action = event.action
    if isinstance(action, Shell) and (action.background or event.ended == "backgrounded"):
        return True
    return action == OwnTool("job") or any("background" in call.hidden_by for call in calls_of(action))


def _with_span(made: Made, start: float) -> Made:
    """Past the limit, the shortest pause between two calls is forgotten."""
    spans = sorted([*made.spans, (start, time.time())])
    if len(spans) > MOST_SPANS:
        index = min(range(1, len(spans)), key=lambda each: spans[each][0] - spans[each - 1][1])
        earlier, later = spans[index - 1 : index + 1]
        spans[index - 1 : index + 1] = [(earlier[0], max(earlier[1], later[1]))]
    return made._replace(spans=tuple(spans))


def _joined(old: tuple[str, ...], new: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*old, *new)))[-MOST_NAMES:]


def _birth(path: str, status: os.stat_result) -> float:
    """The last change stands in where the file system keeps no time of birth."""
    if sys.platform != "linux":
        return float(getattr(status, "st_birthtime", status.st_ctime))
    from ctypes import create_string_buffer

    answer = create_string_buffer(256)
    if (statx := _statx()) and statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer) == 0:
        (given,), (seconds, nanoseconds) = struct.unpack_from("I", answer), struct.unpack_from("qI", answer, 80)
        if given & _STATX_BTIME and seconds:
            return float(seconds + nanoseconds * 1e-9)
    return status.st_mtime


@cache
def _statx() -> Any:
    from ctypes import CDLL

    return getattr(CDLL(None), "statx", None)
