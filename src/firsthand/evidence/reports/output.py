"""Finding the test runs in a command's output."""

import re
from collections.abc import Iterable

from firsthand.evidence.reports.bun import Bun
from firsthand.evidence.reports.cargo import Cargo
from firsthand.evidence.reports.go import Go
from firsthand.evidence.reports.jest import Jest
from firsthand.evidence.reports.lines import lines
from firsthand.evidence.reports.model import Report
from firsthand.evidence.reports.node import NodeSpec
from firsthand.evidence.reports.pytest import Pytest
from firsthand.evidence.reports.reader import Reader, total
from firsthand.evidence.reports.tap import Tap
from firsthand.evidence.reports.unittest import Unittest
from firsthand.evidence.reports.usage import is_refusal
from firsthand.evidence.reports.vitest import Vitest
from firsthand.text import clip

READERS: tuple[type[Reader], ...] = (Pytest, Unittest, Go, Cargo, Tap, NodeSpec, Vitest, Jest, Bun)
# mise and concurrently, turbo, pnpm, docker compose.
_PREFIX = re.compile(
    r"(\[(?!gw\d)[\w:@/.#-]{1,80}\]|[\w@/.-]{1,80}:[a-z][\w:-]{0,40}:|[\w@/.-]{1,80} (?:test|check)[\w:-]{0,40}:"
    r"|[\w.-]{1,80}-\d+ +\|)(?: |$)"
)
_MOST_PREFIXES = 1000


class _Stream:
    """The lines of one task. Tasks that run at once interleave theirs."""

    def __init__(self) -> None:
        self.readers = [reader() for reader in READERS]
        self.latest = self.readers[0]

    def feed(self, line: str) -> bool:
        if self.latest.quoting:
            self.latest.feed(line)
            return True
        if self.latest.feed(line):
            return True
        for reader in self.readers:
            if reader is not self.latest and reader.feed(line):
                self.latest = reader
                return True
        return False


def read_output(chunks: Iterable[str]) -> Report | None:
    """The sum of the runs in merged stdout and stderr, or None if no runner is recognised."""
    main = _Stream()
    streams = {"": main}
    refusal = line = ""
    for line in lines(chunks):
        if main.feed(line):
            continue
        text = line
        if (prefix := _PREFIX.match(line)) and (prefix[1] in streams or len(streams) < _MOST_PREFIXES):
            if prefix[1] not in streams:
                streams[prefix[1]] = _Stream()
            text = line[prefix.end() :]
            if streams[prefix[1]].feed(text):
                continue
        if not refusal and is_refusal(text):
            refusal = clip(text.strip(), 300)
    reports = [report for stream in streams.values() for reader in stream.readers if (report := reader.report())]
    # A quiet run that dies leaves only its progress marks, with no newline after them.
    if not line.strip(".sxFE") and "." in line:
        reports.append(Report())
    report = total(reports)
    if refusal and not (report.passed or report.failed or report.errors or report.skipped):
        return report._replace(usage_error=refusal)
    return report if reports else None
