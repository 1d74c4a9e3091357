"""Walks a command line and lists what each pipeline prints."""

import re
from collections.abc import Iterable, Sequence

from firsthand.shell.expand import CWD, Expander
from firsthand.shell.lexer import DECLARERS, parse
from firsthand.shell.summary import explain
from firsthand.shell.tree import Compound, Node, Redirect, Simple, Unsupported
from firsthand.shell.values import after, base_name, is_glob, join, known, literal, path_of, place
from firsthand.shell.views import glue
from firsthand.shell.views.model import JOIN, Output, Search, Step, View
from firsthand.shell.views.programs import stage

MAX_STEPS = 1000
MAX_UNROLLED = 64


def outputs_of(command: str) -> tuple[Output, ...]:
    walker = _Walker()
    walker.walk(parse(command), True)
    found = walker.outputs
    # A file that is written after it was shown no longer has the lines where they were.
    if any(isinstance(output.what, View) for output in found[: walker.last_unknown]):
        written = {base_name(write.path) for write in explain(command).writes if write.path}
        for index, (what, _) in enumerate(found):
            later = written.intersection(name for at, name in walker.mentioned if at > index)
            if isinstance(what, View) and later.intersection(map(base_name, what.paths)):
                found[index] = Output(None)
    return tuple(output for output in found if output.what != "")


