"""A branch's firsthand.toml asks less than its base's: a check was narrowed, replaced or removed."""

import os
import shlex
from collections.abc import Iterator, Sequence

from firsthand.config import CONFIG_NAME, Check
from firsthand.evidence.inventory import narrowing
from firsthand.evidence.matching import is_spelling_of
from firsthand.files import is_within
from firsthand.runners import test_run
from firsthand.shell import Call, explain
from firsthand.text import mask, one_line, some


def lowered(before: Sequence[Check], after: Sequence[Check], root: str, files: Sequence[str]) -> list[str]:
    """A line for each loss. A check may live on under another name."""
    found = []
    for old in before:
        losses = {new.name: list(_losses(old, new, root, files)) for new in after}
        if all(losses.values()):
            found += [f"{CONFIG_NAME}: the check `{old.name}` {loss}" for loss in losses.get(old.name, ["was removed"])]
    return found


def _losses(old: Check, new: Check, root: str, files: Sequence[str]) -> Iterator[str]:
    if not _runs_as_much(old, new.run, root):
        yield f"runs `{one_line(mask(new.run), 100)}` in place of `{one_line(mask(old.run), 100)}`"
    for command in new.also:
        if not _runs_as_much(old, command, root):
            yield f"now also takes `{one_line(mask(command), 100)}`"
    if not is_within(os.path.normpath(os.path.join(root, old.cwd)), os.path.normpath(os.path.join(root, new.cwd))):
        yield f"now runs in {one_line(new.cwd, 60)}"
    if (old.kind, new.kind) == ("test", "exit-only"):
        yield "is now exit-only"
    if old.report and new.report != old.report:
        yield f"no longer reads {one_line(old.report, 60)}"
    if new.slow and not old.slow:
        yield "is now slow, so that a tick does not need it"
    if (old.paths, old.ignore) != (new.paths, new.ignore):
        dropped = [path for path in files if old.covers(path) and not new.covers(path)]
        if dropped:
            yield f"no longer covers {some(dropped)}"


def _runs_as_much(old: Check, command: str, root: str) -> bool:
    if command in (old.run, *old.also) or is_spelling_of(old, command, root):
        return True
    steps = [step for step in explain(old.run).calls if step.effect != "reads"]
    calls = explain(command).calls
    return bool(steps) and all(any(_takes_over(step, call) for call in calls) for step in steps)


def _takes_over(step: Call, call: Call) -> bool:
    """Whether the call is that step, or the same runner on at least the same tests."""
    if call.cwd != step.cwd or call.env != step.env or (step.status_shown and not call.status_shown):
        return False
    if call.argv == step.argv:
        return True
    was, now = test_run(step), test_run(call)
    if not (was and now and now.runs_tests and call.literal and was.family == now.family):
        return False
    if not set(was.others) <= set(now.others):
        return False  # It dropped a demand, such as a coverage floor.
    return narrowing("test.sh", shlex.join(step.argv).encode(), shlex.join(call.argv).encode()) is None
