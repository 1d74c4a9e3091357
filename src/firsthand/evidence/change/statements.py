"""The statements that a change wrote. Comments, layout, imports, types and the heads of definitions are none."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from tree_sitter import Node

from firsthand.evidence.change.files import ChangedFile
from firsthand.evidence.inventory.reading import parse
from firsthand.evidence.inventory.sketches import Token
from firsthand.evidence.inventory.syntax import Syntax, ancestors, descendants, field, inner, kinds, parts, text

_IN_PYTHON = kinds(
    "expression_statement return_statement raise_statement assert_statement delete_statement break_statement "
    "continue_statement if_statement for_statement while_statement with_statement try_statement match_statement "
    "elif_clause"
)
_IN_JAVASCRIPT = kinds(
    "expression_statement return_statement throw_statement break_statement continue_statement if_statement "
    "for_statement for_in_statement while_statement do_statement switch_statement try_statement "
    "lexical_declaration variable_declaration"
)
_IN_GO = kinds(
    "expression_statement return_statement assignment_statement short_var_declaration var_declaration inc_statement "
    "dec_statement send_statement go_statement defer_statement break_statement continue_statement if_statement "
    "for_statement expression_switch_statement type_switch_statement select_statement"
)
# For each language, the nodes that run, and the nodes in which those stand as statements.
KINDS = {
    "python": (_IN_PYTHON, kinds("module block if_statement")),
    "javascript": (
        _IN_JAVASCRIPT,
        kinds("program statement_block switch_case switch_default else_clause export_statement if_statement"),
    ),
    "go": (_IN_GO, kinds("block statement_list expression_case type_case default_case communication_case")),
}
# In JavaScript, the field of each node whose expression runs at another time than the code around it.
_DEFERRED = {"arrow_function": "body", "field_definition": "value", "public_field_definition": "value"}
_FUNCTIONS = kinds("arrow_function function_expression generator_function class")
_DEFINITIONS = kinds(
    "function_definition class_definition function_declaration generator_function_declaration class_declaration "
    "method_definition method_declaration variable_declarator public_field_definition"
)
_TYPES = kinds("type type_annotation type_arguments type_parameters")
_CASTS = kinds("as_expression satisfies_expression")
_CAST_WORDS = (("syntax", "as"), ("syntax", "satisfies"))
_TYPE_MAKERS = ("TypeVar", "TypeVarTuple", "ParamSpec", "NewType")
# Files that only a type checker, a linter, a bundler or the like ever reads.
_FOR_TOOLS = r"(?:\.(?:d|test-d|spec-d|tst|stories|bench)|(?:^|/)\.\w+rc|^(?!(?:.*/)?src/).*\.config)\.[cm]?[jt]sx?$"
_LONGEST_DIFF = 500  # statements of one definition; beyond it, frequent ones are not used to align the others

Code = tuple[Token, ...]
Scope = tuple[str, ...]  # the names of the definitions around a statement


class Statement(NamedTuple):
    line: int
    last_line: int  # of its own text: a compound statement ends before the first that it holds
    node: Node  # its offsets are in `ChangedFile.new_text`, as UTF-8


def changed_statements(file: ChangedFile, language: str) -> list[Statement] | None:
    """In the file's order. None if today's file does not parse. To move or rename a definition changes none."""
    if re.search(_FOR_TOOLS, file.path):
        return []
    old, new = (parse(language, file.path, source) for source in (file.old_text, file.new_text))
    if new.root.has_error:
        return None
    before, after = _by_scope(old, language), _by_scope(new, language)
    gone = [each for scope, statements in before.items() if scope not in after for each in statements]
    changed = []
    for scope, statements in after.items():
        was, now = ([code for code, _ in version] for version in (before.get(scope, gone), statements))
        if was == now:
            continue
        for step, _, _, first, end in SequenceMatcher(None, was, now, len(now) > _LONGEST_DIFF).get_opcodes():
            if step != "equal":
                changed += [statement for _, statement in statements[first:end]]
    return sorted(changed, key=lambda statement: statement.node.start_byte)


def is_expression(node: Node) -> bool:
    """Whether it is an arrow function's body or the value of a class's field, which count as statements."""
    parent = node.parent
    if parent is None or parent.type not in _DEFERRED or node.type == "statement_block":
        return False
    return field(parent, _DEFERRED[parent.type]) == node


def _by_scope(syntax: Syntax, language: str) -> dict[Scope, list[tuple[Code, Statement]]]:
    """Each statement with its own code, which leaves out types and the statements inside it."""
    runs, holders = KINDS[language]
    nodes, left_out = [], set()
    for node in descendants(syntax.root):
        if node.type in runs and _stands_in(node, holders):
            nodes.append(node)
        elif node.type in _DEFERRED and (value := field(node, _DEFERRED[node.type])) and is_expression(value):
            nodes.append(value)
        elif node.type in _TYPES and language != "go":
            left_out.add(node)
        elif node.type in _CASTS:
            left_out.update(parts(node)[1:])
    nodes.sort(key=lambda node: node.start_byte)
    left_out.update(nodes)
    found: dict[Scope, list[tuple[Code, Statement]]] = {}
    for index, node in enumerate(nodes):
        if not _does_something(node) or _serves_types(node):
            continue
        last = node.end_point.row
        if (following := nodes[index + 1 : index + 2]) and following[0].start_byte < node.end_byte:
            last = max(node.start_point.row, following[0].start_point.row - 1)
        left_out.remove(node)
        code = tuple(token for token in syntax.tokens(_pieces(node), left_out) if token not in _CAST_WORDS)
        left_out.add(node)
        found.setdefault(_scope(node), []).append((code, Statement(node.start_point.row + 1, last + 1, node)))
    return found


def _pieces(node: Node) -> list[Node]:
    """Of a Python assignment, its two sides: they leave out the colon of an annotation."""
    assignment = inner(node)
    return parts(assignment) if assignment.type == "assignment" else [node]


def _stands_in(node: Node, holders: frozenset[str]) -> bool:
    parent = node.parent
    return parent is not None and (parent.type in holders or field(parent, "body") == node)


def _scope(node: Node) -> Scope:
    definitions = [above for above in ancestors(node) if above.type in _DEFINITIONS]
    return tuple(text(field(each, "receiver")) + text(field(each, "name")) for each in definitions)


def _does_something(node: Node) -> bool:
    """A docstring, a bare declaration, a `require` and the naming of a function do not."""
    if node.type in ("lexical_declaration", "variable_declaration"):
        return any(_is_computed(field(declarator, "value")) for declarator in parts(node))
    if node.type == "var_declaration":
        return any(field(each, "value") for each in descendants(node))
    if node.type != "expression_statement":
        return node.type not in _FUNCTIONS
    match parts(node):
        case [only] if only.type == "assignment":
            return field(only, "right") is not None and not _names_a_type(only)
        case [only]:
            return only.type not in ("string", "concatenated_string", "ellipsis", "internal_module")
    return True


def _names_a_type(assignment: Node) -> bool:
    value = field(assignment, "right")
    maker = text(value and field(value, "function")).rpartition(".")[2]
    return maker in _TYPE_MAKERS or text(field(assignment, "type")).endswith("TypeAlias")


def _is_computed(value: Node | None) -> bool:
    if value is None or inner(value).type in _FUNCTIONS:
        return False
    while value.type == "member_expression":
        value = parts(value)[0]
    return text(field(value, "function")) != "require"


def _serves_types(node: Node) -> bool:
    if _asks_for_type_checker(node) or _is_abstract(node):
        return True
    for above in ancestors(node):
        if above.type == "ambient_declaration":
            return True
        if above.type == "block" and above.parent and _asks_for_type_checker(above.parent):
            return True
    return False


def _is_abstract(node: Node) -> bool:
    """The body of a method that only states a signature. Elsewhere, such a `raise` is unfinished work."""
    if not text(node).startswith("raise NotImplementedError"):
        return False
    holder = next((above for above in ancestors(node) if above.type == "decorated_definition"), None)
    return any(text(decorator).endswith("abstractmethod") for decorator in parts(holder)[:-1])


def _asks_for_type_checker(node: Node) -> bool:
    condition = field(node, "condition")
    return condition is not None and condition.type != "not_operator" and text(condition).endswith("TYPE_CHECKING")
