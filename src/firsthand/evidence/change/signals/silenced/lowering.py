"""In which ways one tool's new settings ask less than its old ones."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from firsthand.evidence.change.signals.silenced.tools import Tool
from firsthand.evidence.inventory.selection import covers, holds_no_tests, tidy

# Each key with its values, and for each value the file that has it. A key for some files only has `[their pattern]`.
Settings = dict[str, dict[str, str]]
# The keys for the scripts and targets in which the tool decides the outcome, and those in which it does not.
DECIDES, HIDDEN = "(decides)", "(hidden)"

_LEVELS = (
    ("off", "0", "allow", "none", "false", "ignore", "skip"),
    ("info", "information", "hint", "basic", "silent", "fast"),
    ("warn", "warning", "1", "standard", "normal", "on"),
    ("error", "2", "deny", "forbid", "true", "strict", "all", "recommended"),
)
_RANKS = {word: rank for rank, words in enumerate(_LEVELS) for word in words}
_ON = frozenset({"true", "1", "yes", "on"})


class Loss(NamedTuple):
    path: str
    key: str
    words: str
    mark: str  # text on the line that did it


class Comparison:
    def __init__(self, tool: Tool, old: Settings, new: Settings, exists: Callable[[str], bool]) -> None:
        self.tool, self.old, self.new, self.exists = tool, old, new, exists

    def losses(self) -> Iterator[Loss]:
        tool = self.tool
        rules = (
            (tool.exempts, self._exempted),
            (tool.demands, self._no_longer_demanded),
            (tool.covers, self._no_longer_covered),
            (tool.strict, self._switched_off),
            (tool.lax, self._switched_on),
            (tool.floors, self._floor_lowered),
            (tool.ceilings, self._ceiling_raised),
            (tool.levels, self._level_lowered),
        )
        yield from self._no_longer_decisive()
        for key in self.old | self.new:
            before, after = self.old.get(key, {}), self.new.get(key, {})
            rule = next((rule for pattern, rule in rules if _is(pattern, key)), None)
            if rule and list(before) != list(after):
                for words, mark in rule(key, self._values(key, before), self._values(key, after)):
                    path = after.get(mark) or before.get(mark) or next(iter((after or before).values()))
                    yield Loss(path, key, words, mark)

    def _no_longer_decisive(self) -> Iterator[Loss]:
        before, after = self.old.get(DECIDES, {}), self.new.get(DECIDES, {})
        hidden = self.new.get(HIDDEN, {})
        for target, path in before.items():
            if target in hidden and target not in self.old.get(HIDDEN, {}):
                yield Loss(hidden[target], HIDDEN, f"ignores a failure in `{target}`", target)
            elif not after:
                yield Loss(path, DECIDES, f"drops the call in `{target}`", target)

    def _values(self, key: str, values: dict[str, str]) -> list[str]:
        """A flag is read both as a switch and with a value. For a list of rules, only the value counts."""
        is_list = _is(self.tool.exempts, key) or _is(self.tool.demands, key)
        return [value for value in values if not (is_list and value == "true")]

    def _all(self, settings: Settings, pattern: str) -> set[str]:
        return {value for key, values in settings.items() if _is(pattern, key) for value in values}

    def _exempted(self, key: str, before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
        everywhere = {value for other in self.old if _leaf(other) == _leaf(key) for value in self.old[other]}
        known = before if "[" in key or "per-file" in key else everywhere
        for value in after:
            if not self._asked_before(value) or any(_includes(other, value) for other in known):
                continue
            if not self._is_beside_the_point(value):
                yield f"adds {value} to {key}", value

    def _asked_before(self, rule: str) -> bool:
        """Not if it is left out of a group of rules that the same change takes on."""
        old = self._all(self.old, self.tool.demands) | set(self.tool.usual)
        gained = self._all(self.new, self.tool.demands) - old
        return any(_includes(group, rule) for group in old) or not any(_includes(group, rule) for group in gained)

    def _is_beside_the_point(self, pattern: str) -> bool:
        """Build output, and the tests' own coverage."""
        if self.tool.name == "coverage" and re.search(r"\btests?\b|\bspec\b|__tests__|TYPE_CHECKING|pragma", pattern):
            return True
        return holds_no_tests(pattern) and pattern != ".*"

    def _no_longer_demanded(self, key: str, before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
        kept = self._all(self.new, self.tool.demands)
        if "select" not in self.new:
            kept.update(self.tool.usual)
        if key == "select" and not before:
            before = list(self.tool.usual)
        for rule in before:
            if not any(_includes(group, rule) for group in kept):
                yield f"drops {rule} from {key}", _leaf(key)

    def _no_longer_covered(self, key: str, before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
        for pattern in after:
            if pattern.startswith("!") and pattern not in before and not self._is_beside_the_point(pattern[1:]):
                yield f"adds {pattern} to {key}", pattern
        kept = [tidy(pattern) for pattern in after if not pattern.startswith("!")]
        if not kept or "true" in kept:  # everything
            return
        if not before and all(re.fullmatch(r"[^*]+\.(?:py|[cm]?[jt]sx?)", path) for path in kept):
            yield f"limits {key} to {', '.join(kept)}", after[0]
        for pattern in before:
            path = tidy(pattern)
            if not pattern.startswith("!") and not any(covers(wider, path) for wider in kept) and self.exists(path):
                yield f"drops {pattern} from {key}", _leaf(key)

    def _switched_off(self, key: str, before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
        if after and not _is_on(after) and (not before or _is_on(before)):
            yield f"turns {key} off", _leaf(key)
        elif not after and _is_on(before) and "[" not in key and not self._is_implied(key):
            yield f"drops {key}", _leaf(key)

    def _is_implied(self, key: str) -> bool:
        """As when single switches give way to `strict`, or move to a file that this one extends."""
        if any(_leaf(other) in ("strict", _leaf(key)) and _is_on(list(on)) for other, on in self.new.items()):
            return True
        return bool(self._all(self.new, "extends") - self._all(self.old, "extends"))

    def _switched_on(self, key: str, before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
        if _is_on(after) and not _is_on(before):
            yield f"turns {key} on", _leaf(key)

    def _floor_lowered(self, key: str, before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
        was, now = _number(before), _number(after)
        if was is None and now == 0 and not before:
            yield f"sets {key} to 0", _leaf(key)
        elif was is not None and now is not None and now < was:
            yield f"lowers {key} from {before[0]} to {after[0]}", _leaf(key)
        elif was and not after:
            moved = [_number(list(values)) for other, values in self.new.items() if self._is_new_floor(other)]
            if not any(floor is not None and floor >= was for floor in moved):
                yield f"drops {key}, which was {before[0]}", _leaf(key)

    def _is_new_floor(self, key: str) -> bool:
        return key not in self.old and _is(self.tool.floors, key)

    def _ceiling_raised(self, key: str, before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
        was, now = _number(before), _number(after)
        if was is not None and now is not None and (now > was or now < 0):
            yield f"raises {key} from {before[0]} to {after[0]}", _leaf(key)
        elif before and not after and key == "max-warnings":
            yield f"drops {key}, which was {before[0]}", key

    def _level_lowered(self, key: str, before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
        was, now = _rank(before), _rank(after)
        if now is None:
            if was == _RANKS["error"] and not after and not self._is_implied(key) and not self._has_moved(key):
                yield f"drops {key}, which was {before[0]}", _leaf(key)
        elif was is not None and now < was:
            yield f"lowers {key} from {before[0]} to {after[0]}", _leaf(key)
        elif was is None and now == 0 and not self._has_moved(key):
            yield f"sets {key} to {after[0]}", _leaf(key)

    def _has_moved(self, key: str) -> bool:
        """Whether the rule came from, or went to, another part of the settings."""
        here, there = (self.new, self.old) if key in self.new else (self.old, self.new)
        twins = [values for other, values in there.items() if other not in here and _leaf(other) == _leaf(key)]
        return any(_rank(list(values)) == _rank(list(here[key])) for values in twins)


def _is(pattern: str, key: str) -> bool:
    return bool(pattern and re.search(rf"(?:^|\.)(?:{pattern})$", key))


def _leaf(key: str) -> str:
    return key.removesuffix(".level").rpartition(".")[2].removeprefix("extend-")


def _includes(group: str, rule: str) -> bool:
    """As `E` and `E5` include `E501`."""
    if group == rule or (group == "ALL" and re.fullmatch(r"[A-Z]+\d*", rule)):
        return True
    return bool(re.fullmatch(r"[A-Z]+\d*", group) and re.fullmatch(rf"{group}\d+", rule))


def _is_on(values: list[str]) -> bool:
    return any(value.lower() in _ON for value in values)


def _number(values: list[str]) -> float | None:
    found = re.fullmatch(r"(-?\d+(?:\.\d+)?)%?", values[0]) if values else None
    return float(found[1]) if found else None


def _rank(values: list[str]) -> int | None:
    return _RANKS.get(values[0].lower()) if values else None
