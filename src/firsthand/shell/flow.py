"""Follows control flow, to learn the shell's state at each command and which exit statuses reach the end.

Every call has one bit. Walking a node turns the calls known to have succeeded before it into an `Outcome`: those known
to have succeeded if the node exits 0, and if it does not. Where paths meet, only what holds on both is kept.

The same walk lists the pipelines whose output reaches the agent. A command appends its own, and each construct around
it amends those from its `first` on: a pipe joins them, a condition makes them uncertain, a substitution drops them.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TypeAlias

from firsthand.argv.values import Value, is_glob, known, opaque
from firsthand.shell.analysis import Call, Write
from firsthand.shell.expand import CWD, ERREXIT, PIPEFAIL, Expander
from firsthand.shell.trace import Pipeline, Stage
from firsthand.shell.tree import (
    MAX_COMMANDS,
    TOO_DEEP,
    TOO_MANY,
    Compound,
    Node,
    Redirect,
    Simple,
    Unsupported,
    spelling,
)

Outcome: TypeAlias = tuple[int, int]
NEVER = -1  # every bit: anything holds on a path that is never taken
MAX_UNROLLED = 64
_CONDITIONS = ("test", "[", "[[", "((", "false", "grep", "which", "command")


class Flow(Expander):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []  # `hidden_by` holds what would be to blame, should the status prove hidden
        self.writes: list[Write] = []
        self.pipelines: list[Pipeline] = []
        self.unread = ""  # why a part of it was too much to analyse
        self.functions: set[str] = set()
        self.exits = NEVER  # what holds wherever this shell may already have exited 0
        self.early_exit = ""
        self.tested = False  # in a condition, where `set -e` does not apply
        self.substituted = 0  # the success of the latest substitution
        self.steps = 0
        self.stages: list[int] = []  # the success of each command in the latest pipeline

    def simple(self, node: Simple, facts: int, blame: str) -> Outcome:
        raise NotImplementedError

    def redirect(self, redirects: Iterable[Redirect]) -> tuple[str | None, str | None, str]:
        raise NotImplementedError

    def prints(self, first: int, *stages: Stage) -> None:
        """One pipeline stands for all from `first` on."""
        self.pipelines[first:] = [Pipeline(list(stages), len(self.writes))]

    def connect(self, first: int, file: str | None, output: str) -> None:
        """Apply a command's redirects to what it printed."""
        printed = self.pipelines[first:]
        if file is not None and len(printed) == 1 and printed[0].stages[0].input is None:
            printed[0].stages[0].input = file
        for pipeline in printed:
            if pipeline.stages[-1].output == "shown":
                pipeline.stages[-1].output = output

    def _may_skip(self, first: int) -> None:
        for pipeline in self.pipelines[first:]:
            pipeline.certain = False

    def pass_over(self, error: Unsupported, where: str) -> None:
        """Go on after a part that is not analysed, since what stands around it may still be refused."""
        self.doubt(f"in {where}, {error}")
        if str(error) in (TOO_DEEP, TOO_MANY):
            self.unread = f"in {where}, {error}"

    def may_exit(self, facts: int, cause: str) -> None:
        self.exits &= facts
        self.early_exit = self.early_exit or cause

    def is_set(self, option: str) -> bool:
        return self.state.get(option) == "on"

    def walk(self, node: Node, facts: int, blame: str) -> Outcome:
        self.steps += 1
        if self.steps > 4 * MAX_COMMANDS:
            raise Unsupported(TOO_MANY)
        if isinstance(node, Simple):
            success, failure = self.simple(node, facts, blame)
        else:
            success, failure = _WALKS[node.kind](self, node, facts, blame)
            if node.kind not in ("pipeline", "subshell"):
                return success, failure
        return success, NEVER if self.is_set(ERREXIT) and not self.tested else failure

    def apart(self, node: Node, facts: int, blame: str, state: dict[str, str] | None = None) -> int:
        """Walk in a shell of its own, and return what holds if that shell exits 0."""
        saved = self.state, self.exits, self.assigned
        self.last_stages = []
        self.state, self.exits, self.assigned = dict(self.state) if state is None else state, NEVER, []
        success = self.walk(node, facts, blame)[0] & self.exits
        self.state, self.exits, self.assigned = saved
        self.last_success = 0
        return success

    def substitute(self, body: Node) -> None:
        first, self.last_success = len(self.pipelines), 0
        self.substituted = self.apart(body, 0, "a substitution", {**self.state, ERREXIT: "off"})
        del self.pipelines[first:]

    def forget(self, names: Iterable[str]) -> None:
        for name in list(names):
            self.store(name, None)

    def _merge(self, other: dict[str, str]) -> None:
        for name in self.state.keys() | other.keys():
            mine, theirs = self.state.get(name), other.get(name)
            if mine is not theirs and not (type(mine) is type(theirs) is str and mine == theirs):
                self.state[name] = opaque("$" + name)

    def _test(self, node: Node, facts: int, blame: str) -> Outcome:
        tested, self.tested = self.tested, True
        outcome = self.walk(node, facts, blame)
        self.tested = tested
        return outcome

    def _sequence(self, node: Compound, facts: int, blame: str) -> Outcome:
        success, failure = facts, NEVER
        stages: list[int] = []
        for index, child in enumerate(node.children, 1):
            later = f"`{_name(node.children[index])}` running after it" if index < len(node.children) else blame
            self.last_stages = stages if isinstance(child, Simple) else []
            success, failure = self.walk(child, success & failure, later)
            self.last_success, self.last_stages = success, []
            stages = self.stages if isinstance(child, Compound) and child.kind == "pipeline" else []
        return success, failure

    def _chain(self, node: Compound, facts: int, blame: str) -> Outcome:
        blames = [blame]
        for operator, child in zip(node.words[::-1], node.children[::-1], strict=False):
            blames.append(f"`|| {_name(child)}`" if operator == "||" else blames[-1])
        success, failure = self._test(node.children[0], facts, blames.pop())
        skipped: list[dict[str, str]] = []  # the states in which the rest may have been skipped
        previous, mark = None, 0
        certain = True
        for operator, (earlier, child) in zip(node.words, pairwise(node.children), strict=True):
            first = len(self.pipelines)
            walk = self._test if len(blames) > 1 else self.walk
            if previous not in (None, operator):
                self._settle(skipped, node)
            previous = operator
            before = dict(self.state)
            if not skipped or len(self.assigned) != mark:
                skipped.append(before)
            mark = len(self.assigned)
            if operator == "&&":
                self.last_success = 0
                success, failed = walk(child, success, blames.pop())
                failure &= failed
            else:
                self.last_success = NEVER
                succeeded, failure = walk(child, failure, blames.pop() or "an earlier `||` that can skip it")
                success &= succeeded
                if succeeded == failure == NEVER:
                    self.state = before
            certain = certain and operator == "&&" and isinstance(earlier, Simple) and _name(earlier) == "cd"
            if not certain:
                self._may_skip(first)
        self._settle(skipped, node)
        return success, failure

    def _settle(self, skipped: list[dict[str, str]], chain: Compound) -> None:
        cwd = self.state.get(CWD)
        for state in skipped:
            self._merge(state)
        skipped.clear()
        # In `mkdir x && cd x` the first step is expected to work, as `cd` itself is. In `test -d x && cd x` it is not.
        if cwd is not None and cwd is not self.state.get(CWD):
            moves = [index for index, child in enumerate(chain.children) if _name(child) in ("cd", "pushd", "popd")]
            end = moves[-1] if moves else len(chain.children)
            if "||" not in chain.words[:end] and not any(_name(c) in _CONDITIONS for c in chain.children[:end]):
                self.state[CWD] = cwd

    def _pipeline(self, node: Compound, facts: int, blame: str) -> Outcome:
        pipefail = self.is_set(PIPEFAIL)
        piped = blame if pipefail else f"a pipe into `{_name(node.children[-1])}`"
        success, first = facts, len(self.pipelines)
        stages: list[Stage] = []
        successes = []
        for child in node.children[:-1]:
            self.last_success = 0
            passed = self.apart(child, facts, piped)
            successes.append(passed)
            if pipefail:
                success |= passed
            stages += self._take_stages(first)
        # zsh, and bash with `lastpipe`, run the last stage in the shell itself.
        state = dict(self.state)
        self.stages = [*successes, self.apart(node.children[-1], facts, blame, state)]
        success |= self.stages[-1]
        self.forget(name for name, value in state.items() if self.state.get(name) is not value)
        self.prints(first, *stages, *self._take_stages(first))
        return success, facts

    def _take_stages(self, first: int) -> list[Stage]:
        """What one command of a pipeline printed, if that is itself one pipeline that runs once."""
        printed = self.pipelines[first:]
        del self.pipelines[first:]
        if len(printed) == 1 and printed[0].certain and printed[0].repeated_for is None:
            return printed[0].stages
        return [Stage([], None)]

    def _subshell(self, node: Compound, facts: int, blame: str) -> Outcome:
        return self.apart(node.children[0], facts, blame), facts

    def _background(self, node: Compound, facts: int, blame: str) -> Outcome:
        first = len(self.pipelines)
        self.apart(node.children[0], facts, "`&`, which runs it in the background")
        self.prints(first, Stage([], None))
        return facts, facts

    def _not(self, node: Compound, facts: int, blame: str) -> Outcome:
        success, failure = self._test(node.children[0], facts, "`!`")
        return failure, success

    def _redirected(self, node: Compound, facts: int, blame: str) -> Outcome:
        _, file, output = self.redirect(node.redirects)
        first = len(self.pipelines)
        success, failure = self.walk(node.children[0], facts, blame)
        self.connect(first, file, output)
        # Under `set -e` too, bash goes on when a compound command's redirect fails.
        return success, failure & facts

    def _if(self, node: Compound, facts: int, blame: str) -> Outcome:
        success = failure = NEVER
        ends, first = [], len(self.pipelines)
        for condition, body in zip(node.children[::2], node.children[1::2], strict=False):
            passed, facts = self._test(condition, facts, "an `if`")
            before, self.last_success = dict(self.state), 0
            outcome = self.walk(body, passed, "an `if`")
            success, failure = success & outcome[0], failure & outcome[1]
            ends.append(self.state)
            self.state, self.last_success = before, NEVER
        outcome = self.walk(node.children[-1], facts, "an `if`") if len(node.children) % 2 else (facts, NEVER)
        for state in ends:
            self._merge(state)
        self._may_skip(first)
        return success & outcome[0], failure & outcome[1]

    def _case(self, node: Compound, facts: int, blame: str) -> Outcome:
        for word in node.words:
            self.value(word)
        first = len(self.pipelines)
        for child in node.children:
            self.perhaps(child, facts, "a `case`")
        self._may_skip(first)
        return facts, facts

    def _function(self, node: Compound, facts: int, blame: str) -> Outcome:
        name = spelling(node.words[0])
        self.doubt(f"it defines the function `{name}`")
        self.functions.add(name)
        if name.startswith("command_not_found_handle"):
            self.may_exit(facts, f"the function `{name}`")
        first = len(self.pipelines)
        self.apart(node.children[0], facts, "a function", {CWD: self.state[CWD]})
        del self.pipelines[first:]
        return facts, facts

    def perhaps(self, node: Node, facts: int, blame: str, counter: str = "") -> bool:
        """Walk something that may run only in part. Returns whether it changed state that was known."""
        before, mark, exits = dict(self.state), len(self.assigned), self.exits
        self.exits, self.last_success = NEVER, 0
        self.walk(node, facts, blame)
        self.exits = exits if self.exits == NEVER else exits & facts
        changed = set(self.assigned[mark:])
        counters = {name: self.state[name] for name in changed if _counts(before.get(name), self.state.get(name))}
        self.forget(changed)
        self.state.update(counters)
        return any(name in before and _says_something(before[name], name in counters) for name in changed - {counter})

    def _repeat(self, body: Node, facts: int, name: str = "", value: str | None = None) -> None:
        """A second pass starts from what the first one left, and so stands for all later ones."""
        first, changed = len(self.pipelines), True
        while changed:
            del self.pipelines[first:]
            if name:
                self.store(name, value)
            changed = self.perhaps(body, facts, "a loop", name)
        for pipeline in self.pipelines[first:]:
            pipeline.repeated_for = value or ""

    def _while(self, node: Compound, facts: int, blame: str) -> Outcome:
        tested, self.tested = self.tested, True
        self._repeat(Compound("sequence", node.children), facts)
        self.tested = tested
        return facts, facts

    def _for(self, node: Compound, facts: int, blame: str) -> Outcome:
        name, items = spelling(node.words[0]), self.arguments(node.words[1:])
        self.doubt_assignment(name)
        if not name or not items or len(items) > MAX_UNROLLED or self.steps > MAX_COMMANDS // 10:
            self._repeat(node.children[0], facts, name)
        else:
            for item in items:
                if known(item) and not is_glob(item):
                    self.store(name, item)
                    self.perhaps(node.children[0], facts, "a loop")
                else:
                    self._repeat(node.children[0], facts, name, item)
        self.store(name, None)
        return facts, facts


def _counts(before: str | None, now: str | None) -> bool:
    """Whether a variable was a number and is now the result of arithmetic."""
    was = before.numeric if isinstance(before, Value) else before is not None and before.isdigit()
    return was and isinstance(now, Value) and now.numeric and not now.facts


def _says_something(value: str, still_a_number: bool) -> bool:
    return not isinstance(value, Value) or value.known or (value.operand and not still_a_number)


def _name(node: Node) -> str:
    """The first program in a node, for messages."""
    while isinstance(node, Compound):
        if not node.children or node.kind in ("if", "for", "while", "case"):
            return node.kind
        node = node.children[0]
    if node.words:
        return spelling(node.words[0])[:40]
    return node.assignments[0][0] + "=" if node.assignments else ">"


_WALKS: dict[str, Callable[[Flow, Compound, int, str], Outcome]] = {
    "sequence": Flow._sequence,
    "chain": Flow._chain,
    "pipeline": Flow._pipeline,
    "subshell": Flow._subshell,
    "background": Flow._background,
    "not": Flow._not,
    "redirected": Flow._redirected,
    "if": Flow._if,
    "case": Flow._case,
    "function": Flow._function,
    "while": Flow._while,
    "for": Flow._for,
}
