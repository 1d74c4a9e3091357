"""Whether a change to a harness file lets fewer tests decide the outcome."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

from firsthand.evidence.inventory import commands, hooks, recipes, settings
from firsthand.evidence.inventory.commands import Run, Script
from firsthand.evidence.inventory.model import Weakening
from firsthand.evidence.inventory.plugins import script_tricks
from firsthand.evidence.inventory.roles import SCRIPTS, shadowed_runner
from firsthand.evidence.inventory.script_settings import read_script
from firsthand.evidence.inventory.selection import Selection, lost
from firsthand.runners.calls import parse, split
from firsthand.runners.table import all_runners

Finding = tuple[Literal["narrowed", "rigged"], str]

_MAX_REACHED = 32
_LAUNCHERS = "|".join(runner.name.split()[0] for runner in all_runners() if runner.launcher and runner.verb)
_CALLS = re.compile(rf"\b(?:{_LAUNCHERS}|run-s|run-p)(?: +(?:run|-[\w-]+)){{0,4}} +([\w:.-]+)")
_PRESETS = {runner.preset: runner for runner in all_runners() if runner.preset and not runner.launcher}
_PRESET = re.compile(rf"(?m)^[^#\n]{{0,80}}?\b({'|'.join(_PRESETS)})\"? *[:?+]?[=:] *(.*)")


def judge(path: str, before: str | None, after: str | None, harmless: Iterable[str] = ()) -> Weakening | None:
    if runner := shadowed_runner(path):
        return Weakening("rigged", None, f"{path} shadows {runner}") if before is None else None
    old = Selection()
    if before is not None:
        with suppress(Exception):  # mending a broken file is like writing a new one
            old = read_selection(path, before)
    old.excludes.update(harmless)
    findings = _findings(old, Selection() if after is None else read_selection(path, after), deleted=after is None)
    # `rigged` sorts last, and the choice must not depend on the order of a set.
    found = max(findings, default=None)
    return found and Weakening(found[0], None, " ".join(f"{path} {found[1].partition(chr(0))[0]}".split())[:240])


def read_selection(path: str, text: str) -> Selection:
    name = path.rpartition("/")[2]
    suffix = name.rpartition(".")[2]
    if suffix == "py":
        found = hooks.read_hooks(text)
    elif suffix == "toml" or path.endswith(".cargo/config"):
        found = settings.read_toml(name, text)
    elif suffix in ("ini", "cfg"):
        found = settings.read_ini(text)
    elif name == "package.json":
        found = settings.read_package(text)
    elif suffix in SCRIPTS or suffix in ("json", "jsonc"):
        found = read_script(text, "test" if name.startswith(("vite", "deno")) else "")
        found.rigs.update(script_tricks(path, text))
    elif suffix in ("yml", "yaml"):
        found = recipes.read_taskfile(text)
    elif name.lower().endswith(("makefile", ".mk", "justfile", ".just")):
        found = recipes.read_makefile(text, just="just" in name.lower())
    else:
        return Selection(commands={"the script": [re.sub(r"\A#!.*sh +-\w*e\w*", "set -e", text)]})
    for variable, value in _PRESET.findall(text):
        if not commands.read([f"{variable}={value}"]).runs:  # otherwise it belongs to that one command
            value = value.strip()
            words = split(value[1:-1] if value[:1] in ("'", '"') else value)
            run = commands.selected(parse(_PRESETS[variable], words))
            found.excludes.update(run.filters - {commands.SINGLE_PACKAGES})
    return found


def _findings(old: Selection, new: Selection, deleted: bool) -> Iterator[Finding]:
    yield from (("rigged", f"now {what}") for what in new.rigs - old.rigs)
    yield from (("narrowed", f"now leaves tests out, by {what}") for what in new.excludes - old.excludes)
    for setting, paths in new.includes.items():
        for gone in lost(old.includes.get(setting, ()), paths):
            yield "narrowed", f"now leaves {gone} out of {setting}"
    if deleted:  # whatever called it now fails, or has moved to another file
        return
    for target in {*old.commands, *new.commands}:
        earlier, later = _reached(old, target), _reached(new, target)
        if earlier != later and (target in new.commands or not _is_kept(earlier, new)):
            was, now = commands.read(earlier), commands.read(later)
            yield from ((kind, f"{what} in `{target}`") for kind, what in _changes(target, was, now, later))


def _is_kept(lines: list[str], new: Selection) -> bool:
    """Whether a target that is gone was only renamed, or ran nothing that the others do not."""
    runs = commands.read([line for kept in new.commands.values() for line in kept][:256]).runs
    return all(any(_drops(run, [other]) is None for other in runs) for run in commands.read(lines).runs)


def _reached(selection: Selection, target: str) -> list[str]:
    """The commands of a target and of those that it calls."""
    targets, lines = [target], []
    for name in targets:
        called = list(selection.needs.get(name, ()))
        for line in selection.commands.get(name, ()):
            lines.append(line)
            called += _CALLS.findall(line)
        for other in called:
            if other in selection.commands and other not in targets and len(targets) < _MAX_REACHED:
                targets.append(other)
    return lines


def _changes(target: str, was: Script, now: Script, lines: list[str]) -> Iterator[Finding]:
    if not now.runs:
        boasts = "test" in target and re.search(r"(?i)\bpassed\b|\bok\b|\bcat\b", " ".join(lines))
        if now.inert and lines and (was.runs or boasts):
            yield "rigged", "no longer starts a test runner"
        elif was.runs and now.others <= was.others:
            yield "narrowed", f"no longer runs {was.runs[0].family}"
        return
    families, earlier = {run.family for run in now.runs}, {run.family for run in was.runs}
    for run in was.runs[:64]:
        if run.family not in families and families <= earlier and now.others <= was.others:
            # A call of another target is followed, so only the runners themselves can be missed.
            if not _CALLS.match(run.family):
                yield "narrowed", f"no longer runs {run.family}"
            continue
        heirs = [other for other in now.runs[:64] if other.family == run.family]
        if heirs and (what := _drops(run, heirs)):
            yield "narrowed", what
    hidden = [run.hidden_by for run in now.runs if run.hidden_by]
    if was.runs and hidden and not any(run.hidden_by for run in was.runs):
        yield "rigged", f"now hides the tests' exit status behind {hidden[0]}"


def _drops(run: Run, heirs: list[Run]) -> str | None:
    """What these runs together leave out of the one that they replace."""
    whole = [heir for heir in heirs if heir.filters <= run.filters]
    if not whole:
        added = sorted({option for heir in heirs for option in heir.filters - run.filters})
        halves = any(option.replace(" ", " not ", 1) in added for option in added if " " in option)
        return None if halves else f"now leaves tests out, by {added[0]}"
    if any(not heir.targets for heir in whole):
        return None
    targets = {target for heir in whole for target in heir.targets}
    gone = lost(run.targets, targets)
    if run.runner.subfolders and "" not in targets and targets != run.targets:
        gone = ["other packages"] if "" in run.targets else sorted(run.targets - targets)
    return f"now leaves out {gone[0]}" if gone else None
