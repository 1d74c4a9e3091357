"""What the review of a change found, as data and as a few lines."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from firsthand.engine.project import Project
from firsthand.events import Caller
from firsthand.evidence.change.assessment import KINDS, in_order
from firsthand.evidence.status import CheckStatus
from firsthand.gates.outcome import spans
from firsthand.store.records.findings import Finding, Unchecked
from firsthand.store.records.runs import Failed
from firsthand.text import one_line, some

SHOWN = 5


def of(statuses: Sequence[CheckStatus]) -> list[Finding]:
    """Of several checks together, the worst first. What one check's tests miss, another's may see."""
    found = dict.fromkeys(each for status in statuses for each in status.assessment.findings)
    # A setting that only one check obeys is noted by the others.
    found = {each: None for each in found if each.level != "noted" or each._replace(level="reason") not in found}
    if any(_tests_the_change(status) for status in statuses):
        found = {each: None for each in found if each.kind != "vacuous"}
    return in_order([each for each in found if each.kind != "unrun" or _unrun_by_all(each, statuses)])


def _tests_the_change(status: CheckStatus) -> bool:
    assessment = status.assessment
    return bool(assessment.fails_on_old) and all(each.kind != "vacuous" for each in assessment.findings)


def _unrun_by_all(finding: Finding, statuses: Sequence[CheckStatus]) -> bool:
    watching = [status.assessment for status in statuses if finding.path in status.assessment.statements]
    return all(finding in assessment.findings for assessment in watching)


def of_a_refactor(status: CheckStatus) -> CheckStatus:
    """Its tests are meant to pass on the old code."""
    kept = tuple(each for each in status.assessment.findings if each.kind != "vacuous")
    return status._replace(assessment=status.assessment._replace(findings=kept))


def fails_on_old(statuses: Sequence[CheckStatus]) -> list[Failed]:
    return list({each.id: each for status in statuses for each in status.assessment.fails_on_old}.values())


def unchecked(statuses: Sequence[CheckStatus]) -> list[Unchecked]:
    uncompared = [Unchecked("weakened", why) for status in statuses for why in status.uncompared]
    return list(dict.fromkeys([*uncompared, *(each for status in statuses for each in status.assessment.unchecked)]))


def data_of(statuses: Sequence[CheckStatus]) -> dict[str, Any]:
    return {
        "findings": [each._asdict() for each in of(statuses)],
        "unchecked": [each._asdict() for each in unchecked(statuses)],
        "fails_on_old": [each.id for each in fails_on_old(statuses)],
        "missing_on_old": [each.id for each in fails_on_old(statuses) if each.kind == "import"],
        "old_failures": list(dict.fromkeys(each for status in statuses for each in status.old_failures)),
    }


def lines(statuses: Sequence[CheckStatus]) -> list[str]:
    """What needs a reason is left to the verdict's own words."""
    noted = []
    for kind, path, same in _noted_by_file(of(statuses)):
        if kind == "unrun" and len(same) > 1:
            noted.append(f"Noted (unrun): {path}:{spans(same)}: no test ran these {len(same)} changed statements")
        else:
            noted += [f"Noted ({kind}): {place(each)}{one_line(each.text, 240)}" for each in same]
    if len(noted) > SHOWN + 1:
        noted[SHOWN:] = [f"Noted: {len(noted) - SHOWN} more, in `firsthand check --json`"]
    return [*noted, *_good_news(statuses), *_not_checked(statuses)]


def _noted_by_file(findings: Sequence[Finding]) -> list[tuple[str, str, list[Finding]]]:
    """Within a kind, the file with the most comes first."""
    noted = [each for each in findings if each.level == "noted"]
    groups = [(kind, path, list(same)) for (kind, path), same in groupby(noted, lambda each: (each.kind, each.path))]
    return sorted(groups, key=lambda group: (KINDS.index(group[0]), -len(group[2])))


def news(project: Project, caller: Caller, statuses: Sequence[CheckStatus]) -> list[str]:
    """Those lines, unless this agent has had the same."""
    said = lines(statuses)
    return said if said and project.is_news(caller, "findings", "\n".join(said)) else []


def place(finding: Finding) -> str:
    if finding.line:
        return f"{finding.path}:{finding.line}: "
    return "" if finding.path in finding.text else f"{finding.path}: "


def watched_statements(statuses: Sequence[CheckStatus]) -> int:
    return sum({path: number for each in statuses for path, number in each.assessment.statements.items()}.values())


def _good_news(statuses: Sequence[CheckStatus]) -> list[str]:
    said = []
    failing = [each.id for each in fails_on_old(statuses) if each.kind != "import"]
    missing = [each.id for each in fails_on_old(statuses) if each.kind == "import"]
    if failing:
        said.append(f"Fails on the old code: {some(failing, 3, 100)}")
    if missing:
        said.append(f"Needs a name that the old code lacks: {some(missing, 3, 100)}")
    watched = watched_statements(statuses)
    gaps = {*(each.kind for each in of(statuses)), *(each.signal for each in unchecked(statuses))}
    if watched and "unrun" not in gaps:
        said.append(f"Every changed statement ran ({watched})")
    return said


def _not_checked(statuses: Sequence[CheckStatus]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for each in unchecked(statuses):
        if each.signal != "weakened":
            by_reason.setdefault(each.why, []).append(each.signal)
    return [f"Not checked ({', '.join(signals)}): {one_line(why, 200)}" for why, signals in by_reason.items()][:3]
