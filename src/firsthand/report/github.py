"""A verification for GitHub Actions: annotations on the lines, and a page for the job summary."""

import posixpath
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from firsthand.pages import Block, Heading, Page, Paragraph, Span
from firsthand.report import opening
from firsthand.report.points import Point
from firsthand.text import mask, printable

COMMANDS = {"failed": "error", "reason": "error", "noted": "warning", "settled": "notice"}
MOST_ANNOTATIONS = 50  # GitHub keeps no more of a job
SUMMARY_ROWS = 100  # of each table, which keeps the page within GitHub's 1 MiB


def log(text: str, points: Sequence[Point], folder: str) -> str:
    """`text` quotes the tests' output, in which the runner must obey nothing. `folder` leads to the project."""
    token = secrets.token_hex(16)
    annotations = [_annotation(each, folder) for each in points[:MOST_ANNOTATIONS]]
    return "\n".join([f"::stop-commands::{token}", text, f"::{token}::", *annotations])


def summary(ok: bool, data: Mapping[str, Any], points: Sequence[Point]) -> Page:
    verdict = Span("Passed.", "good") if ok else Span("Failed.", "bad")
    blocks: list[Block] = [Paragraph([verdict, f" The verdict is {data['verdict']}."])]
    blocks += opening.blocks(points, data, SUMMARY_ROWS)
    blocks += [Heading("Checks"), opening.checks(data["checks"], points)]
    if data["base_checks"]:
        blocks += [Heading("Checks, as the base runs them"), opening.checks(data["base_checks"], points)]
    return Page("verify", "firsthand verify", blocks)


def _annotation(point: Point, folder: str) -> str:
    properties = {"title": f"firsthand: {point.kind}"}
    if point.path:
        properties["file"] = posixpath.normpath(posixpath.join(folder, point.path))
    if point.line:
        properties |= {"line": str(point.line), "endLine": str(max(point.line, point.last_line))}
    listed = ",".join(f"{name}={_property(value)}" for name, value in properties.items())
    message = mask(f"{point.text}\n{point.detail}".strip())
    return f"::{COMMANDS[point.level]} {listed}::{_message(message)}"


def _message(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _message(text).replace(":", "%3A").replace(",", "%2C")
