"""`rules`: a job's command is held to the host's own rules, which see only the `firsthand job start` around it."""

import os
import shlex
from collections.abc import Iterator, Sequence

from firsthand.events import BeforeTool, CommandRule
from firsthand.gates.commands import analyse, calls_of
from firsthand.gates.model import Finding
from firsthand.gates.world import World
from firsthand.text import one_line

WORDS = {
    "forbidden": ("forbid `{}`, in a job too", "Do without it, or ask the user."),
    "prompt": ("ask before `{}` runs, which a job would skip", "Run it directly in your shell."),
}


def judge(event: BeforeTool, world: World) -> Finding | None:
    for rule in sorted(event.command_rules, key=lambda rule: rule.decision != "forbidden"):
        for argv in _commands_in_jobs(event):
            if _applies(rule, argv):
                seen, remedy = WORDS[rule.decision]
                command = one_line(" ".join(argv[: len(rule.prefix)]), 100)
                return Finding(f"the user's {event.caller.host.title()} rules {seen.format(command)}", remedy)
    return None


def _commands_in_jobs(event: BeforeTool) -> Iterator[Sequence[str]]:
    for call in calls_of(event.action):
        for at, word in enumerate(call.argv):
            if os.path.basename(word) == "firsthand" and call.argv[at + 1 : at + 3] == ("job", "start"):
                job = analyse(shlex.join(("firsthand", *call.argv[at + 1 :])))
                yield from (inner.argv for inner in job.calls[1:])


def _applies(rule: CommandRule, argv: Sequence[str]) -> bool:
    if not 0 < len(rule.prefix) <= len(argv):
        return False
    programs, *others = rule.prefix
    is_program = argv[0] in programs or os.path.basename(argv[0]) in programs
    return is_program and all(word in choices for word, choices in zip(argv[1:], others, strict=False))
