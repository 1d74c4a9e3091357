"""Whether a test was about an optional parameter that is deleted, and that it passed by position."""

import re

from tree_sitter import Node

from firsthand.evidence.change.losses.code import Code
from firsthand.evidence.change.losses.reading import Files, Written
from firsthand.evidence.inventory.languages import language_of
from firsthand.evidence.inventory.syntax import descendants, field, parts, text

_OPTIONAL = re.compile(r"[\w ]+(?:\?|(?::.*)?=(?!>))")
_TAKES_ANY = ("*", "...")


def went_with_option(files: Files, code: Code, test: Written, new: Written | None) -> str:
    """Names the parameter, if the test is gone and each of its calls of that function passed it."""
    if new:
        return ""
    passed = _fewest_arguments(test)
    for file in files.change.of_role("source"):
        if not (file.old and file.new and language_of(file.path) == language_of(test.case.path)):
            continue
        if files.parsed(file.path, file.new)[0].root.has_error:
            continue
        before, after = (code.definitions(file.path, data) for data in (file.old, file.new))
        for name in sorted(passed.keys() & before.keys() & after.keys()):
            taken, kept = _parameters(before[name]), _parameters(after[name])
            if any(each.startswith(_TAKES_ANY) for each in kept) or kept != taken[: len(kept)]:
                continue
            if len(kept) < passed[name] <= len(taken) and _OPTIONAL.match(taken[len(kept)]):
                parameter = re.split(r"[?:=]", taken[len(kept)])[0].strip()
                return f"the parameter `{parameter}` of `{name}` is gone too"
    return ""


def _fewest_arguments(test: Written) -> dict[str, int]:
    found: dict[str, int] = {}
    for node in descendants(test.body) if test.body else ():
        callee, arguments = field(node, "function") or field(node, "constructor"), field(node, "arguments")
        if callee and arguments:
            name = test.reader.name_of(callee)
            count = sum(each.type != "keyword_argument" for each in parts(arguments))
            found[name] = min(count, found.get(name, count))
    return found


def _parameters(definition: Node) -> list[str]:
    """Those of a function, or of a class's constructor."""
    if "class" in definition.type:
        members = parts(field(definition, "body"))
        named = [each for each in members if text(field(each, "name")) in ("__init__", "constructor")]
        definition = named[-1] if named else definition
    found = map(text, parts(field(definition, "parameters")))
    return [each for each in found if each not in ("self", "cls")]
