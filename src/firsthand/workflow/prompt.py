"""The two blocks that follow the host's prompt: the state, and guidance for the current step."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from firsthand.config import Check, Mode
from firsthand.text import clip, mask, one_line
from firsthand.workflow.declarations import Declaration
from firsthand.workflow.feature import Feature
from firsthand.workflow.markdown import unescape

STATE_LIMIT = 1500
GUIDANCE_LIMIT = 2500

_DECLARE = (
    "Reading needs no declaration. Before you change a project file, call `{p}declare` with intent `change`, a short "
    "slug, a one-line summary and a route: `inline` for a small fix, `tracked` for work of several steps, `forge` for "
    "work that needs a specification first. Declare `read-only` only if the user wants nothing changed: it holds until "
    "they speak again."
)
_PROVE = (
    "`{p}check` runs the project's checks and gives a short summary. A run in your shell counts only if it is the "
    "whole runner, in the foreground, with no pipe or `;` after it. Any later change to the files needs a new run. "
    "Do not remove, skip or weaken a test to get a pass."
)
GUIDANCE = {
    "undeclared": _DECLARE,
    "read-only": (
        "Change nothing outside /tmp. If a change is needed, ask the user; once they have answered, call `{p}declare` "
        "with intent `change`."
    ),
    "inline": "Make the change, then run the tests with `{p}check`. If it grows, declare route `tracked`.",
    "tracked": (
        "Add each step with `{p}task` (add), do it, run the tests, then tick it with `{p}task` (check). "
        f"A tick needs a passing run that firsthand saw. {_PROVE} Never edit feature.md yourself."
    ),
    "done": (
        "Every task is ticked. For more of this work add a task or reopen one with `{p}task`; for other work call "
        "`{p}declare` with a new slug."
    ),
    "damaged": "The feature document is damaged. `{p}task` lists its defects; repair them with your edit tool.",
}
_STRICT = (
    " TDD is strict: write the test first, and see it fail before you change the source. Mark a task that changes no "
    "behaviour as `refactor`."
)
_OURS = r"(?:\n\n|\A)<firsthand-state>\n[^<]*</firsthand-state>\n<firsthand-guidance>\n[^<]*</firsthand-guidance>"


class Situation(NamedTuple):
    modes: Mapping[str, Mode]
    declaration: Declaration | None = None
    feature: Feature | None = None
    runners: tuple[Check, ...] = ()
    damaged: bool = False
    tool_prefix: str = "firsthand_"


def blocks(situation: Situation) -> str:
    return f"{state_block(situation)}\n{guidance_block(situation)}"


def append_blocks(incoming: object, blocks: str) -> str:
    """The incoming prompt, byte for byte but for blocks that we added before, followed by these."""
    prompt = re.sub(_OURS, "", incoming) if isinstance(incoming, str) else ""
    return "\n\n".join(filter(None, (prompt, blocks)))


def state_block(situation: Situation) -> str:
    declaration, feature = situation.declaration, situation.feature
    lines = ["Declared: nothing yet"]
    if declaration:
        summary = one_line(declaration.summary, 200)
        lines = [f"Declared: {declaration.intent}, {declaration.route}, {declaration.slug}: {summary}"]
    by_mode = {mode: [gate for gate, each in situation.modes.items() if each == mode] for mode in ("on", "warn", "off")}
    lines.append("Gates: " + "; ".join(f"{mode}: {', '.join(gates)}" for mode, gates in by_mode.items() if gates))
    runners = [f"`{mask(each.run)}`{f' in {each.cwd}' * (each.cwd != '.')}" for each in situation.runners if each.run]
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
    step = _step(situation)
    strict = step in ("inline", "tracked") and situation.feature and situation.feature.strict
    return _block("guidance", GUIDANCE[step].format(p=situation.tool_prefix) + _STRICT * bool(strict), GUIDANCE_LIMIT)


def footer(situation: Situation) -> str:
    declaration, feature = situation.declaration, situation.feature
    if declaration is None or declaration.intent == "read-only":
        return f"firsthand: {'read-only' if declaration else 'nothing declared'}"
    tasks = feature.tasks if feature and declaration.route != "inline" else ()
    return f"firsthand: {declaration.route}" + f" {sum(bool(task.tick) for task in tasks)}/{len(tasks)} tasks" * bool(
        tasks
    )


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
