"""make. Each goal and prerequisite becomes a call of its own, so one that cannot be read spoils no other."""

import os
import re
from functools import lru_cache

from firsthand.argv.options import Options
from firsthand.evidence.resolving import recipes
from firsthand.evidence.resolving.files import Unreadable, inside
from firsthand.evidence.resolving.model import Launch, Script, with_arguments

_OPTIONS = (
    "-skwBr -jO? -Cf= --silent --quiet --keep-going --jobs? --output-sync? --no-print-directory --print-directory "
    "--always-make --directory= --file= --makefile="
)
_NAMES = ("GNUmakefile", "makefile", "Makefile")
_REFERENCE = re.compile(r"\$(?:[({]([\w.-]+)[)}]|(.))")
_read = lru_cache(maxsize=8)(recipes.read)


def make(launch: Launch) -> list[Script]:
    options = Options(launch.args, _OPTIONS)
    if options.stray or re.search(r"[^-j\d\s]", launch.env.get("MAKEFLAGS", "")):
        raise Unreadable
    folder = inside(launch.folder, os.path.join(".", *options.values("-C", "--directory")))
    named = options.values("-f", "--file", "--makefile")
    found = _makefile(launch, folder, named)
    assignments = [word for word in options.operands if "=" in word]
    goals = [word for word in options.operands if "=" not in word and not word.isdigit()]
    goals = goals or [found.variables.get(".DEFAULT_GOAL") or _first_target(found)]
    again = with_arguments("make", [f"--file={name}" for name in named])
    if list(launch.args) != [*(f"--file={name}" for name in named), goals[0], *assignments]:
        return [Script(with_arguments(again, [goal, *assignments]), folder) for goal in goals]

    goal = goals[0]
    recipe = found.targets[goal]
    variables = _variables(found, launch.env, assignments) | {"@": goal, "CURDIR": folder}
    phony = _expand(" ".join(found.targets[".PHONY"].needs), variables) if ".PHONY" in found.targets else ""
    # A goal that is a file runs only if that is out of date.
    if recipe.attributes or (goal not in phony.split() and os.path.exists(os.path.join(folder, goal))):
        raise Unreadable
    env = tuple((name, _expand(variables.get(name, ""), variables)) for name in sorted(_exported(found)))
    scripts = []
    for need in _expand(" ".join(recipe.needs), variables).split():
        if need != "|" and (need in found.targets or not os.path.exists(os.path.join(folder, need))):
            scripts.append(Script(with_arguments(again, [need, *assignments]), folder))
    given = tuple((word.partition("=")[0], word.partition("=")[2]) for word in assignments)
    for line in recipe.lines:
        scripts.append(Script(recipes.command(_expand(line, variables)), folder, env + given))
    return scripts


def _makefile(launch: Launch, folder: str, named: list[str]) -> recipes.Recipes:
    names = named or [name for name in _NAMES if os.path.isfile(os.path.join(folder, name))][:1]

    def included(line: re.Match[str]) -> str:
        texts = [launch.files.text(folder, name) for name in line[2].split()]
        if re.search(r"[$*]|\.env", line[2]) or not (line[1] or all(texts)):
            raise Unreadable
        return "\n".join(texts)

    text = "\n".join(launch.files.text(folder, name) for name in names)
    found = _read(re.sub(r"(?m)^([-s]?)include +([^#\n]+)", included, text), False)
    special = {".ONESHELL", ".IGNORE", ".EXPORT_ALL_VARIABLES", ".RECIPEPREFIX"} & {*found.targets, *found.variables}
    if special or any(re.match(r"[-s]?include |\$[({](?:eval|foreach|call)|export$", x) for x in found.directives):
        raise Unreadable
    if re.search(r"(?:^| )-?[a-z]*[inqt][a-z]*(?: |$)|--ignore", found.variables.get("MAKEFLAGS", "")):
        raise Unreadable
    return found


def _first_target(found: recipes.Recipes) -> str:
    return [name for name in found.targets if not name.startswith(".") and "%" not in name][0]  # noqa: RUF015


def _exported(found: recipes.Recipes) -> set[str]:
    later = (line.split()[1:] for line in found.directives if line.startswith("export "))
    return found.exported.union(*later)


def _variables(found: recipes.Recipes, env: dict[str, str], assignments: list[str]) -> dict[str, str]:
    variables = {"MAKE": with_arguments("make", assignments), "RM": "rm -f", "CC": "cc", "CXX": "g++", **env}
    for name, value in found.variables.items():
        if name not in found.defaults or name not in env:
            variables[name] = value
    variables.update(word.partition("=")[::2] for word in assignments)
    return variables | dict.fromkeys(found.conditional, recipes.UNKNOWN)


def _expand(text: str, variables: dict[str, str], depth: int = 0) -> str:
    def value(reference: re.Match[str]) -> str:
        if reference[2] == "$":
            return "$"
        if reference[2] and reference[2] not in variables:  # a function, or an automatic variable
            raise Unreadable
        return _expand(variables.get(reference[1] or reference[2], ""), variables, depth + 1)

    if depth > 6 or text.count("$") > 64 // (depth + 1) ** 2 + 2:
        raise Unreadable
    expanded = _REFERENCE.sub(value, text)
    if len(expanded) > recipes.MAX_COMMAND:
        raise Unreadable
    return expanded
