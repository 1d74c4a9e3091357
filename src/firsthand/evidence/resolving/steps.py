"""From a command line to its steps: wrappers are taken off, and launchers are opened."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from importlib import import_module

from firsthand.argv.values import base_name
from firsthand.evidence.resolving.files import Files, Unreadable
from firsthand.evidence.resolving.model import Launch, Script, Step
from firsthand.evidence.resolving.table import LAUNCHERS
from firsthand.locating import expand, locate
from firsthand.runners import test_run
from firsthand.runners.recognition import program_of
from firsthand.shell import Call, explain

MAX_DEPTH = 12
MAX_SCRIPTS = 1000
# A settings file may hold anything, so a value of the wrong type is one more way to be unreadable.
UNREADABLE = (Unreadable, OSError, ValueError, TypeError, AttributeError, LookupError, SyntaxError, RecursionError)
_TEST_SCRIPT = r"(?:(?:ba|z|da)?sh (?:-\w+ )*|\S*/)\S*test\S*(?: .*)?"


def resolve(command: str, cwd: str, root: str) -> tuple[Step, ...]:
    """The real steps, in order."""
    return Resolver(root).steps(explain(command).calls, cwd)


class Resolver:
    def __init__(self, root: str, on_disk: bool = True) -> None:
        """Without `on_disk`, no file or link is read, and so no launcher is opened."""
        self.root = root
        self.files = Files(root) if on_disk else None
        self.scripts_left = MAX_SCRIPTS

    def steps(self, calls: Sequence[Call], cwd: str, opening: bool = True) -> tuple[Step, ...]:
        self.scripts_left = MAX_SCRIPTS
        return tuple(self._steps(calls, cwd, (), "", opening))

    def locate(self, written: str | None, start: str) -> str | None:
        if self.files:
            return locate(written, start)
        path = expand(written and written.replace("$ROOT", self.root), start)
        return path and os.path.normpath(path)

    def _steps(
        self, calls: Sequence[Call], cwd: str, via: tuple[Step, ...], environment: str, opening: bool = True
    ) -> Iterator[Step]:
        position = 0
        while position < len(calls):
            call = calls[position]
            wrapped = _wrapped(call)
            inner = calls[position + 1 : position + 1 + wrapped]
            position += 1 + wrapped
            step = Step(call, self.locate(call.cwd, cwd), test_run(call), False, via, environment)
            try:
                opened = self._open(step) if opening else None
            except UNREADABLE:
                if self.scripts_left < 0 and via:
                    raise
                yield step._replace(unresolved=True)
                continue
            if opened:
                yield from opened
            elif inner:
                yield from self._steps(inner, cwd, via, _interpreter(call, inner[0]) or environment, opening)
            else:
                yield step._replace(unresolved=_launches_tests(step))

    def _open(self, step: Step) -> list[Step] | None:
        argv = program_of(step.call.argv)
        program = base_name(argv[0]) if argv else ""
        if program not in LAUNCHERS or step.call.effect != "unknown" or not self.files or not step.folder:
            return None
        module, _, function = LAUNCHERS[program].partition(".")
        launcher = getattr(import_module(f"firsthand.evidence.resolving.launchers.{module}"), function)
        scripts = launcher(Launch(program, argv[1:], step.folder, dict(step.call.env), self.files))
        if scripts is None:
            return None
        self.scripts_left -= len(scripts)
        if len(step.via) >= MAX_DEPTH or any(_is_same(step, outer) for outer in step.via):
            self.scripts_left = -1
        if self.scripts_left < 0 or (step.run and not step.run.runs_tests and "--if-present" not in argv):
            raise Unreadable
        steps = [each for script in scripts for each in self._script(script, step)]
        if all(each.call.effect == "reads" for each in steps) and not step.via:
            raise Unreadable  # there is nothing to compare but its name
        return steps or [step._replace(call=step.call._replace(effect="reads"), run=None)]

    def _script(self, script: Script, launcher: Step) -> Iterator[Step]:
        analysis = explain(script.command)
        if analysis.reason.startswith("not analysed"):
            raise Unreadable
        calls = [_chained(call, script, launcher.call) for call in analysis.calls]
        environment = script.environment or launcher.environment
        return self._steps(calls, script.folder, (*launcher.via, launcher), environment)


def _chained(call: Call, script: Script, outer: Call) -> Call:
    return call._replace(
        env=tuple(dict((*outer.env, *script.env, *call.env)).items()),
        literal=call.literal and outer.literal,
        status_shown=call.status_shown and outer.status_shown,
        hidden_by=call.hidden_by or outer.hidden_by,
    )


def _is_same(step: Step, other: Step) -> bool:
    return (step.call.argv, step.call.env, step.folder) == (other.call.argv, other.call.env, other.folder)


def _wrapped(call: Call) -> int:
    """How many of the next calls this one starts, as `uv run pytest` starts `pytest`."""
    if call.effect != "unknown" or call.argv[0] == "find":
        return 0
    from firsthand.shell.rules import judge

    if not judge(call.argv, None).inner:
        return 0
    return max(len(explain(shlex.join(call.argv)).calls) - 1, 0)


def _interpreter(wrapper: Call, inner: Call) -> str:
    own = " ".join(wrapper.argv[: -len(inner.argv)])
    found = re.search(r" (?:--python|-p)[ =]?(?:python)?(\d\S*|pypy\S*)", own)
    return f"Python {found[1]}" if found else ""


def _launches_tests(step: Step) -> bool:
    if step.run:
        return step.run.runner.launcher
    return step.call.effect == "unknown" and bool(re.fullmatch(_TEST_SCRIPT, " ".join(step.call.argv[:4])))
