"""What a reviewer should look at, the worst first: for the report, the job summary, annotations and SARIF."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from firsthand.errors import FirsthandError
from firsthand.leases.text import load
from firsthand.store.records.findings import Finding

# failed: no reason gets past it.  reason: it needs one.  settled: it has one.  noted: it is only told.
Level = Literal["failed", "reason", "noted", "settled"]
WORST_FIRST: tuple[Level, ...] = ("failed", "reason", "noted", "settled")
LEVEL_OF_FINDING: dict[str, Level] = {"not_green": "failed", "reason": "reason", "noted": "noted"}


class Point(NamedTuple):
    kind: str  # a finding's, or else `failure`, `check`, `weakened` or `tick`
    level: Level
    text: str
    path: str = ""
    line: int = 0
    last_line: int = 0
    detail: str = ""  # a failure's message, or the reason that settled a finding
    before: str = ""
    after: str = ""


def holds_secrets(path: str) -> bool:
    """No pattern tells which lines of an environment file are harmless, so none is shown."""
    return bool(re.search(r"(?i)(?:^|/)(?:\.env(?:rc|[._-][^/]*)?|[^/]+\.env|\.dev\.vars|\.flaskenv)$", path))


def points(root: str, data: Mapping[str, Any], settled: Mapping[str, str]) -> list[Point]:
    """`data` is as in `verify --json`. `settled` gives, by a finding's text, the reason that it has."""
    findings = [_of_finding(Finding(**each)) for each in data["findings"]]
    told = {each.text for each in findings}
    weakened = [*(text for row in data["checks"] for text in row["weakened"]), *data.get("weakened", ())]
    found = [*_failures(root, data), *findings]
    found += [Point("weakened", "reason", text, *_place(root, text)) for text in weakened if text not in told]
    found += [Point("weakened", "settled", text, *_place(root, text)) for text in settled if text not in told]
    found += [Point("tick", "failed", text, *_place(root, text)) for text in data.get("problems", ())]
    found += [Point("tick", "noted", text, *_place(root, text)) for text in data.get("notes", ())]
    for index, each in enumerate(found):
        if each.text in settled:
            found[index] = each._replace(level="settled", detail=settled[each.text])
    return sorted(dict.fromkeys(found), key=lambda each: WORST_FIRST.index(each.level))


def _of_finding(finding: Finding) -> Point:
    level, path = LEVEL_OF_FINDING[finding.level], finding.path
    if holds_secrets(path):
        return Point(finding.kind, level, f"{path} changed, and its lines are not shown", path, finding.line)
    return Point(
        finding.kind, level, finding.text, path, finding.line, finding.last_line, "", finding.before, finding.after
    )


def _failures(root: str, data: Mapping[str, Any]) -> Iterator[Point]:
    rows = [*data["checks"], *data.get("base_checks", ())]
    failures = {each["id"]: each for each in data.get("failing", ())}
    accepted = set()
    for row in rows:
        failures |= {each["id"]: each for each in row["failures"]}
        if row["verdict"] in ("green", "weakened"):
            accepted |= {each["id"] for each in row["failures"]}
    old = {each for row in rows for each in row["old_failures"]}
    for name, failure in failures.items():
        place = _place(root, name, failure.get("path", ""))
        point = Point("failure", "failed", f"{name} failed", *place, detail=failure["message"])
        if name in accepted:
            point = point._replace(level="settled", text=f"{name} failed, as the user accepted")
        elif name in old:
            point = point._replace(text=f"{name} failed, as it did before this change")
        yield point
    for row in data["checks"]:
        is_told = row["subset"] or (row["verdict"] == "red" and row["failures"])
        if row["verdict"] not in ("green", "weakened") and not is_told:
            yield Point("check", "failed", f"`{row['run'] or 'the tests'}`: {row['why']}")


def _place(root: str, text: str, path: str = "") -> tuple[str, int]:
    """The file that a text begins with, and the first line there that holds the name of its test."""
    subject = text.partition(" ")[0].rstrip(":")
    path = path or subject.partition("::")[0]
    if os.path.isabs(path) or ".." in path.split("/") or not os.path.isfile(os.path.join(root, path)):
        return "", 0
    names = re.findall(r"\w+", subject.removeprefix(path).partition("[")[0])
    try:
        source = load(os.path.join(root, path), path).lines if names else []
    except FirsthandError:
        return path, 0
    for number, line in enumerate(source, 1):
        if re.search(rb"\b%s\b" % names[-1].encode(), line):
            return path, number
    return path, 0
