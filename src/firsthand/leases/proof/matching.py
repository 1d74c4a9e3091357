"""Matching lines with an automaton. Python's `re` backtracks, so an agent's pattern could hang the server in it."""

import re
from collections.abc import Callable

from firsthand.leases.proof.patterns import Node, Unpredictable, parse
from firsthand.shell.views.model import Pattern

MAX_STATES = 5000
_BEFORE, _AFTER = {"word": "w", "line": "^"}, {"word": "W", "line": "$"}
# Whether an edge holds between two kinds of character: `w` for a word's, `-` for another, and nothing past the line.
_EDGES: dict[str, Callable[[str, str], bool]] = {
    "^": lambda left, right: not left,
    "$": lambda left, right: not right,
    "b": lambda left, right: (left == "w") != (right == "w"),
    "B": lambda left, right: (left == "w") == (right == "w"),
    "<": lambda left, right: left != "w" == right,
    ">": lambda left, right: left == "w" != right,
    "w": lambda left, right: left != "w",
    "W": lambda left, right: right != "w",
}


class Budget:
    """The work left for one output, in units of about one step of the automaton."""

    def __init__(self) -> None:
        self.left = 10_000_000

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise Unpredictable


class _Position:
    """A set of states that the automaton can be in, and where each character was found to lead from there."""

    __slots__ = ("left", "moves", "states")

    def __init__(self, states: frozenset[int], left: str) -> None:
        self.states, self.left = states, left
        self.moves: dict[str, _Position] = {}


_MATCHED = _Position(frozenset(), "")


class Matcher:
    def __init__(self, pattern: Pattern | None, budget: Budget) -> None:
        if pattern is None:
            raise Unpredictable
        self.budget, self.ignore_case = budget, pattern.ignore_case
        self.flags = re.IGNORECASE if pattern.ignore_case else re.NOFLAG
        tree = parse(pattern)
        self.needles = [self._fold(_needle(branch)) for branch in tree.children]
        self.literal = not pattern.whole and all(n.kind == "letter" for each in tree.children for n in each.children)
        if pattern.whole:
            ends = Node("edge", _BEFORE[pattern.whole]), Node("edge", _AFTER[pattern.whole])
            tree = Node("all", children=(ends[0], tree, ends[1]))
        # A state tests a character, tests an edge, or only leads on. State 0 accepts.
        self.states: list[tuple[re.Pattern[str] | str | None, list[int]]] = [(None, [])]
        self.entry = 0 if self.literal else self._build(tree, 0)
        self.positions: dict[tuple[frozenset[int], str], _Position] = {}
        self.start = _Position(frozenset(), "")
        self.answers: dict[bytes, bool] = {}

    def __call__(self, line: bytes) -> bool:
        answer = self.answers.get(line)
        if answer is None:
            text = line.decode(errors="replace").removesuffix("\n")
            self.budget.spend(len(self.needles) * (2 + len(text) // 32))
            answer = any(map(self._fold(text).__contains__, self.needles)) and (self.literal or self._run(text))
            self.answers[line] = answer
        return answer

    def _fold(self, text: str) -> str:
        return text.lower() if self.ignore_case else text

    def _add(self, test: re.Pattern[str] | str | None, following: list[int]) -> int:
        if len(self.states) > MAX_STATES:
            raise Unpredictable
        self.states.append((test, following))
        return len(self.states) - 1

    def _build(self, node: Node, then: int) -> int:
        self.budget.spend(40)
        if node.kind == "edge":
            return self._add(node.text, [then])
        if node.kind == "any":
            return self._add(None, [self._build(child, then) for child in node.children])
        if node.kind == "all":
            for child in reversed(node.children):
                then = self._build(child, then)
            return then
        if node.kind == "repeat":
            if node.most is None:
                then = self._add(None, [then])
                self.states[then][1].append(self._build(node.children[0], then))
            for _ in range((node.most or 0) - node.least):
                then = self._add(None, [then, self._build(node.children[0], then)])
            for _ in range(node.least):
                then = self._build(node.children[0], then)
            return then
        try:
            test = re.compile(node.text if node.kind == "set" else re.escape(node.text), self.flags)
        except re.error:
            raise Unpredictable from None
        return self._add(test, [then])

    def _run(self, text: str) -> bool:
        self.budget.spend(len(text))
        position = self.start
        for letter in text:
            position = position.moves.get(letter) or self._move(position, letter)
            if position is _MATCHED:
                return True
        return (position.moves.get("") or self._move(position, "")) is _MATCHED

    def _move(self, position: _Position, letter: str) -> _Position:
        right = letter and ("w" if letter.isalnum() or letter == "_" else "-")
        pending = [self.entry, *position.states]
        visited: set[int] = set()
        reached: set[int] = set()
        while pending:
            if (state := pending.pop()) not in visited:
                visited.add(state)
                test, following = self.states[state]
                if isinstance(test, re.Pattern):
                    reached.update(following if test.match(letter) else ())
                elif test is None or _EDGES[test](position.left, right):
                    pending += following
        self.budget.spend(50 + 10 * len(visited))
        key = frozenset(reached), right
        position.moves[letter] = _MATCHED if 0 in visited else self.positions.setdefault(key, _Position(*key))
        return position.moves[letter]


def _needle(branch: Node) -> str:
    """The longest text that every match of the branch holds."""
    return max("".join(node.text if node.kind == "letter" else "\n" for node in branch.children).split("\n"), key=len)