class _Walker(Expander):
    def __init__(self) -> None:
        super().__init__()
        self.outputs: list[Output] = []
        self.mentioned: list[tuple[int, str]] = []  # file names in commands that may write, by place in `outputs`
        self.last_unknown = 0
        self.steps = 0

    def substitute(self, body: Node) -> None:
        """Its output is captured, and so shows nothing."""

    def doubt(self, reason: str) -> None:
        """Whether the line writes is not the question here."""

    def doubt_assignment(self, name: str) -> None:
        """As for `doubt`."""

    def walk(self, node: Node, certain: bool) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise Unsupported("it is too long")
        if isinstance(node, Simple):
            self._simple(node, certain)
        elif node.kind == "pipeline":
            self._pipeline(node.children, certain)
        elif node.kind in ("sequence", "not"):
            for child in node.children:
                self.walk(child, certain)
        elif node.kind == "chain":
            self._chain(node, certain)
        elif node.kind == "subshell":
            self._apart(node.children[0], certain)
        elif node.kind == "for":
            self._for(node, certain)
        elif node.kind in ("if", "case"):
            for child in node.children:
                self._perhaps(child)
        elif node.kind == "redirected" and self._keeps_output(node.redirects):
            self.walk(node.children[0], certain)
        elif node.kind == "function":
            raise Unsupported("a function can stand in for any program")
        else:
            mark = len(self.outputs)
            self._perhaps(node.children[-1])
            self.outputs[mark:] = [Output(None)]
            self.mentioned = [(min(at, mark), name) for at, name in self.mentioned]
            self._mention(self.value(redirect.target) for redirect in node.redirects)

    def _apart(self, node: Node, certain: bool) -> None:
        state = dict(self.state)
        self.walk(node, certain)
        self.state = state

    def _perhaps(self, node: Node, certain: bool = False) -> None:
        before = dict(self.state)
        self.walk(node, certain)
        for name in [name for name, value in self.state.items() if before.get(name) != value]:
            self.store(name, None)

    def _chain(self, node: Compound, certain: bool) -> None:
        self.walk(node.children[0], certain)
        for operator, previous, child in zip(node.words, node.children, node.children[1:], strict=False):
            certain = certain and operator == "&&" and isinstance(previous, Simple) and previous.words[:1] == ["cd"]
            if operator == "&&":
                self.walk(child, certain)
            else:
                self._perhaps(child)

    def _for(self, node: Compound, certain: bool) -> None:
        name, values = str(node.words[0]), self.arguments(node.words[1:])
        if len(values) <= MAX_UNROLLED and all(known(value) and not is_glob(value) for value in values):
            for value in values:
                self.store(name, value)
                self.walk(node.children[0], certain)
            return
        # Each file of a glob goes through the body alone.
        self.store(name, values[0] if len(values) == 1 and is_glob(values[0]) else None)
        mark = len(self.outputs)
        self._perhaps(node.children[0], certain)
        glob = self.state[name]
        self.outputs[mark:] = [
            Output(what._replace(each=True) if isinstance(what, View) and what.paths == (glob,) else None, sure)
            for what, sure in self.outputs[mark:]
        ]
        self.store(name, None)

    def _simple(self, node: Simple, certain: bool) -> None:
        argv = glue.unwrap(self.arguments(node.words))
        if not argv:
            for name, word in node.assignments:
                self.store(name.rstrip("+"), None if name.endswith("+") else self.value(word))
        elif argv[0] in ("cd", "pushd", "popd"):
            self._move(argv)
            if argv[0] != "cd":
                self.outputs.append(Output(None))
        elif argv[0] in DECLARERS:
            for word in argv[1:]:
                if found := re.match(r"(\w+)=", word):
                    self.store(found[1], after(word, found.end()))
        elif not self._keeps_output(node.redirects):
            self._unknown([node], "" if glue.printed(argv) is not None or stage(argv) else None)
        elif (text := glue.printed(argv)) is not None:
            self.outputs.append(Output(text, certain))
        elif base_name(argv[0]) in ("bash", "sh", "zsh") and len(argv) == 3 and argv[1] in ("-c", "-lc"):
            if literal(argv[2]):
                self._apart(parse(argv[2]), certain)
            else:
                self._unknown([node])
        else:
            self._pipeline([node], certain)

    def _move(self, argv: list[str]) -> None:
        operands = [word for word in argv[1:] if word not in ("--", "-P", "-L")]
        plain = len(operands) == 1 and operands[0] != "-" and not is_glob(operands[0])
        folder = join(self.cwd, path_of(operands[0])) if plain else None
        self.store(CWD, folder and place(folder, rooted=folder[0] in "~$"))

    def _keeps_output(self, redirects: Iterable[Redirect]) -> bool:
        return all(
            each.descriptor == "2" or each.operator == "<" or (each.operator, each.target) == (">&", "2")
            for each in redirects
        )

    def _pipeline(self, nodes: Sequence[Node], certain: bool) -> None:
        if view := self._view(nodes):
            self.outputs.append(Output(view, certain))
        else:
            self._unknown(nodes)

    def _view(self, nodes: Sequence[Node]) -> View | None:
        steps: list[Step] = []
        paths: list[str] | None = None
        for index, node in enumerate(nodes):
            if not isinstance(node, Simple) or not self._keeps_output(node.redirects):
                steps, paths = [], None
                continue
            argv = glue.unwrap(self.arguments(node.words))
            handed = glue.handed_files(argv)
            found = stage(argv if handed is None else handed)
            if not found or any(each.operator == ">&" and each.descriptor != "2" for each in node.redirects):
                steps, paths = [], None
                continue
            more, files = found[0], [] if found[1] == ["-"] else found[1]
            stdin = self.arguments(each.target for each in node.redirects if each.operator == "<")
            search = more[0] if isinstance(more[0], Search) else None
            if handed is not None:
                steps, paths = ([search._replace(recursive=True)], []) if search and not files else ([], None)
            elif files:
                steps, paths = more, files
            elif stdin:
                steps, paths = [JOIN, *more], stdin[-1:]
            elif search and search.recursive and (index == 0 or search.program != "rg"):
                steps, paths = more, []
            else:
                steps += more
        if paths is None or "-" in paths or not all(map(known, paths)):
            return None
        return View(self.cwd, tuple(paths), (steps[0], *(step for step in steps[1:] if step != JOIN)))

    def _unknown(self, nodes: Sequence[Node], prints: str | None = None) -> None:
        self.outputs.append(Output(prints))
        for node in nodes:
            if isinstance(node, Simple):
                self._mention(self.arguments([*node.words, *(each.target for each in node.redirects)]))
                if node.words[:1] in (["eval"], ["source"], ["."], ["read"]):
                    for name in self.state.keys() - {CWD}:
                        self.store(name, None)

    def _mention(self, words: Iterable[str]) -> None:
        self.last_unknown = len(self.outputs) - 1
        self.mentioned += [(self.last_unknown, base_name(word)) for word in words]
