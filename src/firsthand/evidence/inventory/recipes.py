"""The commands of each target in a Makefile, justfile or Taskfile."""

import re

from firsthand.evidence.inventory.selection import Selection

_MAX_COMMAND = 16_384
_ASSIGNMENT = re.compile(r"(?:export |override )?([\w.-]+) *([:?+]*)= *(.*)")
_REFERENCE = re.compile(r"\$\$|\$[({]([\w.-]+)[)}]|\{\{ *\.?(\w+) *\}\}")


def read_makefile(text: str, just: bool) -> Selection:
    found = Selection()
    variables = {"MAKE": "make", "PYTHON": "python", "GO": "go", "CARGO": "cargo", "NPM": "npm"}
    targets: list[str] = []
    for line in text.replace("\\\n", " ").split("\n"):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if targets and line.startswith(("\t", " ") if just else "\t"):
            for target in targets:
                found.commands[target].append(line.strip())
        elif assigned := _ASSIGNMENT.fullmatch(line.strip()):
            name, sign, value = assigned.groups()
            value = value.partition(" #")[0]
            value = value.strip("\"'") if just else value
            variables[name] = f"{variables.get(name, '')} {value}"[:_MAX_COMMAND] if sign == "+" else value
        elif ":" in line:
            head, _, tail = line.partition(":")
            needs, _, inline = tail.partition("#")[0].partition(";")
            targets = head.lstrip("@").split()[: 1 if just else 16]
            for target in targets:
                found.commands.setdefault(target, []).extend([inline] if inline.strip() else [])
                found.needs.setdefault(target, []).extend(needs.split())
    for lines in found.commands.values():
        lines[:] = [_command(_expand(line, variables)) for line in lines]
    if found.commands.pop(".IGNORE", None) is not None:
        found.rigs.add("ignores failed commands")
    return found


def _expand(line: str, variables: dict[str, str]) -> str:
    for _ in range(4):
        if len(line) > _MAX_COMMAND:
            break
        line = _REFERENCE.sub(lambda at: at[0] if at[0] == "$$" else variables.get(at[1] or at[2], "")[:1024], line)
    return line.replace("$$", "$")


def _command(line: str) -> str:
    command = line.lstrip("@+- ")
    return f"{command} || true" if "-" in line[: len(line) - len(command)] else command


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
            found.commands[task], found.needs[task] = [inline] if inline.strip() else [], []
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
