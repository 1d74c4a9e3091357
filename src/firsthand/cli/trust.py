"""`firsthand trust`."""

import click

from firsthand.cli.common import json_option, report, this_project
from firsthand.config import editing
from firsthand.events import ToolResult
from firsthand.text import mask


@click.command()
@json_option
def trust(as_json: bool) -> int:
    """Approve this project's checks, and any gate that it lowers."""
    with this_project("trust") as project:
        lowered = dict(editing.trust(project.root))
        checks = {check.name: mask(check.run) for check in project.config.checks}
    lines = [f"Approved check {name}: {run}" for name, run in checks.items()]
    lines += [f"Approved gate {gate}: {mode}" for gate, mode in lowered.items()]
    text = "\n".join(lines) or "firsthand.toml has nothing to approve."
    return report(ToolResult(text, data={"checks": checks, "gates": lowered}), as_json)
