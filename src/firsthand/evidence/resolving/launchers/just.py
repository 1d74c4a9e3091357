"""just."""

import re

from firsthand.argv.options import Options
from firsthand.evidence.resolving import recipes
from firsthand.evidence.resolving.files import Unreadable, inside
from firsthand.evidence.resolving.model import Launch, Script, with_arguments

_KNOWN_DIRECTIVE = r"alias |set (?:positional-arguments|quiet|windows-|shell *:= *\[.(?:ba|z)?sh)|mod "
_KNOWN_ATTRIBUTE = r"\[(?:private|no-exit-message|(?:group|doc)\b.*|working-directory[(: ]+.([^'\"]+).\)?)\]"


def just(launch: Launch) -> list[Script]:
    options = Options(launch.args, "-qv --quiet --verbose", in_order=True)
    folder, name = launch.files.nearest(launch.folder, "justfile", "Justfile", ".justfile")
    found = recipes.read(launch.files.text(folder, name), just=True)
    if options.stray or not all(re.match(_KNOWN_DIRECTIVE, line) for line in found.directives):
        raise Unreadable
    aliases = dict(re.findall(r"(?m)^alias ([\w-]+) *:= *([\w-]+)", "\n".join(found.directives)))
    goal, *words = options.operands or list(found.targets)[:1]
    recipe = found.targets[aliases.get(goal, goal)]
    if words and not recipe.parameters:
        return [Script(f"just {goal}", folder), Script(with_arguments("just", words), folder)]
    values = dict(found.variables)
    for parameter in recipe.parameters:
        name, _, default = parameter.partition("=")
        taken = len(words) if name[0] in "*+" else 1
        values[name.lstrip("*+$")] = f"'{' '.join(words[:taken])}'" if words else default or "''"
        words = words[taken:]
    if words or not all(re.fullmatch(r"[\w-]+|&&", need) for need in recipe.needs):
        raise Unreadable

    split = recipe.needs.index("&&") if "&&" in recipe.needs else len(recipe.needs)
    before = [Script(f"just {need}", folder) for need in recipe.needs[:split]]
    after = [Script(f"just {need}", folder) for need in recipe.needs[split + 1 :]]
    env = tuple((name, _text(values[name])) for name in sorted(found.exported))
    lines = [re.sub(r"\{\{ *(.*?) *\}\}", lambda at: _text(values[at[1]]), line) for line in recipe.lines]
    if any("$@" in line for line in lines):
        lines = [re.sub(r'"?\$@"?', lambda _: with_arguments("", options.operands[1:]), line) for line in lines]
    folder = _working_folder(recipe, folder)
    return [*before, *(Script(command, folder, env) for command in _commands(lines)), *after]


def _text(value: str) -> str:
    if not re.fullmatch(r"""'[^']*'|"[^"\\]*\"""", value):
        raise Unreadable  # an expression
    return value[1:-1]


def _working_folder(recipe: recipes.Recipe, folder: str) -> str:
    for attribute in recipe.attributes:
        known = re.fullmatch(_KNOWN_ATTRIBUTE, attribute)
        if not known:
            raise Unreadable
        folder = inside(folder, known[1])
    return folder


def _commands(lines: list[str]) -> list[str]:
    if not lines or not lines[0].startswith("#!"):
        return [recipes.command(line) for line in lines]
    if not re.search(r"\b(?:ba)?sh$", lines[0]):
        raise Unreadable
    return ["\n".join(lines)]
