"""Hatch's scripts, and `hatch test`."""

import re
from collections.abc import Sequence
from typing import Any

from firsthand.evidence.resolving import recipes
from firsthand.evidence.resolving.files import Unreadable, listed
from firsthand.evidence.resolving.launchers.pdm import fill_arguments
from firsthand.evidence.resolving.model import Launch, Script, with_arguments

# These are the flags of `hatch test` itself. It hands any other to pytest.
_OWN_FLAGS = r"-[aixcr]$|-py|--(?:all|python|include|exclude|cover|randomize|retr)"


def hatch(launch: Launch) -> list[Script] | None:
    if launch.args[:1] not in (("run",), ("test",)):
        return None
    files = launch.files
    holders = [each for each in files.upwards(launch.folder) if files.text(each, "pyproject.toml")]
    folder = holders[0] if holders else launch.folder
    envs = files.data(folder, "pyproject.toml", "tool", "hatch", "envs") | files.data(folder, "hatch.toml", "envs")
    if launch.args[0] == "test":
        return _test(envs.get("hatch-test", {}), launch.args[1:], folder)
    name, _, script = launch.args[1].rpartition(":")
    name = name or launch.env.get("HATCH_ENV", "default")
    if name != "default" and name not in envs:
        raise Unreadable
    own = envs.get(name, {})
    parent = envs.get(own.get("template", "default"), {})
    scripts = parent.get("scripts", {}) | own.get("scripts", {})
    if name == "default" and script not in scripts:
        return None
    env = tuple(own.get("env-vars", parent.get("env-vars", {})).items())
    environment = f"Hatch's {name} ({len(own['matrix'])} matrix)" if "matrix" in own else ""
    commands = [with_arguments(script, launch.args[2:])]
    if script in scripts:
        commands = [fill_arguments(command, launch.args[2:]) for command in _commands(script, scripts, ())]
    if any(re.search(r"(?<!\$)\{\w", command) for command in commands):
        raise Unreadable
    return [Script(recipes.command(command), folder, env, environment) for command in commands]


def _commands(line: str, scripts: dict[str, Any], seen: tuple[str, ...]) -> list[str]:
    """What one script gives to another is appended, and does not fill its `{args}`."""
    name, _, rest = line.partition(" ")
    if name not in scripts:
        return [line]
    if name in seen or len(seen) > 4:
        raise Unreadable
    commands = [command for each in listed(scripts[name]) for command in _commands(each, scripts, (*seen, name))]
    return [f"{command} {rest}" for command in commands]


def _test(settings: dict[str, Any], args: Sequence[str], folder: str) -> list[Script]:
    if "scripts" in settings or any(re.match(_OWN_FLAGS, word) for word in args):
        raise Unreadable
    given = [word for word in args if word not in ("--", "-p", "--parallel")]
    words = [*settings.get("extra-args", ()), *(given or settings.get("default-args", ["tests"]))]
    return [Script(with_arguments("pytest", words), folder, tuple(settings.get("env-vars", {}).items()))]
