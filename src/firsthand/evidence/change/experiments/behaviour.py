"""Which changed source files may behave differently. Comments, layout, types, moves and renames change nothing."""

from firsthand.evidence.change.copies import rust_tests
from firsthand.evidence.change.files import Change, ChangedFile
from firsthand.evidence.change.signals.lines import language_of
from firsthand.evidence.inventory.reading import parse
from firsthand.evidence.inventory.syntax import Syntax, descendants, field, kinds, parts, text

_TYPES = kinds("type_annotation type_alias_declaration interface_declaration")
# The nodes that introduce names, and the field that holds those.
_DEFINES = {
    **dict.fromkeys(kinds("function_definition class_definition function_declaration class_declaration"), "name"),
    **dict.fromkeys(kinds("variable_declarator default_parameter"), "name"),
    **dict.fromkeys(kinds("parameter_declaration var_spec const_spec"), "name"),
    **dict.fromkeys(kinds("assignment for_statement for_in_statement short_var_declaration"), "left"),
    **dict.fromkeys(kinds("required_parameter optional_parameter"), "pattern"),
}
_PARAMETERS = kinds("parameters formal_parameters")
_ANNOTATED = kinds("function_definition typed_parameter typed_default_parameter")


def changed_code(change: Change) -> list[ChangedFile]:
    sources = change.of_role("source")
    old = {file.path: _essence(file.path, file.old_text) for file in sources}
    moved = {old[file.path] for file in sources if file.new is None}
    arrived = {_essence(file.path, file.new_text) for file in sources if file.old is None}

    def differs(file: ChangedFile) -> bool:
        if file.path.endswith(".rs"):
            return rust_tests.code_changed(file)
        if file.new is None:
            return bool(old[file.path]) and old[file.path] not in arrived
        new = _essence(file.path, file.new_text)
        return new != old[file.path] and not (file.old is None and new in moved)

    return list(filter(differs, sources))


def _essence(path: str, source: str) -> tuple[str, ...]:
    """Its words, with a number for each name that the file itself defines."""
    language = language_of(path)
    if language in ("", "rust"):
        return tuple(source.split())
    syntax = parse(language, path, source)
    if language == "python" and (bare := _without_annotations(syntax)) != source:
        syntax = parse(language, path, bare)
    idle, defined = set(), set()
    for node in descendants(syntax.root):
        kind = node.type
        if kind in _TYPES or (kind == "expression_statement" and [each.type for each in parts(node)] == ["string"]):
            idle.add(node)
        elif kind in _PARAMETERS:
            defined |= {text(each) for each in parts(node)}
        elif kind in _DEFINES and (target := field(node, _DEFINES[kind])):
            defined |= {text(each) for each in (target, *parts(target)) if target.type.endswith(("identifier", "list"))}
    numbers: dict[str, str] = {}
    words = []
    for kind, word in syntax.tokens(syntax.root.children, idle):
        if kind == "name" and word in defined and not word.startswith("__"):
            words.append(numbers.setdefault(word, f"#{len(numbers)}"))
        else:
            words.append(word)
    return tuple(words)


def _without_annotations(syntax: Syntax) -> str:
    """Of Python's functions. Elsewhere an annotation may declare a field."""
    data = bytearray(syntax.data)
    for node in descendants(syntax.root):
        if node.type != "type":
            continue
        holder, sign = node.parent, node.prev_sibling
        if holder and sign and holder.type in _ANNOTATED:
            data[sign.start_byte : node.end_byte] = b" " * (node.end_byte - sign.start_byte)
    return data.decode(errors="replace")
