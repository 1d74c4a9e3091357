"""Has tree-sitter parse a command line's outline, and lowers the result through an allow-list of node kinds."""

import sys
from functools import cache
from typing import TYPE_CHECKING

from firsthand.shell.tree import Compound, Node, Simple, Unsupported

if TYPE_CHECKING:
    import tree_sitter

_NOT_BASH = "it is not valid bash"
_SEQUENCES = ("program", "compound_statement", "do_group", "subshell")


@cache
def _language() -> "tree_sitter.Language":
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    from tree_sitter import Language

    # The grammar's `__init__` imports importlib.resources, which costs more than all the rest of an analysis.
    package = None if "tree_sitter_bash" in sys.modules else PathFinder.find_spec("tree_sitter_bash")
    binding = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if binding and binding.loader:
        module = module_from_spec(binding)
        binding.loader.exec_module(module)
        return Language(module.language())
    import tree_sitter_bash

    return Language(tree_sitter_bash.language())


class Outline:
    """Keywords and operators, with `c` for each simple command. What was left out is kept by its offset."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.length = 0
        self.held: dict[int, Simple] = {}
        self.trailing: dict[int, Simple] = {}  # the redirects after a compound command, by where it ends
        self.negated: set[int] = set()

    def add(self, piece: str) -> None:
        self.pieces.append(piece)
        self.length += len(piece) + 1

    def hold(self, piece: str) -> Simple:
        command = self.held[self.length] = Simple()
        self.add(piece)
        return command

    def close(self, keyword: str) -> Simple:
        self.add(keyword)
        command = self.trailing[self.length - 1] = Simple()
        return command

    def negate(self) -> None:
        self.negated ^= {self.length}

    def make_function(self) -> None:
        if self.pieces.pop() != "c":
            raise Unsupported(_NOT_BASH)
        self.length -= 2
        self.add("f()")

    def tree(self) -> Node:
        if self.pieces == ["c"] and not self.negated:
            return self.held[0]
        language = _language()
        from tree_sitter import Parser

        root = Parser(language).parse(" ".join(self.pieces).encode() + b"\n").root_node
        if root.has_error:
            raise Unsupported(_NOT_BASH)
        tree = self._command(root)
        if self.held or self.trailing or self.negated:
            raise Unsupported(_NOT_BASH)
        return tree

    def _take(self, node: "tree_sitter.Node") -> Simple:
        if node.start_byte not in self.held:
            raise Unsupported(_NOT_BASH)
        return self.held.pop(node.start_byte)

    def _sequence(self, nodes: "list[tree_sitter.Node]") -> Node:
        statements: list[Node] = []
        for node in nodes:
            if node.is_named:
                statements.append(self._statement(node))
            elif node.type == "&":
                statements[-1] = Compound("background", (statements[-1],))
        return statements[0] if len(statements) == 1 else Compound("sequence", tuple(statements))

    def _statement(self, top: "tree_sitter.Node") -> Node:
        """Lists and pipelines are flattened and grouped again, so that bash's precedence holds and not the parser's."""
        pipelines: list[list[tree_sitter.Node]] = [[]]
        operators = []
        stack = [top]
        while stack:
            node = stack.pop()
            kind = node.type
            if kind in ("list", "pipeline"):
                stack += node.children[::-1]
            elif kind in ("&&", "||"):
                operators.append(kind)
                pipelines.append([])
            elif kind != "|":
                pipelines[-1].append(node)
        links = []
        for stages in pipelines:
            negated = stages[0].start_byte in self.negated
            self.negated.discard(stages[0].start_byte)
            commands = tuple(map(self._command, stages))
            link = commands[0] if len(commands) == 1 else Compound("pipeline", commands)
            links.append(Compound("not", (link,)) if negated else link)
        return Compound("chain", tuple(links), tuple(operators)) if operators else links[0]

    def _command(self, node: "tree_sitter.Node") -> Node:
        kind = node.type
        if kind == "command" and node.end_byte - node.start_byte == 1:
            return self._take(node)
        trailing = None if kind == "program" else self.trailing.pop(node.end_byte, None)
        children = node.children
        lowered: Node
        if kind in _SEQUENCES:
            lowered = self._sequence(children)
            if kind == "subshell":
                lowered = Compound("subshell", (lowered,))
        elif kind == "if_statement":
            lowered = Compound("if", self._branches(children))
        elif kind == "while_statement":
            lowered = Compound("while", (self._sequence(children[:-1]), self._command(children[-1])))
        elif kind in ("for_statement", "function_definition"):
            words = tuple(self._take(node).words)
            lowered = Compound(kind.partition("_")[0], (self._command(children[-1]),), words)
        elif kind == "case_statement":
            items = [child for child in children if child.type == "case_item"]
            words = tuple(word for header in (node, *items) for word in self._take(header).words)
            lowered = Compound("case", tuple(self._sequence(item.children[2:]) for item in items), words)
        else:
            raise Unsupported(_NOT_BASH)
        if trailing and trailing.redirects:
            return Compound("redirected", (lowered,), redirects=tuple(trailing.redirects))
        return lowered

    def _branches(self, children: "list[tree_sitter.Node]") -> tuple[Node, ...]:
        groups: list[list[tree_sitter.Node]] = []
        for child in children:
            for node in child.children if child.type in ("elif_clause", "else_clause") else [child]:
                if node.type in ("if", "then", "elif", "else"):
                    groups.append([])
                else:
                    groups[-1].append(node)
        return tuple(map(self._sequence, groups))
