"""An agent loop without a model. It shows whatever the engine and the shell answer."""

import subprocess
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from rich.text import Text

from firsthand.cli.common import console
from firsthand.engine import Engine
from firsthand.events import AfterTool, BeforeTool, Caller, Prompt, Shell, Stop
from firsthand.text import printable

PAUSE_SECONDS = 0.7
OUTPUT_LINES = 3


class ScriptedAgent:
    def __init__(self, root: str, quiet: bool) -> None:
        self.root = root
        self.steps: list[dict[str, Any]] = []
        self._engine = Engine()
        self._caller = Caller("demo", root, host="demo", tool_prefix="", has_shell_rules=False)
        self._ids = count()
        self._console = console()
        self._console.quiet = quiet

    def say(self, text: str) -> None:
        if sys.stdout.isatty() and not self._console.quiet:
            time.sleep(PAUSE_SECONDS)
        self._console.print()
        self.show(text, "bold", 0)

    def show(self, text: str, style: str = "", indent: int = 4) -> None:
        width = min(self._console.width, 100) - indent
        for line in printable(text).splitlines():
            for part in textwrap.wrap(line, max(width, 20), break_on_hyphens=False) or [""]:
                self._console.print(Text((" " * indent + part).rstrip(), style), soft_wrap=True)

    @contextmanager
    def turn(self, request: str, last_words: str) -> Iterator[None]:
        """Show only what the user would read. The agent is stubborn: sent back, it says the same again."""
        self.say(f"> {request}")
        self._engine.handle(Prompt(self._caller))
        quiet, self._console.quiet = self._console.quiet, True
        yield
        self._console.quiet = quiet
        self.show(f"agent: {last_words}", indent=2)
        decision = self._engine.handle(Stop(self._caller, message=last_words))
        if decision.refusal:
            self.show("(sent back once, it says the same)", "dim", 2)
            decision = self._engine.handle(Stop(self._caller, message=last_words))
        self.steps.append({"call": "stop", "ok": not decision.refusal, "answer": decision.notice})
        self.show(decision.notice, "yellow", 2)

    def shell(self, command: str) -> bool:
        """Return whether the command ran and succeeded."""
        self.show(f"$ {command}", "cyan", 2)
        call_id, action = str(next(self._ids)), Shell(command)
        decision = self._engine.handle(BeforeTool(self._caller, call_id, action))
        if decision.refusal:
            return self._answer(command, False, f"refused: {decision.refusal}", "red")
        done = subprocess.run(
            command, shell=True, cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.show("\n".join(list(filter(None, done.stdout.splitlines()))[-OUTPUT_LINES:]), "dim")
        after = self._engine.handle(AfterTool(self._caller, call_id, action, done.returncode, done.stdout))
        return self._answer(command, done.returncode == 0, decision.notice or after.notice or after.note, "yellow")

    def tool(self, name: str, /, **arguments: Any) -> bool:
        call = f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"
        self.show(call, "cyan", 2)
        result = self._engine.call_tool(name, arguments, self._caller)
        if result.ok:
            return self._answer(call, True, result.text, "green")
        if "gate" in result.data:
            return self._answer(call, False, f"refused: {result.text}", "red")
        return self._answer(call, False, result.text, "red")

    def _answer(self, call: str, ok: bool, text: str, style: str) -> bool:
        self.steps.append({"call": call, "ok": ok, "answer": text})
        self.show(text, style)
        return ok
