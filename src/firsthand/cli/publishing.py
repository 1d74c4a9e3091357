"""Where `verify` leaves its findings for other programs."""

import json
import os

from firsthand.events import ToolResult
from firsthand.files import relative, write_in_project
from firsthand.git.finding import top
from firsthand.pages import markdown
from firsthand.report import github, sarif
from firsthand.report.points import points


def publish(root: str, result: ToolResult, allow_weakened: bool, sarif_file: str | None, in_github: bool) -> ToolResult:
    """Return the result, with the text that is to be printed."""
    found = points(root, result.data, {})
    if allow_weakened:
        allowed = {each.text: "allowed by --allow-weakened" for each in found if each.level == "reason"}
        found = points(root, result.data, allowed)
    folder = relative(root, top(root) or root)
    if sarif_file:
        write_in_project(sarif_file, json.dumps(sarif.log(found, result.data, folder), indent=2).encode() + b"\n")
    if not in_github:
        return result
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8", errors="replace") as summary:
        summary.write(markdown.render(github.summary(result.ok, result.data, found)))
    return result._replace(text=github.log(result.text, found, folder))
