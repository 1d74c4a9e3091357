"""Running a sed or awk script that only chooses lines."""

from collections.abc import Iterator

from firsthand.leases.proof.matching import Budget, Matcher
from firsthand.leases.proof.stream import Line, Stream, ended
from firsthand.shell.views.model import Pattern, Rule, Script


def run(script: Script, files: list[Stream], budget: Budget) -> list[Line]:
    if len(files) > 1 and not script.separate:
        files = [[line for stream in files for line in stream]]
    chosen: list[tuple[int, Line]] = []
    for stream in files:
        if script.quiet and all(map(_is_window, script.rules)):
            chosen += _windows(script, stream, budget)
            continue
        lines = stream[:]
        budget.spend(4 * len(lines) * len(script.rules))
        numbers, has_quit = _simulate(script, lines, budget)
        chosen += [(number, lines[number - 1]) for number in numbers]
        if has_quit:
            break
    if script.label:
        return ended([((script.label % number).encode() + data, origins) for number, (data, origins) in chosen])
    lines = [line for _, line in chosen]
    # sed leaves the very last line without an ending if it had none.
    return ended(lines) if script.program == "awk" else ended(lines[:-1]) + lines[-1:]


def _is_window(rule: Rule) -> bool:
    plain = rule.action == "print" and not rule.negated and not rule.flagged
    return plain and isinstance(rule.first, int) and rule.first > 0 and isinstance(rule.last, int | None)


def _windows(script: Script, stream: Stream, budget: Budget) -> list[tuple[int, Line]]:
    chosen: list[tuple[int, Line]] = []
    for rule in script.rules:
        assert isinstance(rule.first, int)
        last = rule.last if isinstance(rule.last, int) else rule.first
        if last < rule.first:
            last = rule.first if script.program == "sed" else len(stream)
        lines = stream[rule.first - 1 : last]
        budget.spend(4 * len(lines))
        chosen += enumerate(lines, rule.first)
    return sorted(chosen, key=lambda each: each[0]) if len(script.rules) > 1 else chosen


def _simulate(script: Script, lines: list[Line], budget: Budget) -> tuple[list[int], bool]:
    """The numbers of the lines printed, and whether the script quit."""
    rules = [(rule, _Selector(rule, script.program == "awk", len(lines), budget)) for rule in script.rules]
    printed: list[int] = []
    flag = False
    for number, (data, _) in enumerate(lines, 1):
        for rule, selects in rules:
            if (rule.flagged and not flag) or selects(number, data) == rule.negated:
                continue
            if rule.action == "delete":
                break
            if rule.action == "quit":
                if not script.quiet:
                    printed.append(number)
                return printed, True
            if rule.action == "print":
                printed.append(number)
            else:
                flag = rule.action == "set"
        else:
            if not script.quiet:
                printed.append(number)
    return printed, False


class _Selector:
    """One rule's addresses, and whether its range is open."""

    def __init__(self, rule: Rule, awk: bool, count: int, budget: Budget) -> None:
        self.first, self.last = (
            Matcher(end, budget) if isinstance(end, Pattern) else count if end == "$" else end
            for end in (rule.first, rule.last)
        )
        self.spans = list(_spans(self.first)) if isinstance(self.first, str) else []
        self.awk = awk
        self.open = self.began = rule.first == 0
        self.until: int | None = None

    def __call__(self, number: int, data: bytes) -> bool:
        first, last = self.first, self.last
        if first is None:
            return True
        if isinstance(first, str):
            return any(low <= number <= high for low, high in self.spans)
        if last is None:
            return number == first if isinstance(first, int) else first(data)
        if self.open and self.until is not None and number > self.until:
            self.open = False
        if self.open:
            self.open = not last(data) if isinstance(last, Matcher) else number != self.until
            return True
        if isinstance(first, int):
            # An earlier `d` may have hidden the range's first line from this rule.
            if self.began or number < first or (number > first and isinstance(last, int) and number > last):
                return False
        elif not first(data):
            return False
        self.began = True
        if isinstance(last, Matcher):
            self.open = not (self.awk and last(data))
        else:
            self.until = number + int(last) if isinstance(last, str) else last
            self.open = self.until > number
            if self.awk and self.until < number:
                self.open, self.until = True, None
        return True


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for span in text.split(","):
        low, high = span.split("-")
        yield int(low), int(high)
