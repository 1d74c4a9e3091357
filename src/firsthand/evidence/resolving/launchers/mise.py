"""mise's tasks, where they are written in its settings."""

import re
from fnmatch import filter as matching

from firsthand.argv.options import Options
from firsthand.evidence.resolving.files import Unreadable, inside, listed
from firsthand.evidence.resolving.model import Launch, Script, with_arguments

_NAMES = ("mise.toml", ".mise.toml", ".config/mise.toml", ".mise/config.toml", "mise/config.toml")


def mise(launch: Launch) -> list[Script] | None:
    options = Options(launch.args, "-q -jC= --quiet --jobs= --cd=", in_order=True)
    words = options.operands
    if not words or words[0] in ("exec", "x"):
        return None
    folder, file = launch.files.nearest(inside(launch.folder, options.value("-C", "--cd")), *_NAMES)
    settings = launch.files.data(folder, file)
    tasks = settings.get("tasks", {})
    if words[0] in ("run", "r"):
        words = words[1:]
    elif words[0] not in tasks:
        return None
    if options.stray or launch.files.data(folder, "mise.local.toml", "tasks"):
        raise Unreadable
    if ":::" in words:
        split = words.index(":::")
        return [Script(with_arguments("mise run", part), folder) for part in (words[:split], words[split + 1 :])]
    task = tasks[words[0]]
    if not isinstance(task, dict):
        task = {"run": task}
    commands = list(listed(task.get("run")))
    if {"file", "sources", "usage", "shell"} & set(task) or re.search(r"\{[{%]|#!(?!.*sh\b)", " ".join(commands)):
        raise Unreadable
    if args := [word for word in words[1:] if word != "--"]:
        commands[-1] = with_arguments(commands[-1], args)

    def others(key: str) -> list[Script]:
        names = [name for pattern in listed(task.get(key)) for name in matching(tasks, pattern) or [pattern]]
        return [Script(f"mise run {name}", folder) for name in names]

    # The rest of `[env]` is in the agent's shell too, where mise is active.
    presets = {name: value for name, value in settings.get("env", {}).items() if re.search("OPT|FLAGS", name)}
    env = tuple((name, str(value)) for name, value in (presets | task.get("env", {})).items())
    where = inside(folder, task.get("dir", "").replace("{{config_root}}", "."))
    own = [Script(f"set -e\n{command}", where, env) for command in commands]
    return [*others("depends"), *own, *others("depends_post")]
