"""`commit`: a commit follows a passing run, holds the files that the work added, and gets past git's hooks fairly.

It says each thing once.
"""

import re

from firsthand.argv.options import Options
from firsthand.events import Action, BeforeTool
from firsthand.files import is_within
from firsthand.gates.commands import calls_of, git_options, is_git
from firsthand.gates.model import Committed, Finding, Memo
from firsthand.gates.world import World
from firsthand.runners import test_run
from firsthand.shell import Call
from firsthand.store.records.sessions import CommitQuestioned, CommitRejected, LeftOut
from firsthand.text import one_line, some

_OPTIONS = "-mFCct= -Su? --message= --file= --author= --date= --fixup= --squash= --trailer= --reuse-message="
# The variables, with their values, by which hook managers skip hooks, and by which git is given another hooks folder.
_SWITCHES = (
    r"(HUSKY|LEFTHOOK)=(0|false)|(SKIP|LEFTHOOK_EXCLUDE|HUSKY_SKIP_HOOKS|SKIP_SIMPLE_GIT_HOOKS|OVERCOMMIT_DISABLE)=.+"
    r"|GIT_CONFIG_(KEY_\d+|PARAMETERS)=.*(?i:core\.hookspath).*"
)


def judge(event: BeforeTool | Committed, world: World) -> Finding | None:
    if isinstance(event, Committed):
        return _left_out(world)
    return _retried_without_hooks(event, world) or _untested(event, world)


def _left_out(world: World) -> Finding | None:
    """Asked after the commit, when what it holds is a fact."""
    told = (world.recall(LeftOut) or LeftOut()).paths
    left = world.added_and_uncommitted()
    new = [path for path in left if path not in told]
    if not new:
        return None
    return Finding(
        f"the commit leaves out {some(new)}, which this work added",
        "Commit what it needs of that too, unless it is scratch or meant for a later commit.",
        occasion="\n".join(new),
        blocks=False,
        memo=Memo(LeftOut(tuple(left))),
    )


def _retried_without_hooks(event: BeforeTool, world: World) -> Finding | None:
    switch = hooks_switch(event.action)
    rejected = world.recall(CommitRejected) if switch else None
    if rejected is None or rejected.told or rejected.head != world.head():
        return None
    if not any(_commits_here(call, event, world) for call in calls_of(event.action)):
        return None
    return Finding(
        f"a rejected commit is retried with git's hooks switched off (`{one_line(switch, 60)}`)",
        "Unless the user asked for that, fix what the hook reported and commit with hooks on, or tell the user.",
        occasion=str(rejected.at),
        for_user=True,
        memo=Memo(rejected._replace(told=True)),
    )


def hooks_switch(action: Action) -> str:
    """The word by which a command line commits without git's hooks, or ""."""
    for call in calls_of(action):
        options = git_options(call)
        verb, arguments = options.operands[:1], options.operands[1:]
        if verb == ["config"] and call.effect != "reads" and "core.hookspath" in map(str.lower, arguments):
            return "core.hooksPath"
        if verb != ["commit"]:
            continue
        flags = [name for name, _ in Options(arguments, _OPTIONS).given if name == "-n" or name.startswith("--no-veri")]
        settings = [each for each in options.values("-c") if each.lower().startswith("core.hookspath=")]
        variables = [f"{name}={value}" for name, value in call.env if re.fullmatch(_SWITCHES, f"{name}={value}")]
        if switches := [*flags, *settings, *variables]:
            return switches[0]
    return ""


def _untested(event: BeforeTool, world: World) -> Finding | None:
    if not commits_untested(event, world):
        return None
    from firsthand.gates.unverified import unverified

    # A commit often comes a turn after the change, so this looks at all that the session has left uncommitted.
    finding = unverified(world.changed_since_commit(), event.caller, world)
    if finding is None:
        return None
    questioned = CommitQuestioned(world.state())
    if world.recall(CommitQuestioned) == questioned:
        return None
    return finding._replace(occasion=questioned.snapshot, memo=Memo(questioned))


def commits_untested(event: BeforeTool, world: World) -> bool:
    """Whether the line commits in this project. `pytest && git commit` has its run still to come."""
    for call in calls_of(event.action):
        if _tests(call):
            return False
        if is_git(call, "commit"):
            return _commits_here(call, event, world)
    return False


def _commits_here(call: Call, event: BeforeTool, world: World) -> bool:
    folder = world.disk.locate(call.cwd, event.caller.cwd) if is_git(call, "commit") else None
    return folder is not None and (is_within(folder, world.root) or is_within(world.root, folder))


def _tests(call: Call) -> bool:
    return call.status_shown and (test_run(call) is not None or call.argv[1:2] == ("check",))
