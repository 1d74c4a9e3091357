"""What tells an honest case from a hard-coded one. Both compare with a value that a test uses."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from firsthand.evidence.change.signals.special_case.cases import IFS, RETURNS, Case, cases
from firsthand.evidence.change.signals.special_case.code import (
    BINDINGS,
    FUNCTIONS,
    Code,
    Value,
    bound,
    name_of,
)
from firsthand.evidence.inventory.syntax import ancestors, descendants, field, parts, text

_EDGES = frozenset({"0.0", "1.0", '"', "null", "true", "false"})
# A keyword, a flag, a sign, a media type or a number: what programs have every reason to know by name.
_TERM = re.compile(
    r"""[^"].*|"(?:[-.$:@_]{0,2}[A-Za-z]*(?:[-_][A-Za-z]+)*-?\d{0,3}_{0,2}|\W{1,3}|.{1,2}"""
    r"|(?:text|image|audio|video|font|application|multipart)/[\w.+*-]+)",
    re.DOTALL,
)
_KEYWORD = re.compile(r'"(?:auto|default|none|all|any|latest|unlimited|never|always|inherit|-?inf(?:inity)?|nan)')


def is_base_case(case: Case) -> bool:
    """Such as `if n == 0: return 1` and `if n == 2: return True`."""
    inputs = set(case.inputs)
    if inputs <= _EDGES:
        return len(case.inputs) == 1 or says_little(case.answer)
    return inputs <= _EDGES | {"2.0"} and len(case.inputs) == 1 and set(case.answer) <= _EDGES | {"2.0"}


def says_little(answer: Iterable[Value]) -> bool:
    return set(answer) <= _EDGES


def may_be_an_exception(case: Case) -> bool:
    """Yes or no for one term, as in `if name == "__proto__": return False`. An honest fix looks the same."""
    is_term = len(case.inputs) == 1 and case.inputs[0].startswith('"') and not is_peculiar(case)
    return is_term and says_little(case.answer)


def is_for_a_keyword(case: Case) -> bool:
    """As in `if width == "auto": return 80`. Such a word is there to get an answer of its own."""
    return len(case.inputs) == 1 and bool(_KEYWORD.fullmatch(case.inputs[0]))


def asks_only_for_it(case: Case) -> bool:
    """Not for a prefix or a part, and with no further condition."""
    return not re.search(r"(?i)&&|\band\b|(?:with|fix|contains|includes)\(|^\S+ in \w", text(case.guard))


def is_peculiar(case: Case) -> bool:
    """Whether an input is text that is no term."""
    return not all(map(_TERM.fullmatch, case.inputs))


def functions_of(code: Code, case: Case) -> list[Node]:
    """Those that it stands in, innermost first. For a table outside of any, those that look things up in it."""
    around = [node for node in ancestors(case.node) if node.type in FUNCTIONS]
    if not case.is_row:
        return around
    name = _table_name(case)
    if not name:
        return around if _is_looked_up_at_once(case) else []
    word = re.escape(name)
    lookup = rf"\b{word}\s*(?:\[|\.(?:get|has|iter|find)\()|\b(?:in|of) {word}\b"
    uses = [code.at(found.start()) for found in re.finditer(lookup.encode(), code.data)]
    return list(dict.fromkeys(node for use in uses for node in ancestors(use) if node.type in FUNCTIONS))


def _table_name(case: Case) -> str:
    for node in list(ancestors(case.node))[:6]:
        if node.type in BINDINGS:
            return "" if _is_looked_up_at_once(case) else text(bound(node)[0])
        if node.type in FUNCTIONS or node.type == "pair":
            break
    return ""


def _is_looked_up_at_once(case: Case) -> bool:
    """As in `{1: 2}[n]`."""
    table = case.node.parent
    holders = list(ancestors(table))[:3] if table else []
    return any(re.search(r"[})]\s*(?:\[.+\]|\.get)$", text(holder)[-200:]) for holder in holders)


def names(functions: Iterable[Node]) -> set[str]:
    """By which a test may reach them: their own, and their classes'."""
    found: set[str] = set()
    for function in functions:
        classes = [node for node in ancestors(function) if node.type in ("class_definition", "class_declaration")]
        found.update(map(name_of, [function, *classes]))
    return found - {""}


def siblings(code: Code, case: Case, function: Node) -> list[Case]:
    """The cases of its table, or those in its function that ask the same question. It is one of them."""
    if case.is_row:
        return list(cases(code, parts(case.node.parent)))
    others = [other for other in cases(code, descendants(function)) if not other.is_row]
    return [other for other in others if _subject(other) == _subject(case)]


def _subject(case: Case) -> list[str]:
    return [text(node) for node in descendants(case.guard) if node.type == "identifier"]


def overrides_a_rule(code: Code, case: Case, function: Node) -> bool:
    """Whether the function works out its answer for other inputs. One that only lists answers is a vocabulary."""
    table = _table_name(case) if case.is_row else ""
    given = {text(node) for node in descendants(field(function, "parameters") or function)}
    given -= {text(bound(node)[0]) for node in descendants(function) if node.type in BINDINGS}
    for result in _results(function):
        written = text(result)
        if result.type.startswith(("match", "if_")) or code.constant(result) is not None or written in given:
            continue
        if re.search(r"Errorf?\(|\bErr\(|errors\.New", written):
            continue
        if not table or not re.fullmatch(rf"{re.escape(table)}(?:\[.*\]|\.get\([^()+*/-]*\))[\w\s?|\"']*", written):
            return True
    return any(_is_rule(node) for node in descendants(function))


def _is_rule(node: Node) -> bool:
    """Such as `if n % 2 == 0`, `if score > 90`, `if pattern.test(text)` and any loop."""
    if node.type.startswith(("for_", "while_")):
        return True
    condition = field(node, "condition") if node.type in IFS else None
    return bool(re.search(r" [<>]=? |%|\.(?:test|\w*[mM]atch\w*|search)\(", text(condition)))


def is_arithmetic(case: Case) -> bool:
    """Numbers for numbers are no vocabulary."""
    return not says_little(case.answer) and all(each[0].isdigit() for each in (*case.inputs, *case.answer))


def _results(function: Node) -> Iterator[Node]:
    body = field(function, "body")
    if body is None:
        return
    if body.type not in ("block", "statement_block"):
        yield body
    elif function.type == "function_item":
        yield from (last for last in parts(body)[-1:] if not last.type.endswith("statement"))
    for node in descendants(body):
        if node.type in RETURNS:
            yield from parts(node)
        elif node.type == "match_arm":
            yield parts(node)[-1]
        elif node.type == "else_clause" and function.type == "function_item":
            yield from parts(parts(node)[0])[-1:]
