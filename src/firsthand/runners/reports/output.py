"""Finding the test runs in a command's output."""

import re
from collections.abc import Iterable
from functools import cache
from pkgutil import resolve_name

from firsthand.runners.reports.lines import lines
from firsthand.runners.reports.markers import MARKERS
from firsthand.runners.reports.model import Report
from firsthand.runners.reports.reader import Reader, total
from firsthand.runners.reports.usage import is_refusal
from firsthand.runners.reports.workspaces import Tasks
from firsthand.runners.table import all_runners
from firsthand.text import clip

_MOST_TASKS = 1000
_ANY_MARKER = re.compile("|".join(MARKERS.values()))


@cache
def _names() -> tuple[str, ...]:
    """Every reader, in the order in which they may claim a line."""
    return tuple(dict.fromkeys([*(name for runner in all_runners() for name in runner.readers.split()), *MARKERS]))


def _load(name: str) -> Reader:
    reader: Reader = resolve_name(f"firsthand.runners.reports.{name}")()
    return reader


class _Stream:
    """The lines of one task. Tasks that run at once interleave theirs."""

    def __init__(self) -> None:
        self.loaded = {name: _load(name) for name in _names() if name not in MARKERS}
        self.readers = list(self.loaded.values())
        self.latest = self.readers[0]
        self.previous: str | None = None

    def feed(self, line: str) -> bool:
        if self.latest.quoting:
            self.latest.feed(line)
            return True
        previous, self.previous = self.previous, line
        if self.latest.feed(line):
            return True
        if _ANY_MARKER.match(line):
            self._wake(line, previous)
        for reader in self.readers:
            if reader is not self.latest and reader.feed(line):
                self.latest = reader
                return True
        return False

    def _wake(self, line: str, previous: str | None) -> None:
        for name, marker in MARKERS.items():
            if name not in self.loaded and re.match(marker, line):
                self.loaded[name] = _load(name)
                self.loaded[name].preceded_by = previous
        self.readers = [self.loaded[each] for each in _names() if each in self.loaded]


def read_output(chunks: Iterable[str]) -> Report | None:
    """The sum of the runs in merged stdout and stderr, or None if no runner is recognised."""
    tasks = Tasks()
    main = _Stream()
    streams = {tasks.current: main}
    refusal = line = ""
    for line in lines(chunks):
        if main.feed(line):
            continue
        prefixed = tasks.split(line)
        task, text = prefixed or (tasks.current, line)
        if task not in streams and len(streams) < _MOST_TASKS:
            streams[task] = _Stream()
        if not prefixed:
            main = streams.get(task, main)
        elif task in streams and streams[task].feed(text):
            continue
        if not refusal and is_refusal(text):
            refusal = clip(text.strip(), 300)
    reports = [
        tasks.named(task, report)
        for task, stream in streams.items()
        for reader in stream.readers
        if (report := reader.report())
    ]
    # A quiet run that dies leaves only its progress marks, with no newline after them.
    if not line.strip(".sxFE") and "." in line:
        reports.append(Report())
    report = _sum(reports)
    if refusal and not (report.passed or report.failed or report.errors or report.skipped):
        return report._replace(usage_error=refusal)
    return report if reports else None


def _sum(reports: list[Report]) -> Report:
    environments = [report for report in reports if report.runners == ("tox",)]
    results = [report for report in reports if report.runners != ("tox",)]
    if not (environments and results):
        return total(reports)
    from firsthand.runners.reports.tox import beside_results

    return beside_results(total(environments), total(results))
