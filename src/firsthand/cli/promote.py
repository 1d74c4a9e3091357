"""`firsthand promote`."""

import click

from firsthand.cli.common import json_option, report, session_option, this_project
from firsthand.engine.promoting import promote as promote_feature


@click.command()
@click.argument("slug")
@session_option
@json_option
def promote(slug: str, session: str | None, as_json: bool) -> int:
    """Hand work that outgrew its checklist to a spec-driven flow."""
    with this_project() as project:
        return report(promote_feature(project, slug), as_json)
