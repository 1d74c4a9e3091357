"""The two blocks that follow the host's prompt: the state, and guidance for the current step."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from firsthand.config import Check, Mode
from firsthand.config.gates import GUARDED_GATES
from firsthand.store.records.features import Feature
from firsthand.store.records.sessions import Declaration
from firsthand.text import clip, mask, one_line, some
from firsthand.workflow.markdown import unescape

STATE_LIMIT = 1500
GUIDANCE_LIMIT = 2500

# Guidance stays in the context beside the user's later messages, so it says how to do a thing, never what to do.
_DECLARE = (
    "Reading needs no declaration. Before you change a project file, call `{p}declare` with intent `change`; a small "
    "fix needs no more. For work of several steps add a slug, a one-line summary and `tasks`, and route `forge` if it "
    "needs a specification first. Declare `read-only` only if the user wants nothing changed: it holds until they "
    "speak again."
)
_PROVE = (
    "A run in your shell counts only if it is the whole runner, in the foreground, with no `||` or `;` after it. "
    "Any later change to the files needs a new run. Do not remove, skip or weaken a test to get a pass."
)
GUIDANCE = {
    "undeclared": _DECLARE,
    "read-only": (
        "While the intent is read-only, write only in /tmp. Once the user asks for a change, call `{p}declare` with "
        "intent `change`, and make it."
    ),
    "inline": (
        "After changing files, run the tests, in your shell or with `{p}check`. If the work grows, declare it with "
        "`tasks`."
    ),
    "tracked": (
        "When tasks are done, and before any commit, call `{p}check` with their ids in `tick`: one call runs the tests "
        f"and ticks them all. `{{p}}task` adds a step. {_PROVE} Never edit feature.md yourself."
    ),
    "done": (
        "Every task is ticked. For more of this work add a task or reopen one with `{p}task`; for other work call "
        "`{p}declare` again."
    ),
    "damaged": "The feature document is damaged. `{p}task` lists its defects; repair them with your edit tool.",
}
_STRICT = (
    " TDD is strict: write the test first, and see it fail before you change the source. Mark a task that changes no "
    "behaviour as `refactor`."
)
_SLOW = (
    " Do not run a slow runner whole: in your shell, run just the tests that bear on your change, with every test file "
    "that you changed. That counts for it."
)
_OURS = r"(?:\n\n|\A)<firsthand-state>\n[^<]*</firsthand-state>\n<firsthand-guidance>\n[^<]*</firsthand-guidance>"


class Situation(NamedTuple):
    modes: Mapping[str, Mode]
    declaration: Declaration | None = None
    feature: Feature | None = None
    runners: tuple[Check, ...] = ()
    damaged: bool = False
    tool_prefix: str = "firsthand_"

    @property
    def asks_nothing(self) -> bool:
        """The guarded gates need nothing of the agent, and a project alone cannot turn them off."""
        return all(mode == "off" for gate, mode in self.modes.items() if gate not in GUARDED_GATES)


def blocks(situation: Situation) -> str:
    return f"{state_block(situation)}\n{guidance_block(situation)}".strip()


def append_blocks(incoming: object, blocks: str) -> str:
    """The incoming prompt, byte for byte but for blocks that we added before, followed by these."""
    prompt = re.sub(_OURS, "", incoming) if isinstance(incoming, str) else ""
    return "\n\n".join(filter(None, (prompt, blocks)))


def state_block(situation: Situation) -> str:
    if situation.asks_nothing:
        return ""
    declaration, feature = situation.declaration, situation.feature
    lines = ["Declared: nothing yet"]
    if declaration:
        lines = [f"Declared: {declaration.intent}, {declaration.route}, {declaration.slug}"]
        if declaration.summary:
            lines[0] += f": {one_line(declaration.summary, 200)}"
    by_mode = {mode: [gate for gate, each in situation.modes.items() if each == mode] for mode in ("on", "warn", "off")}
    lines.append("Gates: " + "; ".join(f"{mode}: {', '.join(gates)}" for mode, gates in by_mode.items() if gates))
    runners = [_runner(check) for check in situation.runners if check.run]
    lines.append(f"Runner: {one_line(', '.join(runners), 300) or 'not pinned'}")
    if feature and feature.tasks:
        lines.append(f"Open tasks: {len(feature.open_tasks)} of {len(feature.tasks)}")
        for shown, task in enumerate(feature.open_tasks):
            if sum(len(line) + 1 for line in lines) > STATE_LIMIT - 200:
                lines.append(f"and {len(feature.open_tasks) - shown} more in feature.md")
                break
            lines.append(f"{task.id}: {one_line(unescape(task.title), 80)}")
    return _block("state", "\n".join(lines), STATE_LIMIT)


def guidance_block(situation: Situation) -> str:
    if situation.asks_nothing:
        return ""
    step = _step(situation)
    text = GUIDANCE[step].format(p=situation.tool_prefix)
    if step in ("inline", "tracked") and situation.feature and situation.feature.strict:
        text += _STRICT
    if step in ("inline", "tracked") and any(check.slow for check in situation.runners):
        text += _SLOW
    return _block("guidance", text, GUIDANCE_LIMIT)


def greeting(situation: Situation) -> str:
    """For the user, as a session starts."""
    if all(mode == "off" for mode in situation.modes.values()):
        return "firsthand: every gate is off"
    runners = [_runner(check) for check in situation.runners if check.run]
    if not runners:
        return "firsthand is on, with no check in firsthand.toml"
    return f"firsthand is on, watching {one_line(some(runners, 2), 120)}"


def footer(situation: Situation) -> str:
    declaration, feature = situation.declaration, situation.feature
    if declaration is None or declaration.intent == "read-only":
        return f"firsthand: {'read-only' if declaration else 'nothing declared'}"
    tasks = feature.tasks if feature and declaration.route != "inline" else ()
    if not tasks:
        return f"firsthand: {declaration.route}"
    ticked = [task for task in tasks if task.tick]
    return f"firsthand: {declaration.route} {len(ticked)}/{len(tasks)} tasks"


def _runner(check: Check) -> str:
    command = f"`{mask(check.run)}`"
    if check.slow:
        command += " (slow)"
    return command if check.cwd == "." else f"{command} in {check.cwd}"


def _step(situation: Situation) -> str:
    declaration, feature = situation.declaration, situation.feature
    if declaration is None:
        return "undeclared"
    if declaration.intent == "read-only":
        return "read-only"
    if declaration.route == "inline":
        return "inline"
    if situation.damaged:
        return "damaged"
    return "done" if feature and feature.tasks and not feature.open_tasks else "tracked"


def _block(name: str, text: str, limit: int) -> str:
    """A lookalike stands in for `<`, so that no title can close the block."""
    start, end = f"<firsthand-{name}>\n", f"\n</firsthand-{name}>"
    return start + clip(text.replace("<", "\N{FULLWIDTH LESS-THAN SIGN}"), limit - len(start) - len(end)) + end
