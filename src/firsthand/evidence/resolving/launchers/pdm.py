"""PDM's scripts."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

from firsthand.evidence.resolving.files import Unreadable, inside
from firsthand.evidence.resolving.model import Launch, Script, with_arguments

_ARGS = r"\{args(?::([^{}]*))?\}"


def pdm(launch: Launch) -> list[Script] | None:
    words = launch.args[1:] if launch.args[:1] == ("run",) else launch.args
    for folder in launch.files.upwards(launch.folder):
        if scripts := launch.files.data(folder, "pyproject.toml", "tool", "pdm", "scripts"):
            break
    else:
        return None
    if not words or words[0] not in scripts:
        return None
    name = words[0]
    before = [Script(f"pdm run {each}", folder) for each in (f"pre_{name}",) if each in scripts]
    after = [Script(f"pdm run {each}", folder) for each in (f"post_{name}",) if each in scripts]
    script = scripts[name] if isinstance(scripts[name], dict) else {"cmd": scripts[name]}
    script = scripts.get("_", {}) | script
    env = tuple(script.get("env", {}).items())
    where = inside(folder, script.get("working_dir"))
    return [*before, *(Script(command, where, env) for command in _commands(script, words[1:])), *after]


def _commands(script: dict[str, Any], args: Sequence[str]) -> list[str]:
    if "call" in script or "env_file" in script:
        raise Unreadable
    if "composite" in script:
        commands = [f"pdm run {command}" for command in script["composite"]]
    else:
        command = script.get("cmd") or script["shell"]
        commands = [command if isinstance(command, str) else re.sub(r"'(\{args.*?\})'", r"\1", shlex.join(command))]
    if any(re.search(_ARGS, command) for command in commands):
        return [fill_arguments(command, args) for command in commands]
    return [with_arguments(command, args) for command in commands]


def fill_arguments(command: str, args: Sequence[str]) -> str:
    """`{args}` and `{args:default}`, which Hatch has too."""
    return re.sub(_ARGS, lambda found: shlex.join(args) or found[1] or "", command)
