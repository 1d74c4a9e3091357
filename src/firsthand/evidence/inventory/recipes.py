"""The commands of each target in a Makefile, justfile or Taskfile."""

import re

from firsthand.evidence.inventory.selection import Selection
from firsthand.evidence.resolving import recipes

_REFERENCE = re.compile(r"\$\$|\$[({]([\w.-]+)[)}]|\{\{ *\.?(\w+) *\}\}")


def read_makefile(text: str, just: bool) -> Selection:
    found, written = Selection(), recipes.read(text, just)
    variables = {"MAKE": "make", "PYTHON": "python", "GO": "go", "CARGO": "cargo", "NPM": "npm"}
    for name, value in written.variables.items():
        variables[name] = value.strip("\"'") if just else value
    for target, recipe in written.targets.items():
        lines = [line for line in recipe.lines if not line.startswith("#")]
        found.commands[target] = [recipes.command(_expand(line, variables)) for line in lines]
        found.needs[target] = recipe.needs
    if found.commands.pop(".IGNORE", None) is not None:
        found.rigs.add("ignores failed commands")
    return found


def _expand(line: str, variables: dict[str, str]) -> str:
    for _ in range(4):
        if len(line) > recipes.MAX_COMMAND:
            break
        line = _REFERENCE.sub(lambda at: at[0] if at[0] == "$$" else variables.get(at[1] or at[2], "")[:1024], line)
    return line.replace("$$", "$")


def read_taskfile(text: str) -> Selection:
    found = Selection()
    task, indent, in_tasks = "", 0, False
    for line in text.split("\n"):
        item, depth = line.strip(), len(line) - len(line.lstrip())
        if not item or item.startswith("#"):
            continue
        if not depth:
            task, indent, in_tasks = "", 0, item == "tasks:"
        elif in_tasks and depth <= (indent := indent or depth):
            task, _, inline = (item + " ").partition(": ")
            found.commands[task], found.needs[task] = [], []
            if inline.strip():
                found.commands[task].append(inline)
        elif task:
            key, _, value = (item.removeprefix("- ") + " ").partition(": ")
            if key in ("task", "deps"):
                found.needs[task] += re.findall(r"[\w:-]+", value)
            elif key == "ignore_error" and value.strip() == "true":
                found.commands[task] = [f"{command} || true" for command in found.commands[task][:64]]
            elif key == "cmd" or not re.fullmatch(r"\w+", key):
                command = (value if key == "cmd" else item.removeprefix("- ")).strip()
                found.commands[task].append(_expand(command[1:-1] if command[:1] in ("'", '"') else command, {}))
    return found
