"""What each step of a view prints, given its input."""

from collections.abc import Sequence
from itertools import count, groupby, pairwise

from firsthand.leases.proof import dumps, scripts
from firsthand.leases.proof.matching import Budget, Matcher
from firsthand.leases.proof.patterns import Unpredictable
from firsthand.leases.proof.stream import Lazy, Line, Stream, as_shown, ended, joined, of_text
from firsthand.shell.views.model import JOIN, Cut, Dump, Number, Reveal, Script, Search, Slice, Sort, Step

Input = tuple[str, Stream | None]  # a file's name as typed, and its lines if it exists


class Predictor:
    def __init__(self, shown: list[str]) -> None:
        self.shown = shown
        self.budget = Budget()

    def run(self, steps: Sequence[Step], inputs: list[Input]) -> list[Line]:
        stream: Stream = []
        for step in steps:
            stream = self._step(step, inputs)
            if isinstance(stream, list):
                self.budget.spend(2 * len(stream))
            inputs = [("(standard input)", stream)]
        return stream[:]

    def _step(self, step: Step, inputs: list[Input]) -> Stream:
        files = [stream for _, stream in inputs if stream is not None]
        if isinstance(step, Slice):
            return _slices(step, inputs)
        if isinstance(step, Script):
            return scripts.run(step, files, self.budget)
        if isinstance(step, Search):
            return self._search(step, inputs)
        if len(files) > 1 and step != JOIN:
            files = [ended(each[:]) for each in files]
        stream = files[0] if len(files) == 1 else joined(files)
        if isinstance(step, Number):
            return _numbered(step, stream)
        if isinstance(step, Reveal):
            return Lazy(len(stream), lambda start, stop: dumps.revealed(stream[start:stop], step))
        if isinstance(step, Dump):
            return dumps.dumped(stream[:], step.style)
        if isinstance(step, Sort):
            return self._sorted(step, ended(stream[:]))
        if isinstance(step, Cut):
            width, lines = step.width, ended(stream[:])
            return [line if len(line[0].rstrip(b"\r\n")) <= width else (line[0][:width] + b"\n", ()) for line in lines]
        if step.action == "uniq":
            return _uniq(ended(stream[:]))
        if step.action == "reverse":
            return joined([line] for line in reversed(stream[:]))
        if step.action == "drop-cr":
            lines = [(data.replace(b"\r\n", b"\n"), origins) for data, origins in stream]
            return [(data.replace(b"\r", b""), () if b"\r" in data else origins) for data, origins in lines]
        return stream

    def _sorted(self, step: Sort, lines: list[Line]) -> list[Line]:
        if step.keyed and step.unique:
            raise Unpredictable
        lines.sort(key=lambda line: line[0][:-1], reverse=step.reverse)
        lines = _uniq(lines) if step.unique else lines
        # The locale decides the order, and is not known. If it is not that of the bytes, the output itself tells.
        ranks = {text: rank for rank, text in enumerate(self.shown)}
        seen = [(ranks[text], line) for line in lines if (text := as_shown(line[0])) in ranks]
        if step.keyed or (len(seen) == len(self.shown) and any(a[0] > b[0] for a, b in pairwise(seen))):
            return [line for _, line in sorted(seen, key=lambda each: each[0])]
        return lines

    def _search(self, step: Search, inputs: list[Input]) -> list[Line]:
        if step.column or (step.heading and len(inputs) > 1):
            raise Unpredictable
        matches = Matcher(step.pattern, self.budget)
        named = len(inputs) > 1 if step.named is None else step.named
        rows: list[Line] = []
        for name, stream in inputs:
            lines = ended(stream[:]) if stream else []
            if lines and step.program == "rg":
                lines[0] = lines[0][0].removeprefix(b"\xef\xbb\xbf"), lines[0][1]
            self.budget.spend(4 * len(lines))
            hits = [index for index, (data, _) in enumerate(lines) if matches(data) != step.invert]
            # After its last match under `-m`, rg still marks a matching line of context as a match.
            marked = set(hits if step.program == "rg" else hits[: step.most])
            done = None
            for hit in hits[: step.most]:
                start = max(hit - step.before, done or 0)
                if rows and start != done and (step.before or step.after):
                    rows.append((b"--\n", ()))
                done = min(hit + step.after + 1, len(lines))
                for index in range(start, done):
                    mark = ":" if index in marked else "-"
                    prefix = name + mark if named else ""
                    if step.numbered:
                        prefix += f"{index + 1}{mark}"
                    rows.append((prefix.encode(errors="replace") + lines[index][0], lines[index][1]))
        return rows


def _uniq(lines: list[Line]) -> list[Line]:
    return [next(group) for _, group in groupby(lines, key=lambda line: line[0])]


def _slices(step: Slice, inputs: list[Input]) -> list[Line]:
    parts: list[Stream] = []
    for name, stream in inputs:
        if stream is not None:
            if len(inputs) > 1 if step.titles is None else step.titles:
                gap = "\n" if parts else ""
                parts.append(of_text(f"{gap}==> {name} <==\n"))
            parts.append(stream[step.start : step.stop] if step.unit == "lines" else _bytes(step, stream))
    return joined(parts)


def _bytes(step: Slice, stream: Stream) -> list[Line]:
    # A line has at least one byte, so N bytes from either end lie within N lines.
    lines = stream[min(step.start, 0) :] if step.stop is None or step.stop < 0 else stream[: step.stop]
    start, stop, _ = slice(step.start, step.stop).indices(sum(len(data) for data, _ in lines))
    kept: list[Line] = []
    offset = 0
    for data, origins in lines:
        if part := data[max(start - offset, 0) : max(stop - offset, 0)]:
            kept.append((part, origins if part == data else ()))
        offset += len(data)
    return kept


def _numbered(step: Number, stream: Stream) -> Stream:
    label = step.label.encode(errors="replace")

    def make(start: int, stop: int) -> list[Line]:
        lines = enumerate(stream[start:stop], step.first + start)
        return [(label % number + data, origins) for number, (data, origins) in lines]

    if step.blank is not None:
        numbers, blank = count(step.first), step.blank.encode()
        lines = [((blank if data == b"\n" else label % next(numbers)) + data, origins) for data, origins in stream]
        return ended(lines) if step.ends else lines
    return Lazy(len(stream), lambda start, stop: ended(make(start, stop))) if step.ends else Lazy(len(stream), make)
