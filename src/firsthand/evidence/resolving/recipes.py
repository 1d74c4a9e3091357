"""The targets and variables of a Makefile or justfile, as written."""

import re
from typing import NamedTuple

MAX_COMMAND = 16_384
UNKNOWN = "$(unknown value)"  # of a variable that only running make could tell

_ASSIGNMENT = re.compile(r"(export |override )?([\w.-]+) *([:?+!]*)= *(.*)")
_HEAD = re.compile(r"""((?:"[^"]*"|'[^']*'|[^:])*):+(.*)""")
_CONDITION = re.compile(r"ifn?(?:eq|def)\b|define ")


class Recipe(NamedTuple):
    lines: list[str]
    needs: list[str]
    parameters: list[str]  # just's
    attributes: list[str]  # just's, and "conditional" for a rule that make may read in another way


class Recipes(NamedTuple):
    targets: dict[str, Recipe]
    variables: dict[str, str]
    defaults: set[str]  # the variables that give way to the environment
    exported: set[str]
    directives: list[str]  # every other line
    conditional: set[str]  # the variables that are set under a condition, or by a command


def read(text: str, just: bool) -> Recipes:
    found = Recipes({}, {}, set(), set(), [], set())
    current: list[Recipe] = []
    overridden: list[Recipe] = []  # a later rule's first line takes the place of their lines
    attributes: list[str] = []
    depth = 0
    for line in text.replace("\\\n", " ").split("\n"):
        item = line.strip()
        if current and item and line.startswith(("\t", " ") if just else "\t"):
            if item.startswith("#!") or not item.startswith("#"):
                _add_line(current, item, depth, overridden)
        elif not item or item.startswith("#"):
            continue
        elif not just and _CONDITION.match(item):
            depth += 1
        elif not just and re.match(r"end[ie]f\b", item):
            depth -= 1
        elif just and item.startswith("["):
            attributes.append(item)
        elif assigned := _ASSIGNMENT.fullmatch(item):
            _assign(found, assigned, depth)
        elif (head := _HEAD.fullmatch(item)) and not re.match(r"(?:set|alias) [\w-]+ *:=", item):
            needs, _, inline = head[2].partition("#")[0].partition(";")
            current = _add_rule(found, head[1], needs, just, depth)
            overridden = [] if depth or item.startswith(f"{head[1]}::") else list(current)
            if inline.strip():
                _add_line(current, inline.strip(), depth, overridden)
            for recipe in current:
                recipe.attributes.extend(attributes)
            attributes = []
        else:
            found.directives.append(item)
    return found


def command(line: str) -> str:
    """A line without its prefixes. With `-`, a failure is ignored."""
    bare = line.lstrip("@+- ")
    return f"{bare} || true" if "-" in line[: len(line) - len(bare)] else bare


def _add_line(recipes: list[Recipe], line: str, depth: int, overridden: list[Recipe]) -> None:
    while overridden:
        overridden.pop().lines.clear()
    for recipe in recipes:
        recipe.lines.append(line)
        if depth:
            recipe.attributes.append("conditional")


def _assign(found: Recipes, assigned: re.Match[str], depth: int) -> None:
    keyword, name, sign, value = assigned.groups()
    value = value.partition(" #")[0].strip()
    if keyword == "export ":
        found.exported.add(name)
    if depth or sign == "!" or keyword == "override ":
        found.conditional.add(name)
    if sign == "?":
        if name in found.variables:
            return
        found.defaults.add(name)
    if sign == "+":
        value = f"{found.variables.get(name, '')} {value}"[:MAX_COMMAND]
    elif sign.startswith(":") and name in found.variables:
        found.conditional.add(name)  # what used it in between had the earlier value
    found.variables[name] = value


def _add_rule(found: Recipes, head: str, needs: str, just: bool, depth: int) -> list[Recipe]:
    words = re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", head.lstrip("@"))
    names = words[: 1 if just else 16]
    recipes = [found.targets.setdefault(name, Recipe([], [], [], [])) for name in names]
    for recipe in recipes:
        recipe.needs.extend(needs.split())
        if just:
            recipe.parameters.extend(words[1:])
        if depth or (not just and "=" in needs):
            recipe.attributes.append("conditional")
    return recipes
