"""A test file cut into the pieces that are compared: statements, the heads of compound ones, and rows of tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from tree_sitter import Node

from firsthand.evidence.inventory import role
from firsthand.evidence.inventory.languages import language
from firsthand.evidence.inventory.reader import Test
from firsthand.evidence.inventory.reading import parse
from firsthand.evidence.inventory.roles import SCRIPTS
from firsthand.evidence.inventory.sketches import Token
from firsthand.evidence.inventory.syntax import field, kinds, parts, text

# guard: a condition under which the test fails, as in `if got != want { t.Error() }`.
Sort = Literal["assertion", "guard", "row", "import", "other"]

_HELPER_LANGUAGES = {"py": "python", **dict.fromkeys(SCRIPTS, "javascript")}
_BODIES = kinds("class_body declaration_list")
_TYPES = kinds("type type_annotation type_arguments struct_type")
_ASSERTS = re.compile(
    r"(?<![\w.])(?:assert\b(?! *:?=)|expect[(.<{]|expect \{)|\brequire\."
    r"|\bt\.(?:is|not|true|false|like|\w*[eE]qual|throws\w*)\("
    r"|\b(?:\w*[aA]ssert\w*|eqnice\w*|raises|warns)!?[.(]|\b(?:expect|check|verify)[A-Z_]\w*\(|\.(?:should|must_)"
    r"|\bshould_panic\b"
)
_FAILS = r"\w+\.(?:Errorf?|Fatalf?|Fail|FailNow|fail)\(|panic!|raise AssertionError|throw new"
_ONLY_TELLS = re.compile(
    r"(?:[tbf]|tb)\.(?:Errorf?|Fatalf?|Logf?|Skipf?|Helper|Parallel)\(|(?:print|e?println!|console\.\w+)\("
)
_IMPORTS = re.compile(r"(?:import|from|use|using|package)\s|[^=]*= *(?:require|await import)\(")
_QUOTED = re.compile(r"""(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`""")
_NO_INPUT = re.compile(r"(?:\w+\.)*(?:skip\w*|xfail|filterwarnings|timeout)\(")
_EXPECTED = re.compile(r"(?i)[\w ,.]*(?:want|expect)[\w ,.:]*=")
_SET_UP = re.compile(r"(?i)(?:async_?)?set_?up\w*|before(?:Each|All)?|init|TestMain")
_NAME = re.compile(r"(?:(?:export|pub|const|let|var|static|async|func \(.*?\)|func|function|fn|def|class) +)*(\w+)")


class Piece(NamedTuple):
    sort: Sort
    code: tuple[Token, ...]  # without the pieces inside it
    text: str
    line: int
    top: Node  # the outermost statement around it that holds no test

    @property
    def asserts(self) -> bool:
        return self.sort in ("assertion", "guard")

    @property
    def expects(self) -> bool:
        return self.asserts or self.sort == "row" or bool(_EXPECTED.match(self.text))

    @property
    def owner(self) -> str:
        """The name of the function or the value that it is part of."""
        definition = field(self.top, "definition") or self.top
        found = _NAME.match(text(definition))
        return found[1] if found else ""


@lru_cache(maxsize=16)
def read(path: str, source: str) -> "Suite | None":
    """None for a file that is no test code, or does not parse."""
    name = language(path)
    if role(path) in ("test", "harness"):
        name = name or _HELPER_LANGUAGES.get(path.rpartition(".")[2], "")
    elif name == "rust" and not re.search(r"#\[.*test", source):
        return None
    if not name:
        return None
    try:
        suite = Suite(name, path, source)
    except Exception:  # a broken file's tree can have any shape
        return None
    return None if suite.reader.root.has_error else suite


class Suite:
    def __init__(self, language: str, path: str, source: str) -> None:
        self.path, self.language = path, language
        self.reader = parse(language, path, source)
        self.tests = list(self.reader.tests())
        self._of_tests = {node for test in self.tests for node in _nodes(test)}
        self._holders: set[Node] = set()  # the nodes that have a test inside
        for node in self._of_tests:
            holder = node.parent
            while holder and holder not in self._holders:
                self._holders.add(holder)
                holder = holder.parent

    def source(self, test: Test) -> tuple[str, ...]:
        return tuple(map(text, _nodes(test)))

    def pieces(self, test: Test) -> list[Piece]:
        found: list[Piece] = []
        for mark in test.marks:
            if mark.type == "template_string":
                found += _lines_as_rows(mark)
            elif not _NO_INPUT.match(text(mark)):
                found += self._cut([mark], mark, has_rows=True)
        if test.body:
            found += self._cut([test.body], test.body)
        return found

    @cached_property
    def shared(self) -> list[Piece]:
        """The test code outside the tests: tables, constants, fixtures and helpers."""
        return self.shared_unlike(None)

    def shared_unlike(self, other: "Suite | None") -> list[Piece]:
        """Without the definitions that are letter for letter in another version of the file."""
        roots = [self.reader.root]
        if role(self.path) == "source":
            roots = sorted((node for node in self.reader.test_code if node.type == "mod_item"), key=_start)
        return list(
            dict.fromkeys(piece for root in roots for piece in self._cut([root], root, shared=True, unlike=other))
        )

    def serving(self, test: Test) -> list[Piece]:
        """The shared pieces that a test depends on: those that it names, directly or not, and its set-up."""
        found = [piece for piece in self.shared if self._surrounds(piece, test)]
        waiting = [word for piece in (*self.pieces(test), *found) for _, word in piece.code]
        owned = dict(self._by_owner)
        while waiting:
            named = owned.pop(waiting.pop(), [])
            found += named
            waiting += [word for piece in named for _, word in piece.code]
        return found

    def applies_to_all(self, piece: Piece) -> bool:
        """Whether a shared piece runs without being asked for: as the file is loaded, or as set-up."""
        return text(piece.top).startswith(piece.text) or _is_set_up(piece)

    @cached_property
    def _by_owner(self) -> dict[str, list[Piece]]:
        found: dict[str, list[Piece]] = {}
        for piece in self.shared:
            found.setdefault(piece.owner, []).append(piece)
        return found

    def _surrounds(self, piece: Piece, test: Test) -> bool:
        scope: Node | None = piece.top
        if piece.top not in self._holders:
            if not _is_set_up(piece):
                return False
            scope = piece.top.parent
        return bool(scope and test.body and scope.start_byte <= test.body.start_byte < scope.end_byte)

    def _cut(
        self,
        nodes: Sequence[Node],
        top: Node,
        shared: bool = False,
        has_rows: bool = False,
        unlike: "Suite | None" = None,
    ) -> Iterator[Piece]:
        """In the file's order. It keeps a stack, as real files nest deeper than Python recurses."""
        stack = [(nodes, top, False)]
        while stack:
            nodes, top, is_row = stack.pop()
            first = nodes[0]
            if shared and (first in self._of_tests or self.reader.data.startswith(b"func Benchmark", first.start_byte)):
                continue
            if shared and (top in self._holders or top == self.reader.root or top.type in _BODIES) and not is_row:
                top = first
                if unlike and self._is_also_in(unlike, first):
                    continue
            if len(nodes) == 1 and self._is_block(first):
                stack += [(each, top, False) for each in reversed(self._statements(first))]
                continue
            spelled = self._between(first.start_byte, nodes[-1].end_byte)
            blocks, tables, unsaid = self._inside(nodes, shared)
            head = self._between(first.start_byte, blocks[0].start_byte).rstrip() if blocks else spelled
            sort = "row" if is_row else _sort(first, head, spelled)
            if tables and sort == "assertion" and first.type in self.reader.bindings:
                sort = "other"  # a table whose rows bring their own checks
            if sort != "other" or (_EXPECTED.match(head) and not has_rows):
                tables = []
            elif not (has_rows or shared or self.reader.loop(first)[0]):
                tables = [table for table in tables if self._has_records(table)]
            if first.type == "assert_statement":
                nodes = [first.children[0], *parts(first)[:1]]  # without its message
            code = self.reader.tokens(nodes, {*blocks, *tables, *unsaid})
            if self.language == "javascript":
                code = list(_unformatted(code))
            declares_tests = shared and first in self._holders
            if code and not declares_tests and not _ONLY_TELLS.match(head):
                yield Piece(sort, tuple(code), head, first.start_point.row + 1, top)
            inner = [(row, top, True) for table in tables for row in _separated(table, ",")]
            inner += [([block], top, False) for block in blocks]
            stack += reversed(inner)

    def _is_also_in(self, other: "Suite", node: Node) -> bool:
        return other._definitions[node.text] == self._definitions[node.text] > 0

    @cached_property
    def _definitions(self) -> Counter[bytes | None]:
        blocks = filter(self._is_block, {self.reader.root, *self._holders})
        return Counter(child.text for block in blocks for child in block.named_children)

    def _inside(self, nodes: Sequence[Node], shared: bool) -> tuple[list[Node], list[Node], list[Node]]:
        """The outermost blocks and tables of a statement, and the parts that ask for nothing."""
        blocks, tables, unsaid = [], [], []
        stack = [(node, False) for node in reversed(nodes)]
        while stack:
            node, in_table = stack.pop()
            if node.type in _TYPES or (shared and node in self._of_tests):
                unsaid.append(node)
            elif self._is_block(node):
                blocks += [] if in_table else [node]
            else:
                if not in_table and self._is_table(node):
                    tables.append(node)
                    in_table = True
                stack += [(child, in_table) for child in reversed(node.named_children) if child.named_child_count]
        return blocks, tables, unsaid

    def _is_block(self, node: Node) -> bool:
        if node.type == "token_tree":  # what a Rust macro is given
            return node.children[0].type == "{" and any(child.type == ";" for child in node.children)
        return node.type in self.reader.blocks or node.type in _BODIES or node == self.reader.root

    def _is_table(self, node: Node) -> bool:
        if node.type == "token_tree":
            return node.children[0].type == "["
        if node.type == "tuple" and node.parent and node.parent.children[0].type == "pattern_list":
            return False  # `a, b = (1, 2)`, as formatters wrap it
        if node.type == "object":
            return node.parent is not None and node.parent.type == "variable_declarator"
        return node.type in self.reader.tables and node.type not in ("template_string", "expression_list")

    def _has_records(self, table: Node) -> bool:
        """Whether each row is a case of its own. A flat list is one input, which a further item changes."""
        rows = _separated(table, ",")
        return bool(rows) and all(text(row[-1]).endswith((")", "]", "}")) for row in rows)

    def _statements(self, block: Node) -> list[list[Node]]:
        if block.type == "token_tree":
            return _separated(block, ";")
        return [[node] for node in parts(block)]

    def _between(self, start: int, end: int) -> str:
        return self.reader.data[start:end].decode(errors="replace")


def words_of(pieces: Iterable[Piece]) -> set[str]:
    return {word for piece in pieces for kind, word in piece.code if kind != "syntax"}


def _unformatted(code: list[Token]) -> Iterator[Token]:
    """JavaScript's formatters also quote keys and respell numbers."""
    for index, (kind, word) in enumerate(code):
        is_key = code[index + 1 : index + 2] == [("syntax", ":")] and code[index - 1][1] not in ("?", "case")
        if kind == "value" and is_key and word[1:].isidentifier():
            yield "name", word[1:]
        elif kind == "value" and re.fullmatch(r"\d*\.\d+|\d+\.", word):
            yield kind, str(float(word)).removesuffix(".0")
        else:
            yield kind, word


def _lines_as_rows(table: Node) -> Iterator[Piece]:
    """Of the template that Jest's `each` takes."""
    for line, row in enumerate(text(table).split("\n"), table.start_point.row + 1):
        if cells := re.findall(r"\$\{(.*?)\}\s*(?:\||$)", row):
            yield Piece("row", tuple(("value", cell) for cell in cells), row.strip(), line, table)


def _is_set_up(piece: Piece) -> bool:
    return bool(_SET_UP.fullmatch(piece.owner)) or "autouse" in text(piece.top).partition("def ")[0]


def _nodes(test: Test) -> list[Node]:
    return [*test.marks, *filter(None, [test.body])]


def _start(node: Node) -> int:
    return node.start_byte


def _sort(node: Node, head: str, whole: str) -> Sort:
    if _IMPORTS.match(head):
        return "import"
    if head.startswith(("if ", "if(")) and re.match(rf"\W*(?:{_FAILS})", whole[len(head) :]):
        return "guard"
    if node.type.endswith(("_definition", "function_declaration", "function_item")):
        return "other"
    return "assertion" if _ASSERTS.search(_QUOTED.sub('""', head)) else "other"


def _separated(brackets: Node, separator: str) -> list[list[Node]]:
    found: list[list[Node]] = [[]]
    for child in brackets.children[1:-1]:
        if child.type == separator:
            found.append([])
        elif not child.is_extra:
            found[-1].append(child)
    return [each for each in found if each]
