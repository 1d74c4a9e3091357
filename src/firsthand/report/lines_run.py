"""Which of the changed lines the tests ran."""

from collections.abc import Sequence
from typing import NamedTuple

from firsthand.engine import findings
from firsthand.evidence.change.experiments.keeping import MOST_OF_A_KIND
from firsthand.evidence.change.files import Change
from firsthand.evidence.change.statements import changed_statements
from firsthand.evidence.status import CheckStatus
from firsthand.leases import spans
from firsthand.leases.spans import Span


class LinesRun(NamedTuple):
    """Of one file. A line in neither holds no changed statement."""

    ran: list[Span]
    unrun: list[Span]


def by_file(change: Change, statuses: Sequence[CheckStatus]) -> dict[str, LinesRun]:
    """Only for the files whose statements were watched on today's contents."""
    watched = {path for status in statuses for path in status.assessment.statements}
    found = {}
    all_unrun = [each for each in findings.of(statuses) if each.kind == "unrun"]
    # Past this limit, a statement without a finding need not have run.
    is_cut = any(_count_unrun(status) >= MOST_OF_A_KIND for status in statuses)
    for path in watched & change.files.keys():
        unrun = spans.merged((each.line, max(each.line, each.last_line)) for each in all_unrun if each.path == path)
        statements = changed_statements(change.files[path], _language(path)) or []
        lines = spans.merged((each.line, each.last_line) for each in statements)
        found[path] = LinesRun([] if is_cut else spans.without(lines, unrun), unrun)
    return found


def _count_unrun(status: CheckStatus) -> int:
    return sum(each.kind == "unrun" for each in status.assessment.findings)


def _language(path: str) -> str:
    return {"py": "python", "go": "go"}.get(path.rpartition(".")[2], "javascript")
