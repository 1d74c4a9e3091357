"""What saving uncommitted files adds to a hook. Run with `python -m bench.saving`.

Two like projects take turns in one process. In one of them, the saving is patched out. Times are CPU time, as
other load on the machine would drown a difference of a millisecond.
"""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from unittest.mock import patch

from bench.hooks import make_project, report
from firsthand import Decision, FileWrite, Shell
from firsthand.engine import saving
from firsthand.events import Action
from tests.support import Agent

UNCOMMITTED = 50
ROUNDS = 60
TARGET = 0.2


def prepare(root: Path) -> Agent:
    project = make_project(root)
    for number in range(UNCOMMITTED):
        project.write(module(number), f"CHANGED = {number}\n" * 400)
    agent = Agent(project)
    assert agent.declare(route="inline").ok
    return agent


def module(number: int) -> str:
    return f"lib/part{number % 40}/module{number}.py"


def timed(hook: Callable[[Action], Decision], action: Action) -> tuple[float, Decision]:
    start = time.process_time()
    decision = hook(action)
    return (time.process_time() - start) * 1000, decision


def both_hooks(agent: Agent, action: Action, effect: Callable[[Agent], object], is_saving: bool) -> tuple[float, float]:
    with ExitStack() as patches:
        if not is_saving:
            for name in ("before", "after"):
                patches.enter_context(patch.object(saving, name, lambda *_: Decision()))
        before, decision = timed(agent.before, action)
        effect(agent)
        after, later = timed(agent.after, action)
    assert not (decision.refusal or decision.notice or later.notice), (decision, later)
    return before, after


def append(agent: Agent) -> None:
    with open(agent.project.root / module(0), "a") as file:
        file.write("MORE = 1\n")


def compare(agents: list[Agent], name: str, action: Action, effect: Callable[[Agent], object]) -> None:
    with_saving, without = [], []
    for _ in range(ROUNDS):
        with_saving.append(both_hooks(agents[0], action, effect, is_saving=True))
        without.append(both_hooks(agents[1], action, effect, is_saving=False))
    for index, moment in enumerate(("before", "after")):
        ours, base = (median(pair[index] for pair in times) for times in (with_saving, without))
        added = ours / base - 1
        report(f"saving, hook {moment} {name}", f"{added:+.0%}: {ours:.2f} ms for {base:.2f}", "20%", added <= TARGET)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n")
        os.environ.update(HOME=scratch, GIT_CONFIG_NOSYSTEM="1")
        agents = [prepare(Path(scratch, name)) for name in ("with", "without")]
        compare(agents, "a script that changes nothing", Shell("./build.sh"), lambda _: None)
        compare(agents, "a script that changes a file", Shell("./build.sh"), append)

        with patch.object(saving, "before") as before, patch.object(saving, "after") as after:
            agents[0].shell("cat calc.py")
        calls = before.call_count + after.call_count
        report("saving, hooks of a read", f"{calls} calls of the saving", "0", calls == 0)

        times = [both_hooks(agents[0], FileWrite(f"new{n}.py", ""), lambda _: None, True) for n in range(ROUNDS)]
        report("hook before a host's write, with its fingerprint", f"{median(pair[0] for pair in times):.2f} ms")


if __name__ == "__main__":
    main()
