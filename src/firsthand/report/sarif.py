"""A verification as a SARIF 2.1 log."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from firsthand import __version__
from firsthand.config import CONFIG_NAME
from firsthand.report.points import Point
from firsthand.text import mask, printable

LEVELS = {"failed": "error", "reason": "error", "noted": "warning", "settled": "note"}
RULES = {
    "failure": "A test failed",
    "check": "A check did not pass",
    "weakened": "The tests or the checks ask less than before",
    "tick": "A task was ticked without evidence",
    "wrong_tree": "The tests ran other code than this",
    "special_case": "The code special-cases a test's input",
    "silenced": "A check was silenced",
    "expectation": "A test expects something else than before",
    "removed": "A test was removed",
    "left_out": "The tests need a file that git ignores",
    "vacuous": "The changed tests pass without the change",
    "unrun": "No test ran a changed statement",
    "survivor": "No test notices an alteration of a changed statement",
}


def log(points: Sequence[Point], data: Mapping[str, Any], folder: str) -> dict[str, Any]:
    """`folder` leads from the top of the repository to the project."""
    kinds = dict.fromkeys(each.kind for each in points)
    rules = [{"id": kind, "shortDescription": {"text": RULES.get(kind, kind)}} for kind in kinds]
    gaps = [f"Not checked ({each['signal']}): {each['why']}" for each in data["unchecked"]]
    notifications = [{"level": "note", "message": _message(text)} for text in gaps]
    run = {
        "tool": {"driver": {"name": "firsthand", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(each, folder) for each in points],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(point: Point, folder: str) -> dict[str, Any]:
    # GitHub takes no result without a place, so what has none goes to the file that names the checks.
    path = posixpath.normpath(posixpath.join(folder, point.path or CONFIG_NAME))
    place = {
        "artifactLocation": {"uri": quote(path, errors="surrogateescape")},
        "region": {"startLine": point.line or 1, "endLine": max(point.line, point.last_line, 1)},
    }
    return {
        "ruleId": point.kind,
        "level": LEVELS[point.level],
        "message": _message(f"{point.text}\n{point.detail}".strip()),
        "locations": [{"physicalLocation": place}],
    }


def _message(text: str) -> dict[str, str]:
    """A viewer makes a link of `[text](target)`."""
    return {"text": printable(mask(text)).replace("](", "] (")}
